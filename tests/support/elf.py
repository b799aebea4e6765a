"""An ELF file as readelf and eu-elflint see it. Each property is read once, on first use."""

import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

# GNU ld's default script defines these, and exports them along with a program's own symbols.
SCRIPT_SYMBOLS = {"_end", "_edata", "__bss_start", "__bss_start__", "__bss_end__", "_bss_end__", "__end__",
                  "__global_pointer$", "__BSS_END__", "__DATA_BEGIN__", "__SDATA_BEGIN__"}
# GNU ld imports the strong name of a library's variable along with the weak one that is used.
ALIASES = {"__environ"}


@dataclass(frozen=True)
class Symbol:
    name: str  # with "@VERSION" or "@@VERSION", if it has one
    value: int
    size: int
    type: str
    binding: str
    visibility: str
    section: str  # an index, UND, ABS or COM


@dataclass(frozen=True)
class Section:
    name: str
    type: str
    address: int
    offset: int
    size: int
    flags: str
    alignment: int


@dataclass(frozen=True)
class Segment:
    type: str
    offset: int
    address: int
    file_size: int
    memory_size: int
    flags: str  # of "RWE"
    alignment: int

    def holds(self, address):
        return self.address <= address < self.address + self.memory_size


@dataclass(frozen=True)
class Relocation:
    offset: int
    type: str  # without the machine: "RELATIVE", "JUMP_SLOT" ...
    symbol: str  # without its version


class Elf:
    def __init__(self, path):
        self.path = Path(path)

    def __fspath__(self):
        return str(self.path)

    def __repr__(self):
        return f"Elf({self.path})"

    def readelf(self, *options):
        return subprocess.run(["readelf", "-W", *options, self.path], check=True, text=True, errors="replace",
                              stdout=subprocess.PIPE).stdout

    def _rows(self, option, pattern):
        return re.findall(pattern, self.readelf(option), re.MULTILINE)

    @cached_property
    def bytes(self):
        return self.path.read_bytes()

    @cached_property
    def header(self):
        return dict(self._rows("-h", r"^  (.+?): +(\S+)"))

    @cached_property
    def sections(self):
        """By name."""
        rows = self._rows("-S", r"^ +\[ *\d+\] (\S+) +(.+?) +(\w{16}) (\w+) (\w+) \w+ +([A-Za-z]*) +\d+ +\d+ +(\d+)$")
        return {name: Section(name, kind, int(address, 16), int(offset, 16), int(size, 16), flags, int(alignment))
                for name, kind, address, offset, size, flags, alignment in rows}

    def contents(self, name):
        section = self.sections[name]
        return self.bytes[section.offset:section.offset + section.size]

    def segments(self, kind):
        rows = self._rows("-l", rf"^  {kind} +(0x\w+) (\w+) \w+ (\w+) (\w+) (...) (\w+)$")
        return [Segment(kind, *(int(number, 16) for number in numbers), flags.replace(" ", ""), int(alignment, 16))
                for *numbers, flags, alignment in rows]

    def read(self, address, size):
        """What the loader would map at `address`, before relocation."""
        segment, = (segment for segment in self.segments("LOAD") if segment.holds(address))
        start = segment.offset + address - segment.address
        return self.bytes[start:min(start + size, segment.offset + segment.file_size)].ljust(size, b"\0")

    @staticmethod
    def _parse_symbols(text):
        text = text.replace("<OS specific>: 10", "GNU")
        rows = re.findall(r"^ *\d+: (\w+) +(\w+) (\w+) +(\w+) +(\w+)(?: +\[.*?\])? +(\w+) (\S+)", text, re.MULTILINE)
        return {name: Symbol(name, int(value, 16), int(size, 0), *rest)
                for value, size, *rest, name in rows if rest[0] != "SECTION"}

    @cached_property
    def symbols(self):
        """.symtab, by name."""
        return self._parse_symbols(self.readelf("-s").partition("'.symtab'")[2])

    @cached_property
    def dynamic_symbols(self):
        """.dynsym, by name and version."""
        return self._parse_symbols(self.readelf("--dyn-syms"))

    @cached_property
    def exports(self):
        """Names with their versions, less the symbols that only name a version or mark the end of the data."""
        return {name for name, symbol in self.dynamic_symbols.items()
                if symbol.section != "UND" and symbol.binding != "LOCAL" and name not in SCRIPT_SYMBOLS
                and not (symbol.section == "ABS" and name.partition("@")[0] in self.versions)}

    @cached_property
    def imports(self):
        return {name for name, symbol in self.dynamic_symbols.items() if symbol.section == "UND"}

    @cached_property
    def versions(self):
        """The versions that the file defines, each with the set of its parents."""
        rows = self._rows("-V", r"Flags: (?!BASE).*Index: .*Name: (\S+)\n((?:.*Parent \d+: .*\n)*)")
        return {name: set(re.findall(r"Parent \d+: (\S+)", parents)) for name, parents in rows}

    @cached_property
    def needed_versions(self):
        """For each library, the versions required of it."""
        rows = self._rows("-V", r"File: (\S+) +Cnt: \d+\n((?:.*Name: .*Version: \d+\n)*)")
        return {library: set(re.findall(r"Name: (\S+)", names)) for library, names in rows}

    @cached_property
    def dynamic(self):
        """The values of each dynamic tag, as text: dynamic["SONAME"] == ["libx.so.1"]."""
        tags = defaultdict(list)
        for tag, value in self._rows("-d", r"^ 0x\w+ \((\w+)\) *(.*)$"):
            tags[tag].append(re.sub(r"^[^[]*\[(.*)\]$", r"\1", value))
        return dict(tags)

    @property
    def needed(self):
        return self.dynamic.get("NEEDED", [])

    @property
    def flags(self):
        """The words of DT_FLAGS and DT_FLAGS_1."""
        return set(" ".join(self.dynamic.get("FLAGS", []) + self.dynamic.get("FLAGS_1", [])).split()) - {"Flags:"}

    @cached_property
    def relocations(self):
        rows = self._rows("-r", r"^(\w{16}) +\w{16} R_(?:X86_64|AARCH64|RISCV)_(\w+)(?: +\S+ +([^\s@]+))?")
        return [Relocation(int(offset, 16), kind, symbol) for offset, kind, symbol in rows]

    def relocation_types(self, symbol=None):
        return {relocation.type for relocation in self.relocations if symbol in (None, relocation.symbol)}

    @property
    def build_id(self):
        return next(iter(self._rows("-n", r"Build ID: (\w+)")), None)

    @property
    def interface(self):
        """All that other files can bind to. Whether a program imports a weak symbol is the linker's choice."""
        symbols = self.dynamic_symbols
        is_program = bool(self.segments("INTERP")) or "PIE" in self.flags
        # GNU ld for RISC-V also exports whatever a program reaches through its GOT, such as `main`.
        exports = set() if is_program and self.header["Machine"] == "RISC-V" else self.exports

        def describe(symbol):
            size = symbol.size if symbol.type in ("OBJECT", "TLS") else None
            return symbol.type, symbol.binding, symbol.visibility, size

        return {
            "soname": self.dynamic.get("SONAME"),
            "needed": self.needed,
            "versions": self.versions,
            "needed versions": self.needed_versions,
            "exports": {name: describe(symbols[name]) for name in exports},
            "imports": {name: symbols[name].binding for name in self.imports
                        if (not is_program or symbols[name].binding != "WEAK")
                        and name.partition("@")[0] not in ALIASES},
        }

    @property
    def lint(self):
        """The kinds of message that eu-elflint gives: its lines without their numbers and names."""
        result = subprocess.run(["eu-elflint", "--gnu-ld", "--quiet", self.path], text=True, errors="replace",
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        return {re.sub(r"'[^']*'|\([^)]*\)|\[ *\d+\]|\b(0x\w+|\d+)\b", "_", line)
                for line in result.stdout.splitlines() if line}
