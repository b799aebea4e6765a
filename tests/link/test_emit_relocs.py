"""--emit-relocs: the kept relocations say what the output's bytes say."""

import re
from collections import Counter

import pytest
from support import OUTPUT_KINDS, assert_mentions

SOURCE = """
    #include <cstdio>
    inline int shared() { static int count; return ++count; }
    static int own[4];
    static int *pointers[] = {&own[2], &own[3]};
    const char *NAME(int i) { *pointers[i] = shared(); return i ? "one copy" : "NAME only"; }
    """


def kept_relocations(elf):
    """For each section: the offset, the type and S + A of each relocation that is not for the loader."""
    tables = re.findall(r"^Relocation section '\.rela(\S+)'.*\n.*\n((?:\w{16}.*\n)*)", elf.readelf("-r"), re.M)
    row = re.compile(r"^(\w{16}) +\w{16} R_(\w+) +(\w{16}) \S+ ([+-]) (\w+)", re.M)
    return {name: [(int(offset, 16), kind, int(value, 16) + int(sign + addend, 16))
                   for offset, kind, value, sign, addend in row.findall(rows)]
            for name, rows in tables if "A" not in elf.sections[f".rela{name}"].flags}


@pytest.fixture
def objects(build):
    build.compile("main.cc", '#include <cstdio>\nconst char *a(int), *b(int); int main() { std::puts(b(a(0) != 0)); }')
    for name in "ab":
        build.compile(f"{name}.cc", SOURCE.replace("NAME", name), "-g -O1 -fno-inline")
    return "main.o a.o b.o"


@pytest.mark.only_on("x86_64")
@pytest.mark.parametrize("flags", ["", pytest.param("-Wl,-x,--gc-sections,--icf=all", marks=pytest.mark.beyond_gnu)])
def test_relocations_agree_with_the_contents(build, objects, flags):
    program = build.program(objects, "-no-pie -Wl,--emit-relocs", flags, compare=not flags)
    assert build.run(program) == "one copy\n"
    checked = Counter()
    for name, relocations in kept_relocations(program).items():
        contents, start = program.contents(name), program.sections[name].address
        for offset, kind, value in relocations:
            size, base = {"X86_64_64": (8, 0), "X86_64_32": (4, 0), "X86_64_PC32": (4, offset)}.get(kind, (0, 0))
            if size:
                assert int.from_bytes(contents[offset - start:][:size], "little", signed=True) == value - base
                checked[name] += 1
    assert checked.keys() >= {".text", ".eh_frame", ".debug_info", ".init_array"}


@pytest.mark.parametrize("kind", [*OUTPUT_KINDS.values(), "-shared"], ids=[*OUTPUT_KINDS, "shared"])
def test_what_is_loaded_does_not_change(build, objects, kind):
    plain = build.link(objects, kind, "-Wl,--build-id=none", output="plain")
    kept = build.link(objects, kind, "-Wl,--build-id=none,-q", output="kept")
    reference = build.gnu.link(objects, kind, "-Wl,-q", output="gnu")
    assert len(kept_relocations(kept)[".text"]) > 0.9 * len(kept_relocations(reference)[".text"])
    names = plain.sections.keys() & {".text", ".data", ".sdata", ".eh_frame", ".rodata"}
    assert all(kept.contents(name) == plain.contents(name) for name in names)


@pytest.mark.beyond_gnu
def test_it_needs_the_symbol_table(build):
    assert_mentions(build.link_error(build.main("", ""), "-s -Wl,-q"), "--emit-relocs", "-s")
