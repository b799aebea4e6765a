"""`solink -shared`, with no compiler in front of it, supplies the runtime that the inputs need."""

import pytest
from support import Elf

pytestmark = [pytest.mark.beyond_gnu, pytest.mark.only_on("x86_64")]


def link_bare(build, *arguments, name="solink"):
    build.ld("-shared -o lib.so", *arguments, name=name)
    return Elf(build / "lib.so")


@pytest.fixture
def libc_user(build):
    build.main("int check(void);", "return check();")
    return build.compile("lib.c", """
        #include <stdio.h>
        #include <stdlib.h>
        static void goodbye(void) { printf("goodbye"); }
        int check(void) { return atexit(goodbye) || !realpath(".", NULL); }""")


def test_library_is_bound_to_libc(build, libc_user):
    library = link_bare(build, libc_user)
    assert library.interface == build.gnu.shared(libc_user, output="reference.so").interface
    assert build.run(build.gnu.program("main.o lib.so")) == "goodbye"


def test_cxx_gets_its_runtime(build):
    build.main("int check(void);", "return check();")
    build.compile("lib.cc", """
        struct Global { ~Global() {} } global;
        extern "C" int check() { try { throw new int(0); } catch (int *value) { return *value; } }""")
    assert "libstdc++.so.6" in link_bare(build, "lib.o").needed
    build.command("gcc main.o lib.so -o main")
    build.run("main")


def test_complete_inputs_need_no_compiler(build):
    build.compile("add.c", "int add(int a, int b) { return a + b; }")
    build.ld("-shared -o lib.so add.o", name="solink", env={"PATH": "/nonexistent"})
    library = Elf(build / "lib.so")
    assert (library.exports, library.imports, library.needed) == ({"add"}, set(), [])


@pytest.mark.parametrize("name, flags", [("ld", ""), ("ld.solink", ""), ("solink", "-nostdlib"),
                                         ("solink", "-m elf_x86_64")])
def test_nothing_is_added_for_a_driver(build, libc_user, name, flags):
    library = link_bare(build, libc_user, flags, name=name)
    assert (library.needed, "atexit" in library.imports) == ([], True)


def test_nothing_is_added_to_start_files(build, libc_user):
    first, last = (build.tool("gcc", f"-print-file-name={name}").strip() for name in ("crti.o", "crtn.o"))
    assert link_bare(build, first, libc_user, last).needed == []
