"""Linker scripts, as inputs and by -T."""

import pytest
from support import assert_mentions

FORMATS = {"x86_64": "elf64-x86-64", "aarch64": "elf64-littleaarch64", "riscv64": "elf64-littleriscv"}


@pytest.fixture
def parts(build):
    build.archive("liba.a", build.compile("a1.c", "extern int b; int *a = &b;"), build.compile("a2.c", "int c;"))
    build.archive("libb.a", build.compile("b.c", "extern int c; int b, *d = &c;"))
    build.library("extra", "int extra;")
    build.compile("use.c", "extern int *a; void *use = &a;")


@pytest.mark.parametrize("script, exports, needed", [
    ("INPUT(liba.a libb.a)", "a b d", []),
    ("GROUP ( liba.a , -lb )", "a b c d", []),
    ('/* a comment */ OUTPUT_FORMAT(%s)\nINPUT("liba.a")', "a", []),
    ("INPUT(libextra.so)", "", ["libextra.so"]),
    ("GROUP(-la AS_NEEDED(libextra.so))", "a", []),
    ("EXTERN(d) INPUT(-lb)", "b d", []),
    ("INCLUDE inner.ld", "a", []),
    ("INPUT(inner.ld)", "a", []),
])
def test_script_poses_as_a_library(build, parts, script, exports, needed):
    build.write("inner.ld", "INPUT(-la)")
    build.write("libfake.so", script.replace("%s", FORMATS[build.machine.name]))
    library = build.shared("use.o -L. -lfake", direct=True, compare=True)
    assert (library.exports - {"use"}, library.needed) == (set(exports.split()), needed)


def test_names_are_found_beside_the_script_and_on_the_search_path(build):
    for folder in "near", "far", "added":
        build.compile(f"{folder}/{folder}.c", f"int {folder};")
    build.write("near/list.ld", "SEARCH_DIR(added) INPUT(near.o far.o added.o)")
    assert build.shared("near/list.ld -Lfar", direct=True).exports == {"near", "far", "added"}


def test_sysroot(build):
    build.compile("root/lib/inside.c", "int inside;")
    build.write("root/lib/libx.so", "INPUT(/lib/inside.o)")
    for search in "-L=/lib", "-L$SYSROOT/lib":
        assert build.shared(f"--sysroot={build / 'root'}", search, "-lx", direct=True).exports == {"inside"}


def test_entry_and_version(build):
    build.compile("x.c", "void first(void) {} void begin(void) {}")
    build.write("x.ld", "ENTRY(begin) VERSION { V1 { global: begin; local: *; }; }")
    library = build.shared("x.o x.ld", compare=True)
    assert library.exports == {"begin@@V1"}
    assert int(library.header["Entry point address"], 16) == library.symbols["begin"].value


def test_assignments(build):
    build.write("x.ld", """
        second = table + 4;
        size = (1 << 4 | 3) * 2K;
        PROVIDE(fallback = table);
        PROVIDE(own = table);
        PROVIDE(unwanted = 1);
        PROVIDE_HIDDEN(secret = table + 8);""")
    build.main("int table[] = {1, 2, 3}, own = 9; extern int second, fallback, secret;",
               'printf("%d%d%d%d", second, fallback, own, secret);')
    program = build.program("main.o x.ld -rdynamic")
    assert build.run(program) == "2193"
    assert program.symbols["size"].value == 19 * 2048
    assert "unwanted" not in program.symbols
    assert "secret" not in program.exports


@pytest.mark.beyond_gnu
def test_script_by_option_keeps_the_default_layout(build):
    build.write("x.ld", "INPUT(main.o) answer = 42;")
    build.main("", 'printf("ran");')
    program = build.program("-Wl,-T,x.ld")
    assert (build.run(program), program.symbols["answer"].value) == ("ran", 42)


@pytest.mark.beyond_gnu
@pytest.mark.parametrize("command", ["SECTIONS", "MEMORY", "PHDRS"])
def test_layout_commands_are_refused(build, parts, command):
    build.write("x.ld", f"{command} {{ }}")
    assert_mentions(build.link_error("-shared use.o -T x.ld"), "x.ld", command, "not supported")


@pytest.mark.beyond_gnu
@pytest.mark.parametrize("script", ["INPUT(x.ld)", "INCLUDE x.ld", "INPUT(", "NONSENSE(x)", "INPUT(absent.o)"])
def test_bad_script_is_named(build, parts, script):
    build.write("x.ld", script)
    assert_mentions(build.link_error("-shared use.o x.ld"), "x.ld")


@pytest.mark.parametrize("script, values", [
    ("a = 1; b = a; a = a + 1; c = a;", {"a": 2, "b": 1, "c": 2}),
    ("a = b + 1; b = c + 1; c = 1;", {"a": 3, "b": 2, "c": 1}),
    ("a = DEFINED(a) ? a : 5; given = DEFINED(given) ? given : 5;", {"a": 5, "given": 9}),
    ("a = DEFINED(b) ? 1 : 2; b = 3; c = DEFINED(b) ? 1 : 2;", {"a": 2, "c": 1}),
    ("PROVIDE(wanted = 1); PROVIDE(wanted = 2);", {"wanted": 1}),
    ("a = 6; a <<= 2; a |= 1; a -= 3; a *= 2; a /= 4; a &= 0xff; a >>= 1; a += 2;", {"a": 7}),
    ('a = 1; ASSERT(a == 1, "early") a = 2; ASSERT(a == 2, "late")', {"a": 2}),
    ('ASSERT(!DEFINED(a), "defined") ASSERT(a == 2, "not final") a = 1; a = 2;', {"a": 2}),
])
def test_a_name_means_its_latest_assignment(build, script, values):
    build.compile("x.s", ".globl given; given = 9; .data; .quad wanted")
    symbols = build.shared("x.o", build.write("x.ld", script), direct=True).symbols
    assert {name: symbols[name].value for name in values} == values


@pytest.fixture
def candidates(build):
    """The archive's m brings n with it."""
    build.compile("empty.s", "")
    build.compile("own_a.s", ".globl a; a = 7")
    for name in "am":
        build.compile(f"use_{name}.s", f".data; .quad {name}")
    build.archive("m.a", build.compile("m.s", ".globl m, n; m = 8; n = 9"))
    build.shared("m.o", direct=True).path.rename(build / "libm.so")


def absolute_values(output):
    return {name: symbol.value for name, symbol in output.symbols.items() if name in set("abcmn")}


@pytest.mark.parametrize("script, inputs, values", [
    ('PROVIDE(b = 1); ASSERT(b == 1, "no")', "x.ld", {"b": 1}),
    ('ASSERT(b == 1, "no") PROVIDE_HIDDEN(b = c); PROVIDE(c = 1);', "x.ld", {"b": 1, "c": 1}),
    ('ASSERT(etext != 1 && _end != 1, "no")', "x.ld", {}),
    ("PROVIDE(c = 1); PROVIDE(b = c); PROVIDE(a = a);", "x.ld", {}),
    ("PROVIDE(a = DEFINED(a) ? a : 3);", "x.ld", {}),
    ("PROVIDE(b = 1); a = DEFINED(b) ? b : 5;", "x.ld", {"a": 5}),
    ("a = DEFINED(b) ? m : c; PROVIDE(c = 3); b = 1;", "x.ld m.a", {"a": 3, "b": 1, "c": 3}),
    ("a = DEFINED(m) ? m : 5;", "x.ld m.a", {"a": 5}),
    ("a = DEFINED(a) ? a : m;", "own_a.o x.ld m.a", {"a": 7}),
    ("PROVIDE(a = m);", "x.ld m.a", {}),
    ("PROVIDE(a = m);", "use_a.o own_a.o x.ld m.a", {"a": 7}),
    ("PROVIDE(a = m);", "use_a.o x.ld m.a", {"a": 8, "m": 8, "n": 9}),
    ("PROVIDE(m = 1);", "use_m.o x.ld m.a", {"m": 1}),
    ("PROVIDE(m = 1);", "x.ld use_m.o m.a", {"m": 8, "n": 9}),
    ("PROVIDE(m = 1);", "use_m.o x.ld --as-needed libm.so", {"m": 1}),
    ("PROVIDE(m = 1);", "libm.so x.ld", {"m": 1}),
    ("a = __real_m; b = m; __wrap_m = 2;", "--wrap=m x.ld m.a", {"a": 8, "b": 2, "m": 8, "n": 9}),
])
def test_what_expressions_bring_in(build, candidates, script, inputs, values):
    build.write("x.ld", script)
    library = build.shared("empty.o", inputs, direct=True)
    assert absolute_values(library) == values
    assert library.needed == (["libm.so"] if inputs.startswith("libm.so") else [])


@pytest.mark.beyond_gnu
@pytest.mark.parametrize("inputs", ["m.a --defsym a=m", "m.a x.ld use_a.o"])
def test_an_assignment_falls_back_on_earlier_archives(build, candidates, inputs):
    build.write("x.ld", "PROVIDE(a = m);")
    assert absolute_values(build.shared(inputs, direct=True)) == {"a": 8, "m": 8, "n": 9}


def test_an_idle_provide_keeps_nothing_alive(build):
    build.main("void absent(void); void dead(void) { absent(); }", "", "-ffunction-sections")
    assert "dead" not in build.program("main.o -Wl,--gc-sections", build.write("x.ld", "PROVIDE(idle = dead);")).symbols


def test_assertions_hold_for_relocatable_output(build, candidates):
    build.write("x.ld", 'ASSERT(a == 6, "not six")')
    assert "not six" in build.link_error("-r own_a.o x.ld", direct=True)


@pytest.mark.beyond_gnu
def test_assignments_in_a_cycle(build):
    assert "depends on itself" in build.link_error("-shared", build.write("x.ld", "a = b; b = a;"), direct=True)


def test_search_skips_a_script_for_another_machine(build):
    build.write("first/libx.so", "OUTPUT_FORMAT(elf32-i386) GROUP(missing.so)")
    build.library("x", "int x;")
    assert build.shared("-m", build.machine.emulation, "-Lfirst -L. -lx", direct=True).needed == ["libx.so"]
