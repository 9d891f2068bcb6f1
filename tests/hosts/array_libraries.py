"""DLPack between Mooring and an array library: `array_libraries.py LIBRARY torch|cupy|mooring`."""

import ctypes
import gc
import importlib
import importlib.util
import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mooring

from calls import MooringError, check, multiply, open_instance, read, upload, write
from sharing import collect, give, take

SKIPPED = 77
SIDE = 32
RAMP = [float(i) for i in range(SIDE * SIDE)]
DOUBLED = [2 * value for value in RAMP]


@dataclass
class Library:
    module: Any
    square: Callable[[list[float]], Any]
    new_stream: Callable[[], Any]
    empty_cache: Callable[[], None]
    allocated_bytes: Callable[[], int]


def load(name: str) -> Library:
    module = importlib.import_module(name)
    if name == "torch":
        return Library(
            module,
            lambda values: module.tensor(values, device="cuda").reshape(SIDE, SIDE),
            lambda: module.cuda.stream(module.cuda.Stream()),
            module.cuda.empty_cache,
            module.cuda.memory_allocated,
        )
    pool = module.get_default_memory_pool()
    return Library(
        module,
        lambda values: module.array(values, dtype="float32").reshape(SIDE, SIDE),
        lambda: module.cuda.Stream(non_blocking=True),
        pool.free_all_blocks,
        pool.used_bytes,
    )


def live_resources() -> int:
    snapshot = mooring.MooringSnapshot(size=ctypes.sizeof(mooring.MooringSnapshot))
    check(mooring.mooring_snapshot(snapshot))
    return int(snapshot.live_resources)


def close_and_overwrite(gpu: int) -> None:
    """Closes the instance, frees all that can be freed, and fills whatever memory comes back."""
    check(mooring.mooring_release(gpu))
    for _ in range(2):
        other = open_instance()
        for _ in range(8):
            upload(other, [-1.0] * len(RAMP))
        check(mooring.mooring_release(other))
        check(mooring.mooring_device_trim(mooring.MOORING_DEVICE_DEFAULT, None))


def collect_all() -> None:
    deadline = time.monotonic() + 60
    while collect() > 0:
        assert time.monotonic() < deadline, "Mooring still holds a tensor"
        time.sleep(0.001)


def their_array_outlives_our_instance(library: Library, legacy: bool) -> None:
    gpu = open_instance()
    buffer = upload(gpu, RAMP)
    array = give(buffer, [SIDE, SIDE], library.module.from_dlpack, legacy=legacy)
    assert tuple(array.shape) == (SIDE, SIDE)
    array *= 2
    assert read(buffer, len(RAMP)) == DOUBLED, "Mooring sees their write"
    write(buffer, RAMP)
    check(mooring.mooring_instance_synchronize(gpu, None))
    with library.new_stream():
        on_stream = give(buffer, [len(RAMP)], library.module.from_dlpack, legacy=legacy)
        assert on_stream.tolist() == RAMP, "they see Mooring's write"

    close_and_overwrite(gpu)
    assert array.flatten().tolist() == RAMP
    del array, on_stream
    gc.collect()
    assert live_resources() == 0, "their deleter ended the lease"


def our_buffer_outlives_their_array(library: Library, legacy: bool) -> None:
    before, gpu = library.allocated_bytes(), open_instance()
    array = library.square(RAMP)
    buffer = take(gpu, array, legacy)
    twice = upload(gpu, [2.0 * (i % (SIDE + 1) == 0) for i in range(len(RAMP))])
    multiply(gpu, twice, upload(gpu, RAMP), buffer, SIDE, SIDE, SIDE)
    check(mooring.mooring_instance_synchronize(gpu, None))
    assert array.flatten().tolist() == DOUBLED, "they see Mooring's write"
    try:
        take(gpu, array.T, legacy)
        raise AssertionError("a transposed view was accepted")
    except MooringError as error:
        assert "contiguous" in str(error)

    del array
    gc.collect()
    library.empty_cache()
    others = [library.square([-1.0] * len(RAMP)) for _ in range(8)]
    assert read(buffer, len(RAMP)) == DOUBLED
    del others
    check(mooring.mooring_release(gpu))
    collect_all()
    gc.collect()
    assert library.allocated_bytes() == before, "Mooring gave the array back"


def capsules_round_trip(legacy: bool) -> None:
    """With Mooring at both ends, which needs no GPU."""
    source, target = open_instance(), open_instance()
    buffer = upload(source, RAMP)
    assert give(buffer, [SIDE, SIDE], lambda producer: bool(producer.__dlpack__())), "a consumer may decline"
    shared = give(buffer, [SIDE, SIDE], lambda producer: take(target, producer, legacy))
    close_and_overwrite(source)
    assert read(shared, len(RAMP)) == RAMP
    check(mooring.mooring_release(target))
    collect_all()
    assert live_resources() == 0


def main(path: str, name: str) -> None:
    if name != "mooring" and (reason := why_not(name)):
        print(reason)
        sys.exit(SKIPPED)
    mooring.init_lib(path)
    for legacy in (False, True):
        if name == "mooring":
            capsules_round_trip(legacy)
        else:
            their_array_outlives_our_instance(load(name), legacy)
            our_buffer_outlives_their_array(load(name), legacy)
    if name != "mooring":
        # The process must also end cleanly while each side holds the other's memory.
        gpu = open_instance()
        take(gpu, load(name).square(RAMP))
        globals()["held"] = give(upload(gpu, RAMP), [], load(name).module.from_dlpack)


def why_not(name: str) -> str | None:
    if os.environ.get("MOORING_DEVICE", "0") != "0":
        return "it needs GPU 0"
    return None if importlib.util.find_spec(name) else f"{name} is not installed"


if __name__ == "__main__":
    main(*sys.argv[1:])
