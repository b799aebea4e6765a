"""-r: what the combined object holds, and that both linkers make a working program of it."""

import re

import pytest
from support import assert_mentions


def combine(build, *arguments, output="all.o"):
    return build.link("-r", *arguments, output=output, direct=True)


def run_with_both(build, *arguments):
    ours = build.run(build.program(*arguments))
    assert ours == build.run(build.gnu.program(*arguments))
    return ours


def groups(elf):
    rows = re.findall(r"^(COMDAT )?group section .* \[(\S+)\] contains.*\n.*\n((?: +\[.*\n)*)", elf.readelf("-g"), re.M)
    return sorted((kind, name, sorted(re.findall(r"\] +(\S+)", members))) for kind, name, members in rows)


def summary(elf):
    return {
        "symbols": {name: (symbol.type, symbol.binding, symbol.visibility, symbol.size,
                           symbol.section.strip("0123456789"))
                    for name, symbol in elf.symbols.items()},
        "sections": {name: section.flags for name, section in elf.sections.items() if name != ".llvm_addrsig"},
        "groups": groups(elf),
    }


def combine_as_gnu(build, *arguments):
    ours, reference = combine(build, *arguments), combine(build.gnu, *arguments, output="gnu.o")
    assert summary(ours) == summary(reference)
    assert ours.lint <= reference.lint
    return ours


SHARED_CXX = """
    #include <cstdio>
    struct Base { Base() {} virtual ~Base() {} virtual int id() { return 3; } };
    inline int next() { static int count; if (count == 2) throw count; return ++count; }
    inline thread_local int local = 5;
    """


@pytest.mark.parametrize("compiler, flags", [("gcc", "-g3"), ("gcc", "-O2 -gdwarf-4 -ffunction-sections"),
                                             ("clang", "-g -std=c++17")])
def test_cxx_program(build, compiler, flags):
    build = build.using(compiler)
    for name in "a", "b":
        build.compile(f"{name}.cc", SHARED_CXX + f"""
            int {name}() {{ Base base; std::puts("in {name}"); return next() + base.id() + local++; }}""", flags)
    build.compile("main.cc", SHARED_CXX + """
        int a(), b();
        int main() { try { a(); std::printf("%d\\n", b()); a(); } catch (int n) { std::printf("%d", n); } }""", flags)
    combined = combine_as_gnu(build, "a.o b.o")
    assert combined.header["Type"] == "REL" and not combined.path.stat().st_mode & 0o111
    assert run_with_both(build, "main.o all.o") == run_with_both(build, "all.o main.o") == "in a\nin b\n11\nin a\n2"
    program = build.program("all.o main.o")
    assert "b.cc:7" in build.tool("addr2line", "-e", program, hex(program.symbols["_Z1bv"].value))


def test_symbols_keep_their_nature(build):
    build.compile("a.c", """
        __attribute__((visibility("hidden"))) int narrowed(void), hidden_absent(void);
        __attribute__((weak)) int maybe(void), needed(void);
        __attribute__((weak)) int twice(void) { return 1; }
        char common[8] __attribute__((aligned(64)));
        static int own = 1;
        extern __thread int absent_tls;
        int a(void) { return narrowed() + hidden_absent() + maybe() + needed() + own++ + absent_tls; }""", "-fcommon")
    build.compile("b.c", """
        int needed(void);
        char common[32];
        int narrowed(void) { return needed(); }
        int twice(void) { return 2; }""", "-fcommon")
    symbols = combine_as_gnu(build, "a.o b.o -u asked").symbols
    assert (symbols["common"].section, symbols["common"].value, symbols["common"].size) == ("COM", 64, 32)
    if build.linker_folder:
        assert_mentions(build.link_error("-r a.o --defsym alias=common", direct=True), "common", "-d")
    assert combine_as_gnu(build, "a.o b.o -d").symbols["common"].section != "COM"


def test_versions_stay_in_the_names(build):
    build.write("map", "V1 { global: f; g; local: *; }; V2 { global: f; } V1;")
    build.compile("a.c", """
        __attribute__((symver("f@V1"))) int old(void) { return 1; }
        __attribute__((symver("f@@V2"))) int new(void) { return 2; }""")
    build.compile("b.c", """
        __asm__(".symver first, f@V1");
        int f(void), first(void);
        int g(void) { return f() * 10 + first(); }""")
    combine(build, "a.o b.o")
    library = build.shared("all.o -Wl,--version-script=map", compare=True)
    assert library.exports == {"f@V1", "f@@V2", "g@@V1"}
    build.main("int g(void);", "return g() != 21;")
    build.run(build.program("main.o", library))


def test_constructors_and_named_sections_keep_their_order(build):
    for name, priority in ("a", 300), ("b", 200):
        build.compile(f"{name}.c", f"""
            int putchar(int);
            __attribute__((constructor({priority}))) static void early(void) {{ putchar('{name}'); }}
            static void old(void) {{ putchar('{name.upper()}'); }}
            __attribute__((used, section(".ctors"))) static void (*pointer)(void) = old;
            __attribute__((used, section("items"))) static char item = '{name}';""")
    build.main("extern char __start_items[], __stop_items[];",
               'printf(" %.*s", (int)(__stop_items - __start_items), __start_items);')
    combine_as_gnu(build, "main.o a.o b.o")
    assert run_with_both(build, "all.o") == "baBA ab"


def test_through_the_driver_with_archives_and_assignments(build):
    build.archive("libx.a", build.compile("f.c", "int f(void) { return 4; }"), build.compile("g.c", "int g;"))
    build.main("int f(void), alias(void); extern char number[];", 'printf("%d", f() + alias());')
    combined = build.link("-r main.o -lx -Wl,--defsym=alias=f,--defsym=number=7,--build-id,-Map=map", output="all.o")
    assert "g" not in combined.symbols and combined.build_id
    assert (combined.symbols["number"].section, combined.symbols["number"].value) == ("ABS", 7)
    assert "libx.a(f.o)" in (build / "map").read_text()
    assert run_with_both(build, "all.o") == "8"


def test_strings_can_still_be_merged(build):
    for name in "a", "b":
        build.compile(f"{name}.c", f'const char *{name}(void) {{ return "one copy"; }}', "-O2")
    build.main("const char *a(void), *b(void);", "puts(b()); return a() != b();")
    combine_as_gnu(build, "a.o b.o")
    assert run_with_both(build, "main.o all.o") == "one copy\n"


def test_groups(build):
    build.compile("x.s", """
        .section .one, "aG", @progbits, first, comdat
        .quad outside
        .section .one, "aG", @progbits, plain
        .byte 1
        .section .two, "aG", @progbits, .two, comdat
        .byte 2""")
    expected = groups(combine(build.gnu, "x.o x.o"))
    assert len(expected) == 4
    assert groups(combine(build, "x.o x.o")) == groups(combine(build, "x.o x.o -x")) == expected
    dissolved = combine(build, "x.o x.o --force-group-allocation")
    assert not groups(dissolved) and dissolved.sections[".one"].size == 10


def test_use_of_a_discarded_group_is_an_error(build):
    build.compile("x.s", """
        .section .one, "aG", @progbits, first, comdat
        inside: .byte 1
        .data
        .quad inside""")
    assert_mentions(build.link_error("-r x.o x.o", direct=True), "x.o", "discarded")


@pytest.mark.beyond_gnu
def test_link_order_survives(build):
    for name in "abc":
        build.compile(f"{name}.s", f"""
            .section .text.{name}, "ax"
            .globl {name}
            {name}: nop
            .section .tags, "ao", @progbits, {name}
            .ascii "{name}"
            """)
    combine(build, "a.o b.o c.o")
    for linker in build, build.gnu:
        assert linker.program("all.o --gc-sections -e a -u c", direct=True).contents(".tags") == b"ac"


@pytest.mark.parametrize("option, kept", [("", "named .Lspare .debug_info"), ("-X", "named .debug_info"),
                                          ("-x", ".debug_info"), ("-S", "named .Lspare"), ("-s", "")])
def test_stripping(build, option, kept):
    build.main('__asm__(".data; named: .Lspare: .byte 0; .text");', 'puts("text");', "-O2 -g -Wa,-L")
    combined = combine(build, "main.o", option)
    names = combined.symbols.keys() | combined.sections.keys()
    assert names & {"named", ".Lspare", ".debug_info"} == set(kept.split())
    assert run_with_both(build, "all.o") == "text\n"


@pytest.mark.parametrize("option", ["", "-s"])
def test_retained_symbols(build, option):
    build.compile("x.c", """
        int absent(void);
        static __attribute__((used)) int listed_local, spare_local;
        int called(void) { return absent(); }
        int spare(void) { return 1; }
        int listed(void) { return called(); }""")
    build.write("list", "listed\nlisted_local")
    names = {"absent", "called", "listed", "listed_local", "spare", "spare_local", "asked"}
    combined = combine(build, "x.o -u asked", option, "--retain-symbols-file=list")
    assert combined.symbols.keys() & names == {"absent", "called", "listed", "listed_local"}
    build.main("int listed(void); int absent(void) { return 7; } int spare;", 'printf("%d", listed());')
    assert run_with_both(build, "main.o all.o") == "7"


def test_section_gets_the_address_that_it_is_given(build):
    build.main("int data = 7;", 'printf("%d", data);')
    combined = combine(build, "main.o -Ttext=0x1000 --section-start=.data=0x8000")
    assert (combined.sections[".text"].address, combined.sections[".data"].address) == (0x1000, 0x8000)
    assert combined.symbols["main"].value == combined.symbols["data"].value == 0
    assert run_with_both(build, "all.o") == "7"


def test_garbage_collection(build):
    build.compile("a.cc", SHARED_CXX + """
        int absent();
        int unused() { return next() + absent(); }
        extern "C" int root() { return std::puts("root"); }""", "-g -ffunction-sections")
    build.compile("main.cc", SHARED_CXX + 'extern "C" int root(); int main() { root(); return next() - 1; }')
    combined = combine(build, "a.o --gc-sections -u root")
    assert not combined.symbols.keys() & {"_Z6unusedv", "_Z4nextv"}
    assert run_with_both(build, "all.o main.o") == "root\n"
    assert_mentions(build.link_error("-r a.o --gc-sections", direct=True), "-e", "-u")


@pytest.mark.only_on("x86_64")
@pytest.mark.beyond_gnu
def test_notes(build):
    build.compile("a.c", "void a(void) {}", "-fcf-protection=full")
    build.compile("b.c", "void b(void) {}", "-fcf-protection=branch -Wa,--execstack")
    build.compile("c.s", '.section .gnu.warning.a; .string "do not"; .section .note.GNU-stack')
    combined = combine(build, "a.o b.o")
    assert "feature: IBT\n" in combined.readelf("-n")
    assert combined.sections[".note.GNU-stack"].flags == "X"
    assert combine(build, "a.o b.o -z noexecstack").sections[".note.GNU-stack"].flags == ""
    assert combine(build, "a.o c.o").contents(".gnu.warning.a") == b"do not\0"


@pytest.mark.only_on("riscv64")
@pytest.mark.beyond_gnu
def test_relaxation_keeps_the_alignment_of_joined_code(build):
    build.compile("a.s", ".globl a\na: call b")
    build.compile("b.s", ".option norelax\n.balign 64\n.globl b\nb: ret")
    combine(build, "a.o b.o")
    for linker in build, build.gnu:
        assert linker.program("all.o -e a", direct=True).symbols["b"].value % 64 == 0


@pytest.mark.beyond_gnu
def test_significant_addresses_survive(build):
    clang = build.using("clang")
    clang.compile("a.c", "int a(int x) { return x * 7; } int b(int x) { return x * 7; }", "-O2 -ffunction-sections")
    clang.compile("c.c", "int c(int x) { return x * 7; } int (*taken)(int) = c;", "-O2 -ffunction-sections")
    build.main("", "")
    assert ".llvm_addrsig" in combine(build, "a.o c.o").sections
    symbols = build.program("main.o all.o -Wl,--icf=safe").symbols
    assert symbols["a"].value == symbols["b"].value != symbols["c"].value


@pytest.mark.only_on("x86_64")
def test_more_sections_than_sixteen_bits_can_count(build):
    count = 66000
    build.compile("many.s", "".join(f'.section .data.{i}, "aw"\n.globl v{i}\nv{i}: .long {i}\n' for i in range(count))
                  + '.data\n.globl last\nlast: .quad .data.65999\n.section .note.GNU-stack')
    build.main("extern int v65400, *last;", 'printf("%d %d", v65400, *last);')
    build.ld("-r many.o main.o -o all.o")
    assert build.run(build.program("all.o")) == "65400 65999"


@pytest.mark.parametrize("compiler, inputs", [("gcc", "a.o b.o"), ("gcc", "a.o b.o plain.o"),
                                              ("clang", "a.o b.o plain.o")])
def test_intermediate_code(build, compiler, inputs):
    build = build.using(compiler)
    build.compile("a.c", "int b(void), plain(void); int a(void) { return b() + plain(); }", "-O2 -flto")
    build.compile("b.c", '__attribute__((visibility("hidden"))) int b(void) { return 2; }', "-O2 -flto")
    build.compile("plain.c", "int plain(void) { return 10; }")
    build.main("int a(void), b(void);", 'printf("%d", a() + b());')
    build.cc("-r -flto -nostdlib -o all.o", inputs)
    assert run_with_both(build, "main.o all.o", "" if "plain" in inputs else "plain.o") == "14"


@pytest.mark.only_on("x86_64")
@pytest.mark.beyond_gnu
def test_group_that_intermediate_code_wins(build):
    for name, flags in ("a", "-O2 -flto"), ("b", ""):
        build.compile(f"{name}.cc", SHARED_CXX + f"int {name}() {{ return next(); }}", flags)
    build.compile("main.cc", SHARED_CXX + 'int a(), b(); int main() { a(); std::printf("%d", b()); }')
    build.cc("-r -nostdlib a.o b.o -o all.o")
    assert run_with_both(build, "main.o all.o") == "2"


def test_gcc_intermediate_code_passes_through_without_a_plugin(build):
    build.compile("a.c", "int a(void) { return 1; }", "-flto")
    build.main("int a(void);", 'printf("%d", a());', "-flto")
    combine(build, "main.o a.o")
    assert run_with_both(build, "all.o") == "1"


@pytest.mark.beyond_gnu
def test_ordinary_code_is_not_lost_beside_intermediate_code(build):
    build.main("int a(void);", 'printf("%d", a());')
    build.compile("a.c", "int a(void) { return 1; }", "-flto")
    assert_mentions(build.link_error("-r main.o a.o", direct=True), "a.o", "main.o", "gcc -r")
    combine(build, "main.o", build.compile("a.c", "int a(void) { return 1; }", "-flto -ffat-lto-objects"))
    assert run_with_both(build, "all.o") == "1"


@pytest.mark.beyond_gnu
@pytest.mark.only_on("x86_64")
def test_start_files_of_a_static_program_can_be_combined(build):
    """crtbeginT.o tells the unwinder where its own, empty, .eh_frame lies among the records."""
    build.compile("main.cc", '#include <cstdio>\nint main() { try { throw 7; } catch (int n) { printf("%d", n); } }')
    first = build.compile("first.cc", "inline int f() { return 1; } int g() { return f(); }")
    second = build.compile("second.cc", "inline int f() { return 1; } int h() { return f(); }")
    crt1, crti, begin, end, crtn = (build.tool("gcc", f"-print-file-name={name}.o").strip()
                                    for name in ("crt1", "crti", "crtbeginT", "crtend", "crtn"))
    combined = combine(build, crt1, crti, second, begin, "main.o")
    assert run_with_both(build, "-static -nostdlib", first, combined, "-Wl,--start-group -lstdc++ -lgcc -lgcc_eh",
                         "-lc -Wl,--end-group", end, crtn) == "7"


@pytest.mark.beyond_gnu
def test_folding_is_left_to_the_final_link(build):
    result = build.ld("-r --icf=all", build.compile("x.c", "int x;"))
    assert "warning: --icf has no effect with -r; give it to the final link" in result.stderr
