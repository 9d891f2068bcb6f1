using System.Linq.Expressions;
using System.Numerics;
using System.Reflection;

namespace Mooring.Cuda.Tests;

/// <summary>Calls that a new overload or conversion could make ambiguous, or take over. Each must bind as it did in the last release.</summary>
public sealed class OverloadTests : InstanceTest
{
    [Fact]
    public void NullDefaultAndInferenceStillChooseThePlainArray()
    {
        (DeviceMemory<float> memory, PinnedBuffer<float> pinned, float[] array) = (null!, null!, []);
        Assert.Equal("Upload(Single[], CudaStream)", Bound(() => Gpu.Upload<float>(null!, null)));
        Assert.Equal("Upload(Single[], CudaStream)", Bound(() => Gpu.Upload<float>(default!, default(CudaStream))));
        Assert.Equal("Upload(Single[], CudaStream)", Bound(() => Gpu.Upload(array, null)));
        Assert.Equal("CopyFrom(Single[], CudaStream)", Bound(() => memory.CopyFrom(null!, null)));
        Assert.Equal("CopyTo(Single[], CudaStream)", Bound(() => memory.CopyTo(default!, null)));
        Assert.Equal("CopyFrom(Single[])", Bound(() => pinned.CopyFrom(null!)));
        Assert.Equal("CopyTo(Single[])", Bound(() => pinned.CopyTo(default!)));
        Assert.Equal("CreateTexture(TextureShape, TextureOptions, CudaStream)", Bound(() => Gpu.CreateTexture<float>(default, null, null)));
        Assert.Equal("CreateTexture(Single[], TextureShape, TextureOptions, CudaStream)", Bound(() => Gpu.CreateTexture<float>(null!, default, null, null)));
        Assert.Equal("Cover(Int64, Int64)", Bound(() => LaunchShape.Cover(100, 256)));
    }

    [Fact]
    public unsafe void ANullPointerAndACollectionExpressionStillCompile()
    {
        DeviceBuffer<int> empty = Gpu.Upload<int>(null, 0);
        empty.CopyFrom(default, 0);
        empty.CopyTo(null, 0);
        PinnedBuffer<int> pinned = Gpu.AllocatePinned<int>(2);
        pinned.CopyFrom([1, 2]);
        Assert.Equal([1, 2], pinned.ToArray());
    }

    // An extension is chosen only where no method applies. So these methods must stay the only ones of their names.
    [Fact]
    public void RectangularArraysIntPtrsAndAPinnedBuffersSpansAreOnlyExtensions()
    {
        Type[] types = [typeof(CudaInstance), typeof(DeviceBuffer<int>), typeof(Texture<int>), typeof(PinnedBuffer<int>)];
        Assert.Empty(
            from type in types
            from method in type.GetMethods()
            where method.Name is "Upload" or "CreateTexture" or "CopyFrom" or "CopyTo"
            let first = method.GetParameters()[0].ParameterType
            where first == typeof(IntPtr) || (first.IsArray && first.GetArrayRank() > 1) || (type == types[3] && !first.IsArray)
            select method);
    }

    [Fact]
    public void ALiteralIsStillPassedAsItsOwnType()
    {
        Assert.Equal(
            ["Int32", "UInt32", "Int64", "Single", "Double", "Boolean", "Byte", "UInt16", "Float16", "ComplexF"],
            [Passed(() => 0), Passed(() => 1u), Passed(() => 1L), Passed(() => 1f), Passed(() => 1.0), Passed(() => true), Passed(() => (byte)1),
                Passed(() => 'x'), Passed(() => (Float16)1f), Passed(() => new ComplexF(1, 2))]);
    }

    [Fact]
    public void ComplexFBesideComplexStillComputesInDoublePrecision()
    {
        object sum = new ComplexF(1, 2) + new Complex(1e-12, 0);
        Assert.Equal(new Complex(1 + 1e-12, 2), Assert.IsType<Complex>(sum));
    }

    // Any implicit conversion would take a call away from an overload for object, or make two overloads ambiguous.
    [Fact]
    public void AVectorConvertsImplicitlyOnlyToAnArgument()
    {
        Type[] types = [typeof(Float2), typeof(Float3), typeof(Float4), typeof(Double2)];
        Assert.Empty(from type in types from method in type.GetMethods() where method.Name == "op_Implicit" && method.ReturnType != typeof(KernelArg) select method);
    }

    [Fact]
    public void AUsersOverloadsKeepTheirCalls()
    {
        Assert.Equal("Wide(Object)", Bound(() => Wide(new Double2(1, 2))));
        Assert.Equal("Pair(Object)", Bound(() => Pair(new ComplexF(1, 2))));
        Assert.Equal("Either(Complex)", Bound(() => Either(new ComplexF(1, 2))));
    }

    [Fact]
    public void OneCastComparesOrChoosesBetweenAVectorAndItsTwin()
    {
        (Float2 pair, ComplexF single, Double2 widePair, Complex wide) = (new(1, 2), new(1, 2), new(3, 4), new(3, 4));
        Assert.True(pair == (Float2)single && (ComplexF)pair == single && widePair == (Double2)wide && (Complex)widePair == wide);
#if NET
        (Float3 ours, Vector3 theirs) = (new(1, 2, 3), new(1, 2, 3));
        Assert.True(ours == (Float3)theirs && (Vector3)ours == theirs);
        Assert.Equal(ours, ours.X > 1 ? ours : (Float3)theirs);
#endif
    }

    // Only code that is itself obsolete can name these overloads.
    [Fact]
    [Obsolete("Binds calls that other code cannot compile.")]
    public void ANumberInPlaceOfAnAddressDoesNotCompile()
    {
#if NET
        (DeviceMemory<float> memory, int offset, short stride) = (null!, 5, 8);
        Expression<Action>[] calls =
        [
            () => memory.CopyTo(offset, 10, null), () => memory.CopyFrom(offset, 10, null), () => Gpu.Upload<float>(3, 4, null),
            () => Gpu.CreateTexture<float>(offset, 4, default, null, null), () => default(StridedLayout).Over(stride),
        ];
        Assert.Empty(calls.Where(call => ((MethodCallExpression)call.Body).Method.GetCustomAttribute<ObsoleteAttribute>() is not { IsError: true }));
#endif
    }

    private static object Wide(Complex value) => value;

    private static object Wide(object value) => value;

    private static object Pair(Float2 value) => value;

    private static object Pair(object value) => value;

    private static object Either(Complex value) => value;

    private static object Either(Float2 value) => value;

    private static string Bound(Expression<Action> call)
    {
        MethodInfo method = ((MethodCallExpression)call.Body).Method;
        return $"{method.Name}({string.Join(", ", method.GetParameters().Select(parameter => parameter.ParameterType.Name))})";
    }

    private static string Passed(Expression<Func<KernelArg>> argument) => ((UnaryExpression)argument.Body).Method!.GetParameters()[0].ParameterType.Name;
}
