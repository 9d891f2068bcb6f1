"""Python hosts, each in a process of its own: `scenarios.py LIBRARY SCENARIO [ARGUMENT...]`."""

import _ctypes
import ctypes
import os
import signal
import sys
import threading
import time
from typing import Any, cast

import mooring

from calls import MooringError, allocate, check, multiply, open_instance, output, read, upload

EXIT_CODE = 42


def exit_while_busy(seed: str) -> None:
    computing = threading.Semaphore(0)

    def work() -> None:
        try:
            gpu = open_instance()
            a = upload(gpu, [2.0] * 1024)
            while True:
                c = allocate(gpu, 1024)
                multiply(gpu, a, a, c, 32, 32, 32)
                assert read(c, 1) == [128.0]
                check(mooring.mooring_release(c))
                computing.release()
        except Exception as error:
            if not isinstance(error, MooringError) or error.status != mooring.MooringStatus.Exiting:
                print(repr(error), file=sys.stderr, flush=True)
                os._exit(1)

    open_instance()
    for _ in range(4):
        threading.Thread(target=work, daemon=True).start()
    # For an odd seed the threads may still be starting cuBLAS.
    for _ in range(0 if int(seed) % 2 else 40):
        computing.acquire()
    time.sleep(int(seed) * 7919 % 100_000 / 1e6)
    sys.exit(EXIT_CODE)


def reload(plugin: str, rounds: str) -> None:
    for number in range(int(rounds)):
        library = ctypes.CDLL(plugin)
        assert library.run_job(number) == 0
        _ctypes.dlclose(library._handle)


def fork() -> None:
    buffer = upload(open_instance(), [1.0, 2.0])
    if (child := os.fork()) == 0:
        try:
            read(buffer, 2)
        except MooringError as error:
            sys.exit(EXIT_CODE if error.status == mooring.MooringStatus.Forked else 1)
        sys.exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == EXIT_CODE
    assert read(buffer, 2) == [1.0, 2.0]


def worker() -> None:
    options = mooring.MooringInstanceOptions(ctypes.sizeof(mooring.MooringInstanceOptions))
    options.worker_time_limit_ms, device = 60_000, mooring.MOORING_DEVICE_DEFAULT
    assert mooring.mooring_instance_open(device, options, ctypes.c_uint64()) == mooring.MooringStatus.InvalidArgument
    options.worker = mooring.MOORING_WORKER
    gpu = output(lambda out: mooring.mooring_instance_open(device, options, out))
    a, c = upload(gpu, [1.0, 2.0, 3.0, 4.0]), allocate(gpu, 4)
    check(mooring.mooring_instance_synchronize(gpu, None))

    info = mooring.MooringInstanceInfo(ctypes.sizeof(mooring.MooringInstanceInfo))
    check(mooring.mooring_instance_info(gpu, info))
    assert info.in_worker and info.worker_process not in (0, os.getpid())
    os.kill(info.worker_process, signal.SIGKILL)
    while info.worker_faults == 0:
        check(mooring.mooring_instance_info(gpu, info))
    assert mooring.mooring_instance_last_fault(gpu) == mooring.MooringStatus.DeviceFaulted
    fault = mooring.MooringFault(ctypes.sizeof(mooring.MooringFault))
    check(mooring.mooring_last_fault(fault))
    assert (fault.recovered, fault.timed_out) == (1, 0)

    multiply(gpu, a, a, c, 2, 2, 2)
    assert read(c, 4) == [7.0, 10.0, 15.0, 22.0]
    tensor = ctypes.c_void_p()
    assert mooring.mooring_dlpack_export(c, None, 0, 0, 0, tensor) == mooring.MooringStatus.InvalidArgument
    assert "DLPack does not work in a worker" in str(MooringError(0))


def nonsense() -> None:
    """Calls every export with null pointers or zeroed memory, and with ids that are wrong in each way."""
    gpu = open_instance()
    stale, live = allocate(gpu, 4), upload(gpu, [1.0, 2.0])
    check(mooring.mooring_release(stale))
    lease = output(lambda out: mooring.mooring_buffer_lend(live, 0, out))
    infallible = ("mooring_abi_version", "mooring_exit_notice")
    exports = [name for name in dir(mooring) if name.startswith("mooring_") and name not in infallible]
    assert len(exports) > 50
    refusals = (mooring.MooringStatus.InvalidArgument, mooring.MooringStatus.Disposed)

    def argument(kind: Any, memory: object) -> object:
        if kind is ctypes.c_void_p or issubclass(kind, ctypes._Pointer):
            return ctypes.cast(cast(Any, memory), kind)
        return kind()

    for name in exports:
        export = getattr(mooring.c_lib, name)
        takes_id = export.argtypes[:1] == [ctypes.c_uint64]
        wrong_kind = [] if name in ("mooring_release", "mooring_abandon", "mooring_lease_value") else [lease]
        for number in [0, stale, 2**64 - 1, live ^ (1 << 40), *wrong_kind] if takes_id else [0]:
            for memory in [None, ctypes.create_string_buffer(4096)] if takes_id else [None]:
                zeroes = [argument(kind, memory) for kind in export.argtypes]
                status = export(number, *zeroes[1:]) if takes_id else export(*zeroes)
                harmless = name in ("mooring_device_trim", "mooring_operations_wait")
                assert status in refusals or harmless, f"{name} gave {status} for {number:#x}"
    assert read(live, 2) == [1.0, 2.0]


if __name__ == "__main__":
    library, scenario, *arguments = sys.argv[1:]
    # Only the plug-in is to hold the library while it is reloaded.
    if scenario != "reload":
        mooring.init_lib(library)
    globals()[scenario](*arguments)
