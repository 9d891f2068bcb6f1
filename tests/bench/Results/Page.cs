namespace Mooring.Bench;

/// <summary>Puts a run's table and chart into the documentation.</summary>
internal static class Page
{
    private const string Start = "<!-- results -->", End = "<!-- end of results -->";

    internal static void Refresh(Run run, string page)
    {
        string text = File.ReadAllText(page);
        int start = text.IndexOf(Start, StringComparison.Ordinal), end = text.IndexOf(End, StringComparison.Ordinal);
        if (start < 0 || end < start)
        {
            throw new IOException($"{page} must contain {Start} and then {End}.");
        }

        string chart = Path.ChangeExtension(page, ".svg");
        File.WriteAllText(chart, Chart.Of(run));
        File.WriteAllText(page, $"{text[..start]}{Start}\n{Table.Of(run)}\n![Speed against C and ILGPU]({Path.GetFileName(chart)})\n{text[end..]}");
    }
}
