namespace Mooring.Cuda.Tests;

public sealed class LargeVariableTests : InstanceTest
{
    public static IEnumerable<object[]> Lengths => [[16_385], [20_000], [3 << 19]];

    [Theory]
    [MemberData(nameof(Lengths))]
    public void ACloneHasWhatTheHostSetInAVariableOfAnySize(int length)
    {
        CudaModule module = SetTable(length, out float[] expected);
        CudaModule clone = module.Clone();
        module.SetConstant("lut", new float[length]);
        RequireTable(expected, clone);
        RequireTable(expected, clone.Clone());
        RequireTable(new float[length], module.Clone());
    }

    [Theory]
    [MemberData(nameof(Lengths))]
    [Isolated]
    public void WhatTheHostSetInAVariableOfAnySizeOutlivesALostContext(int length)
    {
        CudaModule module = SetTable(length, out float[] expected);
        for (int loss = 0; loss < 2; loss++)
        {
            Gpu.Synchronize();
            Gpu.Device.Trim();
            Neighbour.DestroyPrimaryContext();
            RequireTable(expected, module);
        }
    }

    [Fact]
    public void ACloneKeepsInitialValuesBetweenThePartsThatWereSet()
    {
        CudaModule module = Gpu.Compile("__device__ int table[20000] = {1, 2, 3, 4}; __global__ void read(int* output) { *output = table[*output]; }");
        module.SetConstant("table", 1, new[] { 20 });
        module.SetConstant("table", 19_999, new[] { 50 });
        Assert.Equal([1, 20, 3, 4, .. new int[19_995], 50], module.Clone().GetConstantArray<int>("table"));
    }

    [Theory]
    [InlineData(33, 2)]
    [InlineData(200, 2)]
    [InlineData(1, (1 << 18) + 1)]
    [InlineData(3, 1 << 18)]
    public void EachLoadStartsFromInitialValuesHoweverManyOrLargeTheVariablesAre(int variables, int length)
    {
        string Each(Func<int, string> line) => string.Join("\n", Enumerable.Range(0, variables).Select(line));
        string source = $$"""
            {{Each(i => $"__device__ int v{i}[{length}] = {{{i + 1}}};")}}
            __global__ void read_then_change(int* firsts, int* lasts) {
                {{Each(i => $"firsts[{i}] = v{i}[0]--; lasts[{i}] = v{i}[{length - 1}]++;")}}
            }
            """;
        for (int round = 0; round < 3; round++)
        {
            using CudaInstance gpu = CudaInstance.Open();
            DeviceBuffer<int> firsts = gpu.Allocate<int>(variables), lasts = gpu.Allocate<int>(variables);
            CudaModule module = gpu.Compile(source);
            module.GetKernel("read_then_change").Launch(new LaunchShape(1, 1), firsts, lasts);
            Assert.Equal(Work.Ramp(variables, 1), firsts.ToArray());
            Assert.Equal(new int[variables], lasts.ToArray());
            module.SetConstant($"v{variables - 1}", Work.Ramp(length, 100));
            gpu.Synchronize();
        }
    }

    private static void RequireTable(float[] expected, CudaModule module)
    {
        using DeviceBuffer<float> last = module.Instance.Allocate<float>(1);
        module.GetKernel("read").Launch(new LaunchShape(1, 1), last, expected.Length - 1);
        Assert.Equal([expected[expected.Length - 1]], last.ToArray());
        Assert.Equal(expected, module.GetConstantArray<float>("lut"));
    }

    // Sets the whole table, and then a part of it again.
    private CudaModule SetTable(int length, out float[] expected)
    {
        CudaModule module = Gpu.Compile($"__device__ float lut[{length}]; __global__ void read(float* output, int at) {{ *output = lut[at]; }}");
        expected = [.. Enumerable.Range(1, length).Select(value => (float)value)];
        module.SetConstant("lut", expected);
        float[] part = [-1, -2, -3];
        module.SetConstant("lut", length - 5, part);
        part.CopyTo(expected, length - 5);
        return module;
    }
}
