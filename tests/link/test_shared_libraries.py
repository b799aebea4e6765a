"""What makes a shared library usable: its tables, its names, and the ways to load it."""

import re
import sys
from pathlib import Path

import pytest

COUNTER = """
    #include <stdio.h>
    int count = 40;
    int *count_address = &count;
    static const char *const names[] = {"zero", "one"};
    int step(void) { return ++*count_address; }
    int report(int name) { return printf("%s %d\\n", names[name], step()); }
"""


@pytest.fixture
def counter(build):
    build.main("extern int count; int report(int);", "count++; report(1);")
    return build.compile("counter.c", COUNTER)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", ["-O0", "-O2 -g", "-O2 -fno-plt -ffunction-sections -fdata-sections"])
def test_driver_links_a_library(build, compiler, flags):
    build = build.using(compiler)
    library = build.shared(build.compile("counter.c", COUNTER, flags), compare=True)
    assert library.exports == {"count", "count_address", "step", "report"}
    build.main("extern int count; int report(int);", "count++; report(1);")
    assert build.run(build.gnu.program("main.o", library)) == "one 42\n"


@pytest.mark.parametrize("style, tables", [("gnu", {"GNU_HASH"}), ("sysv", {"HASH"}), ("both", {"GNU_HASH", "HASH"})])
@pytest.mark.parametrize("count", [0, 1, 700])
def test_hash_tables_find_every_export(build, style, tables, count):
    build.compile("many.c", "".join(f"int v{i} = {i};\n" for i in range(count)))
    library = build.shared(f"many.o -Wl,--hash-style={style}", compare=True)
    assert library.dynamic.keys() & {"GNU_HASH", "HASH"} == tables
    build.main("", f"""
        void *library = dlopen("./lib.so", RTLD_NOW);
        assert(library);
        for (int i = 0; i <= {count}; i++) {{
            char name[16];
            sprintf(name, "v%d", i);
            int *value = dlsym(library, name);
            assert(i == {count} ? !value : *value == i);
        }}""")
    build.run(build.gnu.program("main.o"))


@pytest.mark.parametrize("binding, status", [("lazy", 0), ("now", 127)])
def test_functions_bind_lazily_unless_asked(build, binding, status):
    build.compile("lib.c", "void absent(void); int call(int really) { if (really) absent(); return 0; }")
    library = build.shared(f"lib.o -Wl,-z,{binding}", compare=True)
    assert ("NOW" in library.flags) == (binding == "now")
    build.main("int call(int);", "return call(0);")
    build.run(build.gnu.program("main.o lib.so -Wl,--allow-shlib-undefined"), status=status)


def test_relro_protects_relocated_constants(build):
    library = build.library("table", "int target; int *const table[] = {&target};", "-Wl,-z,relro,-z,now")
    relro, = library.segments("GNU_RELRO")
    assert all(relro.holds(relocation.offset) for relocation in library.relocations
               if relocation.type in ("JUMP_SLOT", "GLOB_DAT"))
    assert relro.holds(library.sections[".dynamic"].address)
    build.main("extern int target, *table[];", "target = 1; puts(\"written\"); fflush(stdout); table[0] = 0;")
    assert build.run(build.gnu.program("main.o -ltable"), status=-11) == "written\n"
    assert not build.shared("table.o -Wl,-z,norelro").segments("GNU_RELRO")


def test_no_segment_is_writable_and_executable(build, counter):
    assert not [segment for segment in build.shared(counter).segments("LOAD") if "WE" in segment.flags]


def test_soname_is_what_users_record(build, counter):
    library = build.shared(counter, "-Wl,-soname,libcounter.so.3", output="libcounter.so")
    assert library.dynamic["SONAME"] == ["libcounter.so.3"]
    assert build.shared("main.o -lcounter").needed == ["libcounter.so.3"]


@pytest.mark.parametrize("spelling, recorded", [
    ("-Lsub -lplain", "libplain.so"), ("-Lsub -l:libplain.so", "libplain.so"), ("sub/libplain.so", "sub/libplain.so")])
def test_library_without_a_soname_is_recorded_as_named(build, counter, spelling, recorded):
    (build / "sub").mkdir()
    build.shared(counter, output="sub/libplain.so")
    assert build.shared("main.o", spelling, compare=True).needed == [recorded]


def test_run_path_finds_a_library(build, counter):
    (build / "sub").mkdir()
    build.shared(counter, output="sub/libcounter.so")
    assert build.run(build.program("main.o -Lsub -lcounter -Wl,-rpath,$ORIGIN/sub")) == "one 42\n"


@pytest.mark.parametrize("flags, tag, value", [
    ("-rpath /a -rpath /b -rpath /a", "RUNPATH", "/a:/b"),
    ("-rpath /build::::", "RUNPATH", "/build::::"),
    ("-rpath /a --disable-new-dtags", "RPATH", "/a"),
])
def test_run_path_text(build, counter, flags, tag, value):
    dynamic = build.shared(counter, flags, direct=True).dynamic
    assert {name: dynamic[name] for name in dynamic.keys() & {"RPATH", "RUNPATH"}} == {tag: [value]}


@pytest.mark.only_on("x86_64")
def test_run_path_falls_back_to_the_environment(build, counter):
    build.ld("-shared -o lib.so", counter, env={"LD_RUN_PATH": "/from/environment"})
    assert "[/from/environment]" in build.tool("readelf", "-d lib.so")


@pytest.mark.beyond_gnu
def test_run_path_can_be_patched_in_place(build):
    library = build.shared(build.compile("lib.c", "int lib;"), "-Wl,-rpath,/build/lib")
    build.write("lib.so", library.bytes.replace(b"/build/lib\0", b"/usr" + bytes(7)))
    assert library.exports == {"lib"}


@pytest.mark.only_on("x86_64")
def test_python_loads_a_library(build, counter):
    build.shared(counter)
    script = build.write("load.py", "import ctypes; print(ctypes.CDLL('./lib.so').step())")
    assert build.command(Path(sys.executable), script).stdout == "41\n"


@pytest.mark.beyond_gnu
def test_comment_names_the_linker_and_keeps_the_compiler(build, counter):
    comment = build.shared(counter).contents(".comment")
    assert re.search(rb"solink v?\d+\.\d+", comment)
    assert comment.count(b"GCC: ") == 1
