using System.Runtime.InteropServices;
using System.Text;

namespace Mooring.Cuda.Tests;

/// <summary>What this process holds of the system's. Only Linux shows it all, so elsewhere some counts are 0.</summary>
internal static class Handles
{
    public static int OfSharedMemory() => Descriptors().Count(target => target.Contains("memfd:mooring"));

    public static int OfDevices() => Descriptors().Count(target => target.Contains("memfd:mooring") || target.Contains("/dev/nvidia"));

    public static int OfFile(string path) => Descriptors().Count(target => target == path);

    public static Dictionary<string, long> All()
    {
        if (TestHost.OnWindows)
        {
            // Wine's own count is the size of the table.
            return new() { ["handles"] = Enumerable.Range(1, 1 << 14).Count(index => GetHandleInformation((IntPtr)(4 * index), out _) != 0) };
        }

        string[] threads = Directory.GetDirectories("/proc/self/task");
        string own = Text("/proc/self/stat").Split(' ')[0];
        return new()
        {
            ["descriptors"] = Descriptors().Count(target => target.Contains("memfd:mooring") || target.StartsWith("socket:", StringComparison.Ordinal)),
            ["mappings"] = File.ReadLines("/proc/self/maps").Count(line => line.Contains("memfd:mooring")),
            ["threads"] = threads.Count(thread => Text($"{thread}/comm").Trim() is "mooring-worker" or "mooring-listen" or "mooring-standby"),
            ["processes"] = Directory.GetDirectories("/proc").Count(process => Text($"{process}/stat").Split(')').Last().Split(' ').ElementAtOrDefault(2) == own),
        };
    }

    private static IEnumerable<string> Descriptors() =>
        TestHost.OnWindows ? [] : Enumerable.Range(0, 4096).Select(descriptor =>
        {
            byte[] target = new byte[256];
            return Encoding.UTF8.GetString(target, 0, (int)Math.Max(0, readlink(Encoding.UTF8.GetBytes($"/proc/self/fd/{descriptor}\0"), target, target.Length)));
        });

    // What it describes may end meanwhile.
    private static string Text(string path)
    {
        try
        {
            return File.ReadAllText(path);
        }
        catch (Exception error) when (error is IOException or UnauthorizedAccessException)
        {
            return "";
        }
    }

    [DllImport("kernel32", ExactSpelling = true)]
    private static extern int GetHandleInformation(IntPtr handle, out uint flags);

    [DllImport("libc", ExactSpelling = true)]
    private static extern long readlink(byte[] path, [Out] byte[] target, long capacity);
}
