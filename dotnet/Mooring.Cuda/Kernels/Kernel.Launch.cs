using System.Runtime.CompilerServices;
using Mooring.Cuda.Interop;
using Mooring.Cuda.Lifetime;
using Bits = Mooring.Cuda.KernelArg.ValueBits;

namespace Mooring.Cuda;

// Before C# 13, `params` allocates. Two overloads with optional arguments cover 0 to 4 and 5 to 12 without it.
// They are inlined, so that the shape is not copied.
public sealed unsafe partial class Kernel
{
    /// <summary>Checks the shape and the arguments, and enqueues the kernel on the instance's own stream. It allocates nothing.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Launch(
        LaunchShape shape,
        in KernelArg a1 = default, in KernelArg a2 = default, in KernelArg a3 = default, in KernelArg a4 = default) =>
        Pack(null, &shape, a1, a2, a3, a4);

    /// <summary>Checks the shape and the arguments, and enqueues the kernel on a stream. It allocates nothing.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Launch(
        CudaStream? stream, LaunchShape shape,
        in KernelArg a1 = default, in KernelArg a2 = default, in KernelArg a3 = default, in KernelArg a4 = default) =>
        Pack(stream, &shape, a1, a2, a3, a4);

    /// <summary>Checks the shape and the arguments, and enqueues the kernel on the instance's own stream. It allocates nothing.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Launch(
        LaunchShape shape,
        in KernelArg a1, in KernelArg a2, in KernelArg a3, in KernelArg a4,
        in KernelArg a5, in KernelArg a6 = default, in KernelArg a7 = default, in KernelArg a8 = default,
        in KernelArg a9 = default, in KernelArg a10 = default, in KernelArg a11 = default, in KernelArg a12 = default) =>
        Pack(null, &shape, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12);

    /// <summary>Checks the shape and the arguments, and enqueues the kernel on a stream. It allocates nothing.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Launch(
        CudaStream? stream, LaunchShape shape,
        in KernelArg a1, in KernelArg a2, in KernelArg a3, in KernelArg a4,
        in KernelArg a5, in KernelArg a6 = default, in KernelArg a7 = default, in KernelArg a8 = default,
        in KernelArg a9 = default, in KernelArg a10 = default, in KernelArg a11 = default, in KernelArg a12 = default) =>
        Pack(stream, &shape, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12);

    /// <summary>Checks the shape and any number of arguments, and enqueues the kernel on the instance's own stream.</summary>
    public void Launch(LaunchShape shape, params KernelArg[] arguments) => Launch(null, shape, arguments);

    /// <summary>Checks the shape and any number of arguments, and enqueues the kernel on a stream.</summary>
    public void Launch(CudaStream? stream, LaunchShape shape, params KernelArg[] arguments)
    {
        const int MostOnStack = 64;
        int count = Require.NotNull(arguments).Length;
        MooringArgument* few = stackalloc MooringArgument[Math.Min(count, MostOnStack) + 1];
        int wideCount = 0;
        for (int i = 0; i < count; i++)
        {
            wideCount += arguments[i].IsWide ? 1 : 0;
        }

        Bits* fewWide = stackalloc Bits[Math.Min(wideCount, MostOnStack) + 1];
        fixed (MooringArgument* many = count > MostOnStack ? new MooringArgument[count] : null)
        fixed (Bits* manyWide = wideCount > MostOnStack ? new Bits[wideCount] : null)
        fixed (byte* largeValues = JoinLargeValues(arguments))
        {
            MooringArgument* packed = count > MostOnStack ? many : few;
            Bits* room = wideCount > MostOnStack ? manyWide : fewWide;
            byte* next = largeValues;
            for (int i = 0; i < count; i++)
            {
                arguments[i].CopyTo(packed + i, room);
                if (arguments[i].IsWide)
                {
                    *room++ = arguments[i].Bits;
                }
                else if (arguments[i].IsOnHeap)
                {
                    packed[i].value = (ulong)next;
                    next += packed[i].element.size;
                }
            }

            Enqueue(stream, &shape, packed, Given(packed, count));
        }

        GC.KeepAlive(arguments);
    }

    private static byte[]? JoinLargeValues(KernelArg[] arguments) =>
        Array.Exists(arguments, argument => argument.IsOnHeap) ? [.. arguments.SelectMany(argument => argument.Held as byte[] ?? [])] : null;

    // The count without the optional arguments that were left out.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static uint Given(MooringArgument* packed, int count)
    {
        while (count > 0 && packed[count - 1].kind == 0)
        {
            count--;
        }

        return (uint)count;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static void KeepAlive(in KernelArg a1, in KernelArg a2, in KernelArg a3, in KernelArg a4)
    {
        GC.KeepAlive(a1.Held);
        GC.KeepAlive(a2.Held);
        GC.KeepAlive(a3.Held);
        GC.KeepAlive(a4.Held);
    }

    [SkipLocalsInit]
    [MethodImpl(MethodImplOptions.NoInlining)]
    private void Pack(
        CudaStream? stream, LaunchShape* shape,
        in KernelArg a1, in KernelArg a2, in KernelArg a3, in KernelArg a4)
    {
        if (a1.IsOnHeap || a2.IsOnHeap || a3.IsOnHeap || a4.IsOnHeap)
        {
            LaunchFromArray(stream, shape, a1, a2, a3, a4);
            return;
        }

        MooringArgument* packed = stackalloc MooringArgument[4];
        fixed (Bits* b1 = &a1.Bits, b2 = &a2.Bits, b3 = &a3.Bits, b4 = &a4.Bits)
        {
            a1.CopyTo(packed, b1);
            a2.CopyTo(packed + 1, b2);
            a3.CopyTo(packed + 2, b3);
            a4.CopyTo(packed + 3, b4);
            Enqueue(stream, shape, packed, Given(packed, 4));
        }

        KeepAlive(a1, a2, a3, a4);
    }

    [SkipLocalsInit]
    [MethodImpl(MethodImplOptions.NoInlining)]
    private void Pack(
        CudaStream? stream, LaunchShape* shape,
        in KernelArg a1, in KernelArg a2, in KernelArg a3, in KernelArg a4, in KernelArg a5, in KernelArg a6,
        in KernelArg a7, in KernelArg a8, in KernelArg a9, in KernelArg a10, in KernelArg a11, in KernelArg a12)
    {
        if (a1.IsOnHeap || a2.IsOnHeap || a3.IsOnHeap || a4.IsOnHeap || a5.IsOnHeap || a6.IsOnHeap
            || a7.IsOnHeap || a8.IsOnHeap || a9.IsOnHeap || a10.IsOnHeap || a11.IsOnHeap || a12.IsOnHeap)
        {
            LaunchFromArray(stream, shape, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12);
            return;
        }

        MooringArgument* packed = stackalloc MooringArgument[12];
        fixed (Bits* b1 = &a1.Bits, b2 = &a2.Bits, b3 = &a3.Bits, b4 = &a4.Bits, b5 = &a5.Bits, b6 = &a6.Bits)
        fixed (Bits* b7 = &a7.Bits, b8 = &a8.Bits, b9 = &a9.Bits, b10 = &a10.Bits, b11 = &a11.Bits, b12 = &a12.Bits)
        {
            a1.CopyTo(packed, b1);
            a2.CopyTo(packed + 1, b2);
            a3.CopyTo(packed + 2, b3);
            a4.CopyTo(packed + 3, b4);
            a5.CopyTo(packed + 4, b5);
            a6.CopyTo(packed + 5, b6);
            a7.CopyTo(packed + 6, b7);
            a8.CopyTo(packed + 7, b8);
            a9.CopyTo(packed + 8, b9);
            a10.CopyTo(packed + 9, b10);
            a11.CopyTo(packed + 10, b11);
            a12.CopyTo(packed + 11, b12);
            Enqueue(stream, shape, packed, Given(packed, 12));
        }

        KeepAlive(a1, a2, a3, a4);
        KeepAlive(a5, a6, a7, a8);
        KeepAlive(a9, a10, a11, a12);
    }

    // These are apart from Pack, which would otherwise clear room for the arguments' copies at each call.
    [MethodImpl(MethodImplOptions.NoInlining)]
    private void LaunchFromArray(CudaStream? stream, LaunchShape* shape, in KernelArg a1, in KernelArg a2, in KernelArg a3, in KernelArg a4) =>
        Launch(stream, *shape, [a1, a2, a3, a4]);

    [MethodImpl(MethodImplOptions.NoInlining)]
    private void LaunchFromArray(
        CudaStream? stream, LaunchShape* shape,
        in KernelArg a1, in KernelArg a2, in KernelArg a3, in KernelArg a4, in KernelArg a5, in KernelArg a6,
        in KernelArg a7, in KernelArg a8, in KernelArg a9, in KernelArg a10, in KernelArg a11, in KernelArg a12) =>
        Launch(stream, *shape, [a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12]);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    internal void Enqueue(CudaStream? stream, LaunchShape* shape, MooringArgument* packed, uint count)
    {
        Instance.NoteRecordable(stream, this);
        MooringWait wait = default;
        MooringStatus status = CallNative(stream, shape, packed, count, &wait);
        Instance.Check(status == MooringStatus.Pending ? AwaitReload(stream, shape, packed, count, wait) : status);
    }

    // A launch waits only while its module is loaded again: after a lost context, or so that streams can overlap.
    private MooringStatus AwaitReload(CudaStream? stream, LaunchShape* shape, MooringArgument* packed, uint count, MooringWait begun) =>
        SlicedWait.Resume(wait => CallNative(stream, shape, packed, count, wait), begun);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private MooringStatus CallNative(CudaStream? stream, LaunchShape* shape, MooringArgument* packed, uint count, MooringWait* wait) => shape->IsCooperative
        ? NativeMethods.mooring_kernel_launch_cooperative(handle, &shape->Native, packed, count, stream?.Handle, wait)
        : NativeMethods.mooring_kernel_launch(handle, &shape->Native, packed, count, stream?.Handle, wait);
}
