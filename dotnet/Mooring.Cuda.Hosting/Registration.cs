using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Options;

namespace Mooring.Cuda.Hosting;

// One instance that a host has asked for, and what it is called in each place. The key is null for AddMooring's.
internal sealed record Registration(string? Key)
{
    public const string RootSection = "Mooring";
    public const string KeyedSection = "Instances";

    public string Section => Key is null ? RootSection : $"{RootSection}:{KeyedSection}:{Key}";

    public string OptionsName => Key ?? Options.DefaultName;

    // For the health check and the log.
    public string Name => Key is null ? "mooring" : $"mooring:{Key}";

    // Not every container has keyed services, so they are asked for only where there is a key.
    public T Resolve<T>(IServiceProvider services)
        where T : notnull => Key is null ? services.GetRequiredService<T>() : services.GetRequiredKeyedService<T>(Key);
}
