using System.Text;

namespace Mooring.Cuda.Tests;

/// <summary>A neighbour with a stream of its own and a slow kernel. It has the primary context current until it is disposed.</summary>
internal sealed unsafe class Foreign : IDisposable
{
    private const string Ptx = """
        .version 7.0
        .target sm_52
        .address_size 64
        .visible .entry late_increment(.param .u64 values)
        {
            .reg .pred %p;
            .reg .b32 %r<2>;
            .reg .b64 %rd<4>;
            mov.u64 %rd0, %globaltimer;
        AGAIN:
            mov.u64 %rd1, %globaltimer;
            sub.u64 %rd1, %rd1, %rd0;
            setp.lt.u64 %p, %rd1, 60000000;
            @%p bra AGAIN;
            ld.param.u64 %rd2, [values];
            mov.u32 %r0, %tid.x;
            mad.wide.u32 %rd3, %r0, 4, %rd2;
            ld.u32 %r1, [%rd3];
            add.u32 %r1, %r1, 1;
            st.u32 [%rd3], %r1;
            ret;
        }
        """;

    private const int NonBlocking = 1;
    private readonly IDisposable context = Neighbour.UsePrimaryContext();
    private readonly long module, kernel;
    private long stream = Neighbour.Get("cuStreamCreate", NonBlocking);

    public Foreign()
    {
        fixed (byte* ptx = Encoding.ASCII.GetBytes(Ptx + "\0"), name = Encoding.ASCII.GetBytes("late_increment\0"))
        {
            module = Neighbour.Get("cuModuleLoadDataEx", (long)ptx, 0, 0, 0);
            kernel = Neighbour.Get("cuModuleGetFunction", module, (long)name);
        }
    }

    public IntPtr Stream => (IntPtr)stream;

    /// <summary>Enqueues adding 1 to each value, 60 ms later. A zero stream is CUDA's default one.</summary>
    public void IncrementLate(IntPtr values, int count, IntPtr onStream)
    {
        IntPtr* parameter = &values;
        Neighbour.Call("cuLaunchKernel", kernel, 1, 1, 1, count, 1, 1, 0, (long)onStream, (long)&parameter, 0);
    }

    public void DestroyStream()
    {
        Neighbour.Call("cuStreamDestroy_v2", stream);
        stream = 0;
    }

    public void Dispose()
    {
        Neighbour.Call("cuStreamSynchronize", stream);
        if (stream != 0)
        {
            DestroyStream();
        }

        Neighbour.Call("cuModuleUnload", module);
        context.Dispose();
    }
}
