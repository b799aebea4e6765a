"""What the archiver's tests share."""

import re
from dataclasses import dataclass
from pathlib import Path

from support import Build

# The oldest llvm-ar in Debian 12 that writes COFF's own format.
LLVM_AR = "llvm-ar-19"

# One symbol of every kind. The index must hold exactly INDEXED.
ALL_KINDS = """
    int common;
    int data = 1;
    static int file_scope(void) { return 2; }
    __attribute__((visibility("hidden"))) int hidden = 3;
    __attribute__((weak)) int weak(void) { return file_scope(); }
    int needed(void);
    int function_with_a_long_name(void) { return needed(); }
"""
INDEXED = {"common", "data", "hidden", "weak", "function_with_a_long_name"}


def member(name, contents=b"", mode=644, date=0):
    """The bytes of one member, with `name` as its name field."""
    header = f"{name:16}{date:<12}{0:<6}{0:<6}{mode:<8}{len(contents):<10}`\n"
    return header.encode() + contents + b"\n" * (len(contents) % 2)


def archive_of(members):
    """A BSD archive of (name, contents) pairs, whatever the names are."""
    return b"!<arch>\n" + b"".join(member(f"#1/{len(name)}", name.encode() + contents) for name, contents in members)


@dataclass
class Workspace(Build):
    bin_folder: Path | None = None

    @property
    def program_path(self):
        return self.bin_folder / "xar"

    def xar(self, *arguments, **options):
        """Runs xar, which must print no message, and returns its standard output."""
        result = self.command(self.program_path, *arguments, **options)
        assert result.stderr == ""
        return result.stdout

    def messages(self, *arguments, **options):
        return self.command(self.program_path, *arguments, **options).stderr

    def error(self, *arguments, status=1, under=(), **options):
        """The messages of a run that must fail, and must leave every file as it was."""
        before = self.snapshot()
        result = self.command(under, self.program_path, *arguments, status=status, **options)
        assert self.snapshot() == before
        assert "error: " in result.stderr
        return result.stderr

    def snapshot(self):
        return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}

    def read(self, name):
        return (self / name).read_bytes()

    def names(self, archive):
        return self.xar("t", Path(archive)).splitlines()

    def index(self, archive):
        """The (symbol, member) pairs of the index, as llvm-nm reads them."""
        listing = self.command("llvm-nm-19 --print-armap", Path(archive), status=None).stdout
        return re.findall(r"^(\S+) in (.+)$", listing, re.MULTILINE)

    def indexed(self, archive):
        return {symbol for symbol, _ in self.index(archive)}

    def same_as(self, peer, key, *files):
        """Creates lib.a, which must have the bytes that `peer` writes."""
        for name in "lib.a", "peer.a":
            (self / name).unlink(missing_ok=True)
        self.xar(key, "lib.a", *files)
        self.command(peer, key, "peer.a", *files)
        assert self.read("lib.a") == self.read("peer.a")

    def clang(self, target, name, source, *flags):
        self.command("clang -c -xc - -fcommon", f"--target={target}", *flags, "-o", Path(name), input=source)
        return Path(name)
