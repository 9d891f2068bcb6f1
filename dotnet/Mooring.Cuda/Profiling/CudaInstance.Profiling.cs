using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

public sealed unsafe partial class CudaInstance
{
    /// <summary>Times every launch and graph replay on the instance's streams, from now until the timer is disposed.</summary>
    /// <remarks>Several timers may run at once. While any does, each launch takes some microseconds more.</remarks>
    public LaunchTimer TimeLaunches() => new(this, Create((id, _) => NativeMethods.mooring_timer_start(Handle, id)));
}
