using static Mooring.Cuda.Tests.Corpus.Trial;

namespace Mooring.Cuda.Tests.Corpus;

public sealed class SearchKernelTests
{
    private const string File = "searches.cu";

    [Fact]
    public void SortsBitonicallyInTheLargestBlock() => Run(File, t =>
    {
        int[] values = t.Integers(1024, -500, 500), expected = Sorted(values);
        t.Launch("bitonic_sort", new LaunchShape(1, 1024, 4096), values);
        t.Exact(expected, values);
    });

    [Fact]
    public void SortsByExchangingNeighbours() => Run(File, t =>
    {
        int[] values = t.Integers(64, -500, 500), expected = Sorted(values);
        t.Launch("odd_even_sort", 1, 32, values);
        t.Exact(expected, values);
    });

    [Fact]
    public void SortsByRadix() => Run(File, t =>
    {
        uint[] values = t.Words(256), expected = Sorted(values);
        t.Launch("radix_sort", 1, 256, values);
        t.Exact(expected, values);
    });

    [Fact]
    public void MergesByBinarySearch() => Run(File, t =>
    {
        int[] a = Sorted(t.Integers(150, 0, 99)), b = Sorted(t.Integers(77, 0, 99)), merged = new int[227];
        t.Launch("merge", 3, 64, a, 150, b, 77, merged);
        t.Exact(Sorted(a.Concat(b)), merged);
    });

    [Fact]
    public void FillsAHashSet() => Run(File, t =>
    {
        uint[] keys = Array.ConvertAll(t.Words(512), word => (word % 300) + 1), table = new uint[331];
        t.Launch("insert_keys", 8, 64, keys, table, 331);
        t.Exact(Sorted(keys.Distinct()), Sorted(table.Where(key => key != 0)));
    });

    [Fact]
    public void SearchesAGraphBreadthFirst() => Run(File, t =>
    {
        int[] edges = t.Integers(400, 0, 200), distances = new int[200], expected = new int[200];
        t.Launch("breadth_first", 1, 200, edges, distances);
        expected[0] = 1;
        for (var queue = new Queue<int>([0]); queue.Count > 0; queue.Dequeue())
        {
            foreach (int next in edges.Skip(2 * queue.Peek()).Take(2).Where(node => expected[node] == 0))
            {
                expected[next] = expected[queue.Peek()] + 1;
                queue.Enqueue(next);
            }
        }

        t.Exact(expected, distances);
    });

    [Fact]
    public void MeasuresEditDistanceByDiagonals() => Run(File, t =>
    {
        byte[] a = Array.ConvertAll(t.Bytes(48), value => (byte)(value % 4)), b = Array.ConvertAll(t.Bytes(48), value => (byte)(value % 4));
        int[] distance = [0], row = Table(49, j => j);
        t.Launch("edit_distance", 1, 49, a, b, distance);
        foreach (byte letter in a)
        {
            int[] above = row;
            int last = 0;
            row = Table(49, j => last = j == 0 ? above[0] + 1 : Math.Min(above[j - 1] + (letter == b[j - 1] ? 0 : 1), Math.Min(above[j], last) + 1));
        }

        t.Exact([row[48]], distance);
    });

    [Fact]
    public void SumsAbsoluteDifferencesOfBytes() => Run(File, t =>
    {
        uint[] frame = t.Words(21), block = t.Words(4), costs = new uint[64];
        t.Launch("block_difference", 1, 64, frame, block, costs, 4);
        t.Exact(Table(64, shift => (uint)Sum(16, i => Math.Abs(Buffer.GetByte(frame, shift + i) - Buffer.GetByte(block, i)))), costs);
    });

    [Fact]
    public void FindsInversesModuloAPrime() => Run(File, t =>
    {
        const ulong Prime = 1_000_000_000_039;
        ulong[] values = Array.ConvertAll(t.Words(40), word => word + 1UL), inverses = [.. values];
        t.Launch("power_modulo", 1, 40, inverses, Prime - 2, Prime);
        t.Exact(Table(40, _ => 1m), Table(40, i => (decimal)values[i] * inverses[i] % Prime));
    });

    [Fact]
    public void CarriesThroughInlineAssembly() => Run(File, t =>
    {
        uint[] sums = t.Words(200), terms = t.Words(200);
        ulong partial = 0;
        uint[] expected = Table(200, i => (uint)(partial = (i % 4 == 0 ? 0 : partial >> 32) + sums[i] + terms[i]));
        t.Launch("add_128_bits", 1, 50, sums, terms);
        t.Exact(expected, sums);
    });

    private static T[] Sorted<T>(IEnumerable<T> values) => [.. values.OrderBy(value => value)];
}
