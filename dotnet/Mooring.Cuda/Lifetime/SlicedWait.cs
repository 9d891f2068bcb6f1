using Mooring.Cuda.Interop;

namespace Mooring.Cuda.Lifetime;

/// <summary>Runs a native call in bounded slices. Interrupts, aborts, cancellation and unloads get through between them.</summary>
internal static unsafe class SlicedWait
{
    public const uint FirstSlice = 4_000;
    public const uint LaterSlice = 20_000;

    /// <summary>Gives the call's final status, which is never <c>Pending</c>.</summary>
    public static MooringStatus Run(NativeCall call) => Resume(call, default);

    /// <summary>Takes over a call whose first slice the caller has made itself, to save allocating a delegate.</summary>
    public static MooringStatus Resume(NativeCall call, MooringWait wait)
    {
        wait.microseconds = FirstSlice;
        try
        {
            MooringStatus status;
            while ((status = call(&wait)) == MooringStatus.Pending)
            {
                Pause(ref wait);
            }

            return status;
        }
        finally
        {
            GiveUp(ref wait);
        }
    }

    /// <summary>Comes between two slices.</summary>
    public static void Pause(ref MooringWait wait)
    {
        // A pending interrupt is thrown only from a managed wait.
        Thread.Sleep(0);
        wait.microseconds = LaterSlice;
    }

    /// <summary>Drops what an unfinished call left in native code. Its work on the device goes on.</summary>
    public static void GiveUp(ref MooringWait wait)
    {
        if (wait.operation != 0)
        {
            ResourceHandle.Release(wait.operation);
            wait.operation = 0;
        }
    }
}
