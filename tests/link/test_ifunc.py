"""Indirect functions, which a resolver chooses at load time."""

import pytest
from support import OUTPUT_KINDS

IFUNC = """
    static int chosen(void) { return 7; }
    static void *resolve(void) { return chosen; }
    %s int pick(void) __attribute__((ifunc("resolve")));
    int (*stored)(void) = pick;
    int call(void) { return pick(); }
    void *address(void) { return pick; }
"""
USES = "extern int (*stored)(void), pick(void), call(void); void *address(void);"
CALLS = "assert(call() == 7 && stored() == 7 && ((int (*)(void))address())() == 7);"


@pytest.mark.parametrize("linkage", ["", "static", '__attribute__((visibility("hidden")))'])
@pytest.mark.parametrize("binding", ["lazy", "now"])
def test_in_a_library(build, linkage, binding):
    build.shared(build.compile("lib.c", IFUNC % linkage), f"-Wl,-z,{binding}", compare=True)
    build.main(USES, CALLS)
    build.run(build.program("main.o lib.so"))


@pytest.mark.parametrize("kind", OUTPUT_KINDS.values(), ids=OUTPUT_KINDS)
def test_in_a_program(build, kind):
    build.main(USES, CALLS + "assert(pick() == 7);", kind)
    program = build.program("main.o", build.compile("lib.c", IFUNC % "", kind), kind)
    assert "IRELATIVE" in program.relocation_types()
    build.run(program)


@pytest.mark.parametrize("inputs", ["lib.o", "lib.so"])
def test_address_is_the_same_everywhere(build, inputs):
    build.shared(build.compile("lib.c", IFUNC % ""))
    build.main(USES, "assert(pick() == 7 && address() == pick && stored == pick);", "-fno-PIE")
    build.run(build.program("main.o -no-pie", inputs))


@pytest.mark.parametrize("binding", ["lazy", "now"])
def test_resolver_may_call_another_library(build, binding):
    build.library("cpu", "int has_vectors(void) { return 1; }")
    build.library("math", """
        int has_vectors(void);
        static int fast(void) { return 1; }
        static void *resolve(void) { return has_vectors() ? fast : 0; }
        static int sum(void) __attribute__((ifunc("resolve")));
        int total(void) { return sum(); }""", f"-lcpu -Wl,-z,{binding}")
    build.main("int total(void);", "return total() != 1;")
    build.run(build.program("main.o -lmath -Wl,-rpath-link,."))


@pytest.mark.parametrize("kind", ["-fPIE -pie", "-fno-PIE -no-pie"])
def test_library_calls_an_ifunc_of_the_program(build, kind):
    build.library("user", "int pick(void); int through_library(void) { return pick(); }")
    build.main(USES + "int through_library(void);", "assert(through_library() == 7);" + CALLS, kind)
    build.run(build.program("main.o", build.compile("lib.c", IFUNC % "", kind), "-luser", kind))
