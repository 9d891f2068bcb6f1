using System.Globalization;
using System.Reflection;
using System.Runtime.InteropServices;
using Mooring.Cuda;
using Mooring.Examples;

namespace Demo.Host;

/// <summary>Reloads the plug-in again and again, and checks its results and what it leaves behind.</summary>
internal static class Program
{
    private const double Tolerance = 1e-4;

    private static int Main(string[] arguments)
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        try
        {
            return Run(new Settings(arguments)) ? 0 : 1;
        }
        catch (Exception error) when (Cause(error) is CudaException or ArgumentException or IOException or InvalidDataException or UnauthorizedAccessException)
        {
            Console.Error.WriteLine(Cause(error).Message);
            return 2;
        }
    }

    private static Exception Cause(Exception error) => error is TargetInvocationException { InnerException: Exception inner } ? inner : error;

    private static bool Run(Settings settings)
    {
        GreyImage image = settings.Small ? Corner(Pgm.Read(settings.Image)) : Pgm.Read(settings.Image);
        string version = $"{Path.GetFullPath(settings.Image)} {File.GetLastWriteTimeUtc(settings.Image):O}";
        float[] basis = CosineBasis(image.Width, Math.Max(1, Math.Min(64, image.Width / 8)));

        Console.WriteLine($"{Sandbox.Kind} reloads on {RuntimeInformation.FrameworkDescription.Split('(')[0].Trim()}");
        Console.WriteLine($"  device         {ExampleDevice.Choose()}");
        Console.WriteLine($"  image          {Path.GetFileName(settings.Image)}, {image.Width} x {image.Height}");
        Console.Write("  rounds         ");

        var times = new List<double>();
        Outcome? last = null;
        double error = 0;
        int uploads = 0;
        for (int round = 0; round < settings.Rounds; round++)
        {
            float[] taps = ReliefTaps(round);
            last = Sandbox.RunOnce(image.Pixels, image.Width, version, taps, basis);
            double[] filtered = Reference.Filter(image, taps);
            error = Math.Max(error, Math.Max(Reference.Error(filtered, last.Filtered), Reference.Error(Reference.Project(filtered, image.Width, basis), last.Projected)));
            times.Add(last.Milliseconds);
            uploads += last.Uploaded ? 1 : 0;
            Console.Write(error <= Tolerance ? '.' : 'X');
        }

        CudaSnapshot held = CudaDiagnostics.Snapshot();
        Png.Write(settings.Output, image, new GreyImage(image.Width, image.Height, last!.Filtered), new GreyImage(image.Width, image.Height, last.Projected));
        Console.WriteLine($" {settings.Rounds}, each unloaded with nothing disposed");
        Console.WriteLine($"  largest error  {error:0.0e+0} against plain C# (allowed: {Tolerance:0e+0})");
        Console.WriteLine($"  first round    {times[0]:F1} ms in the plug-in");
        Console.WriteLine($"  later rounds   {times.Skip(1).OrderBy(time => time).ElementAt((times.Count - 1) / 2):F1} ms (median)");
        Console.WriteLine($"  photograph     uploaded in {uploads} of {settings.Rounds} rounds, and kept on the device ({held.KeptBytes} bytes)");
        Console.WriteLine($"  still held     {held.LiveInstances} instances, {held.LiveResources} resources, {held.DeviceBytes} bytes");
        Console.WriteLine($"  wrote          {settings.Output}");
        return error <= Tolerance && uploads == 1 && held is { LiveInstances: 0, LiveResources: 0, DeviceBytes: 0 };
    }

    /// <summary>The image plus its slope in a direction that turns each round.</summary>
    private static float[] ReliefTaps(int round) =>
        [.. Enumerable.Range(0, 9).Select(tap => (float)(tap == 4 ? 1 : 0.5 * ((((tap % 3) - 1) * Math.Cos(round)) + (((tap / 3) - 1) * Math.Sin(round)))))];

    /// <summary>The lowest frequencies of the orthonormal cosine transform, one to a column.</summary>
    private static float[] CosineBasis(int width, int rank) =>
    [
        .. from x in Enumerable.Range(0, width)
           from k in Enumerable.Range(0, rank)
           select (float)(Math.Sqrt((k == 0 ? 1.0 : 2.0) / width) * Math.Cos(Math.PI * (x + 0.5) * k / width)),
    ];

    private static GreyImage Corner(GreyImage image)
    {
        (int width, int height) = (Math.Min(image.Width, 100), Math.Min(image.Height, 60));
        return new GreyImage(width, height, [.. Enumerable.Range(0, width * height).Select(i => image.Pixels[(i / width * image.Width) + (i % width)])]);
    }
}
