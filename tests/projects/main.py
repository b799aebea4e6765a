"""Builds real projects with xar and solink, and then with GNU binutils, and compares what their test suites say."""

import argparse
import os
import platform
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from recipes import RECIPES

ROOT = Path(__file__).resolve().parents[2]
SOURCES = "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] {} bookworm main\n"
ELF_PROGRAM_OR_LIBRARY = re.compile(rb"\x7fELF.{12}[\x02\x03]\x00", re.DOTALL)


class Failure(Exception):
    pass


@dataclass
class Outcome:
    linked: set
    passed: bool
    verdicts: list


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def debian_mirror():
    sites = output_of("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian", "Codename: bookworm")
    if not sites:
        sys.exit("apt knows no mirror of Debian 12: run apt-get update")
    return sites.split()[0]


def download(package, folder):
    """Returns the .dsc file. apt gets lists of its own, so the system's stay as they are."""
    apt = ["apt-get", "-qq", f"-oDir::Etc::SourceList={folder}/sources.list", "-oDir::Etc::SourceParts=-",
           f"-oDir::State::Lists={folder}/lists", f"-oDir::Cache={folder}"]
    if not any(folder.glob(f"{package}_*.dsc")):
        if not any(folder.glob("lists/*Sources*")):
            (folder / "lists/partial").mkdir(parents=True, exist_ok=True)
            (folder / "sources.list").write_text(SOURCES.format(debian_mirror()))
            output_of(*apt, "update")
        output_of(*apt, "source", "--download-only", "--only-source", package, cwd=folder)
    return next(folder.glob(f"{package}_*.dsc"))


def linked_files(folder):
    def is_linked(path):
        with path.open("rb") as file:
            return ELF_PROGRAM_OR_LIBRARY.match(file.read(18))

    return {path for path in folder.rglob("*") if path.is_file() and not path.is_symlink() and is_linked(path)}


def has_stamp(path):
    return "solink" in output_of("readelf", "-p", ".comment", path, stderr=subprocess.DEVNULL)


def environment(recipe, options):
    flags, link_flags = recipe.flags, recipe.flags
    if recipe.hardened:
        def debian(name):
            settings = {"DEB_BUILD_MAINT_OPTIONS": "hardening=+all reproducible=-all"}
            return output_of("dpkg-buildflags", "--get", name, env=os.environ | settings).strip()
        flags = f"{debian('CPPFLAGS')} {debian('CFLAGS')} {flags}"
        link_flags = f"{debian('LDFLAGS')} {link_flags}"
    host = f"{options.machine}-linux-gnu"
    is_native = options.machine == platform.machine()
    prefix = "" if is_native else f"{host}-"
    return os.environ | {
        "CFLAGS": flags, "CXXFLAGS": flags, "LDFLAGS": link_flags, "CC": f"{prefix}gcc", "CXX": f"{prefix}g++",
        "HOST": host, "EMULATOR": "" if is_native else f"qemu-{options.machine} -L /usr/{host}",
        "JOBS": str(options.jobs), "MAKEFLAGS": f"-j{options.jobs}", "LANG": "C.UTF-8",
        "PATH": f"/usr/lib/ccache:{os.environ['PATH']}", "CCACHE_DIR": str(options.work / "ccache"),
    }


def choose_tools(side, folder, options):
    """The words that go before a command. ccache hashes COMPILER_PATH, so GNU's side has it too, naming nothing."""
    copy = folder / "tools"
    if side == "gnu":
        return ["env", f"COMPILER_PATH={copy}/libexec/solink"]
    for part in "bin", "libexec/solink", "share/cmake/solink":
        shutil.copytree(options.tools / part, copy / part, symlinks=True)
    return [copy / "bin/solink", "--run"]


def build_and_test(recipe, options, side):
    """Both sides build afresh in the same folder, so that ccache compiles each file once."""
    folder = options.work / f"{recipe.name}-{options.machine}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    packages = recipe.sources.split()
    for package in packages:
        output_of("dpkg-source", "-q", "--no-check", "--no-copy", "-x", download(package, options.work / "downloads"),
                  folder / package)
    launcher = choose_tools(side, folder, options)
    shipped = linked_files(folder)

    def step(name, script):
        log = Path(f"{folder}.{side}.{name}.log")
        with log.open("w") as file:
            status = subprocess.call([*launcher, "sh", "-ec", script], cwd=folder / packages[0], stdout=file,
                                     stderr=file, stdin=subprocess.DEVNULL, env=environment(recipe, options))
        return status == 0, log

    built, log = step("build", recipe.build)
    if not built:
        raise Failure(f"the build failed: see {log}")
    linked = linked_files(folder) - shipped
    strangers = sorted(str(path) for path in linked if has_stamp(path) != (side == "ours"))
    if strangers:
        raise Failure(f"made by the wrong linker: {' '.join(strangers)}")
    passed, log = step("test", recipe.test)
    verdicts = sorted(" ".join(line.split())
                      for line in re.findall(recipe.verdicts, log.read_text(errors="replace"), re.MULTILINE))
    if not linked or not verdicts:
        raise Failure(f"nothing was linked, or the tests gave no result: see {log}")
    return Outcome(linked, passed, verdicts)


def check(recipe, options):
    ours = build_and_test(recipe, options, "ours")
    summary = f"{len(ours.linked)} files stamped; tests {'pass' if ours.passed else 'fail'} {ours.verdicts}"
    if ours.passed and options.trust_passes:
        return f"{summary}; GNU not run"
    gnu = build_and_test(recipe, options, "gnu")
    if ours.linked != gnu.linked:
        raise Failure(f"linked on one side only: {' '.join(sorted(map(str, ours.linked ^ gnu.linked)))}")
    if ours != gnu:
        raise Failure(f"{summary}, but with GNU they {'pass' if gnu.passed else 'fail'} {gnu.verdicts}")
    return f"{summary}; the same with GNU"


def parse_options():
    parser = argparse.ArgumentParser(prog="scripts/test-projects", description=__doc__)
    parser.add_argument("projects", nargs="*", help=f"by default all: {' '.join(recipe.name for recipe in RECIPES)}")
    parser.add_argument("--machine", default=platform.machine(), choices=["x86_64", "aarch64", "riscv64"],
                        help="cross-build zlib and Lua, and test them under qemu-user")
    parser.add_argument("--tools", type=Path, default=ROOT / "build", help="the build folder of xar and solink")
    parser.add_argument("--work", type=Path, default=Path.home() / ".cache/solink/projects",
                        help="where the sources, builds and logs go")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--trust-passes", action="store_true", help="run GNU's side only where a test fails")
    options = parser.parse_args()
    options.tools, options.work = options.tools.resolve(), options.work.resolve()
    offered = {recipe.name: recipe for recipe in RECIPES if recipe.crosses or options.machine == platform.machine()}
    for name in set(options.projects) - set(offered):
        parser.error(f"no project is named {name} for {options.machine}")
    return options, [offered[name] for name in options.projects or offered]


def main():
    options, recipes = parse_options()
    options.work.mkdir(parents=True, exist_ok=True)
    failures = 0
    for recipe in recipes:
        try:
            print(f"{recipe.name}: {check(recipe, options)}", flush=True)
        except Failure as failure:
            print(f"{recipe.name}: FAILED: {failure}", flush=True)
            failures += 1
    return failures != 0


if __name__ == "__main__":
    sys.exit(main())
