"""A built graph, and the few operations from which the algorithms' wrappers are made."""

import html
import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, NoReturn, TypeAlias, Unpack

import numpy as np

from ._arrays import Array, Texts, objects, results_as_arrays
from ._context import open_context
from ._errors import in_keywords
from ._inputs import to_input
from ._options import CHOICES, GraphOptions, ReadOptions, Side, check_names, choice, ignores_weights, settings
from ._result import Result

Path: TypeAlias = str | os.PathLike[str]
VertexWeights: TypeAlias = Mapping[Any, float] | Result | Iterable[Hashable] | Hashable

# Linear work on fewer rows takes milliseconds, which need no watching for Ctrl-C.
QUICK_ROWS = 1 << 14

ADDRESS = np.dtype([("rank", np.uint32), ("slot", np.uint32)])  # barge_address
NOWHERE = 2**32 - 1
COLUMN_TYPES = {np.dtype(name): number for number, name in enumerate(("f8", "f4", "i8", "i4", "u8", "u4"))}
VERTEX_COLUMN = 6  # these are barge_column_type


class Facts(NamedTuple):
    """From the extension's `describe`."""

    vertices: int
    edges: int
    slots: int
    directed: int
    weighted: int
    named: int
    labelled: int
    id_type: int
    id_offset: int
    notes: bytes
    bipartite: int


class Graph:
    """A graph that is built once and used often. It does not change, and does not depend on the data it came from.

    `data` is one of:

    - a frame of pandas, Polars, pyarrow or DuckDB, anything else that gives an Arrow stream, or a dict of columns;
    - a tuple `(sources, targets)` or `(sources, targets, weights)` of arrays, CPU tensors or lists;
    - an array of the shape (edges, 2), or a list of pairs or triples;
    - a square SciPy matrix, read from row to column, in which every index is a vertex;
    - a NetworkX graph, with its direction, weights and nodes;
    - a path, for which `read` has more keywords.

    Keywords:
        source, target: the columns of ids. Default: those with familiar names, or else the first two.
        weight: the column or edge attribute of weights, or None to ignore them. Default: one named "weight".
        where: keeps the rows that match "kind=link" or "year>=2020", all of a list of those, or {"kind": "link"}.
        directed: False makes every edge run both ways.
        reverse: follows edges from target to source.
        duplicates: "keep" repeated edges, "collapse" them to the largest weight or the "shortest", or "sum" them.
        self_loops: "keep" or "drop".
        vertices: ids that are vertices even if they have no edge.
        restrict: keeps only those, and the edges between them.
        bipartite: sources and targets have ids of their own, and edges run both ways unless `directed` is True.
        vertices_side: whether `vertices` are then each a "source" or a "target".
        threads: how many to use. Default: OMP_NUM_THREADS, or else the cores that are free.
        device: "gpu" runs the algorithms that can on a GPU, if the package was built with CUDA. "auto" takes the CPU.
        progress: True, False, or a function of (phase, fraction). Default: shown in terminals and notebooks.
        comm: a communicator of mpi4py. Each rank gives any of the rows, and all make the same calls afterwards.
        results: with `comm`, whether a rank's results have "all" vertices, or only its "local" ones.

    >>> graph = Graph({"payer": ["ash", "box"], "payee": ["box", "elm"], "amount": [5, 2]}, weight="amount")
    >>> graph
    <barge.Graph: 3 vertices, 2 weighted directed edges>
    >>> graph.vertices.tolist()
    ['ash', 'box', 'elm']
    """

    def __init__(self, data: Any, **options: Unpack[GraphOptions]) -> None:
        self._load(data, options, layouts=0, defaults={})

    def _load(self, data: Any, options: Mapping[str, Any], layouts: int, defaults: Mapping[str, object]) -> None:
        paths = _as_paths(data)
        check_names(options, (ReadOptions if paths else GraphOptions).__annotations__)
        options = {**defaults, **options}
        self._context = open_context(options.get("threads"), options.get("comm"), choice(options, "device"))
        self._progress = options.get("progress")
        self._is_everywhere = choice(options, "results") == 0
        self._has_unit_weights = ignores_weights(options)
        self._ids: Array | None = None  # what the library's ids stand for, unless they are the user's own
        self._vertices: Array | None = None
        if paths:
            self._read(paths, options, layouts)
        else:
            self._build(data, options, layouts)

    def _build(self, data: Any, options: Mapping[str, Any], layouts: int) -> None:
        context = self._context
        with context.agreed("barge.Graph"):
            given = to_input(data, options)
            if given.ids is not None and context.size > 1:
                raise TypeError("with comm=, the ids must be all integers or all strings, in a frame, arrays or matrix")
            chosen = settings(given.options, layouts)
        try:
            self._handle, facts = context.call(
                context.native.build,
                context.handle,
                given.edges,
                given.vertices,
                chosen,
                given.kept,
                quick=given.rows is not None and given.rows < QUICK_ROWS,
                progress=self._progress,
                columns=given.labels,
            )
        except ValueError as error:
            if given.unread:
                error.add_note(f"Columns of other objects, {given.unread}, are read only as source= and target=.")
            raise
        self._facts = Facts(*facts)
        self._labels = given.labels
        self._ids = given.ids
        self._has_unit_weights |= given.has_unit_weights

    def _read(self, paths: Sequence[Path], options: Mapping[str, Any], layouts: int) -> None:
        context = self._context
        with context.agreed("barge.read"):
            for path in paths:
                if context.rank == 0 and path != "-":
                    os.stat(path)  # for Python's own FileNotFoundError
            arguments = (
                context.handle,
                tuple(map(os.fsencode, paths)),
                settings(options, layouts, options.get("vertices")),
            )
        self._handle, facts = context.call(context.native.read, *arguments, progress=self._progress)
        self._facts = Facts(*facts)
        self._labels = ()

    @property
    def num_vertices(self) -> int:
        return self._facts.vertices

    @property
    def num_edges(self) -> int:
        """An undirected edge counts once."""
        return self._facts.edges

    @property
    def directed(self) -> bool:
        return bool(self._facts.directed)

    @property
    def weighted(self) -> bool:
        return bool(self._facts.weighted)

    @property
    def bipartite(self) -> bool:
        return bool(self._facts.bipartite)

    @property
    def device(self) -> str:
        """Either "gpu" or "cpu"."""
        return "gpu" if self._context.has_gpu else "cpu"

    @cached_property
    def sides(self) -> Array | None:
        """In a bipartite graph, "source" or "target" for each of `vertices`."""
        return self._gather_sides(self._ids_by_slot()) if self.bipartite else None

    @property
    def notes(self) -> list[str]:
        """What was assumed about the data, or looks odd."""
        return in_keywords(self._facts.notes.decode(errors="replace"), self._labels).splitlines()

    @property
    def vertices(self) -> Array:
        """The ids, in the order of every result: ascending, or for a NetworkX graph its own."""
        return self._gather(())[0] if self._vertices is None else self._vertices

    @cached_property
    def labels(self) -> Array | None:
        """The column that `read` was given as `label=`, in the order of `vertices`."""
        if not self._facts.labelled:
            return None
        ordered = self._gather_one(self._ids_by_slot())
        return objects(self._call("labels", ordered, len(ordered)))

    def __repr__(self) -> str:
        kind = ("weighted " if self.weighted else "") + ("directed" if self.directed else "undirected")
        ranks = f", on {self._context.size} ranks" if self._context.size > 1 else ""
        return f"<barge.Graph: {self.num_vertices:,} vertices, {self.num_edges:,} {kind} edges{ranks}>"

    def _repr_html_(self) -> str:
        return "<br>".join([f"<b>{html.escape(repr(self)[1:-1])}</b>", *map(html.escape, self.notes)])

    def __reduce__(self) -> NoReturn:
        raise TypeError("a barge.Graph cannot be pickled; a forked process can use it as a global variable")

    def __copy__(self) -> "Graph":
        return self

    def __deepcopy__(self, memo: object) -> "Graph":
        return self

    # The rest is for the algorithms. With `comm`, all of it but _new is collective.

    def _new(self, dtype: type[np.generic]) -> Array:
        """Room for a value for each slot."""
        return np.empty(self._facts.slots, dtype)

    def _call(self, function: str, *arguments: object, is_linear: bool = False) -> Any:
        """Calls the extension's `function` with this graph and `arguments`."""
        context = self._context
        is_quick = is_linear and self.num_vertices < QUICK_ROWS
        native = getattr(context.native, function)
        return context.call(native, self._handle, *arguments, quick=is_quick, progress=self._progress)

    def _ids_by_slot(self) -> Array:
        """The library's own. In a bipartite graph, those of targets are odd."""
        ids = self._new(np.uint64)
        self._call("copy_ids", ids, is_linear=True)
        return ids

    def _result(
        self,
        columns: Mapping[str, Array],
        *,
        are_vertices: bool = False,
        lowest_first: bool = False,
        **facts: Any,
    ) -> Result:
        """Puts arrays from _new in order of vertex. The first one ranks the rows, and `facts` become attributes."""
        vertices, *ordered = self._gather(describe_columns(columns, are_vertices))
        if are_vertices:
            ordered = [self._users_ids(column) for column in ordered]
        named = dict(zip(columns, ordered, strict=True))
        if are_vertices and self.bipartite:
            named |= {f"{name}_side": self._gather_sides(ids) for name, ids in columns.items()}
        return Result(vertices, named, lowest_first or are_vertices, facts, self.sides)

    def _gather_one(self, by_slot: Array) -> Array:
        return self._gather(describe_columns({"value": by_slot}))[1]

    def _gather_sides(self, ids: Array) -> Array:
        return objects(["source", "target"])[(self._gather_one(ids) % 2).astype(np.intp)]

    def _gather(self, columns: tuple[tuple[str, int, Array], ...]) -> list[Array]:
        known = self._vertices
        form = self._facts.id_type, self._facts.id_offset
        results = self._call("results", columns, *form, self._is_everywhere, known is not None, is_linear=True)
        arrays = results_as_arrays(*results)
        if known is None:
            known = self._users_ids(arrays.pop(0))
            known.flags.writeable = False  # all results share it
            self._vertices = known
        return [known, *arrays]

    def _users_ids(self, ids: Array) -> Array:
        return ids if self._ids is None else self._ids[ids.astype(np.intp, copy=False)]

    @cached_property
    def _number_of(self) -> dict[Hashable, int]:
        return {} if self._ids is None else {vertex: number for number, vertex in enumerate(self._ids)}

    def _find(self, vertices: Array, side: Side = "source") -> Array:
        """The address of each of the user's ids, whose rank is NOWHERE if the graph lacks it."""
        addresses = np.empty(len(vertices), ADDRESS)
        is_small = len(vertices) < QUICK_ROWS
        side_number = CHOICES["vertices_side"].index(side)
        if self._facts.named or self._facts.labelled:
            texts = Texts(objects([str(vertex).encode(errors="surrogateescape") for vertex in vertices.tolist()]))
            self._call("find", texts.array, len(vertices), True, addresses, texts, side_number, is_linear=is_small)
            return addresses
        offset = self._facts.id_offset
        if self._ids is None and vertices.dtype.kind == "i":
            is_possible = vertices >= offset
            ids = vertices.astype(np.uint64) + np.uint64(-offset)
        else:
            number_of = _as_integer if self._ids is None else self._number_of.get
            shifted = [-1 if number is None else number - offset for number in map(number_of, vertices.tolist())]
            is_possible = np.array([0 <= number < 2**64 for number in shifted], bool)
            ids = np.array([number % 2**64 for number in shifted], np.uint64)
        if self.bipartite:
            is_possible &= ids < np.uint64(2**63)
            ids = ids * np.uint64(2) + np.uint64(side == "target")
        self._call("find", ids, len(ids), False, addresses, None, side_number, is_linear=is_small)
        addresses["rank"][~is_possible] = NOWHERE
        return addresses

    def _locate(self, keyword: str, vertices: Array, side: Side = "source") -> Array:
        """_find, for vertices that must be there."""
        addresses = self._find(vertices, side)
        unknown = vertices[addresses["rank"] == NOWHERE][:1].tolist()
        nearest = ""
        # The search is collective, and other ranks may have been given other vertices.
        if unknown and self._context.size == 1:
            name = str(unknown[0]).encode(errors="surrogateescape")
            nearest = self._call("suggest", CHOICES["vertices_side"].index(side), name).decode(errors="replace")
        with self._context.agreed(keyword):
            for vertex in unknown:
                noun = side if self.bipartite else "vertex"
                raise ValueError(f"{vertex!r} in {keyword}= is not a {noun} of the graph{nearest}")
        return addresses

    def _id_of(self, keyword: str, vertex: Hashable, side: Side = "source") -> int:
        """The library's id for one of the user's."""
        rank, slot = self._locate(keyword, objects([vertex]), side)[0].tolist()
        found: int = self._call("id_at", rank, slot, is_linear=True)
        return found

    def _weights_by_slot(self, keyword: str, given: VertexWeights | None, skips_unknown: bool = False) -> Array | None:
        return None if given is None else self._weigh(keyword, given, skips_unknown)[0]

    def _weigh(
        self, keyword: str, given: VertexWeights, skips_unknown: bool, side: Side = "source"
    ) -> tuple[Array, Array]:
        """The weights by slot, and whether each that was given is for a vertex of the graph."""
        is_dense = isinstance(given, np.ndarray) and given.dtype.kind == "f"
        all_vertices = self.vertices if is_dense else None
        with self._context.agreed(keyword):
            vertices, weights = self._split(given) if all_vertices is None else (all_vertices, np.asarray(given))
            if weights.shape != vertices.shape:
                raise ValueError(f"an array of floats as {keyword}= needs one for each of the {len(vertices)} vertices")
            if not np.all(np.isfinite(weights) & (weights >= 0)):
                raise ValueError(f"the weights in {keyword}= must be finite and not negative")
            if not skips_unknown and not weights.any():
                raise ValueError(f"{keyword}= needs a vertex with a positive weight")
        # An array of floats, and a result that has both sides, say which side each weight is for.
        sides = self.sides if is_dense else given.sides if isinstance(given, Result) else None
        parts: dict[Side, Any] = {side: slice(None)}
        if sides is not None:
            parts = {"source": sides == "source", "target": sides == "target"}
        addresses = np.empty(len(vertices), ADDRESS)
        for searched, part in parts.items():
            chosen = vertices[part]
            addresses[part] = self._find(chosen, searched) if skips_unknown else self._locate(keyword, chosen, searched)
        is_own = addresses["rank"] == self._context.rank
        by_slot = np.bincount(addresses["slot"][is_own], weights[is_own], self._facts.slots)
        return by_slot.astype(np.float64, copy=False), addresses["rank"] != NOWHERE

    def _split(self, given: Any) -> tuple[Array, Array]:
        """The vertices and weights of a mapping, a Series, a collection of vertices, or one vertex."""
        if isinstance(given, Result):
            return given.vertices, given.scores.astype(np.float64, copy=False)
        if hasattr(given, "iloc"):
            return given.index.to_numpy(), given.to_numpy(np.float64)
        if isinstance(given, Mapping):
            return objects(list(given)), np.fromiter(given.values(), np.float64, len(given))
        is_one = isinstance(given, str | bytes) or not isinstance(given, Iterable)
        if is_one or (isinstance(given, tuple | frozenset) and given in self._number_of):
            given = [given]
        vertices = np.asarray(given) if hasattr(given, "__array__") else objects(list(given))
        return vertices, np.ones(len(vertices))


def describe_columns(columns: Mapping[str, Array], are_vertices: bool = False) -> tuple[tuple[str, int, Array], ...]:
    """What the extension's to_columns takes."""
    return tuple(
        (name, VERTEX_COLUMN if are_vertices else COLUMN_TYPES[values.dtype], values)
        for name, values in columns.items()
    )


def _as_integer(vertex: Any) -> int | None:
    return int(vertex) if isinstance(vertex, int | float | np.integer | np.floating) and vertex % 1 == 0 else None


def _as_paths(data: object) -> list[Path]:
    items: list[Any] = data if isinstance(data, list) else [data]
    return items if all(isinstance(item, str | os.PathLike) for item in items) else []


def as_graph(data: Any, options: Mapping[str, Any], layouts: int = 0, **defaults: object) -> Graph:
    """`data` if it is a Graph. Otherwise one for a single use, with only the `layouts` that the algorithm needs.

    The keywords `defaults` then apply too, unless the user's options say otherwise.
    """
    if not isinstance(data, Graph):
        graph = Graph.__new__(Graph)
        graph._load(data, options, layouts, defaults)
        return graph
    check_names(options, ReadOptions.__annotations__)
    for name in options:
        raise TypeError(f"this graph has been built already; give {name}= to barge.Graph")
    return data


def read(*paths: Path, **options: Unpack[ReadOptions]) -> Graph:
    """Reads a graph from files or folders of parts, in any format that the `pagerank` command reads.

    The keywords are those of `Graph`, and these, which work as the command's options of the same names: `format`,
    `header`, `delimiter`, `comment`, `ids`, `label` and `partial`. A column is a name, or a number from 1. `vertices`
    is a file. `lengths=True` takes the lengths in a DIMACS file as weights, for `sssp`.

    >>> graph = read("links.csv.gz", source="from", target="to", where="status=200")  # doctest: +SKIP
    """
    files = list(paths[0]) if len(paths) == 1 and isinstance(paths[0], list | tuple) else list(paths)
    if not _as_paths(files):
        raise TypeError("read takes the paths of files or folders; give data in memory to barge.Graph")
    return as_graph(files, options)
