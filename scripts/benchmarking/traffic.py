"""The cost model: how many values a step sends when ids are scrambled. Run it to size a job."""

import math
import sys

# Graph500's chances that an edge's source and target have the bits 00, 01, 10 and 11 at any one place.
A, B, C, D = 0.57, 0.19, 0.19, 0.05


def uniform_values(scale: int, edges: float, ranks: int) -> float:
    """A vertex gets one sum from each other rank that has an edge to it."""
    return (ranks - 1) * 2.0**scale * -math.expm1(-edges / 2**scale / ranks)


def chances(trials: int, chance: float) -> list[float]:
    return [math.comb(trials, hits) * chance**hits * (1 - chance) ** (trials - hits) for hits in range(trials + 1)]


def kron_values(scale: int, edges: float, ranks: int) -> float:
    """Each cut edge travels by its busier end, which is the one with fewer one bits; in- and out-edges are alike."""
    total = 0.0
    for ones in range(scale + 1):
        degree = edges * (A + B) ** (scale - ones) * (C + D) ** ones
        to_quieter = sum(
            first * second * (1 if gained + kept > ones else 0.5 if gained + kept == ones else 0)
            for gained, first in enumerate(chances(scale - ones, B / (A + B)))
            for kept, second in enumerate(chances(ones, D / (C + D)))
        )
        total += math.comb(scale, ones) * -math.expm1(-degree * to_quieter / ranks)
    return 2 * (ranks - 1) * total


MODELS = {"uniform": uniform_values, "kron": kron_values}

if __name__ == "__main__":
    if len(sys.argv) != 5 or sys.argv[1] not in MODELS:
        sys.exit("usage: traffic.py uniform|kron SCALE EDGES RANKS")
    print(f"{MODELS[sys.argv[1]](int(sys.argv[2]), float(sys.argv[3]), int(sys.argv[4])):.3g} values a step")
