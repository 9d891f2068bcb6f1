using System;

// Reloads the scripts as the editor does: each time in a new AppDomain, after unloading the last.
for (int reload = 0; reload < 3; reload++)
{
    AppDomain scripts = AppDomain.CreateDomain("scripts");
    scripts.DoCallBack(KeptVolume.Sample);
    object logged = scripts.GetData("log");
    AppDomain.Unload(scripts);

    string expected = $"The volume was {(reload == 0 ? "uploaded" : "already on the GPU")}. Its voxel (3, 0, 10) is {(10 * 32 * 32) + 3}.";
    if (!expected.Equals(logged))
    {
        Console.Error.WriteLine($"Expected: {expected}\nLogged: {logged}");
        return 1;
    }
}

return 0;
