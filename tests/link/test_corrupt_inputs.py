"""Damaged inputs get an error that names them. Most of these are kinds of fault that tests/fuzz has found."""

import struct

import pytest
from support import Elf, assert_mentions

pytestmark = pytest.mark.beyond_gnu

SECTION_FIELDS = {"name": (0, "I"), "type": (4, "I"), "flags": (8, "Q"), "offset": (24, "Q"), "size": (32, "Q"),
                  "link": (40, "I"), "info": (44, "I"), "alignment": (48, "Q"), "entry_size": (56, "Q")}
NOBITS = 8


def damage_section(build, path, section, **fields):
    image = bytearray((build / path).read_bytes())
    table, = struct.unpack_from("<Q", image, 40)
    index = 1 + [name for name in Elf(build / path).sections if name not in ("", "NULL")].index(section)
    for field, value in fields.items():
        offset, form = SECTION_FIELDS[field]
        struct.pack_into("<" + form, image, table + 64 * index + offset, value)
    return build.write(path, bytes(image))


@pytest.mark.parametrize("section, fields, kind", [
    (".data", {"type": NOBITS, "size": 1 << 40}, "-shared"),
    (".data", {"alignment": 1 << 32}, "-r"),
    (".debug_info", {"type": NOBITS, "size": 1 << 40}, "-shared --compress-debug-sections=zlib"),
    (".strings", {"alignment": 1 << 30}, "-shared")])
def test_small_object_cannot_fill_the_disk(build, section, fields, kind):
    source = build.compile("x.s", '.data\n.byte 1\n.section .debug_info\n.byte 1\n'
                                  '.section .strings, "aMS", @progbits, 1\n.string "a", "b", "c"')
    message = build.link_error(kind, damage_section(build, source, section, **fields), direct=True)
    assert_mentions(message, "padding and zeros", "1 GiB", f"x.o:({section}")


def test_global_section_symbol_with_a_version(build):
    build.compile("x.s", '.data; .globl "x@V"; "x@V": .long 0')
    image = bytearray((build / "x.o").read_bytes())
    symbols = Elf(build / "x.o").sections[".symtab"]
    image[symbols.offset + symbols.size - 20] |= 3  # the last one becomes STT_SECTION
    assert_mentions(build.link_error("-shared", build.write("x.o", bytes(image)), direct=True), "x.o", "x@V")
