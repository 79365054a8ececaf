"""Draws how many times faster Barge is than each peer, as SVG."""

import math
from pathlib import Path

Panels = dict[str, dict[str, float]]  # by title, then by graph

LEFT, WIDTH, ROW, LOWEST, HIGHEST = 110, 480, 18, 0.5, 128


def place(ratio: float) -> float:
    return LEFT + WIDTH * math.log(min(max(ratio, LOWEST), HIGHEST) / LOWEST) / math.log(HIGHEST / LOWEST)


def draw(panels: Panels, path: Path) -> None:
    parts, y = [], ROW
    for title, ratios in panels.items():
        parts.append(f'<text x="8" y="{y}" font-weight="bold">{title}</text>')
        for graph, ratio in ratios.items():
            y += ROW
            left, right = sorted([place(1), place(ratio)])
            colour = "#2a6fb0" if ratio >= 1 else "#c0392b"
            parts.append(f'<text x="{LEFT - 8}" y="{y}" text-anchor="end">{graph}</text>')
            parts.append(f'<rect x="{left:.0f}" y="{y - 11}" width="{right - left:.0f}" height="13" fill="{colour}"/>')
            parts.append(f'<text x="{right + 5:.0f}" y="{y}">{ratio:.1f}x</text>')
        y += ROW * 3 // 2
    parts.append(f'<text x="{place(1):.0f}" y="{y}">Times as fast as the peer, on a logarithmic scale from 1</text>')
    size = f'width="{LEFT + WIDTH + 50}" height="{y + ROW // 2}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    path.write_text("\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"]))
