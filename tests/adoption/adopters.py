"""A small project, and a way to see which archivers and linkers its build really ran."""

import re
from pathlib import Path

from support import Elf

ROOT = Path(__file__).resolve().parents[2]

# gcc-ar only starts the `ar` that it finds, which the trace then shows.
ARCHIVER = re.compile(r"(?!.*gcc-)(.*-)?x?(ar|ranlib)(-\d+)?")
LINKER = re.compile(r"(.*-)?(ld(\.\w+)?|lld|mold|solink)(-\d+)?")


def write_sources(build):
    """base.c is for a static library, shape.c for a shared one that uses it, and main.c for a program."""
    build.write("base.c", "int base(void) { return 40; }")
    build.write("shape.c", "int base(void); int inner(void) { return 2; } int shape(void) { return base() + inner(); }")
    build.write("main.c", "int shape(void); int main(void) { return shape() != 42; }")


def write_cmake_project(build, before="", after=""):
    write_sources(build)
    build.write("CMakeLists.txt", f"""
        cmake_minimum_required(VERSION 3.20)
        project(sample C)
        set(CMAKE_POSITION_INDEPENDENT_CODE ON)
        {before}
        add_library(base STATIC base.c)
        add_library(shape SHARED shape.c)
        target_link_libraries(shape PRIVATE base)
        add_executable(main main.c)
        target_link_libraries(main shape)
        {after}""")


def traced(build, *command, **options):
    """Runs a command, and returns the real names of the archivers and of the linkers that did any work."""
    trace = build / "trace"
    build.command("strace -f --seccomp-bpf -qq -z -e trace=execve -e signal=none -o", trace, *command, **options)
    text = trace.read_bytes().decode("unicode_escape").encode("latin-1").decode(errors="replace")
    started = re.findall(r'execve\("([^"]+)", \["[^"]*"(?:\.\.\.)?(?:, "([^"]*))?', text)
    paths = [Path(path) for path, word in started if word not in ("--run", "--help", "--version", "-v")]
    return tuple({path.resolve().name for path in paths if kind.fullmatch(path.name)} for kind in (ARCHIVER, LINKER))


def assert_only_ours_run(build, *command, **options):
    assert traced(build, *command, **options) == ({"xar"}, {"solink"})


def is_stamped(path):
    return b"solink" in Elf(path).contents(".comment")
