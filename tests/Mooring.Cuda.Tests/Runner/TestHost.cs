namespace Mooring.Cuda.Tests;

/// <summary>Where and how the suite is running.</summary>
public static class TestHost
{
    public static bool OnEmulator =>
        Environment.GetEnvironmentVariable("MOORING_DEVICE")?.StartsWith("emulator", StringComparison.OrdinalIgnoreCase) == true;

    /// <summary>Whether every instance is in a worker, which then also gets the emulator's commands.</summary>
    public static bool InWorkers => !string.IsNullOrEmpty(Environment.GetEnvironmentVariable("MOORING_TEST_WORKER"));

    public static bool OnMono { get; } = Type.GetType("Mono.Runtime") is not null;

    public static bool OnWindows => Path.DirectorySeparatorChar == '\\';

    public static bool Soak => Environment.GetEnvironmentVariable("MOORING_SOAK") == "1";

    /// <summary>The folder of the test assembly.</summary>
    public static string Folder => Path.GetDirectoryName(typeof(TestHost).Assembly.Location)!;

    /// <summary>The count for an ordinary run, or for one with <c>MOORING_SOAK=1</c>.</summary>
    public static int Count(int quick, int soak) => Soak ? soak : quick;

    /// <summary>Prints a figure that a test measured.</summary>
    public static void Report(string measurement) => Console.WriteLine($"  measured: {measurement}");

    /// <summary>A path in the repository that holds the test assembly. Skips the test where the suite runs without it.</summary>
    public static string RepositoryPath(string relative)
    {
        for (string? folder = Folder; folder is not null; folder = Path.GetDirectoryName(folder))
        {
            string path = Path.Combine(folder, relative);
            if (File.Exists(path) || Directory.Exists(path))
            {
                return path;
            }
        }

        throw new SkipException($"needs {relative} from the repository");
    }

    /// <summary>Collects everything unreachable and runs its finalizers.</summary>
    public static void Collect()
    {
        for (int i = 0; i < 2; i++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
    }

    /// <summary>Waits for something that another thread will soon make true.</summary>
    public static void Eventually(Func<bool> condition, string expectation)
    {
        DateTime deadline = DateTime.UtcNow.AddSeconds(60);
        while (!condition())
        {
            Assert.True(DateTime.UtcNow < deadline, $"timed out: {expectation}");
            Thread.Sleep(2);
        }
    }
}
