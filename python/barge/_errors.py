"""Turns the library's errors into Python's. Its messages advise command-line flags, which become keywords here."""

import re
from collections.abc import Hashable, Sequence

from ._native import serial


class ConvergenceError(RuntimeError):
    """An algorithm did not reach `tol` within `max_iterations`."""


_TYPES: dict[int, type[BaseException]] = {
    serial.ARGUMENT: ValueError,
    serial.INPUT: ValueError,
    serial.OUTPUT: OSError,
    serial.MEMORY: MemoryError,
    serial.NOT_CONVERGED: ConvergenceError,
    serial.INTERRUPTED: KeyboardInterrupt,
}

_SWITCHES = {
    "bipartite": "bipartite=True",
    "directed": "directed=True",
    "undirected": "directed=False",
    "header": "header=True",
    "no-header": "header=False",
    "partial": "partial=True",
    "restrict": "restrict=True",
    "reverse": "reverse=True",
    "unweighted": "weight=None",
}
_COLUMN_FLAGS = ("source", "target", "weight")
_WORD = r"\d+|none|text|integer|edges|adjacency|mtx|metis|dimacs|matrix"

# Quoted text and the indented rows of a file are the user's own, and stay as they are.
_FLAG = re.compile(
    rf'^  (?!pagerank ).*|"[^"\n]*"|(?<![^\s(])--([a-z][a-z-]*)(?![\w-]|\.\w)(?: ({_WORD})\b)?', re.MULTILINE
)
_COMMAND = re.compile(r"^  pagerank (\S+)(.*)", re.MULTILINE)


def in_keywords(message: str, columns: Sequence[Hashable] = ()) -> str:
    """Rewrites "give --weight 3" as "give weight=3", or with the label of the third of `columns`."""

    def keyword(match: re.Match[str]) -> str:
        flag, word = match.groups()
        if flag is None:
            return match[0]
        if flag == "side":  # the library advises it only for declared vertices
            return "vertices_side="
        if flag in _SWITCHES:
            return _SWITCHES[flag] + (f" {word}" if word else "")
        value: object = int(word) if word and word.isdigit() else word
        if flag in _COLUMN_FLAGS and isinstance(value, int) and 1 <= value <= len(columns):
            value = columns[value - 1]
        return flag.replace("-", "_") + "=" + (repr(value) if word else "")

    def call(match: re.Match[str]) -> str:
        keywords = re.sub(r"= (\S+)", r"='\1'", match[2]).split()
        return f"  barge.read({', '.join([repr(match[1]), *keywords])})"

    return _COMMAND.sub(call, _FLAG.sub(keyword, message))


def translate(error: Exception, columns: Sequence[Hashable] = ()) -> BaseException:
    """The exception for the extension's Error(status, message)."""
    status, message = error.args
    kind = ImportError if message.endswith(b"pip install pyarrow") else _TYPES.get(status, RuntimeError)
    return kind(in_keywords(message.decode(errors="backslashreplace"), columns))
