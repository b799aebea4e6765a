"""The output as a file: its identity, its notes, and how it replaces the old one."""

import os
import random
import stat
import uuid

import pytest
from support import Elf
from support.faults import STRACE, is_sanitized


def edition(build, number):
    return build.compile(f"edition{number}.c", f"int edition(void) {{ return {number}; }}")


@pytest.mark.parametrize("style, digits", [("--build-id=md5", 32), ("--build-id=sha1", 40), ("--build-id", None),
                                           pytest.param("--build-id=sha256", 64, marks=pytest.mark.beyond_gnu),
                                           pytest.param("--build-id=fast", None, marks=pytest.mark.beyond_gnu)])
def test_build_id_follows_the_contents(build, style, digits):
    first, again, second = (build.shared(edition(build, number), style, direct=True).build_id for number in (1, 1, 2))
    assert first == again != second
    assert len(first) == digits if digits else len(first) >= 16


def data_between(build, name, before, contents, after):
    """An object whose .data is these bytes, between two members of zeros."""
    build.write(f"{name}.bin", contents)
    return build.compile(f"{name}.s", f"""
        .section .data.before, "aw", @nobits
        .skip {before}
        .section .data.contents, "aw"
        .incbin "{name}.bin"
        .section .data.after, "aw", @nobits
        .skip {after}""", "-Wa,-W")


@pytest.mark.parametrize("style", ["--build-id", "--build-id=md5"])
def test_build_id_follows_each_part_of_a_large_member_and_its_place(build, style):
    mib = 1 << 20
    contents = random.Random(0).randbytes(mib + 3)
    variants = [(mib, contents, 2 * mib), (2 * mib, contents, mib)]
    variants += [(mib, contents[:at] + bytes([contents[at] ^ 1]) + contents[at + 1:], 2 * mib)
                 for at in (0, mib // 2, mib + 2)]
    ids = set()
    for before, middle, after in variants:
        library = build.shared(data_between(build, "x", before, middle, after), style, direct=True)
        assert library.contents(".data") == bytes(before) + middle + bytes(after)
        ids.add(library.build_id)
    assert len(ids) == len(variants)


@pytest.mark.beyond_gnu
def test_vast_zeros_are_neither_held_nor_written(build, linker_folder):
    if is_sanitized(linker_folder / "ld"):
        pytest.skip("sanitizers need a vast address space")
    build.compile("aligned.s", ".data\n.balign 1 << 20\n.byte 1")
    calls = build.command(f"prlimit --as={128 << 20}", STRACE, "-etrace=pwrite64", linker_folder / "ld",
                          "-shared --threads=1 --build-id", data_between(build, "x", 200 << 20, b"x", 1), "aligned.o")
    assert 0 < sum(int(line.split()[-1]) for line in calls.stderr.splitlines()) < 10000
    (build / "a.out").unlink()


def test_other_build_ids(build):
    def build_id(style):
        return build.shared("edition1.o", f"-Wl,--build-id={style}").build_id

    edition(build, 1)
    assert build_id("0x0123456789abcdef") == "0123456789abcdef"
    assert build_id("none") is None
    assert build_id("uuid") != build_id("uuid")


@pytest.mark.beyond_gnu
def test_random_build_id_is_a_version_4_uuid(build):
    source = edition(build, 1)
    for _ in range(3):
        assert uuid.UUID(build.shared(source, "--build-id=uuid", direct=True).build_id).version == 4


def test_package_metadata(build):
    library = build.shared(edition(build, 1), """--package-metadata='{"name":"x","version":"1"}'""", direct=True)
    assert 'Packaging Metadata: {"name":"x","version":"1"}' in library.readelf("-n")


def test_running_program_keeps_the_old_library(build):
    build.shared(edition(build, 1))
    build.main("int edition(void);", 'printf("%d\\n", edition()); fflush(stdout); getchar(); printf("%d", edition());')
    with build.start(build.program("main.o lib.so")) as process:
        assert process.stdout.readline() == "1\n"
        build.shared(edition(build, 2))
        build.program("main.o lib.so")
        assert process.communicate("\n")[0] == "1"
    assert build.run("main", input="\n") == "2\n2"


def test_hard_link_keeps_the_old_bytes(build):
    old = build.shared(edition(build, 1)).bytes
    os.link(build / "lib.so", build / "other.so")
    assert build.shared(edition(build, 2)).bytes != old == (build / "other.so").read_bytes()


def test_symbolic_link_is_replaced(build):
    (build / "lib.so").symlink_to(build.write("target", b"untouched"))
    build.shared(edition(build, 1))
    assert (build / "target").read_bytes() == b"untouched"


def test_device_is_left_in_place(build):
    build.ld("-shared -o /dev/null", edition(build, 1))
    assert stat.S_ISCHR(os.stat("/dev/null").st_mode)


def test_default_name_and_mode(build):
    build.ld("-shared", edition(build, 1))
    assert Elf(build / "a.out").exports == {"edition"}
    assert os.access(build / "a.out", os.X_OK)
