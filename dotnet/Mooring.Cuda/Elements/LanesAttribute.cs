namespace Mooring.Cuda;

// Marks a struct as one of CUDA's vector types, so that argument checks know it.
[AttributeUsage(AttributeTargets.Struct)]
internal sealed class LanesAttribute(Type scalar, int count) : Attribute
{
    public Type Scalar { get; } = scalar;

    public int Count { get; } = count;
}
