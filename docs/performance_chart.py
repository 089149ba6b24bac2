"""Draws the handoff suite as frames a second.

framepass bench --json | python3 docs/performance_chart.py > docs/performance.svg
"""

import json
import sys
from collections.abc import Iterator
from html import escape
from itertools import groupby
from typing import Any

Row = dict[str, Any]

PANEL_WIDTH = 460
LABEL_WIDTH = 110
BAR_WIDTH = 270
LINE = 20
TOP = 60
FRAMEPASS, PLAIN = "#1f77b4", "#8c8c8c"


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x}" y="{y}" {attributes}>{escape(words)}</text>'


def panel(rows: list[Row]) -> Iterator[str]:
    """The floor hands nothing over, so it is named in the title and sets no scale."""
    floor = "".join(
        f" (floor {row['us_per_frame']:.0f} µs)" for row in rows if row["method"] == "floor"
    )
    title = "{width}x{height}, {slots} slots".format(**rows[0])
    yield text(LABEL_WIDTH, 0, title + floor, 'font-weight="bold"')
    rows = [row for row in rows if row["method"] != "floor"]
    for line, row in enumerate(rows, start=1):
        fastest = min(other["us_per_frame"] for other in rows)
        y, length = line * LINE, BAR_WIDTH * fastest / row["us_per_frame"]
        colour = FRAMEPASS if row["route"] else PLAIN
        yield text(LABEL_WIDTH - 6, y, row["method"], 'text-anchor="end"')
        yield (
            f'<rect class="bar" x="{LABEL_WIDTH}" y="{y - 12}" width="{length:.2f}" height="15" '
            f'fill="{colour}"/>'
        )
        yield text(round(LABEL_WIDTH + length + 5), y, f"{row['us_per_frame']:.0f} µs")


def chart(report: dict[str, Any]) -> Iterator[str]:
    rows = [row for row in report["rows"] if row["suite"] == "handoff" and row["us_per_frame"]]
    jobs = groupby(rows, lambda row: (row["width"], row["height"], row["slots"]))
    panels = [list(job_rows) for _, job_rows in jobs]
    if not panels:
        sys.exit("the report has no figures of the handoff suite")
    panel_height = (max(map(len, panels)) + 1) * LINE
    width, height = 2 * PANEL_WIDTH, TOP + (len(panels) + 1) // 2 * panel_height
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="13">'
    )
    yield '<rect width="100%" height="100%" fill="white"/>'
    yield text(10, 22, f"{report['hardware']['gl']}: longer is more frames a second.")
    yield text(10, 40, "Blue is framepass, grey the plain APIs. Labels give the time for a frame.")
    for index, job_rows in enumerate(panels):
        x, y = index % 2 * PANEL_WIDTH, TOP + 10 + index // 2 * panel_height
        yield f'<g transform="translate({x} {y})">'
        yield from panel(job_rows)
        yield "</g>"
    yield "</svg>"


if __name__ == "__main__":
    print("\n".join(chart(json.load(sys.stdin))))
