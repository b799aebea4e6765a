"""What a remote cache or executor needs: the same bytes anywhere, and no file touched but the declared ones."""

import os
import re
import shutil

import pytest
from adopters import write_sources

ACTIONS = {
    "archive": ("xar", "rcs out/file base.o shape.o", {"base.o", "shape.o"}),
    "library": ("ld.solink", "-shared --build-id -o out/file shape.o libbase.a", {"shape.o", "libbase.a"}),
    "program": ("ld.solink", "-e main --build-id --gc-sections -o out/file main.o shape.o -L. -l:libbase.a",
                {"main.o", "shape.o", "libbase.a"}),
}
each_action = pytest.mark.parametrize("tool, arguments, inputs", ACTIONS.values(), ids=ACTIONS)


@pytest.fixture(autouse=True)
def objects(host):
    write_sources(host)
    host.tool("gcc", "-c -g -fPIC base.c shape.c main.c")
    host.archive("libbase.a", "base.o")
    (host / "out").mkdir()


@each_action
def test_the_same_bytes_anywhere(host, prefix, bin_folder, tool, arguments, inputs):
    host.command(prefix / "bin" / tool, arguments)
    elsewhere = host / "another executor/with a longer path"
    (elsewhere / "out").mkdir(parents=True)
    for name in inputs:
        stored = shutil.copy(host / name, host / f"stored-{name}")
        os.utime(stored, (1, 1))
        os.chmod(stored, 0o555)
        (elsewhere / name).symlink_to(stored)
    core = min(os.sched_getaffinity(0))
    host.command("env -i -C", elsewhere, f"TZ=Asia/Tokyo LC_ALL=C.UTF-8 USER=other taskset -c {core}",
                 bin_folder / tool, arguments, "--threads=3")
    assert (elsewhere / "out/file").read_bytes() == (host / "out/file").read_bytes()


@each_action
def test_only_declared_files_are_touched(host, prefix, tool, arguments, inputs):
    def opened(*command):
        host.command("strace -f -qq -z -y -e trace=open,openat,creat,execve,socket -o trace", *command)
        trace = (host / "trace").read_text()
        assert trace.count("execve(") == 1 and "socket(" not in trace
        return {os.path.relpath(path, host.folder) for path in re.findall(r"= \d+<(.*)>", trace)}

    by_the_loader = opened("/bin/true")
    before = {path: path.stat().st_mtime_ns for path in host.folder.iterdir() if path.name not in ("out", "trace")}
    files = opened(prefix / "bin" / tool, arguments) - by_the_loader
    assert {name for name in files if name.split("/")[0] != "out"} == inputs
    assert os.listdir(host / "out") == ["file"]
    assert before == {path: path.stat().st_mtime_ns for path in before}
