using System.Text.RegularExpressions;

namespace Mooring.Cuda.Tests;

public sealed class ContractTests
{
    // It reads the sources, because some tests are compiled for one runtime only.
    [Fact]
    public void EachPromiseOfTheSurvivalContractNamesATestThatExists()
    {
        string page = File.ReadAllText(TestHost.RepositoryPath(Path.Combine("docs", "survival.md")));
        string suite = TestHost.RepositoryPath(Path.Combine("tests", "Mooring.Cuda.Tests", "Lifetimes", ".."));
        string hosts = File.ReadAllText(TestHost.RepositoryPath(Path.Combine("tests", "hosts", "run.py")));
        bool Exists(Match name) => name.Groups["host"].Success
            ? hosts.Contains($"\"{name.Groups["host"]}\":")
            : Directory.GetFiles(suite, $"{name.Groups["class"]}.cs", SearchOption.AllDirectories).Any(file => File.ReadAllText(file).Contains($" {name.Groups["method"]}("));

        var testName = new Regex(@"`(?:(?<class>\w+Tests)\.(?<method>\w+)|(?<host>[a-z]+(?:_[a-z0-9]+){4,}))`");
        Assert.Empty(testName.Matches(page).Cast<Match>().Where(name => !Exists(name)).Select(name => name.Value));

        Match[] promises = [.. Regex.Matches(page, @"\| Test \|\r?\n.*\n(?:(?<row>\|.*)\n)+").Cast<Match>()];
        Assert.NotEmpty(promises);
        Assert.Empty(promises.SelectMany(table => table.Groups["row"].Captures.Cast<Capture>()).Select(row => row.Value).Where(row => !testName.IsMatch(row)));
    }
}
