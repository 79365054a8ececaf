"""Reads Parquet through the user's own pyarrow, so that the wheel need not carry 50 MB of its libraries."""

import importlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ._options import GraphOptions, conditions


def _files(path: str | os.PathLike[str]) -> list[Path]:
    """As for Spark, names that start with a dot or an underscore are not parts."""
    if not os.path.isdir(path):
        return [Path(path)]
    return [file for part in sorted(Path(path).iterdir()) if part.name[0] not in "._" for file in _files(part)]


def open_share(
    paths: Sequence[str | os.PathLike[str]], options: Mapping[str, Any], rank: int, ranks: int
) -> tuple[object, Mapping[str, Any]]:
    """A stream of this rank's row groups, and the options for it."""
    try:
        datasets = importlib.import_module("pyarrow.dataset")
    except ImportError as error:
        raise ImportError("reading Parquet needs pyarrow: pip install pyarrow") from error
    for name in options.keys() - GraphOptions.__annotations__.keys() - {"lengths"}:
        raise TypeError(f"{name}= does not apply to Parquet")
    checked = datasets.ParquetFragmentScanOptions(page_checksum_verification=True)
    parquet = datasets.ParquetFileFormat(default_fragment_scan_options=checked)
    whole = datasets.dataset(
        [str(file) for path in paths for file in _files(path)], format=parquet, partitioning="hive"
    )
    groups = [group for part in whole.get_fragments() for group in part.split_by_row_group()]
    share = datasets.FileSystemDataset(groups[rank::ranks], whole.schema, parquet, whole.filesystem)

    # Columns that cannot be used are not decoded.
    names = whole.schema.names
    chosen = [options[role] for role in ("source", "target", "weight") if options.get(role) is not None]
    if "source" in options and "target" in options and not conditions(options) and set(chosen) <= set(names):
        names = [name for name in names if name in chosen or "weight" in name.lower()]
    if options.get("vertices") is not None:
        options = {**options, "vertices": datasets.dataset(options["vertices"], format=parquet).to_table().column(0)}
    return share.scanner(columns=names).to_reader(), options
