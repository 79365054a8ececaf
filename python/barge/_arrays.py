"""NumPy arrays to and from the library's own, without copies."""

from collections.abc import Hashable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._native import serial

Array: TypeAlias = NDArray[Any]

TEXT = np.dtype([("bytes", np.uintp), ("size", np.uintp)])  # barge_text
ARRAY_TYPES = [*map(np.dtype, ("u8", "u4", "u2", "u1", "i8", "i4", "i2", "i1", "f8", "f4")), TEXT]  # barge_array_type
TYPE_NUMBERS = {dtype: number for number, dtype in enumerate(ARRAY_TYPES)}

# Python objects are converted so many at a time, which lets Python see Ctrl-C and other threads run.
STRETCH = 1 << 18


class _Foreign:
    """Shows NumPy memory that belongs to `owner`."""

    def __init__(self, owner: object, address: int, size: int) -> None:
        self.owner = owner
        self.__array_interface__ = {"version": 3, "shape": (size,), "typestr": "|u1", "data": (address, False)}


def view(owner: object, address: int, count: int, dtype: np.dtype[Any]) -> Array:
    if count == 0:
        return np.empty(0, dtype)
    return np.asarray(_Foreign(owner, address, count * dtype.itemsize)).view(dtype)


def results_as_arrays(owner: object, rows: int, arrays: Sequence[tuple[int, int]]) -> list[Array]:
    """Takes what the extension's own_results gives. Texts become arrays of str."""
    views = [view(owner, address, rows, ARRAY_TYPES[number]) for number, address in arrays]
    return [_strings(array) if array.dtype == TEXT else array for array in views]


def _strings(texts: Array) -> Array:
    strings = np.empty(len(texts), object)
    for first in range(0, len(texts), STRETCH):
        part = texts[first : first + STRETCH]
        strings[first : first + STRETCH] = objects(serial.strings(part, len(part)))
    return strings


def objects(items: Sequence[Hashable]) -> Array:
    """Unlike np.array, this keeps tuples whole, and does not turn numbers into strings."""
    return np.fromiter(items, object, len(items))


class Texts:
    """The barge_texts of an array of str or bytes, in which anything else is a missing value."""

    def __init__(self, items: Array) -> None:
        self.array = np.empty(len(items), TEXT)
        self.strings = 0  # how many were of type str
        self._kept: list[list[object]] = []  # the texts point into these, whatever becomes of `items`
        for first in range(0, len(items), STRETCH):
            self._kept.append(items[first : first + STRETCH].tolist())
            self.strings += serial.point_at_texts(self._kept[-1], self.array[first:])


def describe_frame(columns: Sequence[tuple[str | None, Array | Texts]]) -> tuple[int, tuple[object, ...]]:
    """What the extension's to_frame takes. The caller keeps `columns` alive."""
    arrays = [(name, column.array if isinstance(column, Texts) else column) for name, column in columns]
    rows = len(arrays[0][1]) if arrays else 0
    return rows, tuple((name, TYPE_NUMBERS[array.dtype], array) for name, array in arrays)
