"""Compressed debug sections, in the inputs and in the output."""

import random
import struct
import zlib

import pytest
from support import Elf, assert_mentions

SOURCE = "".join(f"struct shape{i} {{ int side{i}; }};\nint area{i}(struct shape{i} *s) {{ return s->side{i}; }}\n"
                 for i in range(40))
HEADER = struct.Struct("<IIQQ")  # the format, padding, and the plain size and alignment


def debug_sections(elf):
    return {name: elf.contents(name) for name in elf.sections if name.startswith(".debug")}


def expanded(build, elf):
    build.tool("objcopy", "--decompress-debug-sections", elf, "expanded")
    return debug_sections(Elf(build / "expanded"))


def object_with(build, contents):
    """With some data too, since binutils refuse a section that expands to ten times the size of its file."""
    build.write("contents", contents)
    return build.compile("x.s", f'.section .debug_test, ""\n.incbin "contents"\n.data\n.zero {len(contents) // 8}')


@pytest.mark.parametrize("style", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_inputs_give_the_same_sections(build, style):
    plain = build.shared(build.compile("x.c", SOURCE, "-g3"), output="plain.so")
    build.tool("objcopy", f"--compress-debug-sections={style} x.o packed.o")
    assert (build / "packed.o").stat().st_size < (build / "x.o").stat().st_size
    assert debug_sections(build.shared("packed.o")) == debug_sections(plain)


@pytest.mark.parametrize("style, number", [("zlib", 1), ("zstd", 2)])
def test_compressed_output_expands_to_the_plain_one(build, style, number):
    plain = build.shared(build.compile("x.c", SOURCE, "-g"), output="plain.so")
    packed = build.shared("x.o", f"-Wl,--compress-debug-sections={style}")
    assert "C" in packed.sections[".debug_info"].flags
    assert HEADER.unpack_from(packed.contents(".debug_info")) == (number, 0, plain.sections[".debug_info"].size, 1)
    assert expanded(build, packed) == debug_sections(plain)
    assert build.tool("addr2line", "-s -e lib.so", hex(packed.symbols["area3"].value)) == "x.c:8\n"


@pytest.mark.parametrize("style", ["zlib", "zstd"])
def test_relocatable_output_is_compressed_too(build, style):
    plain = build.shared(build.link("-r", build.compile("x.c", SOURCE, "-g3"), output="plain.o", direct=True))
    expected = debug_sections(plain)
    packed = build.link(f"-r x.o --compress-debug-sections={style}", output="packed.o", direct=True)
    assert "C" in packed.sections[".debug_info"].flags
    assert debug_sections(build.shared(packed)) == expected
    assert debug_sections(build.gnu.shared(packed, output="a.so")) == debug_sections(
        build.gnu.shared("plain.o", output="b.so"))


def varied_bytes(generator, size):
    """Stretches of noise, runs, and text of few and of many letters, for blocks of every kind."""
    result = bytearray()
    while len(result) < size:
        length = generator.choice([100, 5000, 70000])
        letters = generator.randbytes(generator.choice([1, 2, 5, 40, 3000]))
        words = [bytes(generator.choices(letters, k=generator.choice([4, 9, 60]))) for _ in range(length // 100)]
        result += generator.randbytes(length) if generator.random() < 0.1 else b"".join(
            generator.choices(words, k=length // 20))
    return bytes(result[:size])


@pytest.mark.beyond_gnu
@pytest.mark.parametrize("size", [1 << 15, (2 << 20) + 1, 4 << 20])
def test_shards_join_whatever_the_threads(build, size):
    contents = varied_bytes(random.Random(size), size - 9000) + bytes(9000)
    source = object_with(build, contents)
    for style in "zstd", "zlib":
        one, many = (build.shared(source, f"--compress-debug-sections={style} --threads={threads}", direct=True,
                                  output=f"{style}{threads}.so") for threads in (1, 4))
        assert one.bytes == many.bytes
        assert expanded(build, one) == {".debug_test": contents}
    stream = one.contents(".debug_test")[HEADER.size:]
    assert zlib.decompress(stream) == contents
    assert len(stream) < 1.5 * len(zlib.compress(contents, 1))


@pytest.mark.beyond_gnu
@pytest.mark.parametrize("sizes", [(1 << 20, 0), (0, 1 << 20, 3, 1 << 19, 0, 0), (5, 33 << 20, 7)])
def test_members_of_any_size_form_one_stream(build, sizes):
    sources = [build.compile(f"{i}.s", f'.section .debug_test, ""\n.fill {size}, 1, {i}')
               for i, size in enumerate(sizes)]
    stream = build.shared(sources, "--compress-debug-sections=zlib", direct=True).contents(".debug_test")
    assert zlib.decompress(stream[HEADER.size:]) == b"".join(bytes([i]) * size for i, size in enumerate(sizes))


@pytest.mark.parametrize("style", ["zlib", "zstd"])
def test_section_that_would_not_shrink_stays_plain(build, style):
    noise = random.Random(1).randbytes(100000)
    library = build.shared(object_with(build, noise), f"--compress-debug-sections={style}", direct=True)
    assert (library.sections[".debug_test"].flags, library.contents(".debug_test")) == ("", noise)


@pytest.mark.beyond_gnu
@pytest.mark.parametrize("style", ["zlib", "zstd"])
@pytest.mark.parametrize("field, value, cause", [
    (0, 7, "unknown way"), (2, 1 << 40, "cannot hold"), (2, 9999, "stated size"), (2, 10001, "corrupt"),
    (3, 3, "impossible")])
def test_corrupt_header(build, style, field, value, cause):
    build.tool("objcopy", f"--compress-debug-sections={style}", object_with(build, bytes(10000)))
    source = Elf(build / "x.o")
    image, offset = bytearray(source.bytes), source.sections[".debug_test"].offset
    header = list(HEADER.unpack_from(image, offset))
    header[field] = value
    HEADER.pack_into(image, offset, *header)
    build.write("x.o", bytes(image))
    assert_mentions(build.link_error("-shared x.o", direct=True), "x.o", ".debug_test", cause)
