"""The results as Markdown tables."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from measure import Figures, Result
from tools import Role, Tool
from workloads import output_of

Results = dict[str, Result]  # by the name of the row

TITLES = {"link": "Links", "archive": "Archives", "library": "Library tools"}


def figures_of(result: Result, role: Role) -> list[Figures]:
    return [figures for tool, figures in result.items() if figures and tool.role == role]


def speedup(result: Result) -> float | None:
    """How many times faster ours is than the fastest peer."""
    ours, peers = figures_of(result, Role.OURS), figures_of(result, Role.PEER)
    return min(peer.wall for peer in peers) / ours[0].wall if ours and peers else None


def size_against_lld(result: Result) -> str:
    sizes = {tool.name: figures.size for tool, figures in result.items() if figures}
    return f"{sizes['solink'] / sizes['lld'] - 1:+.1%}" if {"solink", "lld"} <= sizes.keys() else ""


def speedup_text(result: Result) -> str:
    ratio = speedup(result)
    return f"**{ratio:.1f}x**" if ratio else ""


def number(value: float) -> str:
    return f"{value:,.{0 if value >= 100 else 1 if value >= 2 else 2}f}"


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    """Empty columns are dropped, and the rest padded so that a terminal shows a table too."""
    columns = [column for column in zip(*rows) if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    lines = [[row[0].ljust(widths[0]), *(cell.rjust(width) for cell, width in zip(row[1:], widths[1:]))]
             for row in zip(*columns)]
    lines.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def table(results: Results, title: str, show: Callable[[Figures], str],
          last_title: str, last: Callable[[Result], str]) -> str:
    names = list(dict.fromkeys(tool.name for result in results.values() for tool in result))
    rows = [[title, *names, last_title]]
    for row, result in results.items():
        cells = {tool.name: show(figures) if figures else "failed" for tool, figures in result.items()}
        rows.append([row.partition("/")[2], *(cells.get(name, "") for name in names), last(result)])
    return markdown_table(rows)


def tables(results: Results) -> str:
    parts = []
    for group, title in TITLES.items():
        rows = {name: result for name, result in results.items() if name.startswith(f"{group}/")}
        if rows:
            parts += [
                f"## {title}",
                table(rows, "Wall time, ms", lambda figures: number(figures.wall), "Speed-up", speedup_text),
                table(rows, "CPU ms / peak MB", lambda figures: f"{number(figures.cpu)} / {number(figures.memory)}",
                      "Size against lld", size_against_lld),
            ]
    return "\n\n".join(parts)


def conditions(tools: Iterable[Tool], work: Path, rounds: int) -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [os.uname().machine]
    filesystem = output_of("df", "--output=fstype", work).split()[-1]
    versions = ", ".join(f"{tool.name} {tool.version}" for tool in tools)
    cores = len(os.sched_getaffinity(0))
    return f"Medians of {rounds} rounds on {models[0]}, {cores} cores, {filesystem}.\nVersions: {versions}."
