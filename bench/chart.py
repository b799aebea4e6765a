"""The wall times as an SVG bar chart: a panel for each row, scaled to its slowest bar."""

from html import escape

from measure import Result
from report import Results, number, speedup
from tools import Role

COLUMNS = 2
PANEL_WIDTH, PANEL_HEIGHT = 400, 120
LABEL_WIDTH, BAR_WIDTH, LINE_HEIGHT = 75, 240, 20
COLOURS = {Role.OURS: "#1a7f64", Role.PEER: "#8593a3", Role.FLOOR: "#d5dae0"}


def text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(content)}</text>'


def panel(name: str, result: Result) -> list[str]:
    bars = [(tool, figures.wall) for tool, figures in result.items() if figures and tool.role in COLOURS]
    longest = max(wall for _, wall in bars)
    shapes = [text(15, 22, f"{name.replace('/', ' ')}: {speedup(result):.1f}x", 'font-weight="bold"')]
    for line, (tool, wall) in enumerate(bars):
        top, width = 32 + line * LINE_HEIGHT, max(1.0, BAR_WIDTH * wall / longest)
        shapes += [
            text(LABEL_WIDTH - 8, top + 12, tool.name, 'text-anchor="end"'),
            f'<rect x="{LABEL_WIDTH}" y="{top}" width="{width:.1f}" height="15" fill="{COLOURS[tool.role]}"/>',
            text(LABEL_WIDTH + width + 6, top + 12, f"{number(wall)} ms"),
        ]
    return shapes


def chart(results: Results) -> str:
    """Shows the plain links in one column and the plain archives in the other."""
    lines, panels = [], 0
    for column, group in enumerate(["link", "archive"]):
        names = [name for name, result in results.items() if name.rpartition("/")[0] == group and speedup(result)]
        panels = max(panels, len(names))
        for place, name in enumerate(names):
            lines += [f'<g transform="translate({column * PANEL_WIDTH} {place * PANEL_HEIGHT})">',
                      *panel(name, results[name]), "</g>"]
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{COLUMNS * PANEL_WIDTH}" height="{panels * PANEL_HEIGHT}" '
        'font-family="sans-serif" font-size="13" fill="#1f2328">',
        '<rect width="100%" height="100%" fill="white"/>', *lines, "</svg>\n"])
