using System.Globalization;
using System.Reflection;

const BindingFlags Declared = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static | BindingFlags.DeclaredOnly;

Assembly assembly = Assembly.LoadFrom(args[0]);
Console.WriteLine($"(assembly) {assembly.GetName().Name}, key token {Convert.ToHexStringLower(assembly.GetName().GetPublicKeyToken()!)}");
foreach (Type type in assembly.GetExportedTypes())
{
    foreach (string declaration in Declarations(type))
    {
        Console.WriteLine($"{Name(type)}: {declaration}");
    }
}

static IEnumerable<string> Declarations(Type type)
{
    string kind = type switch
    {
        { IsEnum: true } => $"enum of {Name(type.GetEnumUnderlyingType())}",
        { IsValueType: true } => When(type.IsByRefLike, "ref ") + "struct",
        { IsInterface: true } => "interface",
        { IsAbstract: true, IsSealed: true } => "static class",
        _ => When(type.IsAbstract, "abstract ") + When(type.IsSealed, "sealed ") + $"class, extends {Name(type.BaseType!)}",
    };
    yield return $"({kind}){Constraints(type.GetGenericArguments())}";

    foreach (Type implemented in type.GetInterfaces().Except(type.BaseType?.GetInterfaces() ?? []).Where(found => found.IsVisible))
    {
        yield return $"(implements {Name(implemented)})";
    }

    foreach (FieldInfo field in type.GetFields(Declared).Where(field => (field.IsPublic || field.IsFamily) && !field.IsSpecialName))
    {
        string modifiers = When(field.IsStatic && !field.IsLiteral, "static ") + When(field.IsInitOnly, "readonly ");
        yield return $"{field.Name} : {modifiers}{Name(field.FieldType)}" + (field.IsLiteral ? $" = {Literal(field.GetRawConstantValue())}" : "");
    }

    MethodBase[] methods = [.. type.GetConstructors(Declared), .. type.GetMethods(Declared)];
    foreach (MethodBase method in methods.Where(method => method.IsPublic || (method.IsFamily && !type.IsSealed)))
    {
        Type[] generics = method.IsGenericMethod ? method.GetGenericArguments() : [];
        string modifiers = When(method.IsFamily, "protected ") + When(method.IsStatic, "static ") + When(method.IsVirtual && !method.IsFinal && !type.IsSealed, "virtual ");
        string result = method is MethodInfo { ReturnParameter: var returned } ? Typed(returned) : "new";
        yield return $"{method.Name}{Arguments(generics)}({string.Join(", ", method.GetParameters().Select(Parameter))}) : {modifiers}{result}{Constraints(generics)}";
    }
}

static string Parameter(ParameterInfo parameter) =>
    When(parameter.IsOut, "out ") + When(parameter.IsIn, "in ") + When(parameter.CustomAttributes.Any(IsParams), "params ") +
    $"{Typed(parameter)} {parameter.Name}" + (parameter.HasDefaultValue ? $" = {Literal(parameter.RawDefaultValue)}" : "");

static bool IsParams(CustomAttributeData attribute) => attribute.AttributeType.Name is "ParamArrayAttribute" or "ParamCollectionAttribute";

// A required modifier, such as an `init` setter's, is part of the signature that callers bind to, and so is its assembly.
static string Typed(ParameterInfo parameter) =>
    Name(parameter.ParameterType) + string.Concat(parameter.GetRequiredCustomModifiers().Select(modifier => $" modreq({modifier.Name} in {modifier.Assembly.GetName().Name})"));

static string Name(Type type) => type switch
{
    { IsArray: true } => $"{Name(type.GetElementType()!)}[{new string(',', type.GetArrayRank() - 1)}]",
    { HasElementType: true } => Name(type.GetElementType()!) + (type.IsPointer ? "*" : "&"),
    { IsGenericParameter: true } => type.Name,
    { IsNested: true } => $"{Name(type.DeclaringType!)}.{type.Name}",
    _ => When(type.Namespace is not ("System" or "Mooring.Cuda"), $"{type.Namespace}.") + type.Name.Split('`')[0] + Arguments(type.GetGenericArguments()),
};

static string Arguments(Type[] types) => When(types.Length > 0, $"<{string.Join(", ", types.Select(Name))}>");

static string Constraints(Type[] parameters) => string.Concat(
    from parameter in parameters
    let isUnmanaged = parameter.CustomAttributes.Any(attribute => attribute.AttributeType.Name == "IsUnmanagedAttribute")
    let constraints = string.Join(", ", parameter.GetGenericParameterConstraints().Select(Name).Select(name => isUnmanaged && name == "ValueType" ? "unmanaged" : name))
    let isClass = parameter.GenericParameterAttributes.HasFlag(GenericParameterAttributes.ReferenceTypeConstraint)
    select When(isClass, $" where {parameter.Name} : class") + When(constraints.Length > 0, $" where {parameter.Name} : {constraints}"));

static string Literal(object? value) => value is null ? "default" : Convert.ToString(value, CultureInfo.InvariantCulture)!;

static string When(bool condition, string text) => condition ? text : "";
