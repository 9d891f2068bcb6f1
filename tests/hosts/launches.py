"""Launches for a profiler to watch: `launches.py LIBRARY SCENARIO`."""

import os
import sys
import threading

import mooring

from calls import allocate, check, open_instance, output, read

EXIT_CODE = 42
SOURCE = b"""
namespace tally { __global__ void add(float* total) { *total += 1; } }
template <int N> __global__ void scale(float* total) { *total *= N; }
template __global__ void scale<2>(float*);
"""


class Job:
    def __init__(self) -> None:
        self.gpu = gpu = open_instance()
        self.total = allocate(gpu, 1)
        module = output(lambda out: mooring.mooring_module_compile(gpu, b"a.cu", SOURCE, len(SOURCE), None, out, None))
        self.add = output(lambda out: mooring.mooring_kernel_get(module, b"tally::add", out))
        self.scale = output(lambda out: mooring.mooring_kernel_get(module, b"scale<2>", out))

    def launch(self, kernel: int, stream: int = 0) -> int:
        argument = mooring.MooringArgument(kind=mooring.MooringArgumentKind.Buffer, value=self.total)
        shape = mooring.MooringLaunchShape(1, 1, 1, 1, 1, 1, 0)
        return int(mooring.mooring_kernel_launch(kernel, shape, argument, 1, stream, None))

    def start_timer(self) -> int:
        return output(lambda out: mooring.mooring_timer_start(self.gpu, out))


def each_kind() -> None:
    job = Job()
    for _ in range(3):
        check(job.launch(job.add))
    timer = job.start_timer()
    check(job.launch(job.scale))
    check(mooring.mooring_release(timer))

    recording = output(lambda out: mooring.mooring_graph_begin(job.gpu, out))
    for kernel in (job.add, job.scale, job.add):
        check(job.launch(kernel, recording))
    check(mooring.mooring_graph_launch(output(lambda out: mooring.mooring_graph_end(recording, out, None)), 0, None))

    if (child := os.fork()) == 0:
        os._exit(EXIT_CODE if job.launch(job.add) == mooring.MooringStatus.Forked else 1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == EXIT_CODE
    check(job.launch(job.add))
    assert read(job.total, 1) == [16.0]


def exit_while_launching() -> None:
    job = Job()
    job.start_timer()

    def work() -> None:
        while True:
            job.launch(job.add)

    for _ in range(3):
        threading.Thread(target=work, daemon=True).start()
    while read(job.total, 1)[0] < 100:
        pass
    # Python's own exit would stop the threads first.
    mooring.c_lib.exit(EXIT_CODE)


if __name__ == "__main__":
    mooring.init_lib(sys.argv[1])
    globals()[sys.argv[2]]()
