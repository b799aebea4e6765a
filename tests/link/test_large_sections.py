"""Input sections of several MiB, which are written in slices."""

import pytest

SIZE = 5 << 20
PIECE = 512 << 10


def near_each_piece(distances):
    return [start + distance for start in range(PIECE, SIZE, PIECE) for distance in distances]


# Where the 8-byte fields are. The cuts drift from the multiples of PIECE.
SHAPES = {
    "dense": near_each_piece(range(-203, 400, 8)),
    "straddling": near_each_piece([-3, 13, 29]),
    "sparse": [0, *range(700001, SIZE - 8, 700001), SIZE - 8],
    "unsorted": near_each_piece([-3])[::-1],
}


@pytest.mark.parametrize("flags", ['"a"', '""'], ids=["loaded", "unloaded"])
@pytest.mark.parametrize("shape", SHAPES)
def test_each_relocation_is_applied(build, shape, flags):
    base = 0x1122334400000000
    fields = "".join(f".org {offset}, 9; at{offset}: .quad 0\n" for offset in sorted(SHAPES[shape]))
    relocations = "".join(f".reloc at{offset}, BFD_RELOC_64, base + {offset}\n" for offset in SHAPES[shape])
    build.compile("small.s", f".globl _start, base; _start: nop; base = {base}; .section large, {flags}; .byte 7")
    build.compile("large.s", f".section large, {flags}; {fields} .org {SIZE}, 9; {relocations}")
    program = build.program("-z muldefs small.o large.o small.o", direct=True)

    expected = bytearray(b"\x09" * SIZE)
    for offset in SHAPES[shape]:
        expected[offset:offset + 8] = (base + offset).to_bytes(8, "little")
    is_present = b"\7" + expected + b"\7" in program.bytes  # apart, or a failure would print megabytes
    assert is_present
