using System.Runtime.CompilerServices;
using Mooring.Cuda.Interop;
using Mooring.Cuda.Lifetime;

namespace Mooring.Cuda;

// Before C# 13, `params` allocates. Two overloads with optional arguments cover 0 to 4 and 5 to 12 without it.
// The fallback after TryEnqueue is also what keeps the arguments' resources alive during that call.
public sealed unsafe partial class Kernel
{
    /// <summary>Checks the shape and the arguments, and enqueues the kernel on the instance's own stream. It allocates nothing.</summary>
    public void Launch(
        LaunchShape shape,
        in KernelArg a1 = default, in KernelArg a2 = default, in KernelArg a3 = default, in KernelArg a4 = default) =>
        Launch(null, shape, a1, a2, a3, a4);

    /// <summary>Checks the shape and the arguments, and enqueues the kernel on a stream. It allocates nothing.</summary>
    public void Launch(
        CudaStream? stream, LaunchShape shape,
        in KernelArg a1 = default, in KernelArg a2 = default, in KernelArg a3 = default, in KernelArg a4 = default)
    {
        MooringArgument* packed = stackalloc[] { a1.Native, a2.Native, a3.Native, a4.Native };
        if (!TryEnqueue(stream, shape, packed, 4, KernelArg.InlineBytes))
        {
            LaunchWithLargeValues(stream, shape, a1, a2, a3, a4);
        }
    }

    /// <summary>Checks the shape and the arguments, and enqueues the kernel on the instance's own stream. It allocates nothing.</summary>
    public void Launch(
        LaunchShape shape,
        in KernelArg a1, in KernelArg a2, in KernelArg a3, in KernelArg a4,
        in KernelArg a5, in KernelArg a6 = default, in KernelArg a7 = default, in KernelArg a8 = default,
        in KernelArg a9 = default, in KernelArg a10 = default, in KernelArg a11 = default, in KernelArg a12 = default) =>
        Launch(null, shape, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12);

    /// <summary>Checks the shape and the arguments, and enqueues the kernel on a stream. It allocates nothing.</summary>
    public void Launch(
        CudaStream? stream, LaunchShape shape,
        in KernelArg a1, in KernelArg a2, in KernelArg a3, in KernelArg a4,
        in KernelArg a5, in KernelArg a6 = default, in KernelArg a7 = default, in KernelArg a8 = default,
        in KernelArg a9 = default, in KernelArg a10 = default, in KernelArg a11 = default, in KernelArg a12 = default)
    {
        MooringArgument* packed = stackalloc[] { a1.Native, a2.Native, a3.Native, a4.Native, a5.Native, a6.Native, a7.Native, a8.Native, a9.Native, a10.Native, a11.Native, a12.Native };
        if (!TryEnqueue(stream, shape, packed, 12, KernelArg.InlineBytes))
        {
            LaunchWithLargeValues(stream, shape, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12);
        }
    }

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

        KernelArg.WideValue* fewWide = stackalloc KernelArg.WideValue[Math.Min(wideCount, MostOnStack) + 1];
        fixed (MooringArgument* many = count > MostOnStack ? new MooringArgument[count] : null)
        fixed (KernelArg.WideValue* manyWide = wideCount > MostOnStack ? new KernelArg.WideValue[wideCount] : null)
        fixed (byte* largeValues = JoinLargeValues(arguments))
        {
            MooringArgument* packed = count > MostOnStack ? many : few;
            KernelArg.WideValue* room = wideCount > MostOnStack ? manyWide : fewWide;
            byte* next = largeValues;
            for (int i = 0; i < count; i++)
            {
                packed[i] = arguments[i].Unfold(arguments[i].IsWide ? room++ : null);
                if (arguments[i].Held is byte[])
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
        Array.Exists(arguments, argument => argument.Held is byte[]) ? [.. arguments.SelectMany(argument => argument.Held as byte[] ?? [])] : null;

    // The count without the optional arguments that were left out.
    private static uint Given(MooringArgument* packed, int count)
    {
        while (count > 0 && packed[count - 1].kind == 0)
        {
            count--;
        }

        return (uint)count;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private void LaunchWithLargeValues(CudaStream? stream, LaunchShape shape, in KernelArg a1, in KernelArg a2, in KernelArg a3, in KernelArg a4)
    {
        KernelArg.WideValue* room = stackalloc KernelArg.WideValue[4];
        MooringArgument* packed = stackalloc[] { a1.Unfold(room), a2.Unfold(room + 1), a3.Unfold(room + 2), a4.Unfold(room + 3) };
        if (!TryEnqueue(stream, shape, packed, 4, KernelArg.WideBytes))
        {
            Launch(stream, shape, [a1, a2, a3, a4]);
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private void LaunchWithLargeValues(
        CudaStream? stream, LaunchShape shape,
        in KernelArg a1, in KernelArg a2, in KernelArg a3, in KernelArg a4,
        in KernelArg a5, in KernelArg a6, in KernelArg a7, in KernelArg a8,
        in KernelArg a9, in KernelArg a10, in KernelArg a11, in KernelArg a12)
    {
        KernelArg.WideValue* room = stackalloc KernelArg.WideValue[12];
        MooringArgument* packed = stackalloc[]
        {
            a1.Unfold(room), a2.Unfold(room + 1), a3.Unfold(room + 2), a4.Unfold(room + 3), a5.Unfold(room + 4), a6.Unfold(room + 5),
            a7.Unfold(room + 6), a8.Unfold(room + 7), a9.Unfold(room + 8), a10.Unfold(room + 9), a11.Unfold(room + 10), a12.Unfold(room + 11),
        };
        if (!TryEnqueue(stream, shape, packed, 12, KernelArg.WideBytes))
        {
            Launch(stream, shape, [a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12]);
        }
    }

    // The common launch, in one native call. Gives false, having done nothing, if a value has more than `mostBytes`.
    [MethodImpl(MethodImplOptions.NoInlining)]
    private bool TryEnqueue(CudaStream? stream, LaunchShape shape, MooringArgument* packed, int capacity, uint mostBytes)
    {
        uint count = Given(packed, capacity);
        for (uint i = 0; i < count; i++)
        {
            if (KernelArg.IsLargeValue(packed[i]) && packed[i].element.size > mostBytes)
            {
                return false;
            }
        }

        Enqueue(stream, &shape, packed, count);
        return true;
    }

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
