"""The symbol index, for every kind of object."""

import re

import pytest

from archives import ALL_KINDS, INDEXED, LLVM_AR

CXX = "template <class T> T twice(T x) { static T calls; return calls++, x + x; } int f() { return twice(1); }"


@pytest.mark.parametrize("target", ["x86_64", "i386", "aarch64", "aarch64_be", "armeb", "powerpc", "s390x", "riscv32",
                                    "mips64el"])
def test_elf_of_any_class_and_byte_order(work, target):
    work.same_as("ar", "rc", work.clang(f"{target}-linux-gnu", "x.o", ALL_KINDS))
    assert work.indexed("lib.a") == INDEXED


def test_unique_symbols_and_shared_libraries(work):
    work.same_as("ar", "rc", work.compile("x.cc", CXX), work.shared("x.o"))
    assert ("_ZZ5twiceIiET_S0_E5calls", "x.o") in work.index("lib.a")


@pytest.mark.parametrize("compiler, flags", [("gcc", "-flto"), ("gcc", "-flto -ffat-lto-objects -g"),
                                             ("clang", "-flto"), ("clang", "-flto=thin")])
def test_lto_objects_need_no_plugin(work, compiler, flags):
    work = work.using(compiler)
    work.same_as("ar", "rc", work.compile("x.c", ALL_KINDS, "-fcommon", flags), work.compile("y.cc", CXX, flags))
    assert {symbol for symbol, name in work.index("lib.a") if name == "x.o"} == INDEXED
    work.main("int function_with_a_long_name(void); int needed(void) { return 0; }",
              "return function_with_a_long_name();")
    work.run(work.program(flags, "main.o lib.a"))


def test_gcc_lto_objects_joined_by_ld(work):
    work.compile("x.c", "int g(void); int f(void) { return g(); } __attribute__((weak)) int w;", "-flto")
    work.compile("y.c", "int g(void) { return 1; } __attribute__((weak)) int w;", "-flto")
    work.command("ld -r x.o y.o -o both.o")
    work.same_as("ar", "rc", "both.o")
    assert work.indexed("lib.a") == {"f", "g", "w"}


@pytest.mark.parametrize("flags", ["", "-flto"])
@pytest.mark.parametrize("target", ["arm64-apple-macos11", "i386-apple-macos10.6", "i686-pc-windows-msvc",
                                    "aarch64-pc-windows-msvc", "x86_64-w64-mingw32"])
def test_macho_and_coff(work, target, flags):
    work.same_as(LLVM_AR, "rc", work.clang(target, "x.o", ALL_KINDS, flags))
    assert INDEXED - {"weak"} <= {symbol.lstrip("_") for symbol in work.indexed("lib.a")}


def test_big_coff_objects(work):
    work.write("x.s", ".globl f, a_long_symbol_name\nf: call g\na_long_symbol_name: ret")
    work.command("as x.s -o x.o")
    work.command("objcopy -O pe-bigobj-x86-64 x.o big.obj")
    work.same_as(LLVM_AR, "rc", "big.obj")
    assert work.indexed("lib.a") == {"f", "a_long_symbol_name"}


def test_import_libraries(work):
    work.write("x.def", "LIBRARY x.dll\nEXPORTS\nfunction\nvariable DATA")
    work.command("llvm-dlltool-19 -m i386:x86-64 -d x.def -l x.lib")
    work.same_as(LLVM_AR, "qcL", "x.lib")
    assert {"function", "__imp_function", "__imp_variable"} <= work.indexed("lib.a")


def test_more_sections_than_the_header_can_count(work):
    source = "".join(f'.section .text.f{i},"ax"\n.globl f{i}\nf{i}: ret\n' for i in range(66000))
    work.same_as(LLVM_AR, "rc", work.compile("many.s", source))
    assert len(work.index("lib.a")) == 66000


@pytest.mark.parametrize("target, flags", [("x86_64-linux-gnu", ""), ("x86_64-linux-gnu", "-flto"),
                                           ("x86_64-apple-macos11", ""), ("x86_64-pc-windows-msvc", ""),
                                           ("wasm32", "-fno-common")])
def test_a_truncated_object_is_an_error_unless_no_index_is_wanted(work, target, flags):
    data = work.read(work.clang(target, "x.o", ALL_KINDS, flags))
    work.write("x.o", data[:len(data) // 2])
    assert work.error("rc lib.a x.o").startswith("xar: error: x.o: ")
    work.xar("rcS lib.a x.o")
    assert work.error("s lib.a").startswith("xar: error: lib.a(x.o): ")


def test_bitcode_without_a_symbol_table(work):
    work.command("llvm-as-19 -o x.bc", input="define void @f() { ret void }")
    assert "x.bc: LLVM bitcode has no symbol table" in work.error("rc lib.a x.bc")


WASM_IMPORTS = """
    .functype imported () -> ()
    .functype renamed () -> ()
    .import_name renamed, other_name
    .globaltype outer_global, i32
    .tabletype outer_table, funcref, 1, 9
    .tagtype outer_tag i32
    .globl f
    f: .functype f () -> ()
    call imported
    call renamed
    table.size outer_table
    drop
    global.get outer_global
    throw outer_tag
    drop
    end_function
"""


@pytest.mark.parametrize("target", ["wasm32", "wasm64"])
def test_webassembly(work, target):
    work.same_as(LLVM_AR, "rc", work.clang(target, "x.o", ALL_KINDS, "-g -fno-common"))
    assert work.indexed("lib.a") == INDEXED
    work.clang(target, "main.o", "extern int data; int needed(void) { return data; }")
    work.command(f"wasm-ld -m{target} --no-entry --export=needed main.o lib.a -o linked.wasm")
    work.same_as("ar", "rc", "linked.wasm")


def test_webassembly_imports_of_each_kind(work):
    work.write("x.s", WASM_IMPORTS)
    work.command("clang --target=wasm32 -mexception-handling -mreference-types -c x.s")
    work.xar("rc lib.a x.o")
    needs = re.findall(r"needs +(\S+)", work.xar("--symbols lib.a"))
    assert sorted(needs) == ["imported", "outer_global", "outer_table", "outer_tag", "renamed"]


@pytest.mark.parametrize("number", [0, 0x166, 0x5064])
def test_coff_of_a_rare_machine(work, number):
    data = work.read(work.clang("x86_64-pc-windows-msvc", "x.o", "int f(void) { return 1; }"))
    work.xar("rc lib.a", work.write("x.o", number.to_bytes(2, "little") + data[2:]))
    assert "defines f\n" in work.xar("--symbols lib.a") and work.read("lib.a").count(b"f\0") > data.count(b"f\0")


@pytest.mark.parametrize("start", [b"", b"\x64\x86", b"\0\0\xff\xff"])
def test_data_that_starts_like_coff(abc, start):
    abc.same_as("ar", "rc", abc.write("data", start + bytes(99)), "a.o")


def test_members_whose_symbols_are_left_out_are_named(abc):
    abc.xar("rc inner.a a.o")
    assert "inner.a: its symbols are left out, because it is an archive" in abc.messages("rc lib.a inner.a")
    abc.clang("powerpc-ibm-aix", "xcoff.o", "int x = 1;", "-fintegrated-as")
    abc.command("llvm-lipo-19 -create -output fat.o", abc.clang("arm64-apple-macos11", "x.o", "int x = 1;"))
    for name, kind in ("xcoff.o", "an XCOFF object"), ("fat.o", "a universal Mach-O file"):
        assert f"it is {kind}" in abc.messages(f"rc {name}.a {name}")
        abc.command(f"ar rc {name}.peer {name}")
        assert abc.read(f"{name}.a") == abc.read(f"{name}.peer")
