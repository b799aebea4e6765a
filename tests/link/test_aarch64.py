"""What is particular to AArch64: relocation fields, code models, thunks, errata and branch protection."""

import re
import struct

import pytest
from support import assert_mentions

pytestmark = pytest.mark.only_on("aarch64")

MIB = 1 << 20
EXIT = "mov x8, #93\nsvc #0"
BTI_NOTE = """
    .pushsection .note.gnu.property, "a"
    .balign 8
    .long 4, 16, 5
    .asciz "GNU"
    .long 0xc0000000, 4, 1, 0
    .popsection
"""


def padding(build, name, mebibytes):
    """Code that takes no room in its object."""
    source = f'.section .text.{name}, "ax", @nobits\n.skip {mebibytes * MIB}\n{BTI_NOTE}'
    return build.compile(f"{name}.s", source, "-Wa,-W")


def words_at(elf, symbol, count):
    return struct.unpack(f"<{count}I", elf.read(elf.symbols[symbol].value, 4 * count))


def test_fields_are_filled_as_gnu_ld_does(build):
    accesses = ["ldrb w0", "ldrh w0", "ldr w0", "ldr x0", "ldr q0"]
    lines = [f"{access}, [x1, :lo12:data+16]" for access in accesses]
    lines += [f"{access}, [x1, :tprel_lo12{check}:local]" for access in accesses[:4] for check in ("", "_nc")]
    lines += [f"{access}, [x1, :dtprel_lo12{check}:local]" for access in accesses[:4] for check in ("", "_nc")]
    lines += [f"movz x0, :{field}" for field in (
        "abs_g0:small", "abs_g1:data", "abs_g2:data", "abs_g3:huge", "abs_g0_s:negative", "abs_g1_s:negative",
        "abs_g2_s:data", "prel_g0:before", "prel_g1:data", "prel_g2:before", "prel_g3:data", "tprel_g0:local",
        "tprel_g1:local", "tprel_g2:local", "dtprel_g0:local", "dtprel_g1:local", "dtprel_g2:local")]
    lines += [f"movk x0, :{field}" for field in (
        "abs_g0_nc:huge", "abs_g1_nc:huge", "abs_g2_nc:huge", "prel_g0_nc:data", "prel_g1_nc:before",
        "prel_g2_nc:before", "tprel_g0_nc:local", "tprel_g1_nc:local", "dtprel_g0_nc:local", "dtprel_g1_nc:local")]
    lines += [f"add x0, x0, :{field}" for field in (
        "lo12:data+3", "tprel_hi12:local+8192", "tprel_lo12:local", "tprel_lo12_nc:local", "dtprel_hi12:local+8192",
        "dtprel_lo12:local", "dtprel_lo12_nc:local")]
    lines += [f"{instruction} {symbol}" for symbol in ("before", "after")
              for instruction in ("b", "bl", "b.eq", "cbz x0,", "tbz x0, #3,", "ldr x0,", "adr x0,", "adrp x0,")]
    lines += ["adr x0, data+3", "adrp x0, :pg_hi21_nc:data", ".2byte small, before-.", ".4byte data, data-.",
              ".8byte huge, before-."]
    build.compile("before.s", ".globl before, _start\n.balign 16\n_start: before: ret")
    build.compile("use.s", "\n".join(lines))
    build.compile("after.s", """
        .globl after, data, local
        .balign 4
        after: ret
        .data
        .skip 0x1230
        data: .skip 32
        .section .tdata, "awT"
        .skip 0x120
        local: .skip 32""")
    arguments = ["before.o use.o after.o -Ttext=0x500000 -Tdata=0x580000 --defsym=small=0x1234",
                 "--defsym=huge=0x123456789abcdef0 --defsym=negative=0xffffffffffffedcb"]
    ours = build.program(*arguments, direct=True)
    assert ours.contents(".text") == build.gnu.program(*arguments, direct=True, output="gnu").contents(".text")


@pytest.mark.parametrize("code, cause", [
    ("ldr x0, [x0, :lo12:data+4]", "multiple of 8"), ("adr x0, data", "out of range"), ("b.eq data", "out of range"),
    ("movz x0, :abs_g0:data", "out of range"), ("adrp x0, :got:data+8", "not supported")])
@pytest.mark.beyond_gnu
def test_value_that_does_not_fit_is_refused(build, code, cause):
    build.compile("use.s", f".globl _start, data\n_start: {code}\n.data\n.balign 8\ndata: .quad 0")
    assert_mentions(build.link_error("use.o -Tdata=0x10000000", direct=True), "use.o", "data", cause)


@pytest.mark.parametrize("flags, kind", [
    ("-mcmodel=tiny", "-pie"), ("-mcmodel=tiny", "-shared"), ("-mcmodel=tiny -mtls-dialect=trad", "-shared"),
    ("-mcmodel=large -fno-PIC -mtls-size=48", "-no-pie"), ("-mcmodel=tiny -fno-PIC -mtls-size=12", "-no-pie"),
    ("-fno-PIC -fpic", "-shared"), ("-mtls-dialect=trad", "-pie")])
def test_code_models(build, flags, kind):
    build.library("x", "int imported = 1; __thread int imported_local = 2;")
    build.compile("use.c", """
        extern int imported;
        extern __thread int imported_local;
        int own = 3;
        __thread int own_local = 4;
        int use(void) { return ++imported + 10 * ++imported_local + 100 * ++own + 1000 * ++own_local; }""",
                  "-O1", flags)
    build.main("int use(void);", "return use() != 5432;")
    if kind == "-shared":
        build.run(build.program("main.o", build.shared("use.o -lx"), "-lx"))
    else:
        build.run(build.program("main.o use.o -lx", kind))


@pytest.mark.parametrize("kind", ["-pie", "-no-pie", "-shared"])
def test_calls_cross_more_than_a_branch_reaches(build, kind):
    build.compile("near.c", """
        int far(int), middle(int);
        int near(int n) { return n ? far(n - 1) + 1 : 0; }""", "-O2")
    build.compile("middle.c", "int near(int); int middle(int n) { return near(n); }", "-O2")
    build.compile("far.c", """
        int middle(int), puts(const char *);
        __attribute__((section(".text.unlikely"), noinline)) static int early(int n) { puts("back"); return middle(n); }
        int far(int n) { return early(n) + 10; }""", "-O2")
    build.main("int near(int);", "return near(2) != 22;")
    code = ["near.o", padding(build, "a", 70), padding(build, "b", 70), "middle.o", padding(build, "c", 130), "far.o",
            "-Wl,--build-id=none"]
    linked = build.shared(code) if kind == "-shared" else build.program("main.o", code, kind)
    assert linked.symbols["far"].value - linked.symbols["near"].value > 256 * MIB
    assert build.run(build.program("main.o", linked) if kind == "-shared" else linked) == "back\nback\n"
    linked.path.unlink()


def test_thunks_start_a_named_section(build):
    build.compile("start.s", f'.section big, "ax"\n.globl _start\n_start: b far\n.skip {66 * MIB}')
    build.compile("far.s", f'.section .far, "ax"\n.globl far\nfar: mov x0, #7\n{EXIT}')
    program = build.program("start.o far.o --section-start=.far=0x20000000 -Map=map", direct=True)
    assert program.sections["big"].type == "PROGBITS"
    build.run(program, status=7)
    program.path.unlink()


def test_thunks_push_other_branches_out_of_reach(build):
    """The first call reaches by a hair, until the island for the many others comes between."""
    calls = "\n".join(f"bl far + {4 * i}" for i in range(3000))
    build.compile("start.s", f".globl _start\n_start: mov x0, #0\nbl edge\n{calls}\nsub x0, x0, #3001\n{EXIT}")
    build.compile("edge.s", ".globl edge\nedge: add x0, x0, #1\nret")
    build.compile("far.s", ".globl far\nfar:\n.rept 3000\nb 1f\n.endr\n1: add x0, x0, #1\nret")
    build.compile("gap.s", f'.section .text.gap, "ax", @nobits\n.skip {128 * MIB - 16384}', "-Wa,-W")
    program = build.program("start.o gap.o edge.o", padding(build, "rest", 1), "far.o", direct=True)
    build.run(program)
    program.path.unlink()


@pytest.mark.parametrize("address", [0x20000000, 0x300000000])
@pytest.mark.parametrize("callee", ["far", "fixed"])
def test_call_to_a_given_address(build, address, callee):
    build.compile("start.s", f"""
        .globl _start, far
        _start: bl {callee}
        {EXIT}
        .section .far, "ax"
        far: mov x0, #7
        ret""")
    build.run(build.program(f"start.o --section-start=.far={address:#x} --defsym=fixed={address:#x}", direct=True),
              status=7)


@pytest.mark.beyond_gnu
@pytest.mark.parametrize("address", [0x20000000, 0x123456789abc, 0xffff800012345678])
def test_thunk_is_named_and_shown_as_code(build, address):
    build.compile("start.s", ".globl _start\n_start: bl far\nb own\n.long 7\n.section .own, \"ax\"\nown: ret")
    arguments = f"start.o --defsym=far={address:#x} --section-start=.own=0x30000000 --emit-relocs"
    program = build.program(arguments, direct=True)
    listing = build.tool("objdump", "-dr -j .text", program)
    assert re.search(r"bl\s.*<__far_veneer>\n.*CALL26\s+far\n.*b\s.*<__.own_veneer>", listing)
    thunk = listing.partition("<__far_veneer>:")[2].partition("\n\n")[0]
    assert re.search(r"br\s+x16", thunk) and not program.lint
    if address >> 32:
        first, second, third = (int(part, 16) for part in re.findall(r"mov\w*\s+x16, #(\w+)", thunk))
        assert first & ~0xffffffff0000 | second << 16 | third << 32 == address
    assert "__far_veneer" not in build.program(arguments, "-x", direct=True).symbols


@pytest.mark.beyond_gnu
def test_thunk_lands_on_a_branch_target(build):
    build.compile("start.s", f"{BTI_NOTE}\n.globl _start\n_start: bti c\nbl far\n{EXIT}")
    build.compile("far.s", f"{BTI_NOTE}\n.globl far\nfar: mov x0, #7\nret")
    program = build.program("start.o", padding(build, "gap", 130), "far.o", direct=True)
    assert "BTI" in program.readelf("-n")
    assert words_at(program, "__far_bti_veneer", 1) == (0xd503245f,)
    build.run(program, status=7)
    program.path.unlink()


def test_call_of_a_missing_weak_function_is_skipped(build):
    build.compile("start.s", f".weak absent\n.globl _start\n_start: mov x0, #7\nbl absent\nb absent\n{EXIT}")
    build.run(build.program("start.o -Ttext=0x20000000", direct=True), status=7)


def test_missing_weak_symbol_is_at_the_place_that_measures_from_it(build):
    build.compile("start.s", """
        .weak absent
        .globl _start
        _start: adr x0, absent
        adrp x0, absent
        ldr x0, absent
        movz x0, :prel_g0:absent
        .4byte absent + 8 - .
        .8byte absent - .""")
    arguments = "start.o -Ttext=0x200000000"
    ours, gnu = build.program(arguments, direct=True), build.gnu.program(arguments, direct=True, output="gnu")
    assert ours.contents(".text") == gnu.contents(".text")


ERRATUM = """
    .globl _start, at_ff8, at_ffc, harmless, constants
    .macro page_end label, offset
        b \\label
        .balign 4096
        .skip \\offset
        \\label:
    .endm
    _start:
    page_end at_ff8, 0xff8
        adrp x1, one
        str xzr, [sp, #-16]
        ldr x0, [x1, :lo12:one]
    page_end at_ffc, 0xffc
        adrp x1, :got:two
        stp x2, x3, [sp, #-16]
        add x0, x0, x0
        ldr x1, [x1, :got_lo12:two]
        ldr x1, [x1]
        add x0, x0, x1
    page_end harmless, 0xff0
        adrp x1, one
        str xzr, [sp, #-16]
        ldr x1, [x1, :lo12:one]
        mov x8, #93
        svc #0
    page_end constants, 0xff8
        .long 0x90000001, 0xf81f03ff, 0xf9400020
    .data
    .balign 8
    .globl two
    one: .quad 1
    two: .quad 20
"""


def is_branch(word):
    return word >> 26 == 5


@pytest.mark.beyond_gnu  # which turns an ADRP into an ADR where it can
@pytest.mark.parametrize("is_fixed", [False, True])
def test_erratum_843419(build, is_fixed):
    build.compile("start.s", ERRATUM)
    program = build.program("start.o -Tdata=0x10000000", "--fix-cortex-a53-843419" * is_fixed, direct=True)
    build.run(program, status=22)
    assert is_branch(words_at(program, "at_ff8", 3)[2]) == is_fixed
    assert is_branch(words_at(program, "at_ffc", 4)[3]) == is_fixed
    assert ("__erratum_veneer" in program.symbols) == is_fixed
    assert not any(map(is_branch, words_at(program, "harmless", 3)))
    assert words_at(program, "constants", 3) == (0x90000001, 0xf81f03ff, 0xf9400020)


@pytest.mark.parametrize("is_fixed", [False, True])
def test_erratum_835769(build, is_fixed):
    build.compile("start.s", f"""
        .globl _start, risky, narrow, constants
        _start: mov x1, #3
        risky: str x1, [sp, #-16]
        madd x0, x1, x1, x1
        narrow: str x1, [sp, #-16]
        madd w0, w1, w1, w0
        {EXIT}
        constants: .long 0xf81f03e1, 0x9b010420""")
    program = build.program("start.o", "--fix-cortex-a53-835769" * is_fixed, direct=True)
    build.run(program, status=21)
    assert is_branch(words_at(program, "risky", 2)[1]) == is_fixed
    assert not is_branch(words_at(program, "narrow", 2)[1])
    assert words_at(program, "constants", 2) == (0xf81f03e1, 0x9b010420)


def protected_library(build, *options):
    build.compile("greet.c", 'int puts(const char *); int greet(void) { return puts("hello") < 0; }',
                  "-mbranch-protection=standard")
    build.main("int greet(void);", "return greet();")
    return build.shared("greet.o -nostartfiles", *options)


def test_protected_library_binds_lazily(build):
    library = protected_library(build)
    assert "BTI, PAC" in library.readelf("-n") and "AARCH64_BTI_PLT" in library.dynamic
    assert build.run(build.program("main.o", library)) == "hello\n"


def test_one_unmarked_object_turns_protection_off(build):
    build.compile("plain.c", "int plain(void) { return 0; }")
    library = protected_library(build, "plain.o")
    assert "BTI" not in library.readelf("-n") and "AARCH64_BTI_PLT" not in library.dynamic
    assert_mentions(build.cc("-shared greet.o plain.o -nostartfiles -Wl,-z,force-bti -o lib.so").stderr,
                    "plain.o", "BTI")
    assert "BTI" in library.readelf("-n")


@pytest.mark.beyond_gnu
def test_unmarked_object_can_be_an_error(build):
    build.compile("plain.c", "int plain(void) { return 0; }")
    assert_mentions(build.link_error("-shared plain.o -z bti-report=error", direct=True), "plain.o", "BTI")


def test_plt_authenticates_its_pointers(build):
    library = protected_library(build, "-Wl,-z,pac-plt")
    assert "AARCH64_PAC_PLT" in library.dynamic
    assert re.search(r"autia1716\n.*br\s+x17", build.tool("objdump", "-d -j .plt", library))
    # glibc does not sign them, so this takes a processor on which the check does nothing.
    assert build.run(build.program("main.o", library), env={"QEMU_CPU": "cortex-a53"}) == "hello\n"


@pytest.mark.parametrize("option, size", [("", 0x10000), ("-Wl,-z,max-page-size=4096", 0x1000)])
def test_page_size(build, option, size):
    build.main("int data = 1; int *const fixed = &data;", "return --*fixed;")
    program = build.program("main.o", option)
    loads = program.segments("LOAD")
    assert all(load.alignment == size and (load.address - load.offset) % size == 0 for load in loads)
    assert all((a.address + a.memory_size - 1) // size < b.address // size for a, b in zip(loads, loads[1:]))
    relro, = program.segments("GNU_RELRO")
    assert (relro.address + relro.memory_size) % size == 0
    build.command(build.machine.emulator, "-p", str(size), program)
