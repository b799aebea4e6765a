"""The output as a file: its identity, its notes, and how it replaces the old one."""

import os
import stat
import uuid

import pytest
from support import Elf


def edition(build, number):
    return build.compile(f"edition{number}.c", f"int edition(void) {{ return {number}; }}")


@pytest.mark.parametrize("style, digits", [("--build-id=md5", 32), ("--build-id=sha1", 40), ("--build-id", None),
                                           pytest.param("--build-id=sha256", 64, marks=pytest.mark.beyond_gnu),
                                           pytest.param("--build-id=fast", None, marks=pytest.mark.beyond_gnu)])
def test_build_id_follows_the_contents(build, style, digits):
    first, again, second = (build.shared(edition(build, number), style, direct=True).build_id for number in (1, 1, 2))
    assert first == again != second
    assert len(first) == digits if digits else len(first) >= 16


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
