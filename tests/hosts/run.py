"""Runs the C and Python hosts against a built library: `run.py LIBRARY [--list | TEST...]`.

It exits with 0 if nothing failed, or with 77 if all that was asked for was skipped.
MOORING_SOAK=1 repeats each exit 20 times.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
EXAMPLE = ROOT / "examples/c/main_job.c"
SKIPPED, EXIT_CODE, RELOADS = 77, 42, "200"
EXITS = 20 if os.environ.get("MOORING_SOAK") == "1" else 4


class Skipped(Exception):
    pass


class Host:
    """Builds and starts one test's programs."""

    def __init__(self, library: Path, folder: Path) -> None:
        self.library, self.folder = library, folder
        self.variables: dict[str, str] = {}

    def run(self, *command: object, expect: int = 0) -> str:
        modules = os.pathsep.join([str(ROOT / "bindings"), str(ROOT / "examples/python")])
        environment = {**os.environ, **self.variables, "PYTHONPATH": modules, "PYTHONDONTWRITEBYTECODE": "1"}
        words = [str(word) for word in command]
        ended = subprocess.run(words, env=environment, capture_output=True, text=True, timeout=300, check=False)
        if ended.returncode == SKIPPED:
            raise Skipped(ended.stdout.strip())
        assert ended.returncode == expect, f"{words} ended with {ended.returncode}:\n{ended.stdout}{ended.stderr}"
        return ended.stdout

    def python(self, script: Path, *arguments: object, expect: int = 0) -> None:
        self.run(sys.executable, script, self.library, *arguments, expect=expect)

    def compile(self, source: Path, *options: str, link: bool = True) -> Path:
        if not shutil.which("cc"):
            raise Skipped("there is no C compiler")
        program, folder = self.folder / source.stem, self.library.parent
        mooring = [f"-I{ROOT / 'bindings'}", f"-L{folder}", f"-Wl,-rpath,{folder}", "-lmooring"] if link else []
        self.run("cc", "-Wall", "-Wextra", "-Werror", "-pthread", source, "-o", program, *options, *mooring)
        return program

    def plugin(self) -> Path:
        return self.compile(EXAMPLE, "-shared", "-fPIC")


def for_each_seed(scenario: Callable[[int], None]) -> None:
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 5)) as pool:
        list(pool.map(scenario, range(EXITS)))


def c_exits(host: Host) -> None:
    program = host.compile(HERE / "scenarios.c")
    for_each_seed(lambda seed: host.run(program, "exit", seed, expect=EXIT_CODE))


def python_exits(host: Host) -> None:
    for_each_seed(lambda seed: host.python(HERE / "scenarios.py", "exit_while_busy", seed, expect=EXIT_CODE))


def c_reloads(host: Host) -> None:
    host.run(host.compile(HERE / "reload.c", "-ldl", link=False), host.plugin(), RELOADS)


def profile(host: Host, scenario: str, expect: int = 0) -> list[str]:
    """Gives what the stand-in for a profiler has seen."""
    if "NVTX_INJECTION64_PATH" not in host.variables:
        tool = host.compile(HERE / "nvtx_tool.c", "-shared", "-fPIC", link=False)
        host.variables["NVTX_INJECTION64_PATH"] = str(tool)
    return host.run(sys.executable, HERE / "launches.py", host.library, scenario, expect=expect).splitlines()


def ranges(host: Host) -> None:
    names = [*["tally::add"] * 3, "scale<2>", "graph(tally::add, scale<2>)", "tally::add"]
    for worker in ("", "profiled"):
        host.variables["MOORING_TEST_WORKER"] = worker
        seen = profile(host, "each_kind")
        assert seen == [line for name in names for line in (f"begin Mooring@{name}", "end")], seen


def no_ranges(host: Host) -> None:
    host.variables["NVTX_TOOL_DECLINES"] = "1"
    assert profile(host, "each_kind") == []
    for path in (host.folder / "missing", host.library):
        host.variables["NVTX_INJECTION64_PATH"] = str(path)
        assert profile(host, "each_kind") == []


def ranges_at_exit(host: Host) -> None:
    seen = profile(host, "exit_while_launching", EXIT_CODE)
    assert seen.count("begin Mooring@tally::add") == seen.count("end") >= 100, "a range was left open"


def shares_with(name: str) -> Callable[[Host], None]:
    return lambda host: host.python(HERE / "array_libraries.py", name)


TESTS: dict[str, Callable[[Host], None]] = {
    "torch_shares_memory_both_ways": shares_with("torch"),
    "cupy_shares_memory_both_ways": shares_with("cupy"),
    "dlpack_capsules_round_trip": shares_with("mooring"),
    "c_example_matches_the_cpu": lambda host: host.run(host.compile(EXAMPLE)),
    "python_example_matches_the_cpu": lambda host: host.python(ROOT / "examples/python/main_job.py"),
    "every_export_refuses_null_pointers_and_wrong_ids": lambda host: host.python(HERE / "scenarios.py", "nonsense"),
    "python_survives_its_workers_death": lambda host: host.python(HERE / "scenarios.py", "worker"),
    "c_keeps_its_exit_code_while_threads_use_cublas": c_exits,
    "python_keeps_its_exit_code_while_threads_use_cublas": python_exits,
    "a_profiler_gets_a_named_range_for_each_launch_and_replay": ranges,
    "a_profiler_that_declines_or_is_missing_is_ignored": no_ranges,
    "no_range_outlasts_a_profilers_exit_handler": ranges_at_exit,
    "c_exits_cleanly_after_200_reloads": c_reloads,
    "python_exits_cleanly_after_200_reloads": lambda host: host.python(
        HERE / "scenarios.py", "reload", host.plugin(), RELOADS
    ),
    "forked_c_child_is_refused_and_the_parent_goes_on": lambda host: host.run(
        host.compile(HERE / "scenarios.c"), "fork"
    ),
    "forked_python_child_is_refused_and_the_parent_goes_on": lambda host: host.python(HERE / "scenarios.py", "fork"),
}


def attempt(library: Path, name: str) -> str:
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        try:
            TESTS[name](Host(library, Path(folder)))
            verdict, detail = "ok", f"{time.monotonic() - start:.1f} s"
        except Skipped as reason:
            verdict, detail = "skipped", str(reason)
        except (AssertionError, subprocess.TimeoutExpired) as error:
            verdict, detail = "FAILED", str(error)
    print(f"{verdict} {name}: {detail}\n", end="", flush=True)
    return verdict


def main(arguments: list[str]) -> int | str:
    if not arguments or not set(arguments[1:]) <= {"--list", *TESTS}:
        return __doc__
    library, names = Path(arguments[0]).resolve(), arguments[1:] or list(TESTS)
    if "--list" in names:
        print(*TESTS, sep="\n")
        return 0
    print(f"Each exit runs {EXITS} times.", file=sys.stderr)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = set(pool.map(lambda name: attempt(library, name), names))
    return 1 if "FAILED" in verdicts else SKIPPED if verdicts == {"skipped"} else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
