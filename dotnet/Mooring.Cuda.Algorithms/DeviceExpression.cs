namespace Mooring.Cuda.Algorithms;

/// <summary>
/// A CUDA C++ expression for one element, in which <c>x</c> is the element and <c>i</c> its index. A string converts to one.
/// It never changes, so any thread may use it.
/// </summary>
public sealed class DeviceExpression
{
    private readonly string text;

    /// <summary>An expression with no names but <c>x</c> and <c>i</c>, such as <c>sqrtf(x) + 1</c>.</summary>
    public DeviceExpression(string text)
        : this(text ?? throw new ArgumentNullException(nameof(text)), [])
    {
    }

    private DeviceExpression(string text, Input[] inputs) => (this.text, Inputs) = (text, inputs);

    internal IReadOnlyList<Input> Inputs { get; }

    /// <inheritdoc cref="DeviceExpression(string)"/>
    public static implicit operator DeviceExpression(string text) => new(text);

    /// <summary>This expression with a name for a number. Another number of the same type needs no new compile.</summary>
    public DeviceExpression With<T>(string name, T value)
        where T : unmanaged => Add(name, new(name, TypeName<T>(nameof(value)), KernelArg.Bytes(value), null));

    /// <summary>This expression with a name for element <c>i</c> of a further buffer, of the same length.</summary>
    public DeviceExpression With<T>(string name, DeviceBuffer<T> elements)
        where T : unmanaged => Add(name, Input.Of(name, elements ?? throw new ArgumentNullException(nameof(elements)), nameof(elements)));

    /// <summary>The expression's text.</summary>
    public override string ToString() => text;

    internal static string TypeName<T>(string parameter) =>
        typeof(T) == typeof(bool) ? "bool" : Number.Find<T>()?.Name ?? throw Refuse.Argument(parameter, "numbers or bool", typeof(T).Name);

    private DeviceExpression Add(string name, Input input)
    {
        if ((name ?? throw new ArgumentNullException(nameof(name))).Length == 0 || char.IsDigit(name[0])
            || !name.All(static letter => letter is '_' or (>= 'a' and <= 'z') or (>= 'A' and <= 'Z') or (>= '0' and <= '9')))
        {
            throw Refuse.Argument(nameof(name), "a C++ identifier", $"\"{name}\"");
        }

        return name is "x" or "i" || Inputs.Any(other => other.Name == name)
            ? throw Refuse.Argument(nameof(name), "a name that the expression does not have yet", name)
            : new(text, [.. Inputs, input]);
    }

    // A buffer has `Check`, which looks at it as it is when the expression is used.
    internal sealed class Input(string name, string type, KernelArg argument, Func<Operand>? check)
    {
        public string Name => name;

        public string Type => type;

        public KernelArg Argument => argument;

        public Func<Operand>? Check => check;

        public static Input Of<T>(string name, DeviceBuffer<T> elements, string parameter)
            where T : unmanaged => new(name, TypeName<T>(parameter), elements, () => Operand.Read(elements, name));
    }
}
