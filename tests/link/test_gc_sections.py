"""--gc-sections: what is dropped, and every reason to keep a section."""

import pytest
from support import OUTPUT_KINDS, assert_mentions

SPLIT = "-ffunction-sections -fdata-sections"
GC = "-Wl,--gc-sections"


@pytest.mark.parametrize("kind", OUTPUT_KINDS.values(), ids=OUTPUT_KINDS)
def test_unreachable_code_and_data_are_dropped(build, kind):
    build.main("""
        int used = 3, unused = 4, absent(void), pong(void);
        int ping(void) { return pong() + unused + absent(); }
        int pong(void) { return ping(); }
        __attribute__((constructor)) static void setup(void) { used++; }""", 'printf("%d", used);', SPLIT, "-g")
    program = build.program("main.o", GC, kind)
    assert not program.symbols.keys() & {"unused", "ping", "pong"}
    assert build.run(program) == "4"


@pytest.mark.parametrize("flags, kept", [
    ("", ""), ("-rdynamic", "visible"), ("-Wl,-u,hidden", "hidden"), ("-Wl,--require-defined=hidden", "hidden"),
    ("-Wl,--export-dynamic-symbol=visible", "visible"), ("-Wl,--gc-keep-exported", "visible"), ("-shared", "visible"),
    ("-shared -Wl,--version-script=map", ""), ("-shared -Wl,-init,hidden", "visible hidden"),
    ("-Wl,--no-as-needed -luser", "visible"), ("-Wl,--no-gc-sections", "visible hidden")])
def test_roots(build, flags, kept):
    build.write("map", "{ global: main; local: *; };")
    build.library("user", "void visible(void); void use(void) { visible(); }")
    build.main('void visible(void) {} __attribute__((visibility("hidden"))) void hidden(void) {}', "", SPLIT)
    assert build.program("main.o", GC, flags).symbols.keys() & {"visible", "hidden"} == set(kept.split())


def test_retained_sections_and_notes_are_kept(build):
    build.main("""
        __attribute__((used, retain)) static int retained = 1;
        __attribute__((used)) static int merely_used = 1;
        __asm__(".section .note.mine, \\"a\\", @note; .balign 4; .long 0, 0, 1; .previous");""", "", SPLIT)
    program = build.program("main.o", GC)
    assert program.symbols.keys() & {"retained", "merely_used"} == {"retained"}
    assert ".note.mine" in program.sections


def test_start_and_stop_keep_their_sections(build):
    for name, section in ("a", "plugins"), ("b", "plugins"), ("c", "orphans"):
        build.compile(f"{name}.c", f'__attribute__((used, section("{section}"))) static char {name} = \'{name}\';')
    build.main("__attribute__((weak)) extern char __start_plugins[], __stop_plugins[];",
               "fwrite(__start_plugins, 1, __stop_plugins - __start_plugins, stdout);")
    program = build.program("main.o a.o b.o c.o", GC)
    assert build.run(program) == "ab"
    assert "orphans" not in program.sections


def test_start_stop_gc_drops_them(build):
    build.compile("a.c", '__attribute__((used, section("plugins"))) static char a = 1;')
    build.main("__attribute__((weak)) extern char __start_plugins[]; char *start = __start_plugins;", "return !start;")
    assert "plugins" not in build.program("main.o a.o -Wl,-z,start-stop-gc", GC).sections


def test_link_order_section_follows_its_owner(build):
    build.compile("x.s", "".join(f"""
        .section .text.{name}, "ax"
        .globl {name}
        {name}: nop
        """ for name in "abc") + "".join(f"""
        .section .tags, "ao", @progbits, {name}
        .ascii "{name}"
        """ for name in "cba"))
    assert build.program("x.o --gc-sections -e a -u c", direct=True).contents(".tags") == b"ac"


def test_group_is_kept_whole(build):
    build.compile("x.s", """
        .section .text.a, "axG", @progbits, a, comdat
        .globl a
        a: nop
        .section .companion, "aG", @progbits, a, comdat
        .ascii "with a"
        """)
    assert build.program("x.o --gc-sections -e a", direct=True).contents(".companion") == b"with a"


def test_strings_of_dropped_code_are_dropped(build):
    build.main('const char *unused(void) { return "never read"; }', "", SPLIT, "-O2")
    assert b"never read" not in build.program("main.o", GC).bytes


def test_print_gc_sections(build):
    build.main("void unused(void) {}", "", SPLIT)
    result = build.cc("main.o -Wl,--print-gc-sections", GC)
    assert_mentions(result.stdout + result.stderr, ".text.unused", "main.o")
    assert ".text.main" not in result.stdout + result.stderr


def test_unloaded_note_keeps_what_it_refers_to(build):
    """SystemTap's probes need .stapsdt.base."""
    build.compile("x.s", '.section .base, "a"; base: .byte 0\n'
                  '.section .note.probe, "", @note; .long 4, 8, 3; .string "own"; .quad base\n'
                  ".text; .globl _start; _start: nop")
    assert ".base" in build.program("x.o --gc-sections", direct=True).sections
