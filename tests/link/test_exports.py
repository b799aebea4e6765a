"""What is exported, and what other files may interpose."""

import pytest

PARTS = """
    int data = 1;
    int function(void) { return 1; }
    int listed(void) { return 1; }
    int digits(void) { return 100 * data + 10 * function() + listed(); }
"""


@pytest.mark.parametrize("flags, digits", [
    ("", "222"),
    ("-Bsymbolic", "111"),
    ("-Bsymbolic-functions", "211"),
    ("-Bsymbolic,-Bno-symbolic", "222"),
    ("--dynamic-list=list", "112"),
    ("--dynamic-list-data", "211"),
    ("-Bsymbolic,--export-dynamic-symbol=list*", "112"),
    ("-Bsymbolic,--export-dynamic-symbol-list=list", "112"),
])
def test_interposition(build, flags, digits):
    build.write("list", "{ listed; };")
    library = build.shared(build.compile("lib.c", PARTS), f"-Wl,{flags}" if flags else "", compare=True)
    assert library.exports == {"data", "function", "listed", "digits"}
    build.main("int data = 2, digits(void); int function(void) { return 2; } int listed(void) { return 2; }",
               'printf("%d", digits());')
    assert build.run(build.program("main.o lib.so")) == digits


@pytest.mark.beyond_gnu
@pytest.mark.parametrize("flag, bound", [("-Bsymbolic-non-weak-functions", {"strong"}),
                                         ("-Bsymbolic-non-weak", {"strong", "data"})])
def test_weak_symbols_may_stay_interposable(build, flag, bound):
    build.compile("lib.c", "int data; void strong(void) {} __attribute__((weak)) void weak(void) {}"
                  "void *table[] = {&data, strong, weak};")
    library = build.shared(f"lib.o -Wl,{flag}")
    assert {name for name in ("data", "strong", "weak") if not library.relocation_types(name)} == bound


def test_dynamic_list_takes_cxx_patterns(build):
    build.compile("lib.cc", "namespace hook { void a() {} } void b() {} void (*table[])() = {hook::a, b};")
    build.write("list", '{ extern "C++" { hook::*; }; };')
    library = build.shared("lib.o -Wl,--dynamic-list=list", compare=True)
    assert library.relocation_types("_ZN4hook1aEv")
    assert not library.relocation_types("_Z1bv")


@pytest.mark.parametrize("flags, exports", [
    ("", "called_back"),
    ("-rdynamic", "called_back one two"),
    ("-rdynamic -Wl,--no-export-dynamic", "called_back"),
    ("-Wl,--export-dynamic-symbol=t*", "called_back two"),
    ("-Wl,--dynamic-list=list", "called_back one"),
    ("-rdynamic -Wl,--version-script=map", "called_back two"),
])
def test_program_exports(build, flags, exports):
    build.write("list", "{ one; hidden; };")
    build.write("map", "{ local: one; };")
    build.library("user", "extern int called_back; int use(void) { return called_back; }")
    build.main('int called_back, one, two, use(void); __attribute__((visibility("hidden"))) int hidden;',
               "return use();")
    program = build.program("main.o -luser", flags, compare=True)
    assert program.exports & {"called_back", "one", "two", "hidden"} == set(exports.split())


@pytest.mark.parametrize("names, exports", [("ALL", ""), ("liba.a", "b"), ("liba.a:libb.a", ""), ("libc.a", "a b")])
def test_exclude_libs(build, names, exports):
    for name in "ab":
        build.archive(f"lib{name}.a", build.compile(f"{name}.c", f"int {name} = 1;"))
    build.compile("use.c", "extern int a, b; int use(void) { return a + b; }")
    assert build.shared(f"use.o -la -lb -Wl,--exclude-libs={names}", compare=True).exports == {"use", *exports.split()}


def test_excluded_member_hides_a_name_that_another_object_wins(build):
    build.archive("libx.a", build.compile("member.c", "__attribute__((weak)) int shared = 1; int wanted;"))
    build.compile("x.c", "int shared = 2; extern int wanted; int *pointer = &wanted;")
    assert build.shared("x.o -lx -Wl,--exclude-libs,libx.a", compare=True).exports == {"pointer"}
