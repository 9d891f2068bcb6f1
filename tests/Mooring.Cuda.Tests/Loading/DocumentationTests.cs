using System.Reflection;
using System.Text.RegularExpressions;

namespace Mooring.Cuda.Tests;

public sealed class DocumentationTests
{
    private const BindingFlags Declared = TestCase.AnyStatic | BindingFlags.Instance | BindingFlags.DeclaredOnly;

    [Fact]
    public void TheShippedDocumentationHasOnlyWhatUsersCanSee()
    {
        string path = Path.Combine(TestHost.Folder, "Mooring.Cuda.xml");
        Skip.Unless(File.Exists(path), "needs the assembly's XML documentation beside it");
        string[] ids = [.. Regex.Matches(File.ReadAllText(path), "(?:<member name|cref)=\"(.:(?:Mooring|System.Security)[^\"]+)\"").Cast<Match>().Select(match => match.Groups[1].Value)];
        var visible = new HashSet<string>(typeof(CudaInstance).Assembly.GetExportedTypes().SelectMany(Visible));
        Assert.Contains("M:Mooring.Cuda.CudaInstance.Dispose", ids);
        Assert.Equal("", string.Join("\n", ids.Where(id => !visible.Contains(id.Split('~')[0])).Distinct()));
    }

    // The ids that the compiler gives to a type and its public members.
    private static IEnumerable<string> Visible(Type type) => type.GetMembers(Declared).Select(member => member switch
    {
        MethodBase method when method.IsPublic || method.IsFamily =>
            $"M:{type.FullName}.{method.Name.Replace('.', '#')}{(method.IsGenericMethod ? $"``{method.GetGenericArguments().Length}" : "")}{List(method.GetParameters())}",
        PropertyInfo property when property.GetAccessors().Length > 0 => $"P:{type.FullName}.{property.Name}{List(property.GetIndexParameters())}",
        FieldInfo { IsPublic: true } => $"F:{type.FullName}.{member.Name}",
        EventInfo { AddMethod.IsPublic: true } => $"E:{type.FullName}.{member.Name}",
        _ => "",
    }).Append($"T:{type.FullName}");

    private static string List(ParameterInfo[] parameters) =>
        parameters.Length == 0 ? "" : $"({string.Join(",", parameters.Select(parameter => Spell(parameter.ParameterType)))})";

    private static string Spell(Type type) => type switch
    {
        { IsArray: true } when type.GetArrayRank() > 1 => $"{Spell(type.GetElementType()!)}[{string.Join(",", Enumerable.Repeat("0:", type.GetArrayRank()))}]",
        { HasElementType: true } => Spell(type.GetElementType()!) + (type.IsArray ? "[]" : type.IsPointer ? "*" : "@"),
        { IsGenericParameter: true } => $"{(type.DeclaringMethod is null ? "`" : "``")}{type.GenericParameterPosition}",
        { IsGenericType: true } => $"{type.Namespace}.{type.Name.Split('`')[0]}{{{string.Join(",", type.GetGenericArguments().Select(Spell))}}}",
        _ => type.FullName!,
    };
}
