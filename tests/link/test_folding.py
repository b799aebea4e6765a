"""Identical code folding."""

import random
import re

import pytest

pytestmark = pytest.mark.beyond_gnu

SEPARATE = "-O1 -fno-inline -ffunction-sections -fdata-sections -fPIE"


def groups(elf, names):
    """The names, joined by "=" where they share an address."""
    by_address = {}
    for name in names.split():
        by_address.setdefault(elf.symbols[name].value, []).append(name)
    return " ".join("=".join(group) for group in by_address.values())


def test_only_what_behaves_alike_is_folded(build):
    for name, text in ("a", "same"), ("b", "same"), ("c", "other"):
        build.compile(f"{name}.c", f"""
            extern int shared;
            int own_{name} = 1;
            const char *text_{name}(void) {{ return "{text}"; }}
            int shared_{name}(void) {{ return shared; }}
            int private_{name}(void) {{ return own_{name}; }}""", SEPARATE)
    build.main("int shared; const char *text_b(void), *text_c(void);", 'printf("%s %s", text_b(), text_c());')
    program = build.program("main.o a.o b.o c.o -Wl,--icf=all")
    assert groups(program, "text_a text_b text_c") == "text_a=text_b text_c"
    assert groups(program, "shared_a shared_b private_a private_b") == "shared_a=shared_b private_a private_b"
    assert build.run(program) == "same other"


@pytest.mark.parametrize("seed", range(4))
def test_call_graphs_fold_as_far_as_they_can(build, seed):
    """Three copies of a graph with cycles, with a few changes, against a plain model of equivalence."""
    generator, size = random.Random(seed), 40
    pattern = [(generator.randrange(2), generator.choices([*range(max(0, i - 6), i), (i + 1) % size], k=2))
               for i in range(size)]
    graph = [(mark if generator.random() < 0.97 else 2, [callee + size * generator.choice([copy] * 30 + [0])
                                                         for callee in callees])
             for copy in range(3) for mark, callees in pattern]
    classes = [mark for mark, _ in graph]
    for _ in graph:
        signatures = [(classes[i], *(classes[callee] for callee in callees)) for i, (_, callees) in enumerate(graph)]
        classes = [signatures.index(signature) for signature in signatures]

    build.compile("x.s", "".join(
        f'.section .text.f{i}, "ax"\n.globl f{i}\n.hidden f{i}\nf{i}: .long {mark}, f{first} - ., f{second} - .\n'
        for i, (mark, (first, second)) in enumerate(graph)))
    library, again = (build.shared(f"x.o --icf=all --threads={n}", output=f"{n}.so", direct=True) for n in (1, 4))
    addresses = [library.symbols[f"f{i}"].value for i in range(len(graph))]
    assert [addresses.index(address) for address in addresses] == classes
    assert len(set(classes)) < len(graph)
    assert library.bytes == again.bytes


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_exception_tables_count(build, compiler):
    if (compiler, build.machine.name) == ("clang", "riscv64"):
        pytest.skip("each table names the type through a variable of its own object")
    build = build.using(compiler)
    for name, caught in ("a", "int"), ("b", "int"), ("c", "long"):
        build.compile(f"{name}.cc", f"""
            extern "C" int {name}(void (*action)()) {{
                try {{ action(); }} catch ({caught}) {{ return 1; }}
                return 0;
            }}""", SEPARATE, "-fno-PIE")
    build.compile("main.cc", """
        extern "C" int b(void (*)()), c(void (*)());
        int main() { return b([] { throw 1; }) + c([] { throw 1L; }) - 2; }""")
    program = build.program("main.o a.o b.o c.o -no-pie -Wl,--icf=all")
    assert groups(program, "a b c") == "a=b c"
    build.run(program)


def test_unwinding_rules_count(build):
    build.compile("x.s", "".join(
        f'.section .text.{name}, "ax"\n{name}: .cfi_startproc\nnop\n.cfi_def_cfa_offset {offset}\nnop\n.cfi_endproc\n'
        for name, offset in [("one", 16), ("two", 32), ("three", 16)]))
    assert groups(build.shared("x.o --icf=all", direct=True), "one two three") == "one=three two"


@pytest.mark.parametrize("defining, using", [("gcc", "gcc"), ("clang", "clang"), ("clang", "gcc"), ("gcc", "clang")])
def test_safe_folding_keeps_addresses_that_count(build, defining, using):
    names = "called also_called taken exported"
    build.using(defining).compile("x.c", "".join(f"int {name}(int x) {{ return 3 * x; }}" for name in names.split()),
                                  SEPARATE)
    build.using(using).main("int called(int), also_called(int), taken(int); int (*pointer)(int) = taken;",
                            "return called(1) - also_called(1);", "-O1")
    for mode, expected in ("safe", "called=also_called taken exported"), ("all", names.replace(" ", "=")):
        program = build.program(f"main.o x.o -Wl,--icf={mode},--export-dynamic-symbol=exported")
        assert groups(program, names) == expected
        build.run(program)


def test_safe_folding_keeps_addresses_that_the_assembler_resolved(build):
    for name in "a", "b":
        build.compile(f"{name}.c", f"static void tag(void) {{}} void *{name}(void) {{ return tag; }}", "-O1")
    build.main("void *a(void), *b(void);", "return a() == b();")
    build.run(build.program("main.o a.o b.o -Wl,--icf=safe"))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_data_and_named_sections_keep_their_addresses(build, compiler):
    build.using(compiler).compile("x.c", """
        const int first[2] = {1, 2}, second[2] = {1, 2};
        int third = 3, fourth = 3;
        const void *uses[] = {first, second};
        __attribute__((section("hooks"))) void fifth(void) {}""", SEPARATE)
    build.using(compiler).compile("y.c", '__attribute__((section("hooks"))) void sixth(void) {}', SEPARATE)
    names = "first second third fourth fifth sixth"
    assert groups(build.program(build.main("", ""), "x.o y.o -Wl,--icf=all"), names) == names


@pytest.mark.only_on("x86_64", "aarch64")  # on RISC-V, the padding is a part of the code
def test_kept_section_takes_the_strictest_alignment(build):
    build.compile("x.c", "int pad(void) { return 1; } void a(void) {} __attribute__((aligned(256))) void b(void) {}",
                  SEPARATE)
    library = build.shared("x.o -Wl,--icf=all")
    assert (groups(library, "a b"), library.symbols["b"].value % 256) == ("a=b", 0)


def test_report_and_debug_information(build):
    for name in "a", "b":
        build.compile(f"{name}.c", f"int {name}(int x) {{ return 3 * x; }}", "-g", SEPARATE)
    report = build.ld("-shared a.o b.o --icf=all --print-icf-sections -o lib.so").stdout
    assert report == "selected section a.o:(.text.a)\n  removing identical section b.o:(.text.b)\n"
    address = build.shared("a.o b.o --icf=all", direct=True).symbols["b"].value
    ranges = build.command("readelf --debug-dump=aranges lib.so").stdout
    assert [int(start, 16) for start in re.findall(r"^ +(\w{16}) 0+[1-9a-f]\w*$", ranges, re.M)] == [address, 0]
    assert re.search(rf"b\.c +1 +{address:#x}", build.command("readelf --debug-dump=decodedline lib.so").stdout)
