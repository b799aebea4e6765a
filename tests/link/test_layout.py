"""Options for addresses, segments, the order of sections and dynamic flags."""

import pytest
from support import assert_mentions


@pytest.fixture
def main(build):
    return build.main('char *word = "ran"; char zeroed[1 << 24];', "fputs(word, stdout); return zeroed[12345];")


def addresses_rise(elf, *names):
    addresses = [elf.symbols[name].value for name in names]
    return addresses == sorted(addresses)


def test_zeroed_data_takes_no_room_in_the_file(build, main):
    assert len(build.program(main).bytes) < 1 << 20


@pytest.mark.parametrize("size", [0x1000, 0x10000, 0x200000])
def test_max_page_size(build, main, size):
    program = build.program(main, f"-Wl,-z,max-page-size={size},-z,common-page-size=4096")
    for segment in program.segments("LOAD"):
        assert (segment.alignment, (segment.address - segment.offset) % size) == (size, 0)
    assert build.run(program) == "ran"


def test_section_aligned_beyond_a_page(build):
    library = build.library("x", "_Alignas(1 << 17) char block[1] = {1};")
    address = library.dynamic_symbols["block"].value
    assert address % (1 << 17) == 0
    assert [segment.alignment for segment in library.segments("LOAD") if segment.holds(address)] == [1 << 17]


def test_separate_code_shares_no_page_with_data(build, main):
    program = build.program(main, "-Wl,-z,separate-code")
    code, = (segment for segment in program.segments("LOAD") if "E" in segment.flags)
    pages = range(code.offset // 4096, (code.offset + code.file_size - 1) // 4096 + 1)
    assert not [section for section in program.sections.values()
                if "A" in section.flags and "X" not in section.flags and section.offset // 4096 in pages]
    assert build.run(program) == "ran"
    compact = build.program(main, "-Wl,-z,noseparate-code", output="compact")
    assert len(compact.bytes) < len(program.bytes)
    assert build.run(compact) == "ran"


@pytest.mark.parametrize("option", ["-Ttext-segment", pytest.param("--image-base", marks=pytest.mark.beyond_gnu)])
def test_image_base(build, main, option):
    program = build.program(main, f"-no-pie -Wl,{option}=0x20000000")
    assert program.segments("LOAD")[0].address == 0x20000000
    assert build.run(program) == "ran"


def test_section_start(build):
    build.main('__attribute__((section(".fixed"))) int value = 5;', 'printf("%p %d", &value, value);')
    assert build.run(build.program("main.o -no-pie -Wl,--section-start=.fixed=0x30000000")) == "0x30000000 5"


def test_text_and_data_addresses(build):
    build.compile("x.c", "int value = 1; void _start(void) {}")
    sections = build.program("x.o -Ttext=0x1000000 -Tdata=0x2000000", direct=True).sections
    assert (sections[".text"].address, sections[".data"].address) == (0x1000000, 0x2000000)


@pytest.mark.parametrize("objects, places", [("loose.o strict.o", (4, 64)), ("strict.o loose.o", (68, 64))])
def test_members_stay_aligned_in_a_section_at_an_odd_address(build, objects, places):
    build.compile("loose.s", ".data\nloose: .long 1")
    build.compile("strict.s", ".data\n.balign 64\nstrict: .long 2")
    program = build.program(objects, "-e0 -Tdata=0x2000004", direct=True)
    addresses = [program.symbols[name].value for name in ("loose", "strict")]
    assert addresses == [0x2000000 + place for place in places]
    assert [program.read(address, 1) for address in addresses] == [b"\1", b"\2"]
    assert (program.sections[".data"].address, program.sections[".data"].alignment) == (0x2000004, 4)


@pytest.mark.parametrize("is_combined", [False, True])
def test_code_runs_on_from_one_piece_of_init_to_the_next(build, machine, is_combined):
    if machine.name == "riscv64":
        pytest.skip("as with GNU ld, the padding is zeros: the C library has no .init")
    pieces = [build.compile(f"piece{i}.s", '.section .init, "ax"\n.balign 64\nnop') for i in range(2)]
    if is_combined:
        build.ld("-r -o both.o", pieces)
    build.run(build.program(build.main("", "return 0;"), "both.o" if is_combined else pieces))


def test_sections_are_gathered_by_prefix(build):
    build.compile("x.c", 'int a = 1, b; const int c = 2; void f(void) {} __attribute__((section("own"))) int d = 1;',
                  "-ffunction-sections -fdata-sections")
    sections = build.shared("x.o").sections.keys()
    assert sections >= {".text", ".data", ".bss", ".rodata", "own"}
    assert not sections & {".text.f", ".data.a", ".bss.b", ".rodata.c", ".note.GNU-stack"}


def test_excluded_section_is_dropped_and_others_are_kept(build):
    build.compile("x.s", '.section .gone, "e"\n.byte 1\n.section .info, ""\n.ascii "kept"\n'
                  '.section .note.mine, "a", @note\n.balign 4\n.long 4, 0, 1\n.string "own"')
    library = build.shared("x.o -Wl,-z,noexecstack")
    assert ".gone" not in library.sections
    assert library.contents(".info") == b"kept"
    assert any(segment.holds(library.sections[".note.mine"].address) for segment in library.segments("NOTE"))


@pytest.mark.parametrize("key, order", [("name", "a b c"), ("alignment", "b c a")])
def test_sort_section(build, key, order):
    for name, alignment in ("c", 32), ("a", 16), ("b", 64):
        build.compile(f"{name}.c", f"_Alignas({alignment}) char {name}[16] = {{1}};", "-fdata-sections")
    assert addresses_rise(build.shared(f"c.o a.o b.o -Wl,--sort-section={key}"), *order.split())


@pytest.mark.parametrize("direction, order", [("descending", "large medium small"),
                                              ("ascending", "small medium large")])
def test_sort_common(build, direction, order):
    build.compile("x.c", "short medium; long large; char small;", "-fcommon")
    assert addresses_rise(build.shared(f"x.o -Wl,--sort-common={direction}"), *order.split())


@pytest.mark.beyond_gnu
def test_symbol_ordering_file(build):
    build.compile("x.c", "void a(void) {} void b(void) {} static void c(void) {} void *d = c;", "-ffunction-sections")
    build.write("order", "c\n# a comment\nb")
    assert addresses_rise(build.shared("x.o -Wl,--symbol-ordering-file=order"), "c", "b", "a")


@pytest.mark.beyond_gnu
def test_symbol_ordering_leaves_constructors_alone(build):
    for name in "first", "second":
        build.compile(f"{name}.c", f"""
            #include <stdio.h>
            static void start(void) {{ puts("{name}"); }}
            __attribute__((section(".init_array"))) void (*{name})(void) = start;""")
    build.write("order", "second\nfirst")
    program = build.program(build.main("", ""), "first.o second.o -Wl,--symbol-ordering-file=order")
    assert build.run(program) == "first\nsecond\n"


def test_sorted_text_is_in_the_order_of_its_names(build):
    build.compile("x.c", "void plain(void) {}" + "".join(
        f'__attribute__((section(".text.sorted.{name}"))) void {name}(void) {{}}' for name in "bca"))
    assert addresses_rise(build.shared("x.o"), "a", "b", "c", "plain")


def test_linked_sections_follow_the_code_that_they_describe(build):
    build.compile("x.s", "".join(f'.section .text.{part}, "ax"\n{part}: nop\n'
                                 f'.section table, "ao", @progbits, {part}\n.ascii "{part} "\n'
                                 for part in ("plain", "hot", "unlikely")))
    assert build.shared("x.o", direct=True).contents("table") == b"unlikely hot plain "


@pytest.mark.parametrize("note, flags, permissions", [
    ('""', "", "RW"), ('"x"', "", "RWE"), ('""', "-z execstack", "RWE"), ('"x"', "-z noexecstack", "RW"),
    pytest.param(None, "", "RW", marks=pytest.mark.beyond_gnu)])
def test_stack_is_executable_only_on_request(build, note, flags, permissions):
    build.compile("x.s", ".text\nnop\n" + (f".section .note.GNU-stack, {note}" if note else ""))
    assert [stack.flags for stack in build.shared("x.o", flags, direct=True).segments("GNU_STACK")] == [permissions]


def test_stack_size(build, main):
    assert build.program(main, "-Wl,-z,stack-size=0x400000").segments("GNU_STACK")[0].memory_size == 0x400000


@pytest.mark.parametrize("word, flags", [
    ("now", "BIND_NOW NOW"), ("origin", "ORIGIN"), ("nodelete", "NODELETE"), ("nodlopen", "NOOPEN"),
    ("initfirst", "INITFIRST"), ("interpose", "INTERPOSE"), ("nodefaultlib", "NODEFLIB"), ("nodump", "NODUMP"),
    ("global", "GLOBAL"), ("loadfltr", "LOADFLTR"), ("globalaudit", "GLOBAUDIT"), ("lazy", "")])
def test_dynamic_flags(build, main, word, flags):
    assert build.shared(main, "-z", word, direct=True).flags == set(flags.split())


@pytest.mark.parametrize("kind", ["-pie", "-static-pie"])
def test_packed_relative_relocations(build, machine, linker_folder, kind):
    if not linker_folder and machine.name != "x86_64":
        pytest.skip("GNU ld 2.40 packs only for x86")
    pointers = ", ".join("&target" if i % 3 and not 100 < i < 200 else "0" for i in range(300))
    build.main(f"""
        static int target;
        int *table[] = {{{pointers}}};
        struct __attribute__((packed)) {{ char odd; int *pointer; }} unaligned = {{0, &target}};""", """
        for (int i = 0; i < 300; i++) assert(table[i] == (i % 3 && !(100 < i && i < 200) ? &target : 0));
        assert(unaligned.pointer == &target);""")
    program = build.program("main.o -Wl,-z,pack-relative-relocs", kind)
    assert "RELR" in program.dynamic
    assert sum(relocation.type == "RELATIVE" for relocation in program.relocations) < 10
    assert kind == "-static-pie" or "GLIBC_ABI_DT_RELR" in program.needed_versions["libc.so.6"]
    build.run(program)


def test_text_relocations_only_where_allowed(build):
    build.compile("x.s", '.text\n.balign 8\n.globl pointer\npointer: .quad target\n.section .note.GNU-stack, ""')
    assert_mentions(build.link_error("-shared x.o -Wl,-z,text"), "x.o", "target")
    assert "TEXTREL" in build.shared("x.o -Wl,-z,notext").flags
    build.main("int target; extern int *pointer;", "return pointer != &target;")
    build.run(build.program("main.o lib.so"))


@pytest.mark.only_on("x86_64")
@pytest.mark.parametrize("option, flags", [("-N", "RWE"), ("-n", "RE")])
def test_unpaged_output_is_one_segment(build, option, flags):
    build.compile("x.s", ".globl _start; _start: mov status, %edi; mov $60, %eax; syscall\n"
                  ".section .rodata; status: .long 7")
    program = build.program("x.o", option, direct=True)
    assert [segment.flags for segment in program.segments("LOAD")] == [flags]
    build.run(program, status=7)


@pytest.mark.parametrize("options", ["-Ttext=0x800000", "-Tdata=0x900000", "-Tbss=0x900000",
                                     pytest.param("-Ttext=0x400800", marks=pytest.mark.beyond_gnu),
                                     "-Ttext=0x800000,-Tdata=0xa00000,-Tbss=0xc00000",
                                     "--section-start=.rodata=0x3000000"])
@pytest.mark.parametrize("kind", ["-no-pie", "-static"])
def test_program_runs_with_sections_at_given_addresses(build, main, kind, options):
    assert build.run(build.program(main, kind, f"-Wl,{options}")) == "ran"


def test_pie_is_loaded_at_the_base_that_it_is_given(build):
    build.main("extern char __executable_start[];", 'printf("%p", __executable_start);')
    assert build.run(build.program("main.o -pie -Wl,-Ttext-segment=0x20000000")) == "0x20000000"


@pytest.mark.beyond_gnu
def test_plt_must_reach_its_slots(build):
    build.compile("x.c", "void f(void); void g(void) { f(); }")
    arguments = "-shared x.o --section-start=.got.plt=0x200000000"
    assert_mentions(build.link_error(arguments, direct=True), "PLT", "out of range")
