"""A few conveniences over the generated module, which mirrors the C ABI."""

import ctypes
from collections.abc import Callable, Sequence

import mooring

FLOAT = mooring.MooringElement(mooring.MooringScalar.F32, 1, 4)


class MooringError(Exception):
    def __init__(self, status: int) -> None:
        message = ctypes.POINTER(ctypes.c_char)()
        mooring.mooring_last_error(message)
        super().__init__(ctypes.string_at(message).decode())
        self.status = status


def check(status: int) -> None:
    if status != mooring.MooringStatus.Ok:
        raise MooringError(status)


def output(call: Callable[[ctypes.c_uint64], int]) -> int:
    """Makes a call that has one 64-bit output, such as an id, and gives that."""
    value = ctypes.c_uint64()
    check(call(value))
    return value.value


def open_instance() -> int:
    return output(lambda out: mooring.mooring_instance_open(mooring.MOORING_DEVICE_DEFAULT, None, out))


def floats(values: Sequence[float]) -> ctypes.Array[ctypes.c_float]:
    return (ctypes.c_float * len(values))(*values)


def allocate(gpu: int, length: int) -> int:
    return output(lambda out: mooring.mooring_buffer_allocate(gpu, FLOAT, length, 0, 0, out, None))


def write(buffer: int, values: Sequence[float]) -> None:
    check(mooring.mooring_buffer_write(buffer, 0, floats(values), 4 * len(values), 0, None))


def upload(gpu: int, values: Sequence[float]) -> int:
    buffer = allocate(gpu, len(values))
    write(buffer, values)
    return buffer


def read(buffer: int, length: int) -> list[float]:
    values = (ctypes.c_float * length)()
    check(mooring.mooring_buffer_read(buffer, 0, values, 4 * length, 0, None))
    return list(values)


def multiply(gpu: int, a: int, b: int, c: int, rows: int, inner: int, columns: int) -> None:
    """Enqueues c = a * b, for row-major matrices."""
    gemm = mooring.MooringBlasCall(
        size=ctypes.sizeof(mooring.MooringBlasCall),
        routine=mooring.MooringBlasRoutine.Gemm,
        alpha=1,
        a=mooring.MooringMatrix(buffer=a, rows=rows, columns=inner, leading=inner, count=1),
        b=mooring.MooringMatrix(buffer=b, rows=inner, columns=columns, leading=columns, count=1),
        c=mooring.MooringMatrix(buffer=c, rows=rows, columns=columns, leading=columns, count=1),
    )
    check(mooring.mooring_blas(gpu, gemm, 0, None))
