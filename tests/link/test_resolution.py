"""Which of several definitions wins: binding, visibility, common symbols and COMDAT groups."""

import pytest
from support import assert_mentions

DEFINITIONS = {
    "strong": "int value = 1;",
    "weak": "__attribute__((weak)) int value = 2;",
    "weak2": "__attribute__((weak)) int value = 3;",
    "common": "__attribute__((common)) int value;",
}


@pytest.fixture
def definitions(build):
    for name, source in DEFINITIONS.items():
        build.compile(f"{name}.c", source)
    build.library("shared", "int value = 4;")
    build.main("extern int value;", 'printf("%d", value);')


@pytest.mark.parametrize("inputs, value", [
    ("weak.o strong.o", 1), ("strong.o weak.o", 1), ("weak.o weak2.o", 2), ("weak2.o weak.o", 3),
    ("common.o strong.o", 1), ("strong.o common.o", 1), ("weak.o common.o", 0), ("common.o weak.o", 0),
    ("-lshared weak.o", 2), ("weak.o -lshared", 2), ("-lshared strong.o", 1), ("common.o -lshared", 4),
])
def test_precedence(build, definitions, inputs, value):
    assert build.run(build.program("main.o", inputs, compare=True)) == str(value)


def test_first_definition_wins_where_several_are_allowed(build, definitions):
    build.compile("second.c", "int value = 5;")
    assert build.run(build.program("main.o second.o strong.o -Wl,-z,muldefs")) == "5"


@pytest.mark.parametrize("order", ["wide.o aligned.o", "aligned.o wide.o"])
def test_commons_merge_to_the_largest_size_and_alignment(build, order):
    build.compile("wide.c", "char odd; char buffer[3000];", "-fcommon")
    build.compile("aligned.c", "_Alignas(512) char buffer[2];", "-fcommon")
    buffer = build.shared(order, compare=True).dynamic_symbols["buffer"]
    assert (buffer.size, buffer.value % 512) == (3000, 0)


def test_common_in_an_archive_satisfies_a_reference(build, definitions):
    assert build.run(build.program("main.o", build.archive("libx.a", "common.o"))) == "0"


@pytest.mark.parametrize("definition, taken", [("strong", True), ("common", False), ("weak", False)])
def test_common_takes_only_a_member_that_really_defines_it(build, definitions, definition, taken):
    build.archive("libx.a", build.compile("member.c", DEFINITIONS[definition] + "int marker = 1;"))
    assert ("marker" in build.shared("common.o -lx", compare=True).exports) == taken


def test_warn_common(build, definitions):
    assert_mentions(build.cc("main.o common.o strong.o -Wl,--warn-common").stderr, "warning", "value", "common")


def test_weak_reference_is_null_until_something_defines_it(build, definitions):
    library = build.library("user", "__attribute__((weak)) extern int value; int has(void) { return &value != 0; }")
    assert library.dynamic_symbols["value"].binding == "WEAK"
    build.main("int has(void);", 'printf("%d", has());')
    assert build.run(build.program("main.o -luser")) == "0"
    assert build.run(build.program("main.o strong.o -luser")) == "1"


def test_one_strong_reference_makes_the_import_strong(build):
    build.compile("weak.c", "__attribute__((weak)) extern int value; int *a = &value;")
    build.compile("strong.c", "extern int value; int *b = &value;")
    assert build.shared("weak.o strong.o", compare=True).dynamic_symbols["value"].binding == "GLOBAL"


@pytest.mark.parametrize("visibility, exported", [("hidden", None), ("internal", None), ("protected", "PROTECTED")])
def test_strictest_visibility_of_any_mention_holds(build, visibility, exported):
    build.compile("define.c", "int value(void) { return 1; }")
    build.compile("use.c", f'__attribute__((visibility("{visibility}"))) int value(void);'
                  "int use(void) { return value(); }")
    library = build.shared("define.o use.o", compare=True)
    assert (library.dynamic_symbols["value"].visibility if "value" in library.exports else None) == exported
    build.main("int use(void); int value(void) { return 2; }", "return use() != 1;")
    build.run(build.program("main.o lib.so -rdynamic"))


def test_hidden_reference_cannot_bind_to_a_library(build, definitions):
    build.compile("use.c", '__attribute__((visibility("hidden"))) extern int value; int use(void) { return value; }')
    assert_mentions(build.link_error("-shared use.o -lshared"), "value", "hidden")


def test_hidden_weak_reference_is_null(build, definitions):
    build.library("user", '__attribute__((weak, visibility("hidden"))) extern int value; int *address = &value;')
    build.main("extern int *address;", "return address != 0;")
    build.run(build.program("main.o strong.o -rdynamic -luser"))


def test_local_symbols_do_not_meet(build):
    for name, value in ("a", 1), ("b", 2):
        build.compile(f"{name}.c", f"static int value = {value}; int {name}(void) {{ return value; }}")
    build.main("int a(void), b(void), value = 3;", 'printf("%d%d%d", a(), b(), value);')
    assert build.run(build.program("main.o a.o b.o")) == "123"


def test_absolute_symbol_is_not_relocated(build):
    build.compile("limit.s", '.globl limit\n.set limit, 0x1234\n.section .note.GNU-stack,""')
    build.library("user", "extern char limit[]; void *address = limit;", "limit.o")
    build.main("extern void *address;", "return address != (void *)0x1234;")
    build.run(build.program("main.o -luser"))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("order, first", [("a.o b.o", "copy-a"), ("b.o a.o", "copy-b")])
def test_first_comdat_group_is_kept(build, compiler, order, first):
    build = build.using(compiler)
    for name in "ab":
        build.compile(f"{name}.cc", f"""
            inline char *text() {{ static char text[] = "copy-{name}"; return text; }}
            extern "C" char *{name}() {{ return text(); }}""", "-g")
    library = build.shared(order, compare=True)
    assert library.bytes.count(b"copy-") == 1
    build.main("char *a(void), *b(void);", 'assert(a() == b()); printf("%s", a());')
    assert build.run(build.program("main.o lib.so")) == first


def test_unique_symbol_is_shared_by_libraries_loaded_apart(build):
    build.compile("count.cc", """
        inline int &count() { static int n; return n; }
        extern "C" int f() { return ++count(); }""")
    for name in "ab":
        library = build.shared("count.o", output=f"{name}.so", compare=True)
    assert library.dynamic_symbols["_ZZ5countvE1n"].binding == "UNIQUE"
    build.main("int call(char *path) { return ((int (*)(void))dlsym(dlopen(path, RTLD_NOW), \"f\"))(); }",
               'call("./a.so"); return call("./b.so") != 2;')
    build.run(build.program("main.o"))


def test_linkonce_sections_beside_groups(build):
    for value in 1, 2:
        build.compile(f"{value}.s", f"""
            .section .gnu.linkonce.d.v, "aw"; .globl v; .balign 8; v: .quad {value}
            .section .data.w, "awG", @progbits, w, comdat; .globl w; w: .byte 0""")
    build.main("extern long v;", 'printf("%ld", v);')
    assert build.run(build.program("main.o 1.o 2.o")) == "1"


def test_first_linkonce_section_is_kept(build):
    for value in 1, 2:
        build.compile(f"{value}.s", f'.section .gnu.linkonce.d.v, "aw"; .globl v; .balign 8; v: .quad {value}, v')
    build.main("extern long v;", "return v != 1;")
    program = build.program("main.o 1.o 2.o -Wl,--gc-sections", compare=True)
    build.run(program)
    assert not any("linkonce" in name for name in program.sections)


def test_program_common_is_as_large_as_that_of_its_library(build):
    build.shared(build.compile("x.c", "char block[4000];", "-fcommon"), output="libx.so")
    build.main("char block[4];", "return block[0];", "-fcommon")
    assert build.program("main.o -Wl,--no-as-needed -lx", compare=True).dynamic_symbols["block"].size == 4000
