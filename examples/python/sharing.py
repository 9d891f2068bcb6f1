"""Shares memory with PyTorch, CuPy or any other library that speaks Python's DLPack protocol.

tensor = give(buffer, [4, 8], torch.from_dlpack)
buffer = take(gpu, tensor)
"""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

import mooring

from calls import check, output

CUDA, DEFAULT_STREAM = 2, 1

# By Mooring's flags: a capsule's name, its name once consumed, and the offset of the tensor's deleter.
LAYOUTS: dict[int, tuple[bytes, bytes, int]] = {
    0: (b"dltensor_versioned", b"used_dltensor_versioned", 16),
    mooring.MOORING_DLPACK_LEGACY: (b"dltensor", b"used_dltensor", 56),
}


def _python(name: str, result: Any, *parameters: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


_new_capsule = _python("PyCapsule_New", ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
_is_named = _python("PyCapsule_IsValid", ctypes.c_int, ctypes.py_object, ctypes.c_char_p)
_pointer = _python("PyCapsule_GetPointer", ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
_rename = _python("PyCapsule_SetName", ctypes.c_int, ctypes.py_object, ctypes.c_char_p)


class _Producer:
    def __init__(self, buffer: int, shape: Sequence[int], ordinal: int, legacy: bool) -> None:
        self.buffer, self.shape, self.ordinal, self.legacy = buffer, shape, ordinal, legacy
        self.capsules: list[object] = []

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, self.ordinal

    def __dlpack__(self, stream: int | None = None, max_version: object = None, **_: object) -> object:
        flags = mooring.MOORING_DLPACK_LEGACY if self.legacy or max_version is None else 0
        shape, tensor = (ctypes.c_int64 * len(self.shape))(*self.shape), ctypes.c_void_p()
        check(mooring.mooring_dlpack_export(self.buffer, shape, len(shape), max(stream or 0, 0), flags, tensor))
        self.capsules.append(_new_capsule(tensor, LAYOUTS[flags][0], None))
        return self.capsules[-1]

    def delete_unconsumed(self) -> None:
        for capsule in self.capsules:
            for name, _, offset in LAYOUTS.values():
                if _is_named(capsule, name):
                    tensor = _pointer(capsule, name)
                    deleter = ctypes.c_size_t.from_address(tensor + offset).value
                    ctypes.CFUNCTYPE(None, ctypes.c_void_p)(deleter)(tensor)


def give(
    buffer: int, shape: Sequence[int], from_dlpack: Callable[[Any], Any], ordinal: int = 0, legacy: bool = False
) -> Any:
    """The other library's array over a buffer on GPU `ordinal`. It keeps the memory alive."""
    producer = _Producer(buffer, shape, ordinal, legacy)
    try:
        return from_dlpack(producer)
    finally:
        producer.delete_unconsumed()


def take(gpu: int, array: Any, legacy: bool = False) -> int:
    """A buffer over the other library's array. It keeps the memory alive until it is released and collected."""
    collect()
    capsule = array.__dlpack__(stream=DEFAULT_STREAM, **({} if legacy else {"max_version": (1, 0)}))
    flags, (name, used, _) = next(item for item in LAYOUTS.items() if _is_named(capsule, item[1][0]))
    buffer = output(lambda out: mooring.mooring_dlpack_import(gpu, _pointer(capsule, name), flags, out))
    _rename(capsule, used)
    return buffer


def collect() -> int:
    """Gives finished arrays back to their libraries, and tells how many Mooring still holds."""
    return output(mooring.mooring_dlpack_collect)
