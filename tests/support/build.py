"""A folder in which a test compiles, links and runs, for one machine.

    def test_call(build):
        build.compile("add.c", "int add(int a, int b) { return a + b; }")
        build.main("int add(int, int);", "return add(2, 3) != 5;")
        library = build.shared("add.o -Wl,-z,now", compare=True)
        assert library.exports == {"add"}
        build.run(build.program("main.o", library))

Commands take any number of arguments: a string is split as a shell would split it, a list is flattened, and a path or
an Elf stays one word. A command that exits with another status than `status` fails the test.
"""

import os
import shlex
import subprocess
from dataclasses import dataclass, field, replace
from pathlib import Path
from textwrap import dedent

import pytest

from .elf import Elf
from .machines import Machine

TIMEOUT_SECONDS = 300

# The kinds of program, as flags for both compiling and linking.
OUTPUT_KINDS = {
    "pie": "-fPIE -pie",
    "fixed": "-fno-PIE -no-pie",
    "static": "-fno-PIE -static",
    "static-pie": "-fPIE -static-pie",
}


def words(arguments):
    for argument in arguments:
        if isinstance(argument, str):
            yield from shlex.split(argument)
        elif isinstance(argument, os.PathLike):
            yield os.fspath(argument)
        else:
            yield from words(argument)


def assert_mentions(message, *facts):
    for fact in facts:
        assert fact in message


@dataclass
class Build:
    folder: Path
    machine: Machine
    linker_folder: Path | None  # None for GNU ld
    compiler: str = "gcc"  # or "clang"
    suffixes: set = field(default_factory=set)  # of the sources compiled so far

    @property
    def gnu(self):
        """The same folder, with GNU ld as the linker."""
        return replace(self, linker_folder=None)

    def using(self, compiler):
        return replace(self, compiler=compiler)

    def __truediv__(self, name):
        return self.folder / name

    def write(self, name, contents):
        path = self / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents if isinstance(contents, bytes) else (dedent(contents).rstrip() + "\n").encode())
        return Path(name)

    def command(self, *arguments, status=0, env=None, input=None):
        """Runs a program of the host, and returns the CompletedProcess. `status=None` accepts any outcome."""
        command = list(words(arguments))
        result = subprocess.run(command, cwd=self.folder, env={**os.environ, "LC_ALL": "C", **(env or {})},
                                input=input, capture_output=True, text=True, errors="replace", timeout=TIMEOUT_SECONDS)
        if status is not None and result.returncode != status:
            raise AssertionError(f"status {result.returncode}, not {status}, from\n"
                                 f"cd {self.folder} && {shlex.join(command)}\n{result.stdout}{result.stderr}")
        return result

    def tool(self, name, *arguments, **options):
        """Runs this machine's strip, objdump, as ..., and returns what it prints."""
        return self.command(self.machine.tool(name), *arguments, **options).stdout

    def compile(self, name, source, *flags):
        """Writes a .c, .cc or .s file, and compiles it as -fPIC unless `flags` say otherwise. Returns the object."""
        path = self.write(name, source)
        self.suffixes.add(path.suffix)
        self.tool(self.compiler, "-c -fPIC", *flags, path, "-o", path.with_suffix(".o"))
        return path.with_suffix(".o")

    def main(self, declarations, body, *flags):
        """Compiles main.o. `body` can use <assert.h>, <dlfcn.h>, <stdio.h>, <stdlib.h> and <string.h>."""
        headers = "".join(f"#include <{name}.h>\n" for name in ("assert", "dlfcn", "stdio", "stdlib", "string"))
        source = f"{headers}{dedent(declarations)}\nint main(void) {{\n{dedent(body)}\n}}"
        return self.compile("main.c", source, "-D_GNU_SOURCE", *flags)

    def archive(self, name, *members, key="rcs"):
        self.tool("ar", key, Path(name), *members)
        return Path(name)

    def cc(self, *arguments, **options):
        """Runs the compiler driver, C++'s if any C++ was compiled, on the linker. Returns the CompletedProcess."""
        if not self.machine.has_static_pie and "-static-pie" in words(arguments):
            pytest.skip("the C library has no start file for a static PIE")
        driver = {"gcc": "g++", "clang": "clang++"}[self.compiler] if ".cc" in self.suffixes else self.compiler
        if self.compiler == "clang" and any(word.startswith("-flto") for word in words(arguments)):
            arguments = (*arguments, self.machine.llvm_lto_flags)
        return self.command(self.machine.tool(driver), self.linker_flags, "-L.", *arguments, **options)

    @property
    def linker_flags(self):
        """What makes a compiler driver use the linker."""
        return ["-B", self.linker_folder] if self.linker_folder else []

    def ld(self, *arguments, name="ld", **options):
        """Runs the linker itself, under this name. Returns the CompletedProcess."""
        linker = self.linker_folder / name if self.linker_folder else self.machine.tool("ld")
        return self.command(linker, *arguments, **options)

    def link(self, *arguments, output, direct=False, compare=False):
        """Links through the driver, or with `direct` without it, and returns an Elf.

        With `compare`, GNU ld links the same, and the output must have its interface and pass eu-elflint as well.
        """
        (self.ld if direct else self.cc)(*arguments, "-o", Path(output))
        linked = Elf(self / output)
        assert not self.linker_folder or b"solink" in linked.contents(".comment")
        if compare:
            reference = self.gnu.link(*arguments, output=f"{output}.gnu", direct=direct)
            assert linked.interface == reference.interface
            assert linked.lint <= reference.lint
        return linked

    def shared(self, *arguments, output="lib.so", **options):
        return self.link("-shared", *arguments, output=output, **options)

    def program(self, *arguments, output="main", **options):
        return self.link(*arguments, output=output, **options)

    def library(self, name, source, *arguments):
        """Makes libNAME.so, with that soname, from C source."""
        output = f"lib{name}.so"
        return self.shared(self.compile(f"{name}.c", source), f"-Wl,-soname,{output}", *arguments, output=output)

    def link_error(self, *arguments, direct=False):
        """The messages of a link that must fail. The linker's status is 1, and the old output stays."""
        old = self / self.write("old-output", b"old")
        result = (self.ld if direct else self.cc)(*arguments, "-o", old, status=1)
        assert "terminated with signal" not in result.stderr
        assert not self.linker_folder or old.read_bytes() == b"old"
        return result.stderr

    def run(self, program, *arguments, env=None, **options):
        """Runs a linked program, which finds libraries in the folder, and returns what it prints."""
        env = {"LD_LIBRARY_PATH": str(self.folder), **(env or {})}
        return self.command(self.machine.emulator, self / program, *arguments, env=env, **options).stdout

    def start(self, program):
        """Like `run`, but returns the running process, with pipes to and from it."""
        return subprocess.Popen([*self.machine.emulator, self / program], env={"LD_LIBRARY_PATH": str(self.folder)},
                                stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
