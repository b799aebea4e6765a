"""Makes the fuzzers' first inputs in FOLDER/seeds/TARGET, and the fixed files of their runs in FOLDER/fixed.

Usage: seeds.py FOLDER
"""

import random
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCES = Path(__file__).resolve().parent / "sources"
GCC_PREFIXES = ["riscv64-linux-gnu-", "aarch64-linux-gnu-", ""]
EXPORTS = 'V1 { global: function; lib*; extern "C++" { shape::*; }; local: *; };\nV2 { variable; } V1;\n'

LINKER_SCRIPTS = [
    'OUTPUT_FORMAT("elf64-x86-64") OUTPUT_ARCH(i386:x86-64) /* a */ SEARCH_DIR("=/lib") ENTRY(function)\n'
    "GROUP(object.o AS_NEEDED(-lx, input)) INPUT(object.o) EXTERN(a b) INCLUDE order\n",
    "a = (function + 0x10) * 2K >> 1; PROVIDE(b = DEFINED(a) ? a : ~1 % 3); PROVIDE_HIDDEN(c = ALIGN(a, 8));\n"
    'HIDDEN(d = ABSOLUTE(a) / MAX(1, 2)); a += 1; ASSERT(a != 0 && !b || -c <= 4, "no") VERSION { V { a; }; }\n',
    "SECTIONS { .text : { *(.text) } }\n"]
# In the order of the readers in text.c.
TEXTS = [
    LINKER_SCRIPTS, LINKER_SCRIPTS,
    [EXPORTS, '{ global: "function"; v?ri[a-c]b[!x]e; \\*; extern "C" { f*n*; }; # c\n local: *; };'],
    ['{ function; var*; extern "C++" { "shape::area()"; *::*; }; };'],
    ["function\r\n# a comment\n\n variable"],
    ["solink-interface 1\nsoname x\nneeds y\nversion V1\nexpects z\nexport f@@V1 function  # a\nexport \\x20 data 4\n"],
    ["-shared 'a b.o' -L=x -lc -( -l:x \"y\\\"\" -) -z max-page-size=0x1000 --defsym=a=b+1 -rpath a:b -Map=%.x @order",
     "--push-state -Bstatic x --pop-state --build-id=0x01-23 -Ttext=1000 --section-start=.a=2 --version-script "
     "exports.map --package-metadata={%22a%22:1} --exclude-libs a,b -b binary y --threads=2 -zstack-size=1 @input"],
    ["CREATE a.a\naddmod x.o, y.o +\n z.o ; a\nADDLIB b.a (x.o y.o)\n* b\nDIRECTORY a.a (x.o) out\nSAVE\nEND\n"],
]


class Workshop:
    def __init__(self, folder):
        self.folder = Path(folder)

    def make(self, command, output="output"):
        """Runs a command that writes `output`, and returns that."""
        subprocess.run(shlex.split(command), cwd=self.folder, check=True)
        return (self.folder / output).read_bytes()

    def compile(self, compiler, source, flags=""):
        return self.make(f"{compiler} -c -O1 -w {flags} {shlex.quote(str(SOURCES / source))} -o output")

    def transform(self, command, contents):
        (self.folder / "input").write_bytes(contents)
        return self.make(command)

    def archive(self, archiver, *members):
        names = ["x.o", "a member with a long name.o", "z.o"][:len(members)]
        for name, member in zip(names, members):
            (self.folder / name).write_bytes(member)
        (self.folder / "output").unlink(missing_ok=True)
        return self.make(f"{archiver} output {shlex.join(names)}")


def archive_seeds(shop):
    plain, classes = shop.compile("gcc", "features.c", "-g3 -fcommon"), shop.compile("gcc", "classes.cc", "-g")
    members = [shop.compile("clang", "classes.cc", "-g -ffunction-sections"), plain, classes,
               shop.compile("gcc", "library.c", "-flto")]
    members += [shop.compile("clang", "portable.c", flags) for flags in (
        "--target=wasm32 -g -fno-common",
        "-flto", "-flto=thin", "--target=arm64-apple-macos11", "--target=arm64-apple-macos11 -flto",
        "--target=i386-apple-macos10", "--target=x86_64-pc-windows-msvc", "--target=i386-linux-gnu -g",
        "--target=powerpc64-linux-gnu -g")]
    small = shop.compile("gcc", "portable.c")
    archives = [shop.archive("llvm-ar rc", member) for member in members]
    archives += [shop.archive(f"llvm-ar rc --format={name}", small, b"text", small)
                 for name in ("gnu", "bsd", "darwin")]
    archives += [shop.archive("env SYM64_THRESHOLD=1 llvm-ar rc", small, small),
                 shop.archive("ar rcT", small).replace(b"x.o/\n\n", b"./a/\n\n")]
    return [bytes([command]) + file for file in archives for command in (0, 1, 3, 5, 8, 9)] + [
        bytes([command]) + file for file in members for command in (10, 11)]


def text_seeds():
    return [bytes([reader]) + text.encode() for reader, texts in enumerate(TEXTS) for text in texts]


def object_sets(shop):
    for prefix in GCC_PREFIXES:
        library = shop.compile(f"{prefix}gcc", "library.c", "-fPIC -fcommon")
        yield [shop.compile(f"{prefix}gcc", "features.c", "-fPIC -fcommon -ffunction-sections"), library]
        yield [shop.compile(f"{prefix}gcc", "features.c", "-fno-PIC"), library]
        yield [shop.compile(f"{prefix}gcc", "classes.cc", "-fPIC -g")] * 2
        yield [shop.compile(f"{prefix}gcc", "versions.c", "-fPIC -ffunction-sections"), library]
    yield [shop.compile("clang", "classes.cc", "-fPIC -ffunction-sections -fdata-sections")]
    yield [shop.compile("gcc", "features.c", "-fPIC -mtls-dialect=gnu2 -fcf-protection -fpatchable-function-entry=1")]
    yield [shop.compile("gcc", "features.c", "-fPIC -fcommon -mcmodel=large -mlarge-data-threshold=1")]
    for style in "zlib", "zlib-gnu", "zstd":
        yield [shop.transform(f"objcopy --compress-debug-sections={style} input output",
                              shop.compile("gcc", "library.c", "-fPIC -g"))]


def library_sets(shop):
    (shop.folder / "exports.map").write_text(EXPORTS.replace("local: *;", ""))
    for prefix in GCC_PREFIXES:
        link = f"{prefix}ld -shared input -o output -s -z max-page-size=16 -z noseparate-code -z norelro"
        library, portable = (shop.compile(f"{prefix}gcc", name, "-fPIC") for name in ("library.c", "portable.c"))
        versioned = shop.transform(f"{link} -soname b --version-script exports.map", library)
        (shop.folder / "b").write_bytes(versioned)
        dependent = shop.transform(f"{link} -soname c b --hash-style=sysv -rpath $ORIGIN", portable)
        indirect = shop.transform(f"{link} -soname c", library)
        (shop.folder / "c").write_bytes(indirect)
        needy = shop.transform(f"{link} c -rpath $ORIGIN", portable)
        yield [shop.compile(f"{prefix}gcc", "versions.c", "-fPIC"), versioned]
        yield [portable, needy, indirect]
        for flags in "-fPIC", "-fno-PIC":
            user = shop.compile(f"{prefix}gcc", "features.c", f"{flags} -fcommon")
            yield [user, versioned, dependent]
            yield [user, shop.archive("ar rc", portable, library)]
    yield [shop.archive("ar rcS", library, portable), user, b"GROUP(a AS_NEEDED(d))", dependent]
    yield [user, shop.archive("ar rcT", library).replace(b"x.o/\n", b"./c/\n"), library]
    yield [user, shop.archive("llvm-ar rc --format=bsd", library, portable), versioned]


def link_seeds(file_sets):
    """In the form that links.c reads."""
    generator = random.Random(0)
    return [bytes([kind, *(generator.randrange(104) for _ in range(7))]) +
            b"".join(b"\n<file>\n" + file for file in files)
            for files in file_sets for kind in [*range(8), 128, 134]]


def save(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, contents in files:
        (folder / str(name)).write_bytes(contents)


def main(folder):
    with tempfile.TemporaryDirectory() as scratch:
        shop = Workshop(scratch)
        fixed = shop.transform("ld -r input -o output", shop.compile("gcc", "classes.cc", "-fPIC"))
        save(folder / "fixed", [("object.o", fixed), ("exports.map", EXPORTS.encode()), ("order", b"twin\nfunction\n")])
        save(folder / "seeds/archives", enumerate(archive_seeds(shop)))
        save(folder / "seeds/text", enumerate(text_seeds()))
        save(folder / "seeds/objects", enumerate(link_seeds(object_sets(shop))))
        save(folder / "seeds/libraries", enumerate(link_seeds(library_sets(shop))))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
