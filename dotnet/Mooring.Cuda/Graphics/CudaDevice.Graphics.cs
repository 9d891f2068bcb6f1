using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

public sealed unsafe partial class CudaDevice
{
    /// <summary>
    /// The device's UUID, which equals <c>new Guid(bytes)</c> for Vulkan's <c>deviceUUID</c> or OpenGL's <c>GL_DEVICE_UUID_EXT</c>.
    /// A <see cref="Guid"/> prints its first eight bytes in another order than <c>nvidia-smi</c> does.
    /// </summary>
    public Guid Uuid
    {
        get
        {
            MooringDeviceIdentity identity = Identity();
            return *(Guid*)&identity.uuid_low;
        }
    }

    /// <summary>DXGI's <c>AdapterLuid</c>, with its <c>HighPart</c> in the upper half. It is null where the device is no Direct3D adapter, as on Linux.</summary>
    public long? Luid => Identity().luid is not 0 and ulong luid ? (long)luid : null;

    private MooringDeviceIdentity Identity()
    {
        var identity = new MooringDeviceIdentity { size = (uint)sizeof(MooringDeviceIdentity) };
        Check(NativeMethods.mooring_device_identity(Number, &identity));
        return identity;
    }
}
