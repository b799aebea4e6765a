"""The order of constructors and destructors."""

import pytest
from support import OUTPUT_KINDS


def hook(letter, attribute):
    return f"int putchar(int); __attribute__(({attribute})) static void {letter}(void) {{ putchar('{letter}'); }}\n"


def table(section, letters):
    """Functions that print these letters, listed in this order in `section`."""
    return "".join(hook(letter, "") for letter in letters) + (
        f'__attribute__((used, aligned(8), section("{section}"))) '
        f"static void (*{letters}_table[])(void) = {{{', '.join(letters)}}};\n")


@pytest.fixture(autouse=True)
def main(build):
    build.main("", "putchar('-');")


@pytest.mark.parametrize("kind", [*OUTPUT_KINDS, "shared"])
def test_priorities_then_link_order(build, kind):
    build.compile("one.c", hook("d", "constructor") + hook("c", "constructor(1000)") + hook("w", "destructor")
                  + hook("z", "destructor(200)"))
    build.compile("two.c", hook("e", "constructor") + hook("b", "constructor(300)") + hook("a", "constructor(101)")
                  + hook("v", "destructor") + hook("y", "destructor(1000)"))
    inputs = ["-Wl,--no-as-needed", build.shared("one.o two.o")] if kind == "shared" else "one.o two.o"
    assert build.run(build.program("main.o", inputs, OUTPUT_KINDS.get(kind, ""))) == "abcde-vwyz"


def test_members_run_in_the_order_they_were_taken(build):
    build.compile("early.c", hook("b", "constructor") + "int early;")
    build.compile("late.c", hook("a", "constructor") + "extern int early; int *late = &early;")
    build.compile("after.c", hook("c", "constructor"))
    build.archive("libx.a", "early.o late.o")
    assert build.run(build.program("main.o -Wl,-u,late -lx after.o")) == "abc-"


def test_ctors_and_dtors_join_the_arrays(build):
    """They run from back to front, and .ctors.N has priority 65535 - N."""
    build.compile("new.c", hook("a", "constructor(150)") + hook("c", "constructor(2000)")
                  + hook("z", "destructor(150)"))
    build.compile("old.c", table(".ctors.64535", "b") + table(".ctors", "fed") + table(".dtors", "xy"))
    library = build.shared("new.o old.o")
    assert ".ctors" not in library.sections
    assert build.run(build.program("main.o -Wl,--no-as-needed", library)) == "abcdef-xyz"


def test_preinit_array_runs_before_libraries(build):
    build.library("x", hook("b", "constructor"))
    build.compile("pre.c", hook("c", "constructor") + table(".preinit_array", "a"))
    assert build.run(build.program("main.o pre.o -Wl,--no-as-needed -lx")) == "abc-"


@pytest.mark.only_on("x86_64", "aarch64")
def test_init_and_fini_options(build):
    build.library("x", hook("b", "constructor") + "void begin(void) { putchar('a'); } void end(void) { putchar('z'); }",
                  "-Wl,-init,begin,-fini,end")
    assert build.run(build.program("main.o -Wl,--no-as-needed -lx")) == "ab-z"


def test_unloading_runs_destructors(build):
    build.compile("lib.cc", "#include <cstdio>\nstatic struct S { S() { putchar('a'); } ~S() { putchar('b'); } } s;")
    build.shared("lib.o")
    build.main("", "dlclose(dlopen(\"./lib.so\", RTLD_NOW)); putchar('-');")
    assert build.run(build.program("main.o")) == "ab-"
