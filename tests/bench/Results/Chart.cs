using System.Xml.Linq;

namespace Mooring.Bench;

/// <summary>A run as an SVG bar chart of Mooring's speed over C's, and over ILGPU's.</summary>
internal static class Chart
{
    private const int Width = 900, LabelWidth = 430, PlotWidth = 400, LineHeight = 18;
    private static readonly XNamespace Svg = "http://www.w3.org/2000/svg";

    internal static string Of(Run run)
    {
        List<XElement> marks = [Text(10, 20, $"{run.Device}. Further right is faster, on logarithmic scales. A black tick is the target, and orange misses it.")];
        int y = 30;
        foreach (string side in new[] { DriverSide.Label, Peer.Label })
        {
            Figure[] figures = [.. run.Figures.Where(figure => figure.Goal is Goal.CostAtMost or Goal.SpeedAtLeast && figure.Versus?.Split(' ')[0] == side)];
            if (figures.Length > 0)
            {
                marks.Add(Text(10, y += LineHeight + 6, $"Mooring's speed, where {side}'s is 1", new XAttribute("font-weight", "bold")));
                marks.AddRange(Panel(figures, y + 8));
                y += (figures.Length * LineHeight) + 12;
            }
        }

        var style = new XAttribute("style", "font: 12px sans-serif");
        return new XElement(Svg + "svg", new XAttribute("viewBox", $"0 0 {Width} {y}"), style, Box(0, 0, Width, y, "white"), marks) + "\n";
    }

    private static IEnumerable<XElement> Panel(Figure[] figures, int top)
    {
        static double Target(Figure figure) => figure.Goal == Goal.CostAtMost ? 1 / figure.Bound : figure.Bound;
        double[] logs = [0, .. figures.SelectMany(figure => new[] { figure.Speed, Target(figure) }).Select(speed => Math.Log(speed))];
        double least = logs.Min(), range = Math.Max(logs.Max() - least, 0.1);
        double X(double speed) => LabelWidth + (PlotWidth * (Math.Log(speed) - least) / range);

        yield return Box(X(1), top, 1, figures.Length * LineHeight, "#999");
        foreach ((int index, Figure figure) in figures.Index())
        {
            int y = top + (index * LineHeight);
            double parity = X(1), end = X(figure.Speed);
            yield return Text(LabelWidth - 10, y + 13, $"{figure.Work} ({figure.Versus})", new XAttribute("text-anchor", "end"));
            yield return Box(Math.Min(parity, end), y + 3, Math.Abs(end - parity) + 1, LineHeight - 6, figure.Met == true ? "#2b7bba" : "#e07b39");
            yield return Box(X(Target(figure)) - 1, y + 1, 2, LineHeight - 2, "black");
            yield return Text(Width - 10, y + 13, $"{Table.Number(figure.Speed)} ×", new XAttribute("text-anchor", "end"));
        }
    }

    private static XElement Text(int x, int y, string text, XAttribute? style = null) =>
        new(Svg + "text", new XAttribute("x", x), new XAttribute("y", y), style, text);

    private static XElement Box(double x, int y, double width, int height, string fill) => new(
        Svg + "rect",
        new XAttribute("x", Math.Round(x)),
        new XAttribute("y", y),
        new XAttribute("width", Math.Round(width)),
        new XAttribute("height", height),
        new XAttribute("fill", fill));
}
