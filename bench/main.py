"""Times xar and solink beside mold, lld, llvm-ar and GNU binutils, and prints Markdown tables."""

import argparse
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from archive_rows import ARCHIVE_ROWS
from chart import chart
from library_rows import LIBRARY_ROWS
from link_rows import LINK_ROWS, phases
from measure import Context, measure
from report import Results, conditions, tables
from tools import Role, Tool, Tools
from workloads import DEFAULT_FOLDER, ROOT

ROWS = LINK_ROWS | ARCHIVE_ROWS | LIBRARY_ROWS
PAGE = ROOT / "docs" / "performance.md"
MARK = "<!-- bench/run --docs writes the rest of this page. -->"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("rows", nargs="*", default=["*"], help="names or globs, such as link/llvm or 'archive/*'")
    parser.add_argument("--list", action="store_true", help="print the names of the rows")
    parser.add_argument("--rounds", type=int, default=11, help="runs of each tool (default: %(default)s)")
    parser.add_argument("--quick", action="store_true", help="leave out the GNU linker and archiver")
    parser.add_argument("--tool", action="append", help="run only this tool; repeatable")
    parser.add_argument("--bin", type=Path, help="the folder of xar and solink (default: build them)")
    parser.add_argument("--peers", type=Path, help="the folder of mold, ld.lld and llvm-ar (default: install them)")
    parser.add_argument("--work", type=Path, default=DEFAULT_FOLDER, help="a folder on disk for inputs and outputs")
    parser.add_argument("--docs", action="store_true", help="put the tables and a chart in docs/performance.md")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    for pattern in options.rows:
        if not any(fnmatchcase(name, pattern) for name in ROWS):
            parser.error(f"no row matches {pattern}; --list prints them")
    return options


def write_docs(results: Results, measured_on: str, phase_table: str) -> None:
    introduction = PAGE.read_text().partition(MARK)[0].rstrip()
    picture = PAGE.with_suffix(".svg")
    picture.write_text(chart(results))
    parts = [introduction, MARK, f"![Wall times]({picture.name})", measured_on, tables(results),
             "## Phases of the llvm link, on one thread", f"```\n{phase_table}```"]
    PAGE.write_text("\n\n".join(parts) + "\n")


def main() -> None:
    options = parse_options()
    names = [name for name in ROWS if any(fnmatchcase(name, pattern) for pattern in options.rows)]
    if options.list:
        print("\n".join(names))
        return

    def is_wanted(tool: Tool) -> bool:
        return tool.name in options.tool if options.tool else not (options.quick and tool.role == Role.GNU)

    options.work.mkdir(parents=True, exist_ok=True)
    tools = Tools(options.bin, options.peers)
    context = Context(tools, options.work.resolve())
    results: Results = {}
    for name in names:
        print(f"Timing {name}", file=sys.stderr)
        results[name] = measure(context, ROWS[name](context), options.rounds, is_wanted)

    others = [tool for tool in tools.linkers + tools.archivers if tool.role != Role.OURS]
    measured_on = conditions(others, context.work, options.rounds)
    print(measured_on, tables(results), sep="\n\n")
    if any(None in result.values() for result in results.values()):
        sys.exit("Some tools failed.")
    if options.docs:
        write_docs(results, measured_on, phases(context, "llvm"))


if __name__ == "__main__":
    main()
