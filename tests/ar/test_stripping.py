"""--strip-debug."""

import pytest

from support import MACHINES

SOURCE = """
    #define ANSWER 42
    template <class T> T twice(T x) { return x + x; }
    static thread_local int calls;
    extern "C" int answer() { try { throw twice(ANSWER / 2); } catch (int x) { return x + calls++; } }
"""


def sections(work, name):
    lines = work.tool("objdump", "-hw", name).splitlines()
    return sorted(line.split()[1] for line in lines if line[:3].strip().isdigit() and "addrsig" not in line)


@pytest.mark.parametrize("target, compiler, flags", [("x86_64", "gcc", "-g3"), ("x86_64", "gcc", "-g -gz"),
                                                     ("x86_64", "gcc", "-gdwarf-4 -fdebug-types-section"),
                                                     ("x86_64", "clang", "-g"), ("aarch64", "gcc", "-g3"),
                                                     ("riscv64", "gcc", "-g3")])
def test_what_strip_removes_is_removed(work, target, compiler, flags):
    work.machine, work.compiler = MACHINES[target], compiler
    work.xar("rcs --strip-debug lib.a", work.compile("x.cc", SOURCE, flags))
    work.tool("strip", "--strip-debug x.o -o peer.o")
    assert sections(work, "lib.a") == sections(work, "peer.o") != sections(work, "x.o")
    assert work.tool("nm", "-g lib.a").endswith(work.tool("nm", "-g x.o"))
    work.run(work.program(work.main("int answer(void);", "return answer() != 42;"), "lib.a"))


def test_other_members_stay_as_they_are(abc):
    abc.xar("rcs --strip-debug lib.a a.o odd.txt")
    abc.command("ar rcs peer.a a.o odd.txt")
    assert abc.read("lib.a") == abc.read("peer.a")


def test_with_sealing_and_more_sections_than_the_header_can_count(work):
    source = '.section .debug_info,""\n.quad f0\n.section .note.GNU-stack,""\n'
    source += "".join(f'.section .text.f{i},"ax"\n.globl f{i}\nf{i}: mov ${i}, %eax; ret\n' for i in range(66000))
    work.write("map", "{ global: f65999; local: *; };")
    work.xar("rcs --strip-debug --exports=map lib.a", work.compile("many.s", source))
    assert b".debug_info" not in work.read("lib.a")
    work.run(work.program(work.main("int f65999(void), f65998;", "return f65999() != 65999;"), "lib.a"))


def test_code_that_refers_to_a_debug_section(work):
    work.compile("x.s", '.section .debug_info,""\ninfo: .byte 0\n.data\n.quad info')
    assert "cannot strip x.o: .rela.data refers to a debug section" in work.error("rcs --strip-debug lib.a x.o")
