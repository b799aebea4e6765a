"""Outputs too large for CI: scripts/test-workloads runs this."""

import pytest

pytestmark = [pytest.mark.only_on("x86_64"), pytest.mark.beyond_gnu]


def test_debug_output_over_4_gib(build):
    build.compile("filler.s", '.section .debug_filler, ""; .fill 1 << 26, 1, 1')
    build.compile("last.s", '.section .debug_filler, ""; here: .quad here')
    build.main("", 'printf("ran");', "-g")
    try:
        build.cc("main.o", "filler.o " * 65, "last.o -o main")
        assert build.run("main") == "ran"
        row = build.command("readelf -SW main").stdout.partition(".debug_filler")[2].split()
        with open(build / "main", "rb") as output:
            output.seek(int(row[2], 16) + (65 << 26))
            assert int.from_bytes(output.read(8), "little") == 65 << 26
        assert " T main\n" in build.command("nm main").stdout
    finally:
        (build / "main").unlink(missing_ok=True)
