#if NET
using System.Diagnostics.CodeAnalysis;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

namespace Mooring.Cuda.Tests;

/// <summary>Stand-ins for the trimmer and the native AOT compiler, which need a NuGet feed.</summary>
public sealed class TrimmingTests
{
    private static readonly Dictionary<short, OperandType> Operands =
        typeof(OpCodes).GetFields().Select(field => (OpCode)field.GetValue(null)!).ToDictionary(code => code.Value, code => code.OperandType);

    [Fact]
    public void EachCallThatThoseWouldWarnOfIsAccountedFor()
    {
        Assembly library = typeof(CudaInstance).Assembly;
        Assert.Contains("IsTrimmable", library.GetCustomAttributes<AssemblyMetadataAttribute>().Select(it => it.Key));
        var risky = RiskyCalls(library.GetTypes()).ToLookup(call => IsAccountedFor(call.Caller));
        Assert.NotEmpty(risky[true]);
        Assert.Equal("", string.Join("\n", risky[false].Select(call => $"{call.Caller.DeclaringType}.{call.Caller.Name} calls {call.Callee.Name}")));
        Assert.Empty(RiskyCalls(typeof(BlurModule).GetNestedTypes(BindingFlags.Public | BindingFlags.NonPublic).Append(typeof(BlurModule))));
        Assert.Empty(RiskyCalls(typeof(Cuda.Algorithms.DeviceAlgorithms).Assembly.GetTypes()));
    }

    private static IEnumerable<(MethodBase Caller, MethodBase Callee)> RiskyCalls(IEnumerable<Type> types) =>
        from type in types
        from caller in type.GetMembers(TestCase.AnyStatic | BindingFlags.Instance | BindingFlags.DeclaredOnly).OfType<MethodBase>()
        from callee in Callees(caller)
        where callee.CustomAttributes.Concat(callee.GetParameters().SelectMany(it => it.CustomAttributes)).Any(IsWarning)
            || (callee.Name, callee.DeclaringType) == ("get_Location", typeof(Assembly))
        select (caller, callee);

    private static bool IsWarning(CustomAttributeData attribute) => attribute.AttributeType.Name
        is "RequiresUnreferencedCodeAttribute" or "RequiresDynamicCodeAttribute" or "RequiresAssemblyFilesAttribute" or "DynamicallyAccessedMembersAttribute";

    // An iterator's code lies in a type that is named for its method.
    private static bool IsAccountedFor(MethodBase caller) =>
        (caller.DeclaringType!.DeclaringType?.GetMethods(TestCase.AnyStatic | BindingFlags.Instance) ?? [])
            .Where(outer => outer.GetCustomAttribute<StateMachineAttribute>()?.StateMachineType == caller.DeclaringType)
            .Append(caller).Any(it => it.IsDefined(typeof(UnconditionalSuppressMessageAttribute)));

    private static IEnumerable<MethodBase> Callees(MethodBase method)
    {
        byte[] code = method.GetMethodBody()?.GetILAsByteArray() ?? [];
        for (int at = 0; at < code.Length;)
        {
            OperandType operand = Operands[code[at++] is var first and not 0xfe ? first : (short)(0xfe00 | code[at++])];
            if (operand == OperandType.InlineMethod)
            {
                yield return method.Module.ResolveMethod(BitConverter.ToInt32(code, at), method.DeclaringType!.GetGenericArguments(), method is MethodInfo ? method.GetGenericArguments() : null)!;
            }

            at += operand switch
            {
                OperandType.InlineNone => 0,
                OperandType.ShortInlineBrTarget or OperandType.ShortInlineI or OperandType.ShortInlineVar => 1,
                OperandType.InlineVar => 2,
                OperandType.InlineI8 or OperandType.InlineR => 8,
                OperandType.InlineSwitch => 4 + (4 * BitConverter.ToInt32(code, at)),
                _ => 4,
            };
        }
    }
}
#endif
