using System.Reflection;

// Runs a program as IIS runs a site: in a domain of its own, from copies of its assemblies, with the server elsewhere.
// Usage: ShadowCopy program.exe cache-folder [the program's arguments]
var setup = new AppDomainSetup
{
    ApplicationName = "site",
    ApplicationBase = Path.GetDirectoryName(args[0]),
    CachePath = args[1],
    ShadowCopyFiles = "true",
};
AppDomain site = AppDomain.CreateDomain("site", null, setup);
int code = site.ExecuteAssemblyByName(AssemblyName.GetAssemblyName(args[0]), [.. args.Skip(2)]);
AppDomain.Unload(site);

if (Directory.GetFiles(args[1], "Mooring.Cuda.dll", SearchOption.AllDirectories).Length == 0)
{
    Console.Error.WriteLine("Mooring.Cuda.dll was not shadow-copied, so this proved nothing.");
    return 1;
}

return code;
