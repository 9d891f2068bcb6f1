using System.Runtime.InteropServices;

namespace Mooring.Cuda.Tests;

/// <summary>Measures native work that calls no driver by the host memory that it asks for. A test that uses it is <c>[Isolated]</c>.</summary>
public static class NativeHeap
{
    /// <summary>The bytes that the native library holds now, or null in a release build, which does not count them.</summary>
    public static long? Bytes
    {
        get
        {
            try
            {
                return mooring_testing_heap_bytes();
            }
            catch (EntryPointNotFoundException)
            {
                return null;
            }
        }
    }

    /// <summary>The bytes that the native library allocates during <paramref name="action"/>, freed or not. Skips the test in a release build.</summary>
    public static long Turnover(Action action)
    {
        long before;
        try
        {
            before = mooring_testing_heap_turnover();
        }
        catch (EntryPointNotFoundException)
        {
            throw new SkipException("only a debug build counts its heap");
        }

        action();
        return mooring_testing_heap_turnover() - before;
    }

    [DllImport("mooring", ExactSpelling = true)]
    private static extern long mooring_testing_heap_turnover();

    [DllImport("mooring", ExactSpelling = true)]
    private static extern long mooring_testing_heap_bytes();
}
