using System.Runtime.CompilerServices;

namespace Mooring.Cuda.Algorithms;

// Compiles expressions into the kernels of expression.cuh, and keeps each instance's.
internal static class Expressions
{
    // A program that writes changing numbers into its expressions must not fill the device with code.
    private const int MostKept = 256;

    // An initial value of 0, where 0f was meant, would cut off each element's fraction.
    private const string NoSilentRounding = """
        #line 1 "expression"
        static_assert(IS_INTEGER<decltype(value)> || !IS_INTEGER<Result>,
            "The expression is floating-point, and the initial value is an integer. Pass one such as 0f or 0.0, or cast the expression.");
        """;

    private static readonly string[] Headers = ["numbers.cuh", "blocks.cuh", "expression.cuh"];

    // By source. As in Kernels, an entry has no object of this assembly's types.
    private static readonly ConditionalWeakTable<CudaInstance, Dictionary<string, Kernel>> Compiled = new();

    // A map's kernel, or with `combine` a reduction's. Its last parameters are the inputs.
    public static Kernel Get(CudaInstance gpu, DeviceExpression.Input[] inputs, string element, string? combine, string result)
    {
        string source = Source(inputs, element, combine, result);
        Dictionary<string, Kernel> kept = Compiled.GetValue(gpu, static _ => []);
        lock (kept)
        {
            if (kept.TryGetValue(source, out Kernel? known))
            {
                return known;
            }
        }

        Kernel kernel = Compile(gpu, source);
        lock (kept)
        {
            if (kept.Count >= MostKept)
            {
                kept.Clear();
            }

            return kept[source] = kernel;
        }
    }

    private static Kernel Compile(CudaInstance gpu, string source)
    {
        var options = new CompileOptions { LeaveOutHostCode = false };
        foreach (string header in Headers)
        {
            using var reader = new StreamReader(typeof(Expressions).Assembly.GetManifestResourceStream(header)!);
            options.Headers[header] = reader.ReadToEnd();
        }

        using CudaModule module = gpu.Compile(source, options);
        return module.GetKernel("apply");
    }

    // The caller's names are in scope only in `evaluate`, so they can't clash with the kernels'.
    private static string Source(DeviceExpression.Input[] inputs, string element, string? combine, string result)
    {
        string List(Func<DeviceExpression.Input, string, string> item) => string.Join(", ", inputs.Select(input => item(input, $"given_{input.Name}")));

        return $$"""
            #include <math.h>
            #include "blocks.cuh"
            typedef {{result}} Result;
            #define PARAMETERS {{List(static (input, given) => $"{(input.Check is null ? input.Type : "const void*")} {given}")}}
            #define ARGUMENTS {{List(static (_, given) => given)}}
            __device__ __forceinline__ auto evaluate(long long i, {{List(static (input, _) => $"{Shown(input.Type)} {input.Name}")}}) { return (
            #line 1 "expression"
            {{element}}
            ); }
            __device__ __forceinline__ Result element(u64 i, PARAMETERS) {
                auto value = evaluate(i, {{List(static (input, given) => input.Check is null ? given : $"((const {input.Type}*){given})[i]")}});
                {{(combine is null || result == "bool" ? "" : NoSilentRounding)}}
                return Result(value);
            }
            {{(combine is null ? "" : Combining(combine, Shown(result)))}}
            #include "expression.cuh"

            """;
    }

    private static string Combining(string combine, string type) => $$"""
        #define REDUCES
        __device__ __forceinline__ Result combine({{type}} a, {{type}} b) { return Result((
        #line 1 "combine"
        {{combine}}
        )); }
        """;

    // Halves have no arithmetic of their own.
    private static string Shown(string type) => type is "float16" or "bfloat16" ? "float" : type;
}
