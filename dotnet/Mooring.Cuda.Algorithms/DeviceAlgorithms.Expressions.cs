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
    /// <param name="initial">Is combined with the values once, and is the result if there are none. It gives the result its type.</param>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    /// <exception cref="CudaCompileException">An expression has errors, or is floating-point while <paramref name="initial"/> is an integer.</exception>
    /// <exception cref="CudaLibraryMissingException">NVRTC was not found.</exception>
    public static TResult Reduce<T, TResult>(this DeviceBuffer<T> values, DeviceExpression expression, string combine, TResult initial, CudaStream? stream = null)
        where T : unmanaged
        where TResult : unmanaged
    {
        Action<DeviceBuffer<TResult>> reduce = Reduction(values, expression, combine, initial, stream);
        return Scratch.Return(values.Instance, stream, reduce);
    }

    /// <summary>Enqueues a reduction by expressions, into a buffer of one element.</summary>
    public static void Reduce<T, TResult>(
        this DeviceBuffer<T> values, DeviceExpression expression, string combine, TResult initial, DeviceBuffer<TResult> result, CudaStream? stream = null)
        where T : unmanaged
        where TResult : unmanaged
    {
        Reduction(values, expression, combine, initial, stream, Operand.Written(result).OfLength(1))(result);
    }

    /// <summary>Enqueues a reduction by expressions, and gives a task for it.</summary>
    /// <remarks>The first use of an expression blocks while it compiles, and can't be cancelled meanwhile.</remarks>
    public static Task<TResult> ReduceAsync<T, TResult>(
        this DeviceBuffer<T> values, DeviceExpression expression, string combine, TResult initial, CudaStream? stream, CancellationToken cancellation = default)
        where T : unmanaged
        where TResult : unmanaged
    {
        Action<DeviceBuffer<TResult>> reduce = Reduction(values, expression, combine, initial, stream);
        return Scratch.ReturnAsync(values.Instance, stream, reduce, cancellation);
    }

    /// <inheritdoc cref="ReduceAsync{T, TResult}(DeviceBuffer{T}, DeviceExpression, string, TResult, CudaStream?, CancellationToken)"/>
    public static Task<TResult> ReduceAsync<T, TResult>(
        this DeviceBuffer<T> values, DeviceExpression expression, string combine, TResult initial, CancellationToken cancellation = default)
        where T : unmanaged
        where TResult : unmanaged => values.ReduceAsync(expression, combine, initial, null, cancellation);

    // The values as `x`, and then what the expression names.
    private static DeviceExpression.Input[] InputsOf<T>(DeviceBuffer<T> values, Operand input, DeviceExpression expression, Action<Operand> check)
        where T : unmanaged
    {
        DeviceExpression.Input[] inputs =
            [DeviceExpression.Input.Of("x", values, nameof(values)), .. (expression ?? throw new ArgumentNullException(nameof(expression))).Inputs];
        foreach (DeviceExpression.Input named in inputs)
        {
            if (named.Check?.Invoke().Beside(input).OfLength(input.Length) is Operand operand)
            {
                check(operand);
            }
        }

        return inputs;
    }

    // Checks the arguments, and gives what compiles and enqueues the work.
    private static Action<DeviceBuffer<TResult>> Reduction<T, TResult>(
        DeviceBuffer<T> values, DeviceExpression expression, string combine, TResult initial, CudaStream? stream, Operand? given = null)
        where T : unmanaged
        where TResult : unmanaged
    {
        Operand input = Operand.Read(values);
        DeviceExpression.Input[] inputs = InputsOf(values, input, expression, operand => given?.ApartFrom(operand));
        (string combining, string type) = (combine ?? throw new ArgumentNullException(nameof(combine)), DeviceExpression.TypeName<TResult>(nameof(initial)));
        return result =>
        {
            Kernel reduce = Expressions.Get(input.Instance, inputs, expression.ToString(), combining, type);

            void Launch(int blocks, DeviceBuffer<TResult> output, long length, DeviceBuffer<TResult>? partials) =>
                reduce.Launch(stream, reduce.Blocks(blocks), [output, length, partials, KernelArg.Bytes(initial), .. inputs.Select(static input => input.Argument)]);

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
