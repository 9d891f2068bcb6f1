namespace Mooring.Cuda.Algorithms;

public static partial class DeviceAlgorithms
{
    // What a thread of a map in expression.cuh takes.
    private const int MapItems = 4;

    /// <summary>
    /// Enqueues an expression for each element, and casts the results as C++ does. The destination may be one of the inputs.
    /// The first use of an expression compiles it, which needs NVRTC.
    /// </summary>
    /// <exception cref="CudaCompileException">The expression has errors.</exception>
    /// <exception cref="CudaLibraryMissingException">NVRTC was not found.</exception>
    public static void Map<T, TResult>(this DeviceBuffer<T> values, DeviceBuffer<TResult> destination, DeviceExpression expression, CudaStream? stream = null)
        where T : unmanaged
        where TResult : unmanaged
    {
        Operand input = Operand.Read(values), output = Operand.Written(destination).OfLength(input.Length);
        DeviceExpression.Input[] inputs = InputsOf(values, input, expression, operand => output.SameAsOrApartFrom(operand));
        Kernel map = Expressions.Get(input.Instance, inputs, expression.ToString(), null, DeviceExpression.TypeName<TResult>(nameof(destination)));
        map.Launch(stream, map.Blocks(map.Tiles(input.Length, MapItems)), [destination, input.Length, .. inputs.Select(static input => input.Argument)]);
    }

    /// <summary>Combines an expression's values for all elements, and waits for the result. The first use compiles, which needs NVRTC.</summary>
    /// <param name="values">The elements.</param>
    /// <param name="expression">What to take for each element, such as <c>fabsf(x)</c>.</param>
    /// <param name="combine">Makes one result of two, <c>a</c> and <c>b</c>, such as <c>max(a, b)</c>. Their order and grouping must not matter.</param>
    /// <param name="identity">A value that changes nothing when it is combined with another. It gives the result its type.</param>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    /// <exception cref="CudaCompileException">An expression has errors.</exception>
    /// <exception cref="CudaLibraryMissingException">NVRTC was not found.</exception>
    public static TResult Reduce<T, TResult>(this DeviceBuffer<T> values, DeviceExpression expression, string combine, TResult identity, CudaStream? stream = null)
        where T : unmanaged
        where TResult : unmanaged
    {
        Action<DeviceBuffer<TResult>> reduce = Reduction(values, expression, combine, identity, stream);
        return Scratch.Return(values.Instance, stream, reduce);
    }

    /// <summary>Enqueues a reduction by expressions, into a buffer of one element.</summary>
    public static void Reduce<T, TResult>(
        this DeviceBuffer<T> values, DeviceExpression expression, string combine, TResult identity, DeviceBuffer<TResult> result, CudaStream? stream = null)
        where T : unmanaged
        where TResult : unmanaged
    {
        Operand.Written(result).Beside(Operand.Read(values)).OfLength(1);
        Reduction(values, expression, combine, identity, stream)(result);
    }

    /// <summary>Enqueues a reduction by expressions, and gives a task for it. The first use compiles before it returns.</summary>
    public static Task<TResult> ReduceAsync<T, TResult>(
        this DeviceBuffer<T> values, DeviceExpression expression, string combine, TResult identity, CudaStream? stream = null, CancellationToken cancellation = default)
        where T : unmanaged
        where TResult : unmanaged
    {
        Action<DeviceBuffer<TResult>> reduce = Reduction(values, expression, combine, identity, stream);
        return Scratch.ReturnAsync(values.Instance, stream, reduce, cancellation);
    }

    // The values as `x`, and then what the expression names.
    private static DeviceExpression.Input[] InputsOf<T>(DeviceBuffer<T> values, Operand input, DeviceExpression expression, Action<Operand>? check)
        where T : unmanaged
    {
        DeviceExpression.Input[] inputs =
            [DeviceExpression.Input.Of("x", values, nameof(values)), .. (expression ?? throw new ArgumentNullException(nameof(expression))).Inputs];
        foreach (DeviceExpression.Input named in inputs)
        {
            if (named.Check?.Invoke().Beside(input).OfLength(input.Length) is Operand operand)
            {
                check?.Invoke(operand);
            }
        }

        return inputs;
    }

    // Checks the arguments and compiles, and gives what enqueues the work.
    private static Action<DeviceBuffer<TResult>> Reduction<T, TResult>(
        DeviceBuffer<T> values, DeviceExpression expression, string combine, TResult identity, CudaStream? stream)
        where T : unmanaged
        where TResult : unmanaged
    {
        Operand input = Operand.Read(values);
        DeviceExpression.Input[] inputs = InputsOf(values, input, expression, null);
        Kernel reduce = Expressions.Get(
            input.Instance, inputs, expression.ToString(), combine ?? throw new ArgumentNullException(nameof(combine)), DeviceExpression.TypeName<TResult>(nameof(identity)));

        void Launch(int blocks, DeviceBuffer<TResult> output, long length, DeviceBuffer<TResult>? partials) =>
            reduce.Launch(stream, reduce.Blocks(blocks), [output, length, partials, KernelArg.Bytes(identity), .. inputs.Select(static input => input.Argument)]);

        return result =>
        {
            int blocks = reduce.LoopingBlocks(input);
            using DeviceBuffer<TResult>? partials = blocks == 1 ? null : input.Instance.AllocateScratch<TResult>(blocks, stream);
            Launch(blocks, partials ?? result, input.Length, null);
            if (partials is not null)
            {
                Launch(1, result, blocks, partials);
            }
        };
    }
}
