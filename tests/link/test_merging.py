"""Merged strings and constants."""

import struct

import pytest


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_equal_strings_are_stored_once(build, compiler):
    build = build.using(compiler)
    for name in "ab":
        build.compile(f"{name}.c", f"""
            const char *{name}_own = "only in {name}", *{name}_middle = &"the same text"[4];
            const char *{name}(void) {{ return "the same text"; }}
            const void *{name}_wide = L"wide text";""", "-O2")
    library = build.shared("a.o b.o", compare=True)
    assert library.bytes.count(b"the same text") == library.bytes.count("wide text".encode("utf-32-le")) == 1
    build.main("extern char *a(void), *b(void), *a_own, *b_own, *a_middle, *b_middle; extern wchar_t *b_wide;",
               'printf("%s|%s|%s|%s|%s|%s|%ls", a(), b(), a_own, b_own, a_middle, b_middle, b_wide);')
    expected = "the same text|the same text|only in a|only in b|same text|same text|wide text"
    assert build.run(build.program("main.o lib.so")) == expected


def test_equal_constants_are_stored_once(build):
    for name in "ab":
        build.compile(f"{name}.c", f"double {name}(double x) {{ return x * 1.2345678912345; }}", "-O2")
    assert build.shared("a.o b.o").bytes.count(struct.pack("<d", 1.2345678912345)) == 1
    build.main("double a(double), b(double);", "assert(a(2) == 2 * 1.2345678912345 && a(2) == b(2));")
    build.run(build.program("main.o lib.so"))


def test_constants_smaller_than_their_alignment_stay_together(build):
    build.compile("x.s", '.section .rodata.cst16, "aM", @progbits, 16; .balign 32; .globl t; t: .quad 1, 2, 3, 4')
    build.main("extern long t[];", 'printf("%ld%ld%ld%ld", t[0], t[1], t[2], t[3]);')
    assert build.run(build.program("main.o x.o")) == "1234"


def test_a_page_aligned_section_does_not_take_a_page_for_each_string(build):
    strings = "".join(f'.string "{number}"\n' for number in range(1000))
    build.compile("x.s", f'.section .rodata.str, "aMS", @progbits, 1\n.balign 4096\n{strings}')
    assert len(build.shared("x.o", direct=True).bytes) < 200_000


def test_symbols_and_addends_follow_their_piece(build):
    for name, before in ("a", "x"), ("b", "a longer one"):
        build.compile(f"{name}.s", f"""
            .section .rodata.str1.1, "aMS", @progbits, 1
            .string "{before}"
            .globl {name}_text
            {name}_text:
            .Ltext: .string "shared"
            .string ""
            .data
            .balign 8
            .globl {name}_table
            {name}_table: .quad .Ltext, .Ltext + 3, .Ltext + 6, {name}_text + 1
            .section .note.GNU-stack, ""
            """)
    build.main("extern char b_text[], *a_table[], *b_table[];",
               'printf("%s", b_text); for (int i = 0; i < 4; i++) printf(" %s,%s", a_table[i], b_table[i]);')
    assert build.run(build.program("main.o a.o b.o")) == "shared shared,shared red,red , hared,hared"


def test_pieces_keep_their_alignment(build):
    for name, alignment in ("loose", 1), ("strict", 32):
        build.compile(f"{name}.s", f"""
            .section .rodata.str1.{alignment}, "aMS", @progbits, 1
            .string "{name} padding"
            .balign {alignment}
            .globl {name}
            {name}: .string "aligned"
            .section .note.GNU-stack, ""
            """)
    library = build.shared("loose.o strict.o")
    address = library.dynamic_symbols["strict"].value
    assert (address % 32, library.read(address, 8)) == (0, b"aligned\0")
