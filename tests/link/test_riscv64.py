"""What is particular to RISC-V: relaxation, label differences, the global pointer, and merged ABI information."""

import re
from random import Random

import pytest
from support import assert_mentions

pytestmark = pytest.mark.only_on("riscv64")

EXIT = "li a7, 93\necall"
NEW_ASSEMBLER = "llvm-mc-19 -triple=riscv64 -mattr=+c,+d,+relax -target-abi=lp64d -filetype=obj"


def instructions(build, elf, function):
    listing = build.tool("objdump", f"--disassemble={function} --no-show-raw-insn -M no-aliases", elf)
    return [" ".join(line.split()) for line in re.findall(r"^ +\w+:\t([^#\n]*)", listing, re.MULTILINE)]


def mnemonics(build, elf, function):
    return [line.split()[0] for line in instructions(build, elf, function)]


def function(name, body):
    return f".globl {name}\n.type {name}, @function\n{name}:\n{body}\n.size {name}, . - {name}\n"


def assemble_with_llvm(build, name, source):
    build.command(NEW_ASSEMBLER, build.write(f"{name}.s", source), f"-o {name}.o")


@pytest.mark.parametrize("gap, flags, option, expected", [
    (0, "", "", ["jal", "c.j"]),
    (0, "-march=rv64g", "", ["jal", "jal"]),
    (4096, "", "", ["jal", "jal"]),
    (1 << 20, "", "", ["auipc", "jalr"] * 2),
    (0, "", "--no-relax", ["auipc", "jalr"] * 2),
    (0, "-mno-relax", "", ["auipc", "jalr"] * 2)])
def test_calls_take_the_shortest_form(build, gap, flags, option, expected):
    build.compile("start.s", function("_start", "call three\ntail finish"), flags)
    build.compile("rest.s", f".skip {gap}\n" + function("three", "li a0, 3\nret") + function("finish", EXIT))
    program = build.program("start.o rest.o", option, direct=True)
    build.run(program, status=3)
    assert mnemonics(build, program, "_start") == expected


def test_alignment_may_hold_a_callee_back(build):
    """The tail call starts just within the reach of c.j. Then it moves, and its callee does not."""
    build.compile("start.s", function("_start", "call 1f\n" * 8 + "tail finish\n1: li a0, 3\nret\n.skip 2000"))
    build.compile("rest.s", ".option norelax\n.balign 64\n" + function("finish", EXIT))
    build.run(build.program("start.o rest.o", direct=True), status=3)


@pytest.mark.beyond_gnu
def test_padding_without_compressed_instructions(build):
    build.compile("start.s",
                  ".option norvc\n" + function("_start", "tail finish\n.balign 8") + function("finish", EXIT))
    assert build.program("start.o", direct=True).symbols["finish"].value % 8 == 0


def random_code(random, count):
    """Each function adds its number to a0 and goes on to the next. Returns the sources, and each alignment."""
    sources, alignments = [[] for _ in range(3)], {}
    for number in range(count):
        body = [f"addi a0, a0, {number}"]
        for _ in range(random.randrange(6)):
            body.append(random.choice([
                "call nothing", f".balign {2 << random.randrange(6)}", "la t0, table", "lla t0, table\nld t0, 0(t0)",
                f"j 1f\n.skip {2 * random.randrange(1200)}\n1:", "beqz zero, 1f\ncall absent\n1:"]))
        body.append(f"tail f{number + 1}")
        alignments[f"f{number}"] = alignment = 2 << random.randrange(7)
        section = random.choice([".text", f'.section .text.f{number}, "ax"'])
        random.choice(sources).append(f"""
            .weak absent
            {section}
            .balign {alignment}
            {function(f"f{number}", chr(10).join(body))}
            .L{number}:
            .section sizes, "aw"
            .balign 8
            .quad f{number}, .L{number}, .L{number} - f{number}""")
    return ["\n".join(source) for source in sources], alignments


def test_random_code_survives_relaxation(build, link_seed):
    count = 40
    sources, alignments = random_code(Random(link_seed), count)
    objects = [build.compile(f"part{i}.s", source) for i, source in enumerate(sources)]
    build.compile("start.s", f"""
        .globl table
        .option norelax
        {function("_start", "lla gp, __global_pointer$; li a0, 0; tail f0")}
        {function("nothing", "ret")}
        {function(f"f{count}", f"addi a0, a0, -{sum(range(count))}; snez a0, a0; {EXIT}")}
        .data
        .balign 8
        .skip 1024
        table: .quad 0""")
    program = build.program("start.o", objects, direct=True)
    build.run(program)
    assert all(program.symbols[name].value % alignment == 0 for name, alignment in alignments.items())
    table = memoryview(program.contents("sizes")).cast("Q")
    described = {(table[i], table[i + 1] - table[i], table[i + 2]) for i in range(0, len(table), 3)}
    assert described == {(symbol.value, symbol.size, symbol.size) for symbol in map(program.symbols.get, alignments)}


@pytest.mark.parametrize("model", ["medlow", "medany"])
@pytest.mark.parametrize("option, uses_gp", [("", True), ("-Wl,--no-relax", False), ("-Wl,--no-relax-gp", False)])
@pytest.mark.beyond_gnu
def test_small_data_is_reached_through_gp(build, model, option, uses_gp):
    build.compile("use.c", """
        char before[600] = {1};
        long small = 5;
        char large[100000];
        double use(void) { return ++small * 1.25 + ++large[90000]; }""", f"-O2 -fno-PIC -mcmodel={model}")
    build.main("double use(void);", "return use() != 8.5;")
    program = build.program("main.o use.o -no-pie", option)
    build.run(program)
    assert any("gp" in line for line in instructions(build, program, "use")) == uses_gp
    assert "__global_pointer$" in program.dynamic_symbols


@pytest.mark.parametrize("offset, expected", [(8, {"lw"}), (4096, {"lui", "add", "lw"})])
def test_near_thread_local_is_reached_through_tp(build, offset, expected):
    build.compile("use.s", function("use", """
        lui a0, %tprel_hi(local)
        add a0, a0, tp, %tprel_add(local)
        lw a0, %tprel_lo(local)(a0)
        ret""") + f'.section .tdata, "awT"\n.skip {offset}\nlocal: .long 7')
    build.main("int use(void);", "return use() != 7;")
    program = build.program("main.o use.o")
    build.run(program)
    assert {name.removeprefix("c.") for name in mnemonics(build, program, "use")[:-1]} == expected


def test_lower_half_far_from_its_upper_half(build):
    others = "lla t0, value\n" * 10
    build.compile("start.s", function("_start", f"""
        j 2f
        1: lw a0, %pcrel_lo(2f)(a0)
        {others}
        {EXIT}
        {others}
        2: auipc a0, %pcrel_hi(value)
        j 1b""") + ".data\nvalue: .long 7")
    build.run(build.program("start.o --no-relax", direct=True), status=7)


def test_lower_half_must_be_in_the_section_of_its_upper_half(build):
    build.compile("start.s", function("_start", "1: auipc a0, %pcrel_hi(_start)") + """
        .section .text.other, "ax"
        auipc a1, %pcrel_hi(2f)
        2: addi a0, a0, %pcrel_lo(1b)""")
    assert_mentions(build.link_error("start.o", direct=True), "start.o", ".text.other+0x4")


def test_low_address_is_reached_from_far_away(build):
    build.compile("start.s", function("_start", f"lla a0, low\naddi a0, a0, -2000\nsrli a0, a0, 8\n{EXIT}"))
    build.run(build.program("start.o -Ttext=0x200000000", f"--defsym=low={2000 + (7 << 8)}", direct=True), status=7)


@pytest.mark.parametrize("kind", ["-no-pie", "-pie", "-shared"])
def test_label_difference_needs_an_address_in_the_output(build, kind):
    build.library("x", "int imported;")
    build.compile("start.s", function("_start", "ret") + ".data\n.weak absent\n.long _start - ., absent - .")
    build.link("start.o", kind, direct=True, output="out")
    build.compile("use.s", ".data\n.long imported - .")
    assert_mentions(build.link_error("start.o use.o libx.so", kind, direct=True), "imported")


@pytest.mark.beyond_gnu
@pytest.mark.parametrize("definition, cause", [
    (".type label, @gnu_indirect_function\nlabel: ret", "only the loader knows"),
    ('.section .text.one, "axG", @progbits, one, comdat\nlabel: ret', "discarded")])
def test_label_difference_needs_a_fixed_label(build, definition, cause):
    build.compile("use.s", f"{definition}\n.data\n.long label - .")
    assert_mentions(build.link_error("-shared use.o use.o", direct=True), "use.o", "label", cause)


@pytest.mark.beyond_gnu
@pytest.mark.parametrize("flags", ['"a"', '""'])
def test_addend_of_a_section_symbol_moves_with_the_code(build, flags):
    build.compile("start.s", function("_start", "call finish\ncall finish") + function("finish", EXIT) + f"""
        .section pointer, {flags}
        .reloc ., R_RISCV_64, .text + 16
        .quad 0""")
    program = build.program("start.o", direct=True)
    assert program.symbols["finish"].value - program.symbols["_start"].value == 8
    assert int.from_bytes(program.contents("pointer"), "little") == program.symbols["finish"].value


@pytest.mark.beyond_gnu
@pytest.mark.parametrize("flags", ['"a"', '""'])
def test_label_differences_of_every_size(build, flags):
    assemble_with_llvm(build, "start", function("_start", "call finish\n" * 20) + function("finish", EXIT) + f"""
        .section sizes, {flags}
        .irp directive, .byte, .2byte, .4byte, .8byte, .uleb128
        \\directive finish - _start
        .endr""")
    sizes = b"".join((80).to_bytes(size, "little") for size in (1, 2, 4, 8))
    assert build.program("start.o", direct=True).contents("sizes") == sizes + bytes([0x80 | 80, 0])


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_debug_and_unwind_tables_follow_the_code(build, compiler):
    build.write("use.c", """
        void step(int);
        void use(int n) {
            for (int i = 0; i < n; i++)
                step(i);
            step(-1);
        }
        __attribute__((noinline)) void step(int n) { __asm__ volatile("" :: "r"(n)); }""")
    build.tool(compiler, "-S -O1 -gdwarf-4 -fno-PIC -fasynchronous-unwind-tables use.c")
    assembler = NEW_ASSEMBLER.replace("-19", "") if compiler == "clang" else build.machine.tool("as")
    build.command(assembler, "use.s -o use.o")
    arguments = "use.o -e use -Ttext=0x20000"
    ours, gnu = build.program(arguments, direct=True), build.gnu.program(arguments, direct=True, output="gnu")
    assert ours.contents(".text") == gnu.contents(".text") and "auipc" not in mnemonics(build, ours, "use")
    for table in "decodedline", "loc", "aranges":
        assert ours.readelf(f"--debug-dump={table}") == gnu.readelf(f"--debug-dump={table}")
    rows = [re.findall(r"pc=.*|^0{8}\w{8} .*", elf.readelf("--debug-dump=frames-interp"), re.MULTILINE)
            for elf in (ours, gnu)]
    assert rows[0] == rows[1] != []


DESCRIPTOR_USE = function("use", """
    1: auipc a1, %tlsdesc_hi(local)
    ld a2, %tlsdesc_load_lo(1b)(a1)
    addi a0, a1, %tlsdesc_add_lo(1b)
    jalr t0, 0(a2), %tlsdesc_call(1b)
    add a0, a0, tp
    lw a0, 0(a0)
    ret""")


@pytest.mark.beyond_gnu
@pytest.mark.parametrize("definition", ["x.o", "-lx"])
def test_program_needs_no_tls_descriptor(build, definition):
    assemble_with_llvm(build, "use", DESCRIPTOR_USE)
    build.library("x", "__thread int before[2000] = {1}, local = 7;")
    build.main("int use(void);", "return use() != 7;")
    build.run(build.program("main.o use.o", definition))


@pytest.mark.beyond_gnu
def test_library_has_a_tls_descriptor(build):
    """Debian 12's loader has none, so this follows the addresses instead."""
    assemble_with_llvm(build, "use", DESCRIPTOR_USE)
    library = build.shared("use.o", direct=True)
    slot, = re.findall(r"^(\w+) .* R_RISCV_TLSDESC .* local", build.command("llvm-readelf-19 -r", library).stdout, re.M)
    assert re.findall(r"# (\w+)", build.tool("objdump", "-d", library))[0] == slot.lstrip("0")


def test_attributes_and_flags_are_merged(build):
    build.compile("a.c", "int a(void) { return 1; }", "-march=rv64imafd_zbb")
    build.compile("b.c", "int b(void) { return 1; }", "-march=rv64imafdc_zba_zfh")
    ours, gnu = build.shared("a.o b.o", direct=True), build.gnu.shared("a.o b.o", direct=True, output="gnu")
    assert ours.readelf("-A") == gnu.readelf("-A") and ours.header["Flags"] == gnu.header["Flags"]
    assert_mentions(ours.readelf("-A"), "_c2p0", "_zba", "_zbb")
    segment, = ours.segments("RISCV_ATTRIBUT")
    assert ours.bytes[segment.offset:segment.offset + segment.file_size] == ours.contents(".riscv.attributes")
    combined = build.link("-r a.o b.o", direct=True, output="both.o")
    assert combined.readelf("-A") == gnu.readelf("-A") and combined.header["Flags"] == gnu.header["Flags"]


@pytest.mark.beyond_gnu
@pytest.mark.parametrize("other", ["soft.o", "soft.so"])
def test_calling_conventions_must_agree(build, other):
    build.compile("hard.c", "int hard(void) { return 1; }")
    build.shared(build.compile("soft.c", "int soft(void) { return 1; }", "-mabi=lp64"), direct=True, output="soft.so")
    assert_mentions(build.link_error("-shared hard.o", other, direct=True), "hard.o", other, "is lp64,", "is lp64d")


@pytest.mark.beyond_gnu
@pytest.mark.parametrize("tag, first, second, cause", [
    (4, 16, 8, "stack alignment"), (14, 1, 3, "atomic ABI"), (16, 1, 2, "x3")])
def test_attributes_must_agree(build, tag, first, second, cause):
    build.compile("a.s", f".attribute {tag}, {first}\nret")
    build.compile("b.s", f".attribute {tag}, {second}\nret")
    assert_mentions(build.link_error("-shared a.o b.o", direct=True), "a.o", "b.o", cause)


@pytest.mark.beyond_gnu
def test_corrupt_attributes(build):
    whole = (build / build.compile("a.s", "ret")).read_bytes()
    start = whole.index(b"riscv\0\x01") - 4
    build.write("a.o", whole[:start] + b"\xff" + whole[start + 1:])
    assert_mentions(build.link_error("-shared a.o", direct=True), "a.o", "corrupt attributes")


@pytest.mark.beyond_gnu
def test_library_of_data_alone_can_be_loaded(build):
    build.write("text", b"hello\0")
    library = build.shared("-m elf64lriscv -b binary text", direct=True)
    build.main("extern char _binary_text_start[];", "puts(_binary_text_start);")
    assert build.run(build.program("main.o", library)) == "hello\n"
