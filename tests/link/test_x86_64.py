"""What is particular to x86-64: relaxation, code models, and control-flow protection."""

import re

import pytest
from support import Elf, assert_mentions

pytestmark = pytest.mark.only_on("x86_64")

GOT_USES = """
    .globl use, value, three
    use:
        mov value@GOTPCREL(%rip), %r9
        xor %ecx, %ecx
        add value@GOTPCREL(%rip), %rcx
        cmp value@GOTPCREL(%rip), %r9
        jne 1f
        push %rcx
        call *three@GOTPCREL(%rip)
        pop %rcx
        add %eax, (%rcx)
    1:  jmp *three@GOTPCREL(%rip)
    three: mov $3, %eax
        ret
    .data
    value: .long 4
    .section .note.GNU-stack, ""
"""


def disassemble(build, elf, function):
    return build.tool("objdump", f"--disassemble={function}", elf)


@pytest.mark.parametrize("flags", ["-pie", "-no-pie", "-static", "-static-pie", "-pie -Wl,--no-relax"])
def test_got_loads_are_relaxed(build, flags):
    build.main("extern int value, use(void);", "return use() != 3 || value != 7;")
    program = build.program("main.o", build.compile("use.s", GOT_USES), flags)
    build.run(program)
    assert bool(re.search(r"(call|jmp) +\*", disassemble(build, program, "use"))) == ("--no-relax" in flags)


def test_got_load_of_an_interposable_symbol_stays(build):
    build.shared(build.compile("use.s", GOT_USES))
    build.main("int value = 10, use(void); int three(void) { return 5; }", "return use() != 5 || value != 15;")
    build.run(build.program("main.o lib.so"))


@pytest.mark.parametrize("model", ["medium", "large"])
@pytest.mark.parametrize("flags, kind", [("-fPIC", "-pie"), ("-fno-PIC", "-no-pie"), ("-fPIC", "shared")])
def test_code_models(build, model, flags, kind):
    build.compile("big.c", """
        #include <stdio.h>
        char zeroed[1 << 20], filled[1 << 17] = {1};
        const char constant[1 << 17] = {2};
        __thread int shared_tls = 3;
        static __thread int local_tls = 4;
        void report(int i) {
            printf("%d%d%d%d%d", zeroed[i], filled[i], constant[i], shared_tls++, local_tls++);
        }""", f"-O1 -mcmodel={model}", flags)
    build.main("void report(int);", "report(0);")
    inputs = build.shared("big.o") if kind == "shared" else ["big.o", kind]
    assert build.run(build.program("main.o", inputs)) == "01234"


def test_large_data_does_not_part_small_data_from_code(build):
    build.compile("huge.c", "char huge[3UL << 30]; char *last(void) { return &huge[sizeof huge - 1]; }",
                  "-mcmodel=medium")
    build.main("char *last(void); static int small;", "*last() = 1; return small;")
    build.run(build.program("huge.o main.o"))


def test_narrow_and_size_relocations(build):
    build.compile("table.s", """
        .data
        .globl table
        table: .quad object@SIZE
        .long object@SIZE + 1
        .short number
        .byte number, 0
        .quad object - .
        """)
    build.compile("object.c", "char object[24];")
    program = build.program("table.o object.o --defsym=number=0x42 -e table -z noexecstack", direct=True)
    table, target = (program.symbols[name].value for name in ("table", "object"))
    fields = [(24, 8), (25, 4), (0x42, 2), (0x42, 2), (target - table - 16, 8)]
    assert program.read(table, 24) == b"".join(value.to_bytes(size, "little", signed=True) for value, size in fields)


def test_local_exec_cannot_go_in_a_library(build):
    build.compile("x.c", "__thread int value; int f(void) { return value; }", "-fno-PIC -ftls-model=local-exec")
    assert_mentions(build.link_error("-shared x.o"), "x.o", "value", "-fPIC")


def features_of(elf):
    return set(re.findall(r"\b(IBT|SHSTK)\b", elf.readelf("-n")))


@pytest.mark.parametrize("second, flags, features", [
    ("full", "", "IBT SHSTK"), ("branch", "", "IBT"), ("none", "", ""), ("none", "-z ibt", "IBT"),
    ("branch", "-z shstk", "IBT SHSTK")])
def test_feature_holds_only_if_every_input_has_it(build, second, flags, features):
    build.compile("a.c", "void a(void) {}", "-fcf-protection=full")
    build.compile("b.c", "void b(void) {}", f"-fcf-protection={second}")
    library = build.shared("a.o b.o", flags, direct=True)
    assert features_of(library) == set(features.split())
    assert bool(library.segments("GNU_PROPERTY")) == bool(features)


def test_cet_report_names_the_input(build):
    build.compile("plain.c", "void f(void) {}", "-fcf-protection=none")
    assert_mentions(build.link_error("-shared plain.o -z cet-report=error", direct=True), "plain.o", "IBT")


def test_needed_isa_levels_add_up(build):
    build.compile("a.c", "void a(void) {}", "-march=x86-64-v2 -mneeded")
    assert re.search(r"ISA needed: .*v2.*v3", build.shared("a.o -z x86-64-v3", direct=True).readelf("-n"))


@pytest.mark.parametrize("binding", ["lazy", "now"])
def test_ibt_plt_entries_are_branch_targets(build, binding):
    build.compile("lib.c", 'int puts(const char *); void greet(void) { puts("hello"); }', "-fcf-protection")
    library = build.shared(f"lib.o -Wl,-z,ibtplt,-z,{binding}")
    entry, = re.findall(r"call +(\w+) ", disassemble(build, library, "greet"))
    assert library.read(int(entry, 16), 4) == bytes.fromhex("f30f1efa")
    build.main("void greet(void);", "greet();")
    assert build.run(build.program("main.o lib.so")) == "hello\n"


def test_called_weak_function_keeps_the_address_zero(build):
    build.compile("use.s", """
        .weak absent
        .globl use
        use: lea absent(%rip), %rax
        ret
        call absent@PLT
        .section .note.GNU-stack""")
    build.main("void *use(void);", "return use() != NULL;")
    build.run(build.program("main.o use.o -no-pie"))


@pytest.mark.parametrize("kind, visibility", [("-pie", ""), ("-pie", ".hidden absent"), ("-shared", ".hidden absent")])
def test_distance_to_an_absent_symbol_is_refused_if_the_code_can_move(build, kind, visibility):
    build.compile("use.s", f".weak absent; {visibility}; .globl _start; _start: lea absent(%rip), %rax")
    message = build.link_error(kind, "use.o", direct=True)
    assert "absent" in message and "R_X86_64_PC32" in message


@pytest.mark.beyond_gnu
def test_tls_call_without_its_prefix_is_refused(build):
    """Relaxing it would overwrite the instruction before."""
    build.compile("use.s", """
        .globl _start, __tls_get_addr
        _start: nop
        lea local@tlsgd(%rip), %rdi
        .byte 0x66, 0x66, 0x48
        call __tls_get_addr@PLT
        __tls_get_addr: ret
        .section .tbss, "awT"
        local: .long 0""")
    assert_mentions(build.link_error("use.o", direct=True), "use.o", "R_X86_64_TLSGD", "ABI")


def apx_object(build, code, relocation, symbol):
    """Debian 12 has no assembler that knows these relocations, so one is renumbered."""
    path = build / build.compile("use.s", f"""
        .globl use, value, local
        use: .byte {code}
        .reloc ., R_X86_64_PC32, {symbol} - 4
        .long 0
        .data
        value: .quad 0
        .section .tbss, "awT"
        local: .quad 0""")
    contents = bytearray(path.read_bytes())
    contents[Elf(path).sections[".rela.text"].offset + 8] = relocation
    path.write_bytes(contents)
    return path


@pytest.mark.beyond_gnu
@pytest.mark.parametrize("code, relocation, symbol, in_program, slot", [
    ("0xd5, 0x4c, 0x8b, 0x0d", 43, "value", r"leaq.*%r25 .*<value>", "GLOB_DAT"),
    ("0x62, 0xf4, 0xfc, 0x10, 0x03, 0x0d", 49, "value", r"addq.*%rip\), %rcx, %r16", "GLOB_DAT"),
    ("0xd5, 0x48, 0x8b, 0x0d", 44, "local", r"movq.*%rip\), %r17", "TPOFF64"),
    ("0x62, 0xf4, 0xfc, 0x10, 0x03, 0x0d", 50, "local", r"addq.*%rip\), %rcx, %r16", "TPOFF64"),
    ("0xd5, 0x4c, 0x8d, 0x0d", 45, "local", r"movq\s+\$-0x8, %r25", "TLSDESC")])
def test_apx_instructions(build, code, relocation, symbol, in_program, slot):
    def listing(elf):
        return build.command("llvm-objdump-19 -d", elf).stdout

    def address_used(elf):
        return int(re.search(r"# 0x(\w+)", listing(elf))[1], 16)

    use = apx_object(build, code, relocation, symbol)
    program, library = build.program(use, "-e use", direct=True), build.shared(use, direct=True)
    assert re.search(in_program, listing(program))
    if "%rip" in in_program:
        held = int.from_bytes(program.read(address_used(program), 8), "little", signed=True)
        assert held == (-8 if symbol == "local" else program.symbols["value"].value)
    assert [(entry.offset, entry.type) for entry in library.relocations] == [(address_used(library), slot)]
