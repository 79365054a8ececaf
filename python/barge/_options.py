"""The keywords that say how data becomes a graph."""

import difflib
import operator
import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from ._progress import Progress

Side = Literal["source", "target"]


class GraphOptions(TypedDict, total=False):
    """See `Graph`."""

    source: Hashable
    target: Hashable
    weight: Hashable | None
    unweighted: bool
    where: str | Iterable[str] | Mapping[str, object]
    directed: bool | None
    undirected: bool
    reverse: bool
    duplicates: Literal["keep", "collapse", "shortest", "sum"]
    self_loops: Literal["keep", "drop"]
    vertices: Any
    restrict: bool
    bipartite: bool
    vertices_side: Side | None
    threads: int | None
    device: Literal["auto", "cpu", "gpu"]
    progress: Progress
    comm: Any
    results: Literal["all", "local"]


class ReadOptions(GraphOptions, total=False):
    """See `read`."""

    format: Literal["auto", "edges", "adjacency", "mtx", "metis", "dimacs", "barge", "matrix"]
    header: bool | None
    delimiter: str
    comment: str | None
    ids: Literal["auto", "integer", "text"]
    label: str | int
    lengths: bool
    partial: bool


class TableOptions(ReadOptions, total=False):
    """With those that choose the rows and columns of any algorithm's result; see `pagerank`."""

    side: Side | None
    only: Any
    with_columns: Sequence[str]
    report: str | os.PathLike[str] | None


# In the order of the library's enumerations. The first is the default.
CHOICES = {
    "format": ("auto", "edges", "adjacency", "mtx", "metis", "dimacs", "barge", "matrix"),
    "header": (None, True, False),
    "directed": (None, True, False),
    "ids": ("auto", "integer", "text"),
    "duplicates": ("keep", "collapse", "shortest", "sum"),
    "self_loops": ("keep", "drop"),
    "device": ("auto", "cpu", "gpu"),
    "results": ("all", "local"),
    "vertices_side": (None, "source", "target"),
}
NAMED_CHARACTERS = {"tab": "\t", "space": " ", "none": "\n", None: "\n"}
OTHER_LIBRARIES = {"alpha": "damping", "personalization": "seeds", "max_iter": "max_iterations", "nstart": "start"}


def check_names(options: Mapping[str, object], known: Iterable[str]) -> None:
    for name in options:
        if name not in known:
            close = [OTHER_LIBRARIES[name]] if name in OTHER_LIBRARIES else difflib.get_close_matches(name, known, 1)
            raise TypeError(f"there is no keyword {name}=" + (f"; did you mean {close[0]}=?" if close else ""))


def choice(options: Mapping[str, Any], name: str) -> int:
    words = CHOICES[name]
    word = options.get(name, words[0])
    if word not in words:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, words))}, not {word!r}")
    return words.index(word)


def ignores_weights(options: Mapping[str, Any]) -> bool:
    return bool(options.get("unweighted")) or options.get("weight", "") is None


def conditions(options: Mapping[str, Any]) -> tuple[str, ...]:
    where = options.get("where") or ()
    if isinstance(where, Mapping):
        lists = {column: given if isinstance(given, list | tuple | set) else [given] for column, given in where.items()}
        if not all(lists.values()):
            raise ValueError("a list of values in where= is empty, so no row could match")
        return tuple(f"{column}={value}" for column, values in lists.items() for value in values)
    return (where,) if isinstance(where, str) else tuple(where)


def _character(options: Mapping[str, Any], name: str) -> int:
    if name not in options or (name == "delimiter" and options[name] is None):
        return 0
    character = NAMED_CHARACTERS.get(options[name], options[name])
    if not (isinstance(character, str) and len(character) == 1 and character.isascii()):
        raise ValueError(f"{name} must be one ASCII character, not {options[name]!r}")
    return ord(character)


def _column(options: Mapping[str, Any], name: str) -> str | None:
    return None if options.get(name) is None else str(options[name])


def settings(options: Mapping[str, Any], layouts: int, vertex_file: Any = None) -> dict[str, object]:
    """The fields of barge_read_options, for the extension's to_settings."""
    if options.get("undirected"):
        if options.get("directed"):
            raise ValueError("give directed=True or undirected=True, not both")
        options = {**options, "directed": False}
    return {
        "format": choice(options, "format"),
        "source": _column(options, "source"),
        "target": _column(options, "target"),
        "weight": _column(options, "weight"),
        "direction": choice(options, "directed"),
        "unweighted": ignores_weights(options),
        "reverse": bool(options.get("reverse")),
        "header": choice(options, "header"),
        "ids": choice(options, "ids"),
        "delimiter": _character(options, "delimiter"),
        "comment": _character(options, "comment"),
        "where": conditions(options),
        "vertices": None if vertex_file is None else os.fsencode(vertex_file),
        "label": _column(options, "label"),
        "repeats": choice(options, "duplicates"),
        "lengths": bool(options.get("lengths")),
        "drop_loops": choice(options, "self_loops"),
        "partial": bool(options.get("partial")),
        "layouts": layouts,
        "restrict": bool(options.get("restrict")),
        "bipartite": bool(options.get("bipartite")),
        "vertices_side": choice(options, "vertices_side"),
    }


def whole_number(keyword: str, value: int, least: int = 0) -> int:
    if not least <= operator.index(value) < 2**63:
        raise ValueError(f"{keyword} must be from {least} to 2**63 - 1, not {value}")
    return int(value)
