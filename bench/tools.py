"""The programs that the benchmark runs: ours, the peers, GNU's, and the two that measure."""

import re
import shutil
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from workloads import ROOT, output_of

BUILD = ROOT / "build-bench"


class Role(Enum):
    OURS = auto()
    PEER = auto()  # ratios are against the best of these
    GNU = auto()   # slow, so it runs fewer rounds
    FLOOR = auto()


@dataclass(frozen=True)
class Tool:
    name: str
    role: Role
    path: Path
    forks: bool = False  # it may return before its clean-up, unless given --no-fork

    @property
    def version(self) -> str:
        return str(re.findall(r"\d+(?:\.\d+)+", output_of(self.path, "--version"))[0])


def find_program(name: str, folder: Path | None = None) -> Path:
    found = shutil.which(name, path=folder)
    if not found:
        raise SystemExit(f"cannot find {name} in {folder or 'PATH'}")
    return Path(found)


def install_peers() -> Path | None:
    """The folder of conda-forge's peers. Without micromamba it is None, and Debian's older ones on PATH serve."""
    prefix = BUILD / "peers"
    if not (prefix / "bin").exists() and shutil.which("micromamba"):
        print("Installing the peers", flush=True)
        output_of("micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", "mold", "lld", "llvm-tools")
    return prefix / "bin" if (prefix / "bin").exists() else None


def build_programs(*targets: str) -> Path:
    folder = BUILD / "release"
    output_of("cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", "-DSOLINK_BENCHMARK=ON")
    output_of("cmake", "--build", folder, "--target", *targets)
    return folder / "bin"


class Tools:
    def __init__(self, ours: Path | None, peers: Path | None) -> None:
        """`ours` and `peers` are folders of programs; by default ours are built and the peers installed."""
        measuring = build_programs("timer", "floor")
        ours = ours.resolve() if ours else build_programs("xar", "solink")
        self.peers = peers.resolve() if peers else install_peers()
        self.timer = measuring / "timer"
        self.floor = Tool("floor", Role.FLOOR, measuring / "floor")
        self.solink = Tool("solink", Role.OURS, ours / "solink", forks=True)
        self.xar = Tool("xar", Role.OURS, ours / "xar", forks=True)
        self.mold = Tool("mold", Role.PEER, self.peer("mold"), forks=True)
        self.lld = Tool("lld", Role.PEER, self.peer("ld.lld"))
        self.llvm_ar = Tool("llvm-ar", Role.PEER, self.peer("llvm-ar"))
        self.gnu_ld = Tool("GNU ld", Role.GNU, find_program("ld.bfd"))
        self.gnu_ar = Tool("GNU ar", Role.GNU, find_program("ar"))
        self.linkers = [self.solink, self.mold, self.lld, self.gnu_ld]
        self.archivers = [self.xar, self.llvm_ar, self.gnu_ar]

    def peer(self, name: str) -> Path:
        return find_program(name, self.peers)
