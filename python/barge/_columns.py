"""Gives a column of any library one of the forms that the C library reads, without a copy where that is possible."""

import importlib
import numbers
import sys
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal

import numpy as np

from ._arrays import TYPE_NUMBERS, Array, Texts, describe_frame, objects


@dataclass
class Column:
    kind: Literal["numbers", "text", "objects"]  # the library cannot read the last
    values: Any  # a NumPy array, or one of pyarrow
    texts: Texts | None = None  # for text in a NumPy array

    def as_objects(self) -> Array:
        return objects(self.values.tolist() if isinstance(self.values, np.ndarray) else self.values.to_pylist())


def is_missing(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    if value is None or (pandas is not None and value is pandas.NA):
        return True
    return bool(value != value)  # NaN and NaT


def to_column(data: Any, is_id: bool) -> Column:
    if isinstance(data, Sequence):
        return _from_objects(objects(data), is_id)
    is_numpy = isinstance(getattr(data, "dtype", None), np.dtype)
    is_pandas = hasattr(data, "iloc") or hasattr(data, "get_loc")
    if not is_numpy and (column := _through_arrow(data, is_pandas)):
        return column
    if is_pandas:
        values = data.to_numpy() if is_numpy and data.dtype.kind not in "mM" else data.to_numpy(object)
    elif hasattr(data, "detach"):  # a tensor, perhaps with a gradient
        values = np.asarray(data.detach())
    elif hasattr(data, "__array__"):
        values = np.asarray(data)
    else:
        values = np.from_dlpack(data) if hasattr(data, "__dlpack__") else objects(list(data))
    if values.ndim != 1:
        raise ValueError(f"a column must have one dimension, not the shape {values.shape}")
    if isinstance(data, np.ma.MaskedArray) and data.mask.any():
        values = objects(data.tolist())
    return _from_numpy(values, is_id)


def _from_numpy(values: Array, is_id: bool) -> Column:
    kind = values.dtype.kind
    if kind in "mM":
        return Column("objects", objects(list(values)))
    if kind == "b" and is_id:
        return Column("objects", values.astype(object))
    if kind not in "biuf":
        return _from_objects(values.astype(object, copy=False), is_id)
    if values.dtype not in TYPE_NUMBERS:
        native = values.dtype.newbyteorder("=")
        values = values.astype(native if native in TYPE_NUMBERS else np.float64)
    return Column("numbers", values.copy() if values.strides == (0,) else values)


def _from_objects(values: Array, is_id: bool) -> Column:
    if len(values) == 0:
        return Column("numbers", np.empty(0, np.int64))
    try:
        texts = Texts(values)
    except UnicodeEncodeError:
        return Column("objects", values)
    if texts.strings > 0:
        others = values[texts.array["bytes"] == 0] if texts.strings < len(values) else ()
        is_text = texts.strings + sum(map(is_missing, others)) == len(values)
        return Column("text", values, texts) if is_text else Column("objects", values)
    types = set(map(type, values))
    if all(kind is int or issubclass(kind, np.integer) for kind in types):
        lowest, highest = int(values.min()), int(values.max())
        for dtype in (np.int64, np.uint64):
            if np.iinfo(dtype).min <= lowest and highest <= np.iinfo(dtype).max:
                return Column("numbers", values.astype(dtype))
    if not is_id and all(isinstance(value, numbers.Number | np.bool_) or is_missing(value) for value in values):
        return Column("numbers", np.array([np.nan if is_missing(value) else value for value in values], np.float64))
    return Column("objects", values)


def _through_arrow(data: Any, is_pandas: bool) -> Column | None:
    """Keeps Arrow's strings, dictionaries and nulls as they are, if pyarrow is there to gather them into a table."""
    if not (is_pandas or hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__")):
        return None
    try:
        arrow = importlib.import_module("pyarrow")
    except ImportError:
        return None
    try:
        values = arrow.array(data) if is_pandas or hasattr(data, "__arrow_c_array__") else arrow.chunked_array(data)
    except arrow.ArrowException:
        return None
    types = arrow.types
    kind = values.type.value_type if types.is_dictionary(values.type) else values.type
    if types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind):
        return Column("numbers", values)
    if types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        return Column("text", values)
    return None


def number_objects(columns: Sequence[Column]) -> tuple[Array, list[Column]]:
    """Replaces ids of any type by numbers. Gives the distinct ids, in order if they have one, and the new columns."""
    values = [column.as_objects() for column in columns]
    distinct: list[Any] = [value for value in dict.fromkeys(chain(*values)) if not is_missing(value)]
    with suppress(TypeError):
        distinct = sorted(distinct)
    number_of: dict[Hashable, int] = {value: number for number, value in enumerate(distinct)}
    # As floats, in which NaN tells the library that an id is missing.
    numbered = [np.array(list(map(number_of.get, column)), np.float64) for column in values]
    return objects(distinct), [Column("numbers", column) for column in numbered]


def to_frame(names: Sequence[str], columns: Sequence[Column]) -> object:
    """What the extension's to_frame takes. The caller keeps `columns` alive."""
    if all(isinstance(column.values, np.ndarray) for column in columns):
        return describe_frame(
            [(name, column.texts or column.values) for name, column in zip(names, columns, strict=True)]
        )
    arrow = sys.modules["pyarrow"]
    arrays = [
        arrow.array(column.values, arrow.large_string() if column.texts else None, from_pandas=bool(column.texts))
        if isinstance(column.values, np.ndarray)
        else column.values
        for column in columns
    ]
    return arrow.table(arrays, names=names).__arrow_c_stream__()
