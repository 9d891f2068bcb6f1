namespace Demo.Host;

/// <summary>The command line.</summary>
internal sealed class Settings
{
    public Settings(string[] arguments)
    {
        int? rounds = null;
        var rest = new Queue<string>(arguments);
        while (rest.Count > 0)
        {
            switch (rest.Dequeue())
            {
                case "--small":
                    Small = true;
                    break;
                case "--rounds" when rest.Count > 0 && int.TryParse(rest.Dequeue(), out int count) && count >= 2:
                    rounds = count;
                    break;
                case "--output" when rest.Count > 0:
                    Output = rest.Dequeue();
                    break;
                case string path when !path.StartsWith("--", StringComparison.Ordinal):
                    Image = path;
                    break;
                case string option:
                    throw new ArgumentException($"Can't use {option}. Expected: [image.pgm] [--small] [--rounds N, 2 or more] [--output file.png]");
            }
        }

        Rounds = rounds ?? (Small ? 3 : 20);
    }

    public string Image { get; } = Path.Combine(AppContext.BaseDirectory, "camera.pgm");

    public string Output { get; } = Path.Combine(AppContext.BaseDirectory, "demo.png");

    public bool Small { get; }

    public int Rounds { get; }
}
