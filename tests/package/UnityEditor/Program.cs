using System;
using System.Linq;

// Reloads the scripts as the editor does: each time in a new AppDomain, after unloading the last.
for (int reload = 0; reload < 3; reload++)
{
    AppDomain scripts = AppDomain.CreateDomain("scripts");
    scripts.DoCallBack(KeptVolume.Sample);
    object logged = scripts.GetData("log");
    scripts.SetData("direct3D", reload == 1 && Environment.GetEnvironmentVariable("MOORING_DEVICE") == "emulator");
    scripts.DoCallBack(SlicePicture.Show);
    var shown = (byte[])scripts.GetData("shown");
    AppDomain.Unload(scripts);

    string expected = $"The volume was {(reload == 0 ? "uploaded" : "already on the GPU")}. Its voxel (3, 0, 10) is {(10 * 32 * 32) + 3}.";
    if (!expected.Equals(logged))
    {
        Console.Error.WriteLine($"Expected: {expected}\nLogged: {logged}");
        return 1;
    }

    if (!shown.SequenceEqual(Enumerable.Range(0, 32 * 32).SelectMany(i => new[] { (byte)(i % 32 * 8), (byte)(i / 32 * 8), (byte)128, (byte)255 })))
    {
        Console.Error.WriteLine($"The RenderTexture has the wrong pixels after reload {reload}.");
        return 1;
    }
}

return 0;
