"""What an algorithm gives: columns with a row for each vertex."""

import html
import importlib
import operator
from collections.abc import ItemsView, Iterator, KeysView, ValuesView
from functools import cached_property
from typing import Any

import numpy as np

from ._arrays import Array, describe_frame
from ._columns import to_column
from ._context import Context

SHOWN_ROWS = 10


def in_rank_order(scores: Array, lowest_first: bool) -> Array:
    """Keys that rise from the first row to the last. The complement reverses any integers, unsigned ones too."""
    return scores if lowest_first else -scores if scores.dtype.kind == "f" else ~scores


# It is not a collections.abc.Mapping, because pyarrow would take that for a dictionary of columns.
class Result:
    """A value for each vertex. It reads like a dict, and is also NumPy arrays in one order, and an Arrow stream.

    Attributes:
        vertices: the ids, with the type that they had.
        scores: the values in the same order. Each column is also an attribute by its own name, such as `depth`.
        sides: "source" or "target" for each vertex, if the result has both sides of a bipartite graph, or else None.
            Its keys are then pairs of an id and a side.

    Facts about the run, such as `error_bound` and `iterations`, are attributes too.

    >>> import barge
    >>> depths = barge.bfs([("ash", "box"), ("box", "elm")], root="box")
    >>> depths["elm"]
    1.0
    >>> depths.top(2)
    [('box', 0.0), ('elm', 1.0)]
    >>> depths.vertices, depths.scores
    (array(['ash', 'box', 'elm'], dtype=object), array([inf,  0.,  1.]))
    """

    def __init__(
        self,
        vertices: Array,
        columns: dict[str, Array],
        lowest_first: bool,
        facts: dict[str, Any],
        sides: Array | None = None,
    ) -> None:
        self.vertices = vertices
        self.sides = sides
        self.columns = columns
        self.scores = next(iter(columns.values()))
        self._lowest_first = lowest_first
        self._facts = facts

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and name != "columns":
            for attributes in (self.columns, self._facts):
                if name in attributes:
                    return attributes[name]
        raise AttributeError(f"this result has no attribute {name!r}")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.columns, *self._facts]

    def top(self, count: int = 10) -> list[tuple[Any, Any]]:
        """The first (vertex, value) pairs: the highest scores, or the nearest vertices. Ties are in order of vertex."""
        rows = self._first_rows(operator.index(count))
        return list(zip(self._keys(rows), self.scores[rows].tolist(), strict=True))

    def _keys(self, rows: Array | slice = slice(None)) -> list[Any]:
        ids: list[Any] = self.vertices[rows].tolist()
        return ids if self.sides is None else list(zip(ids, self.sides[rows].tolist(), strict=True))

    def _key_columns(self) -> dict[str, Array]:
        return {"vertex": self.vertices} | ({} if self.sides is None else {"side": self.sides})

    def _part(self, rows: Array, more: dict[str, Array], has_one_side: bool) -> "Result":
        """Some of the rows, with `more` columns for them."""
        columns = {name: column[rows] for name, column in self.columns.items()} | more
        sides = None if self.sides is None or has_one_side else self.sides[rows]
        return Result(self.vertices[rows], columns, self._lowest_first, self._facts, sides)

    def _first_rows(self, count: int) -> Array:
        if count < 0:
            raise ValueError(f"the count must not be negative, but is {count}")
        count = min(count, len(self))
        if self.scores.dtype == object or count == 0:
            return np.arange(count)
        keys = in_rank_order(self.scores, self._lowest_first)
        candidates = np.flatnonzero(keys <= np.partition(keys, count - 1)[count - 1])
        return candidates[np.argsort(keys[candidates], kind="stable")[:count]]

    def to_dict(self) -> dict[Any, Any]:
        """A dict from each vertex to its value, in Python's own types."""
        return dict(zip(self._keys(), self.scores.tolist(), strict=True))

    def to_pandas(self) -> Any:
        """A Series indexed by vertex, ready to join; or a DataFrame, if there are several columns."""
        pandas = importlib.import_module("pandas")
        index = pandas.Index(self.vertices, name="vertex", tupleize_cols=False)
        if self.sides is not None:
            index = pandas.MultiIndex.from_arrays([index, self.sides], names=["vertex", "side"])
        frame = pandas.DataFrame(self.columns, index=index)
        return frame if len(self.columns) > 1 else frame.iloc[:, 0]

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """For pyarrow.table(result), polars.DataFrame(result) and DuckDB. The first column is "vertex"."""
        columns = {name: to_column(array, True) for name, array in (self._key_columns() | self.columns).items()}
        if any(column.kind == "objects" for column in columns.values()):
            raise TypeError("Arrow needs vertices that are all integers or all strings; use to_pandas or to_dict")
        frame = describe_frame([(name, column.texts or column.values) for name, column in columns.items()])
        context = Context()
        return context.call(context.native.export, context.handle, frame, columns)

    @cached_property
    def _by_vertex(self) -> dict[Any, Any]:
        return self.to_dict()

    def __getitem__(self, vertex: object) -> Any:
        return self._by_vertex[vertex]

    def __iter__(self) -> Iterator[Any]:
        yield from self._keys()

    def __len__(self) -> int:
        return len(self.vertices)

    def __contains__(self, vertex: object) -> bool:
        return vertex in self._by_vertex

    def get(self, vertex: object, default: object = None) -> Any:
        return self._by_vertex.get(vertex, default)

    def keys(self) -> KeysView[Any]:
        return self._by_vertex.keys()

    def items(self) -> ItemsView[Any, Any]:
        return self._by_vertex.items()

    def values(self) -> ValuesView[Any]:
        return self._by_vertex.values()

    def _shown(self) -> tuple[str, list[list[str]]]:
        """A caption, and the cells of a header and the first rows."""

        def text(value: object) -> str:
            return f"{value:.6g}" if isinstance(value, float) else str(value)

        facts = [f"{name.replace('_', ' ')} {text(value)}" for name, value in self._facts.items()]
        caption = ", ".join([f"{' and '.join(self.columns)} of {len(self):,} vertices", *facts])
        rows = self._first_rows(SHOWN_ROWS)
        named = self._key_columns() | self.columns
        columns = [map(text, column[rows].tolist()) for column in named.values()]
        cells = [list(named), *map(list, zip(*columns, strict=True))]
        return caption, cells + [["..."] * len(cells[0])] * (len(self) > SHOWN_ROWS)

    def __repr__(self) -> str:
        caption, cells = self._shown()
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        return "\n".join([caption, *("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)])

    def _repr_html_(self) -> str:
        caption, cells = self._shown()
        header, *rows = [[html.escape(cell) for cell in row] for row in cells]
        body = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows)
        head = f"<tr><th>{'</th><th>'.join(header)}</th></tr>"
        return f"<p>{html.escape(caption)}</p><table><thead>{head}</thead><tbody>{body}</tbody></table>"
