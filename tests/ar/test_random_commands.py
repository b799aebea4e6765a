"""Seeded sequences of commands, through xar and a peer. Status, output and bytes must agree after every step."""

import os
import random
import subprocess

import pytest

from archives import ALL_KINDS, LLVM_AR, Workspace
from support import MACHINES

STEPS = 14
NAMES = ["a.o", "b.o", "c.o", "one/u.o", "two/u.o", "u.o", "fifteen_chars.o", "one/sixteen_charss.o",
         "a_rather_long_name_for_an_object.o", "two/a_rather_long_name_for_an_object.o", "two words.o", "é.o"]
TARGETS = {"elf": "x86_64-linux-gnu", "macho": "x86_64-apple-macos11", "coff": "x86_64-pc-windows-msvc"}


def pytest_generate_tests(metafunc):
    option = metafunc.config.option
    metafunc.parametrize("seed", range(option.first_seed, option.first_seed + max(1, option.seeds // 8)))


@pytest.fixture(scope="session")
def contents(tmp_path_factory):
    """For each kind of object, what a file may hold. The objects come first."""
    work = Workspace(tmp_path_factory.mktemp("contents"), MACHINES["x86_64"], None)
    sources = [ALL_KINDS, "int data = 2, other;", "int f(void) { return 1; }", "static int nothing;"]
    return {kind: [work.read(work.clang(target, "x.o", source)) for source in sources] + [b"odd", b"even", b""]
            for kind, target in TARGETS.items()}


class Pair:
    """Two folders with the same files, one for each archiver."""

    def __init__(self, work, peer, seed, contents, names=NAMES, archive="lib.a"):
        self.sides = [(work.program_path, work / "xar"), (peer, work / "peer")]
        self.random, self.contents, self.names, self.archive = random.Random(seed), contents, names, archive
        self.history = []
        for _, folder in self.sides:
            for inner in "one", "two", "out":
                (folder / inner).mkdir(parents=True)
        for name in names:
            self.change(name)

    def change(self, name):
        data, date = self.random.choice(self.contents), self.random.randrange(10**9, 10**9 + 5)
        for _, folder in self.sides:
            (folder / name).write_bytes(data)
            os.utime(folder / name, (date, date))

    def some(self, items, most=4):
        return self.random.sample(items, self.random.randint(1, min(most, len(items)))) if items else []

    def letters(self, *choices):
        return "".join(self.random.choice(choice) for choice in choices)

    def stored(self):
        program, folder = self.sides[0]
        listing = subprocess.run([program, "t", self.archive], cwd=folder, capture_output=True, text=True)
        return listing.stdout.splitlines()

    def run(self, *words, script=None):
        self.history.append(script or words)
        outcomes = []
        for program, folder in self.sides:
            result = subprocess.run([program, *words], cwd=folder, capture_output=True, input=script)
            data = (folder / self.archive).read_bytes()
            # The index is dated only when dates are real, and the two runs may fall in different seconds.
            undated = data[:24] + data[36:] if data[8:10] == b"/ " and data[24:26] != b"0 " else data
            outcomes.append((result.returncode, result.stdout, undated))
        assert outcomes[0] == outcomes[1], "\n".join(map(str, self.history))


def gnu_step(pair, extra, stamps):
    pick, stored = pair.random.choice, pair.stored()
    operation = pick("rrrqqdmstp" if stored else "rq")
    key, before = operation + extra + pair.letters(["", "v"]), []
    files = pair.some(pair.names if operation in "rq" else stored)
    if operation in "rqdm":
        key += pair.letters(["", "", "s", "S"], stamps)
    if operation in "rm" and stored and pair.random.random() < 0.4:
        # GNU ar loses a new file that is to go directly before the member that it replaces.
        changing = set(files) | {os.path.basename(file) for file in files}
        anchors = [name for name in stored if changing.isdisjoint(stored[stored.index(name):][:2])]
        key, before = (key + pick("abi"), [pick(anchors)]) if anchors else (key, [])
    if operation == "r" and "U" in key:
        key += pick(["", "u"])
    if operation == "d" and pair.random.random() < 0.3:
        key, before, files = key + "N", [pick("12")], files[:1]
    if operation in "tp":
        key += pick(["", "O"])
    pair.run(key, *before, pair.archive, *([] if operation == "s" else files))


@pytest.mark.parametrize("stamps", [["", "D"], ["U"]], ids=["deterministic", "dated"])
def test_ordinary_archives_match_gnu(work, contents, seed, stamps):
    pair = Pair(work, "ar", seed, contents["elf"])
    for _ in range(STEPS):
        pair.change(pair.random.choice(NAMES))
        gnu_step(pair, "", stamps)


def test_moves_among_namesakes_match_gnu(work, contents, seed):
    pair = Pair(work, "ar", seed, contents["elf"])
    names = ["a.o", "b.o", "c.o"]
    for name in names * 4:
        pair.change(name)
        pair.run("qc", "lib.a", name)
    for _ in range(STEPS):
        position = pair.random.choice(["", "a", "b"])
        pair.run("m" + position, *pair.some(names if position else [], 1), "lib.a", *pair.random.choices(names, k=7))


# GNU ar matches the members of a thin archive by their paths only with P.
@pytest.mark.parametrize("archive", ["lib.a", "out/lib.a"])
def test_thin_archives_match_gnu(work, contents, seed, archive):
    pair = Pair(work, "ar", seed, contents["elf"], archive=archive)
    for _ in range(STEPS):
        if archive == "lib.a":
            gnu_step(pair, "TP", [""])
        else:
            pair.run(pair.letters(["qT", "qTv"]), archive, *pair.some(NAMES))


def test_nested_thin_archives_match_gnu(work, contents, seed):
    names = [name for name in NAMES if not name.startswith("two/") and name != "u.o"]
    pair = Pair(work, "ar", seed, contents["elf"], names)
    parts = {"one/thin.a": "rcT", "out/thin.a": "rcST", "two/whole.a": "rc"}
    for pair.archive, key in parts.items():
        pair.run(key, pair.archive, *pair.some(names))
    for pair.archive in "lib.a", "out/lib.a":
        pair.run("qcT", pair.archive, *pair.some(names[:4] + list(parts), 6))
        pair.run("tO", pair.archive)


def test_scripts_match_gnu(work, contents, seed):
    names = [name for name in NAMES if name.isascii() and " " not in name]
    pair = Pair(work, "ar", seed, contents["elf"], names)
    for pair.archive in "x.a", "y.a":
        pair.run("rc", pair.archive, *pair.some(names))
    pair.archive = "lib.a"
    for start in "create", "OPEN", "open", "create":
        lines = [pair.random.choice(["addlib x.a", "ADDLIB y.a", "addmod " + ", ".join(pair.some(names))])
                 for _ in range(3)]
        if start != "create":
            stored = pair.stored()
            replacements = [f"replace {name}" for name in ("a.o", "b.o") if stored.count(name) < 2]
            lines.insert(0, pair.random.choice([f"delete {pair.random.choice(stored)}", "clear", *replacements]))
        pair.run("-M", script="\n".join([f"{start} lib.a", *lines, "save", "end", ""]).encode())


# Only commands that mean the same to llvm-ar and GNU ar: docs/compatibility.md has the others.
@pytest.mark.parametrize("kind, chosen", [("macho", None), ("coff", None), ("elf", "bsd"), ("elf", "darwin"),
                                          ("elf", "coff"), ("macho", "bsd")])
def test_other_formats_match_llvm(work, contents, seed, kind, chosen):
    pair = Pair(work, LLVM_AR, seed, contents[kind][:4] if not chosen else contents[kind])
    options = [f"--format={chosen}"] if chosen else []
    for _ in range(STEPS):
        pair.change(pair.random.choice(NAMES))
        stored = pair.stored()
        single = [name for name in stored if stored.count(name) == 1]
        operation = pair.random.choice("rqqdm" if len(single) > 1 else "q")
        files = pair.some(NAMES) if operation == "q" else pair.some(single if operation in "dm" else NAMES, 1)
        # Without its index, a COFF archive is a GNU one.
        index = ["", "s"] if "coff" in (kind, chosen) else ["", "", "s", "S"]
        pair.run(*options, operation + pair.letters(index), "lib.a", *files)
    pair.run(*options, "rS", "lib.a", pair.random.choice(NAMES))
