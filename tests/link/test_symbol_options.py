"""Options that add, redirect or remove symbols."""

import pytest
from support import assert_mentions


def test_wrap_redirects_only_undefined_references(build):
    build.compile("real.c", "int get(void) { return 1; } int inside(void) { return get(); }")
    build.compile("wrap.c", "int __real_get(void); int __wrap_get(void) { return __real_get() + 10; }")
    build.main("int get(void), inside(void);", 'printf("%d %d", get(), inside());')
    assert build.run(build.program("main.o real.o wrap.o -Wl,--wrap=get")) == "11 1"
    build.archive("libx.a", "real.o", "wrap.o")
    assert build.run(build.program("main.o -lx -Wl,--wrap=get")) == "11 1"


def test_wrap_a_function_of_libc(build):
    build.compile("wrap.c", "int __real_atoi(char *); int __wrap_atoi(char *text) { return -__real_atoi(text); }")
    build.main("", 'return atoi("3") != -3;')
    build.run(build.program("main.o wrap.o -Wl,--wrap=atoi,--wrap=unused", compare=True))


@pytest.mark.parametrize("kind", ["-pie", "-no-pie"])
def test_defsym(build, kind):
    build.main("int table[] = {1, 2, 3}; int real(void) { return 7; } extern int third, alias(void);",
               "assert(third == 3 && alias() == 7);")
    program = build.program("main.o -Wl,--defsym=third=table+8,--defsym=alias=real,--defsym=limit=0x40", kind)
    build.run(program)
    assert (program.symbols["limit"].value, program.symbols["limit"].section) == (0x40, "ABS")


@pytest.mark.parametrize("option", ["-u,wanted", "--require-defined=wanted", "-e,wanted", "--defsym=other=wanted"])
def test_option_takes_a_member(build, option):
    build.archive("libx.a", build.compile("x.c", "void wanted(void) {}"))
    assert "wanted" in build.shared(f"-Wl,{option} -lx").exports


def test_only_require_defined_insists(build):
    build.main("", "")
    build.run(build.program("main.o -Wl,-u,absent"))
    assert_mentions(build.link_error("main.o -Wl,--require-defined=absent"), "absent")


def test_entry_point(build):
    build.compile("x.c", "void other(void) {} void _start(void) {} void begin(void) {}")
    for flags, name in ("", "_start"), ("-e begin", "begin"):
        program = build.program("x.o", flags, direct=True)
        assert int(program.header["Entry point address"], 16) == program.symbols[name].value
    assert build.program("x.o -e 0x1234", direct=True).header["Entry point address"] == "0x1234"


def test_missing_entry_point_warns(build):
    assert_mentions(build.ld(build.compile("x.c", "void f(void) {}")).stderr, "warning", "_start")


@pytest.fixture
def locals_and_globals(build):
    return build.compile("x.c", """
        static int counter;
        __attribute__((visibility("hidden"))) int hidden;
        int kept(void) { return counter++; }
        int other(void) { __asm__(".Ltemporary:"); return hidden; }""", "-g -Wa,--keep-locals")


@pytest.mark.parametrize("flags, names, has_debug", [
    ("--discard-none", "counter hidden kept other .Ltemporary", True),
    ("-X", "counter hidden kept other", True),
    ("-S -X", "counter hidden kept other", False),
    ("-s", "", False),
    ("--retain-symbols-file=keep", "kept", None),
])
def test_symbol_table(build, locals_and_globals, flags, names, has_debug):
    build.write("keep", "kept")
    library = build.shared("x.o", flags, direct=True)
    assert library.symbols.keys() & {"counter", "hidden", "kept", "other", ".Ltemporary"} == set(names.split())
    assert has_debug in (None, ".debug_info" in library.sections)
    assert library.exports == {"kept", "other"}


def test_discard_all_drops_locals(build, locals_and_globals):
    symbols = build.shared("x.o -x", direct=True).symbols
    assert "kept" in symbols and "counter" not in symbols


def test_symbol_table_describes_each_symbol(build, locals_and_globals):
    library = build.shared("x.o", compare=True)
    symbols = library.symbols
    assert [symbols[name].binding for name in ("counter", "hidden", "kept")] == ["LOCAL", "LOCAL", "GLOBAL"]
    assert (symbols["counter"].type, symbols["counter"].size, symbols["x.c"].type) == ("OBJECT", 4, "FILE")
    assert symbols["kept"] == library.dynamic_symbols["kept"]


def test_gnu_warning_is_given_only_for_a_used_symbol(build):
    build.compile("old.c", """
        int risky(void) { return 0; }
        int safe(void) { return 0; }
        __asm__(".section .gnu.warning.risky; .string \\"risky is obsolete\\"; .previous");""")
    build.archive("libold.a", "old.o")
    for function in "risky", "safe":
        build.main(f"int {function}(void);", f"return {function}();")
        assert ("risky is obsolete" in build.cc("main.o -lold").stderr) == (function == "risky")


def test_gnu_warning_from_libc(build):
    build.main("", "return !tmpnam(0);")
    assert_mentions(build.cc("main.o").stderr, "warning", "tmpnam", "mkstemp")
    assert_mentions(build.link_error("main.o -Wl,--fatal-warnings"), "tmpnam")


def test_wrap_leaves_the_names_in_options_alone(build):
    build.main("int __real_atoi(const char *); int __wrap_atoi(const char *text) { return __real_atoi(text) + 1; }",
               'return __wrap_atoi("1") != 2;')
    build.run(build.program("main.o -Wl,-u,atoi,--wrap=atoi", compare=True))


def test_linker_symbol_takes_no_earlier_member(build):
    build.archive("libend.a", build.compile("end.c", "int end, intruder;"))
    build.main("extern char end[]; char *last = end;", "")
    assert "intruder" not in build.program("-lend main.o", compare=True).symbols


def test_option_imports_what_a_library_defines(build):
    build.library("x", "int x;")
    assert build.shared("-u x -u absent libx.so", direct=True, compare=True).imports == {"x"}
