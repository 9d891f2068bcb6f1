using System.Globalization;
using System.Text;
using System.Text.RegularExpressions;
using static Mooring.Cuda.Tests.Corpus.Trial;

namespace Mooring.Cuda.Tests.Corpus;

/// <summary>Holds single instructions, bit for bit, to what a GPU gave for <c>tests/kernels/instructions.txt</c>.</summary>
public sealed class InstructionTests
{
    private const int Sets = 2048;

    // Each set of operands is three of: an integer, a double, a float, and two halves.
    private const string Prologue = """
        .version 7.8
        .target sm_75
        .address_size 64
        .entry run(.param .u64 operands, .param .u64 results) {
        .reg .b16 %r16, %ai16, %bi16, %ci16, %ah, %bh, %ch;
        .reg .b32 %r32, %ai32, %bi32, %ci32, %ahh, %bhh, %chh, %af, %bf, %cf, %rf, %i, %j;
        .reg .b64 %r64, %ai64, %bi64, %ci64, %ad, %bd, %cd, %rd, %in, %cell, %x;
        .reg .pred %p, %q, %t, %nan;
        mov.u32 %i, %ctaid.x; mov.u32 %j, %tid.x; mad.lo.u32 %i, %i, 64, %j;
        ld.param.u64 %in, [operands]; cvta.to.global.u64 %in, %in; mad.wide.u32 %in, %i, 72, %in;
        ld.param.u64 %cell, [results]; cvta.to.global.u64 %cell, %cell; mad.wide.u32 %cell, %i, 8, %cell;
        """;

    private const string Load = """
        ld.global.b64 %@i64, [%in]; cvt.u32.u64 %@i32, %@i64; cvt.u16.u64 %@i16, %@i64; ld.global.b64 %@d, [%in+8];
        ld.global.v2.b32 {%@f, %@hh}, [%in+16]; cvt.u16.u32 %@h, %@hh; add.u64 %in, %in, 24;
        """;

    private const string Before = "mov.b16 %r16, 0; mov.b32 %r32, 0; mov.b64 %r64, 0; mov.b32 %rf, 0; mov.b64 %rd, 0; mov.pred %p, 0; mov.pred %q, 0;";

    // Folds all the results into one word.
    private const string After = """
        setp.nan.f32 %nan, %rf, %rf; @%nan mov.b32 %rf, -1; setp.nan.f64 %nan, %rd, %rd; @%nan mov.b64 %rd, -1;
        xor.b32 %r32, %r32, %rf; cvt.u64.u32 %x, %r32; xor.b64 %r64, %r64, %x; xor.b64 %r64, %r64, %rd;
        cvt.u64.u16 %x, %r16; shl.b64 %x, %x, 32; xor.b64 %r64, %r64, %x;
        @%p xor.b64 %r64, %r64, 0x1000000000000; @%q xor.b64 %r64, %r64, 0x10000000000000;
        st.global.b64 [%cell], %r64; add.u64 %cell, %cell, 16384;
        """;

    [Fact]
    public void EachInstructionGivesWhatTheGpuGave()
    {
        ulong[] operands = Operands();
        var failures = new StringBuilder();
        using CudaInstance gpu = CudaInstance.Open(), emulator = CudaInstance.Open(CudaDevice.Emulator);
        foreach (string line in Source("instructions.txt").Split(['\r', '\n'], StringSplitOptions.RemoveEmptyEntries).Where(line => line[0] != '#'))
        {
            string[] forms = [.. Expand(line.Substring(9), 1)];
            ulong[] results = Run(gpu, forms, operands);
            string hash = ((uint)(results.Aggregate(0UL, Mix) >> 32)).ToString("x8", CultureInfo.InvariantCulture);
            if (!line.StartsWith(hash, StringComparison.Ordinal))
            {
                failures.Append(hash).AppendLine(line.Substring(8));
                ulong[] emulated = Run(emulator, forms, operands);
                foreach (int i in Enumerable.Range(0, results.Length).Where(i => results[i] != emulated[i]).Take(3))
                {
                    string set = string.Join(" ", operands.Skip(i % Sets * 9).Take(9).Select(word => $"{word:x}"));
                    failures.AppendLine(FormattableString.Invariant($"  {forms[i / Sets]} gave {results[i]:x}, and {emulated[i]:x} on the emulator, for {set}"));
                }
            }
        }

        Assert.True(failures.Length == 0, $"these lines have other hashes than the recorded ones:\n{failures}");
    }

    private static ulong Mix(ulong state, ulong value)
    {
        ulong mixed = unchecked((state + value + 1) * 0x9e3779b97f4a7c15);
        return mixed ^ (mixed >> 29);
    }

    private static IEnumerable<string> Expand(string form, int number)
    {
        Match choice = Regex.Match(form, "<([^>]*)>");
        return !choice.Success ? [form] : choice.Groups[1].Value.Split(',').SelectMany(
            chosen => Expand(form.Remove(choice.Index, choice.Length).Insert(choice.Index, chosen).Replace($"${number}", chosen), number + 1));
    }

    private static ulong[] Run(CudaInstance gpu, string[] forms, ulong[] operands)
    {
        string[] text = [Prologue, .. "abc".Select(name => Load.Replace('@', name)), "setp.lt.s32 %t, %ci32, 2;", .. forms.Select(form => Before + form + After), "}"];
        using CudaModule module = gpu.LoadModule(Encoding.ASCII.GetBytes(string.Join("\n", text)));
        using DeviceBuffer<ulong> input = gpu.Upload(operands), results = gpu.Allocate<ulong>(forms.Length * Sets);
        module.GetKernel("run").Launch(new LaunchShape(Sets / 64, 64), input, results);
        return results.ToArray();
    }

    /// <summary>Every pair of edge cases as a and b, then random operands, many of them near each other in size.</summary>
    private static ulong[] Operands()
    {
        long[] integers = [0, 1, 2, -1, -2, 7, 15, 16, 31, 32, 33, 63, 64, 255, 0x7fff, 0x8000, 0xffffff, int.MaxValue, int.MinValue, uint.MaxValue, long.MaxValue, long.MinValue, (1 << 24) + 1, (1L << 53) + 1];
        ulong state = 0;
        ulong Next() => state = Mix(state, 0);
        ulong Real(int edge, int exponentBits, int fractionBits)
        {
            ulong unit = 1UL << fractionBits, top = (1UL << exponentBits) - 1, one = top / 2 * unit, sign = (top + 1) * unit;
            ulong[] edges = [0, 1, unit - 1, unit, one - unit, one - 1, one, one + 1, one + unit + (unit / 4), (top * unit) - 1, top * unit, (top * unit) + (unit / 2)];
            ulong near = (one - (4 * unit) + (Next() % (Math.Min(top / 2, 70) * unit))) & (ulong.MaxValue << (int)(Next() % (ulong)fractionBits));
            ulong[] randoms = [Next() % sign, near, one - (2 * unit) + (Next() % (4 * unit)), Next() % (4 * unit)];
            return edge < 0 ? randoms[Next() % 4] | (Next() & sign) : edges[edge / 2] | ((ulong)edge % 2 * sign);
        }

        return [.. Enumerable.Range(0, Sets * 3).SelectMany(n =>
        {
            int set = n / 3, edge = set >= 24 * 24 ? -1 : new[] { set / 24, set % 24, (int)(Next() % 24) }[n % 3];
            ulong integer = edge < 0 ? (ulong)((long)Next() >> (int)(Next() % 64)) : (ulong)integers[edge];
            return new[] { integer, Real(edge, 11, 52), Real(edge, 8, 23) | (Real(edge, 5, 10) << 32) | (Real(-1, 5, 10) << 48) };
        })];
    }
}
