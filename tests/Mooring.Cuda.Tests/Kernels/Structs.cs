using System.Runtime.InteropServices;

namespace Mooring.Cuda.Tests;

/// <summary>Laid out as the kernels' <c>struct Mixed { char tag; double value; short count; }</c>, in 24 bytes.</summary>
internal record struct Mixed(sbyte Tag, double Value, short Count);

/// <summary>The same fields without their padding, in 11 bytes.</summary>
[StructLayout(LayoutKind.Sequential, Pack = 1)]
internal record struct PackedMixed(sbyte Tag, double Value, short Count);
