"""Debug sections, and the tools that read or rewrite linked files."""

import re

import pytest
from support import Elf

SHAPES = """\
    struct Box { int width, height; };
    inline int twice(int x) { return 2 * x; }
    __thread int calls = 41;
    extern "C" int area(int width, int height) {
        Box box = {width, height};
        calls++;
        return twice(box.width * box.height);
    }
"""


def link_shapes(build, flags, link_flags=""):
    build.compile("first.cc", "inline int twice(int x) { return 2 * x; } int unused() { return twice(1); }", flags)
    build.compile("shapes.cc", SHAPES, flags)
    build.main("int area(int, int);", "return area(3, 4) != 24;", flags)
    library = build.shared("first.o shapes.o", link_flags)
    return library, build.program("main.o lib.so -Wl,-rpath,$ORIGIN")


def assert_gdb_stops_in_shapes(build):
    commands = ["set breakpoint pending on", "break shapes.cc:7", "run", "print box", "print calls", "backtrace"]
    session = build.command("gdb -batch -nx main", *(f"-ex '{command}'" for command in commands))
    assert re.search(r"Breakpoint 1, area \(width=3, height=4\) at .*shapes.cc:7", session.stdout), session.stderr
    assert "{width = 3, height = 4}" in session.stdout
    assert "$2 = 42" in session.stdout or (build / "shapes.dwo").exists()  # gdb cannot read those thread-locals
    assert re.search(r"#1 .* in main \(\) at .*main.c", session.stdout)


@pytest.mark.only_on("x86_64")
@pytest.mark.parametrize("compiler, flags, link_flags", [
    ("gcc", "-g", ""), ("gcc", "-gdwarf-4 -ffunction-sections", "-Wl,--gc-sections"), ("clang", "-g", ""),
    ("gcc", "-g -gsplit-dwarf", ""), ("gcc", "-g -fdebug-types-section", "")])
def test_gdb_stops_on_a_source_line(build, compiler, flags, link_flags):
    build = build.using(compiler)
    link_shapes(build, flags, link_flags)
    assert_gdb_stops_in_shapes(build)


@pytest.mark.only_on("x86_64")
def test_gdb_follows_a_debug_link(build):
    link_shapes(build, "-g")
    build.tool("objcopy", "--only-keep-debug lib.so lib.debug")
    build.tool("strip", "lib.so")
    build.tool("objcopy", "--add-gnu-debuglink=lib.debug lib.so")
    assert_gdb_stops_in_shapes(build)


@pytest.mark.parametrize("flags", ["-gdwarf-4", "-gdwarf-5"])
def test_addresses_map_to_lines(build, flags):
    library, _ = link_shapes(build, flags)
    assert build.tool("addr2line", "-s -e lib.so", hex(library.symbols["area"].value)) == "shapes.cc:4\n"
    assert build.command("readelf --debug-dump=info,line,Ranges,aranges lib.so").stderr == ""


@pytest.mark.parametrize("kind", ["-pie", "-no-pie", "-static", "-static-pie"])
@pytest.mark.parametrize("tool", ["strip", "objcopy"])
def test_rewritten_files_still_run(build, kind, tool):
    link_shapes(build, "-g")
    program = build.program("main.o", "shapes.o" if "static" in kind else "lib.so", kind)
    for name in "main", "lib.so":
        assert build.command(build.machine.tool(tool), name).stderr == ""
    build.run(program)


@pytest.mark.only_on("x86_64")
def test_valgrind_names_the_source_line(build):
    build.shared(build.compile("lib.c", "int peek(int *block) {\nreturn block[1]; }", "-g"))
    build.main("int peek(int *);", "peek(malloc(4));", "-g")
    build.program("main.o ./lib.so")
    report = build.command("valgrind -q --error-exitcode=3 ./main", status=3).stderr
    assert "peek (lib.c:2)" in report
    assert "WARNING" not in report


@pytest.mark.only_on("x86_64")
def test_macros_of_a_discarded_group_stay_visible(build):
    build.write("limits.h", "#define CAPACITY 4321")
    for name in "kept", "discarded":
        build.compile(f"{name}.c", f'#include "limits.h"\nint {name}(void) {{\nreturn CAPACITY; }}', "-g3")
    build.shared("kept.o discarded.o")
    for name in "kept", "discarded":
        session = build.command(f"gdb -batch -nx lib.so -ex 'list {name}.c:3,3' -ex 'info macro CAPACITY'")
        assert "#define CAPACITY 4321" in session.stdout


@pytest.mark.only_on("x86_64")
def test_valgrind_names_a_variable(build):
    build.library("x", "int initialised = 1, zeroed; void *get(int which) { return which ? &initialised : &zeroed; }")
    build.main("void *get(int);", "free(get(0)); free(get(1));")
    build.program("main.o ./libx.so -Wl,-rpath,$ORIGIN")
    report = build.command("valgrind -q ./main").stderr
    assert 'data symbol "initialised"' in report and 'data symbol "zeroed"' in report


@pytest.mark.only_on("x86_64")
@pytest.mark.parametrize("kind", ["-pie", "-no-pie"])
def test_patchelf_can_grow_the_dynamic_section(build, kind):
    link_shapes(build, "-g")
    program = build.program("main.o lib.so", kind)
    for name in "main", "lib.so":
        build.command("patchelf --set-rpath", "/long" * 100, name)
        build.command("patchelf --add-needed libm.so.6", name)
    build.run(program)


@pytest.mark.parametrize("tool", ["strip", "objcopy", "llvm-strip", "eu-strip"])
def test_rewritten_library_keeps_what_is_protected(build, tool):
    before, = build.library("x", "int x; int *const pointer = &x;", "-Wl,-z,relro").segments("GNU_RELRO")
    build.command(tool if "-" in tool else build.machine.tool(tool), "libx.so")
    after, = Elf(build / "libx.so").segments("GNU_RELRO")
    assert (after.address, after.memory_size) == (before.address, before.memory_size)
