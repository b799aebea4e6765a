"""The errors that state the fix, word for word."""

import os
import pty
import re
import subprocess
from textwrap import dedent

import pytest

pytestmark = pytest.mark.beyond_gnu
on_one_machine = pytest.mark.only_on("x86_64")

USES = "int helper(int);\nint user(void) { return helper(1); }"


def error_of(build, *arguments):
    return build.link_error("-shared -nostdlib -z defs", *arguments, direct=True)


def hint_of(message):
    return [line.strip() for line in message.splitlines() if line.startswith("  ") and "used by" not in line]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_function_and_line_of_a_use(build, compiler):
    build.archive("lib x.a", build.using(compiler).compile("uses.c", USES, "-g"))
    assert error_of(build, "uses.o") == "solink: error: undefined symbol: helper\n  used by user at uses.c:2 (uses.o)\n"
    assert "used by user at uses.c:2 (lib x.a(uses.o))\n" in error_of(build, "-u user 'lib x.a'")


def test_without_debug_information_or_libdw(build):
    message = "solink: error: undefined symbol: helper\n  used by user in uses.o\n"
    assert error_of(build, build.compile("uses.c", USES)) == message
    build.compile("uses.c", USES, "-g")
    build.write("broken/libdw.so.1", b"")
    assert build.ld("-shared -z defs uses.o", env={"LD_LIBRARY_PATH": "broken"}, status=1).stderr == message


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", ["-g", "-gdwarf-4 -O2 -ffunction-sections", "-g -gz -gsplit-dwarf"])
def test_line_in_a_header(build, compiler, flags):
    if (compiler, build.machine.name) == ("clang", "riscv64") and "split" in flags:
        pytest.skip("clang 14 cannot split debug information for RISC-V")
    build.write("uses.h", USES)
    build.using(compiler).compile("x.c", '#include "uses.h"\nint own(void) { return helper(2); }', flags)
    assert hint_of(error_of(build, "x.o").replace("used by ", "")) == ["user at uses.h:2 (x.o)", "own at x.c:2 (x.o)"]


@on_one_machine
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_line_of_a_variable(build, compiler):
    build.using(compiler).compile("x.cc", "int helper(int);\nnamespace n { int (*hook)(int) = helper; }", "-g")
    assert "used by n::hook at x.cc:2 (x.o)\n" in error_of(build, "x.o")


def test_uses_are_grouped(build):
    build.compile("a.c", "int gone(void); int a(void) { return gone() + gone(); } int (*pointer)(void) = gone;")
    build.compile("b.c", "int gone(void); int b(void) { return gone(); } int c(void) { return gone(); }")
    assert error_of(build, "a.o b.o") == dedent("""\
        solink: error: undefined symbol: gone
          used by a in a.o
          used by pointer in a.o
          used by b in b.o
          and by more, in 2 files in all
        """)


def test_errors_are_capped_whatever_the_threads(build):
    build.compile("many.c", "".join(f"extern int gone{i}; int *p{i} = &gone{i};\n" for i in range(50)))
    message = error_of(build, "many.o")
    assert message.count("undefined symbol") == 20 and message.endswith("solink: 30 more errors are not shown\n")
    assert error_of(build, "many.o --threads=1") == message
    assert error_of(build, "many.o --error-limit=0").count("undefined symbol") == 50


@pytest.mark.parametrize("flags, name", [("", "libm.so"), ("-static", "libm.a")])
def test_library_on_the_search_path(build, flags, name):
    build.main("double cos(double); volatile double x;", "return cos(x);")
    found, fix = hint_of(build.link_error("main.o", flags))
    assert found.endswith(f"/{name} defines it") and fix == "fix: add -lm"
    build.cc("main.o -lm", flags)


def test_cxx_runtime(build):
    build.compile("x.cc", "int *f() { return new int; }")
    build.suffixes.clear()
    assert hint_of(build.link_error("-shared x.o -Wl,-z,defs"))[1] == "fix: add -lstdc++, or link with the C++ compiler"


def test_library_of_ones_own(build):
    build.archive("libown.a", build.compile("own.c", "int helper;"))
    assert hint_of(error_of(build, build.compile("uses.c", USES), "-L.")) == ["./libown.a defines it", "fix: add -lown"]


def test_library_with_so_inside_its_name(build):
    build.shared(build.compile("own.c", "int helper;"), output="libnet.socket.so")
    assert hint_of(error_of(build, build.compile("uses.c", USES), "-L."))[1] == "fix: add -lnet.socket"


AGREE = "fix: make the declaration and the definition agree"
STATIC = ["defines.o defines it, but as a static symbol", "fix: remove static from the definition"]


@on_one_machine
@pytest.mark.parametrize("user, definer, definition, hint", [
    ("c", "c", "int helpre;", ["did you mean helpre? defines.o defines that"]),
    ("c", "c", "int HELPER;", ["did you mean HELPER? defines.o defines that"]),
    ("c", "c", "int helpers;", ["did you mean helpers? defines.o defines that"]),
    ("c", "c", "int hamper;", []),
    ("cc", "cc", "void helpr(int) {}", ["did you mean helpr(int)? defines.o defines that"]),
    ("cc", "c", "void helper(int x) {}",
     ["defines.o defines the C symbol helper", 'fix: declare it extern "C" where C++ uses it']),
    ("c", "cc", "void helper(int) {}", ["defines.o defines the C++ symbol helper(int)", 'fix: define it extern "C"']),
    ("cc", "cc", "void helper(const char *, long) {}", ["defines.o defines helper(char const*, long)", AGREE]),
    ("cc", "cc", '[[gnu::abi_tag("v2")]] void helper(int) {}', ["defines.o defines helper[abi:v2](int)", AGREE]),
    ("c", "c", "static void helper(int x) {}", STATIC),
    ("cc", "cc", "static void helper(int) {}", STATIC),
    ("cc", "cc", "namespace { void helper(int) {} }", STATIC),
])
def test_definition_that_was_meant(build, user, definer, definition, hint):
    objects = build.compile(f"uses.{user}", USES), build.compile(f"defines.{definer}", definition)
    assert hint_of(error_of(build, objects)) == hint


def test_method_that_lacks_const(build):
    build.compile("uses.cc", "struct Shape { int area() const; }; int f(Shape s) { return s.area(); }")
    build.compile("x.cc", "struct Shape { int area(); };\nint Shape::area() { return 1; }", "-g")
    build.archive("libx.a", "x.o")
    assert hint_of(error_of(build, "uses.o libx.a")) == ["x.cc:2 (libx.a(x.o)) defines Shape::area()", AGREE]


def test_definition_that_a_library_hides(build):
    build.library("x", '__attribute__((visibility("hidden"))) int helper;')
    assert hint_of(error_of(build, build.compile("uses.c", USES), "libx.so")) == [
        "libx.so defines it, but does not export it",
        "fix: export it from there: it is hidden, static, or local in a version script"]


def test_use_that_is_hidden(build):
    build.library("x", "int helper;")
    build.compile("uses.c", '__attribute__((visibility("hidden"))) ' + USES)
    assert hint_of(error_of(build, "uses.o libx.so")) == [
        "libx.so defines it, but it is declared hidden, so it must be defined in this link",
        "fix: declare it with default visibility"]


def test_definition_in_an_old_version(build):
    build.write("x.map", "V1 { helper; };")
    build.library("x", 'int old; __asm__(".symver old, helper@V1");', "-Wl,--version-script=x.map")
    assert hint_of(error_of(build, build.compile("uses.c", USES), "libx.so")) == [
        "libx.so keeps it only for old programs, as version V1", "fix: use what replaced it"]


def test_definition_in_an_indirect_dependency(build):
    build.library("deep", "int helper(void) { return 0; }")
    build.library("near", "int helper(void); int near(void) { return helper(); }", "-ldeep")
    build.main("int helper(void), near(void);", "return helper() + near();")
    found, fix = hint_of(build.link_error("main.o -lnear -Wl,-rpath-link,."))
    assert (found, fix) == ("./libdeep.so defines it, but is only a dependency of another library", "fix: add -ldeep")


def test_symbol_that_a_library_lacks(build):
    build.library("x", "double cos(double); double f(double x) { return cos(x); }")
    build.main("double f(double);", "return f(0);")
    assert hint_of(build.link_error("main.o -lx"))[1] == "fix: add -lm"


def test_names_that_explain_themselves(build):
    assert hint_of(build.link_error(build.compile("empty.c", "int x;"))) == [
        "fix: add the object that defines main, or -shared to make a library"]
    build.compile("x.cc", "struct A { virtual void f(); A(); }; A::A() {}")
    assert hint_of(error_of(build, "x.o")) == [
        "fix: define the class's first virtual function that is not inline: this comes with it"]


def test_duplicate_gives_each_line(build):
    build.compile("a.c", "int twice(void) { return 1; }", "-g")
    build.compile("b.c", "int twice(void) { return 2; }")
    build.archive("libx.a", build.compile("c.c", "int wanted;\nint twice(void) { return 3; }", "-g"))
    assert error_of(build, "a.o b.o -u wanted libx.a") == dedent("""\
        solink: error: duplicate symbol: twice
          defined in a.c:1 (a.o)
          and in b.o
          and in c.c:2 (libx.a(c.o)), which was brought in for wanted
        """)
    assert error_of(build, "b.o b.o").endswith("  fix: name that file only once\n")


def test_duplicate_from_a_header(build):
    build.write("x.h", "int counter = 1;")
    objects = [build.compile(name, '#include "x.h"', "-g") for name in ("a.c", "b.c")]
    assert hint_of(error_of(build, objects)) == [
        "defined in x.h:1 (a.o)", "and in x.h:1 (b.o)",
        "fix: that line is compiled more than once: make it inline or static, or leave only a declaration there"]


@on_one_machine
@pytest.mark.parametrize("flags", ["", "-g"])
def test_duplicates_in_a_folder_with_brackets(build, flags):
    objects = [build.compile(f"copy (1)/{name}.c", f"int twice = 1, {name};", flags) for name in "ab"]
    assert "fix:" not in error_of(build, objects)


def test_member_without_pic(build):
    build.archive("libx.a", build.compile("fixed.c", "int data; int *f(void) { return &data; }", "-fno-PIC"))
    assert error_of(build, "-u f libx.a").endswith("in a shared library\n  fix: recompile libx.a(fixed.o) with -fPIC\n")


@on_one_machine
@pytest.mark.parametrize("present, options, hint", [
    ("lib/libfoo.so.1", "-lfoo", ["lib/libfoo.so.1 exists, but not libfoo.so",
                                  "fix: install the library's development package, or use -l:libfoo.so.1"]),
    ("lib/libfoo.so", "-Bstatic -lfoo", ["lib/libfoo.so exists, but a static link needs libfoo.a",
                                         "fix: install the static library, or link this one dynamically"]),
    ("lib/libfoo-2.a", "-lfoo", ["did you mean -lfoo-2? lib/libfoo-2.a exists"]),
    ("lib/libfoo.a", "-llibfoo", ["did you mean -lfoo? lib/libfoo.a exists"]),
    ("lib/libfoo.a", "-lfoo.a", ["did you mean -lfoo? lib/libfoo.a exists"]),
    ("lib/libFoo.so", "-lfoo", ["did you mean -lFoo? lib/libFoo.so exists"]),
    ("libfoo.a", "-lfoo", ["libfoo.a is in the current folder", "fix: add -L."]),
    ("lib/libfootball.a", "-lfoo", []),
])
def test_library_not_found(build, present, options, hint):
    (build / "lib").mkdir()
    build.write(present, b"!<arch>\n")
    message = error_of(build, "-Llib -L./lib -Lnowhere", options)
    assert message.startswith(f"solink: error: cannot find {options.split()[-1]}\n")
    assert hint_of(message) == ["looked in lib", "-Lnowhere does not exist", *hint]


def test_library_that_is_there_but_of_no_use(build):
    build.compile("uses.c", USES)
    (build / "libfoo.so").symlink_to("libfoo.so.1")
    assert hint_of(error_of(build, "uses.o -L. -lfoo"))[1] == "./libfoo.so cannot be opened: no such file or directory"
    build.command("clang --target=s390x-linux-gnu -c -o libfoo.so.1", build.write("x.c", "int x;"))
    assert hint_of(error_of(build, "uses.o -L. -lfoo"))[1] == "./libfoo.so is for another machine"


def on_terminal(build, *arguments, **environment):
    reader, terminal = pty.openpty()
    subprocess.run([build.linker_folder / "ld", *arguments], cwd=build.folder, stderr=terminal, env=environment)
    text = os.read(reader, 4096).decode().replace("\r", "")
    os.close(reader)
    os.close(terminal)
    return text


def test_colour_only_on_a_terminal(build):
    build.compile("x.c", "int x = 1;")
    plain = build.ld("x.o x.o", status=1, env={"TERM": "xterm"}).stderr
    coloured = build.ld("x.o x.o --color-diagnostics", status=1).stderr
    assert "\033[1;31merror: " in coloured and re.sub("\033.*?m", "", coloured) == plain
    assert "\033" in on_terminal(build, "x.o", "x.o", TERM="xterm")
    assert on_terminal(build, "x.o", "x.o", TERM="xterm", NO_COLOR="1") == plain
    assert on_terminal(build, "x.o", "x.o", "--no-color-diagnostics", TERM="xterm") == plain
