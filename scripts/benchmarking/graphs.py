"""Makes the suite's graphs as plain edge lists, once."""

import gzip
import lzma
import re
import sys
from pathlib import Path

from .process import run
from .shapes import SHAPES
from .tools import HERE

SUITE = ["cnr-2000", "road-FLA", "web-32", "cite-22", "uniform-22", "kron-22", "kron-24"]
MODELS = {"kron": "kron", "uniform": "uniform", "grid": "grid", "cite": "citation"}


def unpack(source: Path, target: Path) -> None:
    """Drops comments, and lists the undirected edges of a PACE file (`p tw`) both ways."""
    both_ways = False
    with (
        lzma.open(source, "rt") if source.suffix == ".xz" else gzip.open(source, "rt") as lines,
        target.open("w") as edges,
    ):
        for line in lines:
            both_ways |= line.startswith("p tw")
            if line[:1].isdigit():
                first, second = line.split()[:2]
                edges.write(f"{first} {second}\n{second} {first}\n" if both_ways else f"{first} {second}\n")


def prepare(name: str, binaries: Path, data: Path | None, work: Path, seed: int) -> Path:
    """`name` is MODEL-SCALE, or the start of the name of a .gz or .xz file in `data`; or one of the shapes; or
    shuffled-NAME or sorted-NAME; or web-COPIES, which is so many copies of cnr-2000 with links among them."""
    generated = re.fullmatch(rf"({'|'.join(MODELS)})-(\d+)", name)
    path = work / (f"{name}-seed-{seed}.el" if generated else f"{name}.el")
    if path.exists():
        return path
    order, _, plain = name.partition("-")
    if order in ("shuffled", "sorted", "web") or name in SHAPES:
        original, recipe = ("cnr-2000", name) if order == "web" else (plain, order)
        source = [] if name in SHAPES else [prepare(original, binaries, data, work, seed)]
        run(sys.executable, HERE / "shape_maker.py", recipe if source else name, path.with_suffix(".part"), *source)
        return path.with_suffix(".part").rename(path)
    if generated:
        run(binaries / "barge", "generate", MODELS[generated[1]], "--scale", generated[2], "--seed", seed, "-o", path)
        return path
    sources = sorted(data.glob(f"{name}.*[gx]z")) if data else []
    if not sources:
        sys.exit(f"give --data FOLDER with {name} in it as a .gz or .xz file, or leave it out with --graphs")
    unpack(sources[0], path.with_suffix(".part"))
    return path.with_suffix(".part").rename(path)
