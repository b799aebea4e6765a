"""The method: tools take turns at a row's work, each in its own folder, and the figures are medians."""

import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tools import Role, Tool, Tools
from workloads import Word, Workload, prepare

OUTPUT = "output"  # the name of the file that a contender makes
GNU_ROUNDS = 3
NO_FORK = "<no-fork>"  # in a command, the place for the option that turns forking off

Action = Callable[[Path], object]  # untimed work in a contender's folder


def do_nothing(folder: Path) -> None:
    pass


def remove_output(folder: Path) -> None:
    (folder / OUTPUT).unlink(missing_ok=True)


@dataclass(frozen=True)
class Contender:
    tool: Tool
    command: Sequence[Word]  # "&&" separates steps
    set_up: Action = do_nothing  # once
    reset: Action = do_nothing  # before each run
    standard_input: str = ""
    no_fork: str = "--no-fork"

    def words(self, may_fork: bool) -> list[str]:
        option = [self.no_fork] if self.tool.forks and not may_fork else []
        return [text for word in self.command for text in (option if word == NO_FORK else [str(word)])]


@dataclass(frozen=True)
class Race:
    contenders: Sequence[Contender]
    floor_inputs: Sequence[Word] = ()  # if given, the floor is timed on them too


@dataclass(frozen=True)
class Context:
    tools: Tools
    work: Path

    def workload(self, name: str) -> Workload:
        return prepare(self.work, name)


Rows = dict[str, Callable[[Context], Race]]  # only a row that is run prepares its inputs


@dataclass(frozen=True)
class Figures:
    wall: float  # ms
    cpu: float  # ms
    memory: float  # MB
    size: int  # bytes of output


Result = dict[Tool, Figures | None]  # None for a tool that failed


@dataclass
class Lane:
    """One contender's runs."""
    contender: Contender
    folder: Path
    timer: Path
    walls: list[float] = field(default_factory=list)
    cpus: list[float] = field(default_factory=list)
    memories: list[float] = field(default_factory=list)

    def run(self, may_fork: bool) -> tuple[float, float, float]:
        self.contender.reset(self.folder)
        printed = subprocess.run([self.timer, *self.contender.words(may_fork)], input=self.contender.standard_input,
                                 cwd=self.folder, check=True, text=True, capture_output=True).stdout
        wall, cpu, memory = map(int, printed.split())
        return wall / 1e6, cpu / 1e3, memory * 1024 / 1e6

    def warm_up(self) -> bool:
        """Fills the cache and leaves an output. Returns whether the tool can do the work."""
        self.folder.mkdir()
        try:
            self.contender.set_up(self.folder)
            self.run(may_fork=False)
        except subprocess.CalledProcessError as error:
            print(f"{shlex.join(map(str, error.cmd))}\n{(error.stderr or '')[:2000]}", file=sys.stderr)
            return False
        return True

    def take_turn(self) -> None:
        wall, cpu, memory = self.run(may_fork=True)
        if self.contender.tool.forks:
            _, cpu, memory = self.run(may_fork=False)
        self.walls.append(wall)
        self.cpus.append(cpu)
        self.memories.append(memory)

    @property
    def size(self) -> int:
        output = self.folder / OUTPUT
        return output.stat().st_size if output.is_file() else 0

    def figures(self) -> Figures:
        median = statistics.median
        return Figures(median(self.walls), median(self.cpus), median(self.memories), self.size)


def measure(context: Context, race: Race, rounds: int, is_wanted: Callable[[Tool], bool]) -> Result:
    result: Result = {}
    lanes: list[Lane] = []
    with tempfile.TemporaryDirectory(dir=context.work) as scratch:
        def enter(contender: Contender) -> None:
            if is_wanted(contender.tool):
                result[contender.tool] = None
                lane = Lane(contender, Path(scratch) / str(len(result)), context.tools.timer)
                if lane.warm_up():
                    lanes.append(lane)

        for contender in race.contenders:
            enter(contender)
        if race.floor_inputs and lanes:
            floor, size = context.tools.floor, min(lane.size for lane in lanes)
            enter(Contender(floor, [floor.path, OUTPUT, str(size), *race.floor_inputs], reset=remove_output))

        for turn in range(rounds):
            for place in range(len(lanes)):
                lane = lanes[(turn + place) % len(lanes)]
                if turn < GNU_ROUNDS or lane.contender.tool.role != Role.GNU:
                    lane.take_turn()
        return result | {lane.contender.tool: lane.figures() for lane in lanes}
