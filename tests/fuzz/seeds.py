"""Makes the fuzzers' first inputs in FOLDER/seeds/TARGET, and the fixed files of their runs in FOLDER/fixed.

Usage: seeds.py FOLDER
"""

import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCES = Path(__file__).resolve().parent / "sources"
LINK_OPTIONS = re.findall('"(.*)"', re.search(r"options\[\] = {([^}]*)", (SOURCES.parent / "links.c").read_text())[1])
GCC_PREFIXES = ["riscv64-linux-gnu-", "aarch64-linux-gnu-", ""]
EXPORTS = 'V1 { global: function; lib*; extern "C++" { shape::*; }; local: *; };\nV2 { variable; } V1;\n'

LINKER_SCRIPTS = [
    'OUTPUT_FORMAT("elf64-x86-64") OUTPUT_ARCH(i386:x86-64) /* a */ SEARCH_DIR("=.") ENTRY(function)\n'
    "GROUP(object.o AS_NEEDED(-l:whole.a, needy.so)) INPUT(thin.a) EXTERN(a b) INCLUDE included\n",
    "a = (function + 0x10) * 2K >> 1; PROVIDE(b = DEFINED(a) ? a : ~1 % 3); PROVIDE_HIDDEN(c = ALIGN(a, 8));\n"
    'HIDDEN(d = ABSOLUTE(a) / MAX(1, 2)); ASSERT(a != 0 && !d || -a <= 4, "no") VERSION { V { a; }; }\n',
    "INPUT(input)", "SECTIONS { .text : { *(.text) } }\n"]
INTERFACE = ("solink-interface 1\nsoname x\nneeds y\nversion V1\nexpects z\nexport function@@V1 function  # a\n"
             "export a\\x20 data 4\nexport variable data 8\n")
LOADER_CACHE = ("glibc-ld.so.cache1.1\1\0\0\0".ljust(48, "\0") + "\3\3\0\0H\0\0\0J\0\0\0".ljust(24, "\0") +
                "c\0/object.o\0")
# In the order of the choices in text.c.
TEXTS = [
    LINKER_SCRIPTS, LINKER_SCRIPTS, LINKER_SCRIPTS,
    [EXPORTS, '{ global: "function"; v?ri[a-c]b[!x]e; \\*; extern "C" { f*n*; }; # c\n local: *; };'],
    ['{ function; var*; extern "C++" { "shape::area()"; *::*; }; };'],
    ["\ufefffunction\r\n# a comment\n\n variable"],
    [INTERFACE], [INTERFACE],
    ["/lib # a\ninclude *.cache\ninclude /ord?r\n'/a b'"],
    [LOADER_CACHE],
    ["-shared 'a b.o' -L=x -lc -( -l:x \"y\\\"\" -) -z max-page-size=0x1000 --defsym=a=b+1 -rpath a:b -Map=%.x @order",
     "--push-state -Bstatic x --pop-state --build-id=0x01-23 -Ttext=1000 --section-start=.a=2 --version-script "
     "exports.map --package-metadata={%22a%22:1} --exclude-libs a,b -b binary y --threads=2 "
     "--export-dynamic-symbol a* -zstack-size=1"],
    ["s -j4 --jobserver-auth=3,4 -- A=b", "--jobserver-auth=fifo:a\\ b"],
]

XAR_COMMANDS = [
    "rvUb x.o whole.a object.o 'exports.map' thin.a", "mva z.o whole.a x.o z.o x.o", "dvN 2 whole.a x.o",
    "rTP thin.a whole.a ./object.o", "-q -L --format=darwin --threads=1 whole.a thin.a -l m", "tvO thin.a object.o",
    "rc --exports=exports.map --strip-debug new.a object.o", "xN 1 whole.a x.o", "rcf --format coff new.a input",
    "--symbols --json thin.a", "s whole.a @order", "--help"]
MRI_SCRIPTS = [
    "CREATE a.a\naddmod object.o, input +\n exports.map ; a\nADDLIB whole.a (x.o z.o)\n* b\nVERBOSE\n"
    "DIRECTORY whole.a (x.o) out\nSAVE\nEND\n",
    'open whole.a\nextract x.o\ndelete x.o\nreplace "object.o"\naddlib thin.a\nlist\nsave\n',
    "createthin a.a\naddlib thin.a\nclear\naddmod whole.a\nsave\nopen a.a\naddlib a.a\nsave"]
EXTRACTED_NAMES = [["x", "a/b", "a//c/./d", "x"], ["../x", "a/../../x", "/x"], ["link", "dangling", "twin", "up"],
                   ["up/x", "link/x", "dangling/x"], ["a/.."]]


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

    def thin_archive(self, name):
        (self.folder / "output").unlink()
        return self.make(f"ar rcT output {name}")


def archive_seeds(shop):
    plain, classes = shop.compile("gcc", "features.c", "-g3 -fcommon"), shop.compile("gcc", "classes.cc", "-g")
    members = [shop.compile("clang", "classes.cc", "-g -ffunction-sections"), plain, classes,
               shop.compile("gcc", "library.c", "-flto")]
    members += [shop.compile("clang", "portable.c", flags) for flags in (
        "--target=wasm32 -g -fno-common",
        "-flto", "-flto=thin", "--target=arm64-apple-macos11", "--target=arm64-apple-macos11 -flto",
        "--target=i386-apple-macos10", "--target=x86_64-pc-windows-msvc", "--target=i386-linux-gnu -g",
        "--target=powerpc64-linux-gnu -g", "--target=mips64el-linux-gnu -g")]
    members += [shop.transform("objcopy -O pe-bigobj-x86-64 input output", shop.compile("gcc", "portable.c")),
                shop.transform("objcopy --compress-debug-sections input output", plain)]
    small = shop.compile("gcc", "portable.c")
    archives = [shop.archive("llvm-ar rc", member) for member in members]
    archives += [shop.archive(f"llvm-ar rc --format={name}", small, b"text", small)
                 for name in ("gnu", "bsd", "darwin")]
    archives += [shop.archive("llvm-ar-19 rc --format=coff", small, small),
                 shop.archive("env SYM64_THRESHOLD=1 llvm-ar rc --format=darwin", small, small),
                 shop.transform("llvm-dlltool-19 -m i386:x86-64 -d input -l output", b"LIBRARY x\nEXPORTS\nf\nv DATA")]
    archives += [shop.archive("env SYM64_THRESHOLD=1 llvm-ar rc", small, small),
                 shop.archive("ar rcT", small).replace(b"x.o/\n\n", b"./a/\n\n")]
    archives += [shop.thin_archive(name) for name in ("object.o", "whole.a")]
    return [bytes([command]) + file for file in archives for command in (0, 1, 2, 3, 4, 5, 8, 9)] + [
        bytes([command]) + file for file in members for command in (10, 11)]


def archive_of(names):
    """NULs after each name leave it room to grow."""
    return "!<arch>\n" + "".join(f"{'#1/24':16}{1:<24}{644:<8}{28:<10}`\n{name:\0<24}data" for name in names)


def text_seeds(texts_by_choice):
    return [bytes([choice]) + text.encode() for choice, texts in enumerate(texts_by_choice) for text in texts]


def command_seeds():
    archives = [archive_of(names) for names in EXTRACTED_NAMES]
    return text_seeds([archives, archives, XAR_COMMANDS, MRI_SCRIPTS])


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


def link_seed(kind, options, files):
    """In the form that links.c reads."""
    return bytes([kind, *options]).ljust(8, b"\x7f") + b"".join(b"\n<file>\n" + file for file in files)


def random_links(file_sets):
    generator = random.Random(0)
    linking = [number for number, option in enumerate(LINK_OPTIONS) if not option.startswith(("--inspect", "-b "))]
    return [link_seed(kind, generator.sample(linking, 3), files)
            for files in file_sets for kind in [*range(8), 128, 134]]


def chosen_links(files, kinds, *option_sets):
    """Each option is named by a part of its text."""
    def number(part):
        return next(number for number, option in enumerate(LINK_OPTIONS) if part in option)

    return [link_seed(kind, map(number, options.split()), files) for kind in kinds for options in option_sets]


def machine_seeds(shop):
    aarch64, riscv64 = (
        [shop.compile(f"{name}-linux-gnu-gcc", source, "-fPIC -g") for source in (f"{name}.s", "library.c")]
        for name in ("aarch64", "riscv64"))
    return (chosen_links(aarch64, range(2, 8), ".far cortex", ".far force-bti -M", "cortex emit-relocs .plt") +
            chosen_links(riscv64, range(2, 8), "", "emit-relocs eh-frame", "no-relax", "gc-sections icf=all") +
            chosen_links([b"data"], [0], "binary"))


def inspection_seeds(shop, file_sets):
    file_sets = [*file_sets]
    for flags in "-pie -Wl,-z,relro,-z,now,-rpath,${ORIGIN}/$LIB", "-shared -Wl,-rpath,.,--disable-new-dtags":
        module = shop.transform(f"gcc -s input -o output -e wanted -nostartfiles -Wl,-z,noseparate-code,-z,norelro,"
                                f"--unresolved-symbols=ignore-all,--no-as-needed {flags}",
                                shop.compile("gcc", "portable.c", "-fPIC -fstack-protector-all -fcf-protection"))
        without_section_table = module[:40] + bytes(8) + module[48:60] + bytes(4) + module[64:]
        file_sets += [[module], [without_section_table]]
    for target, emulation in ("i386", "elf_i386"), ("powerpc64", "elf64ppc"):
        file_sets += [[shop.transform(f"ld.lld -shared -m {emulation} input -o output",
                                      shop.compile("clang", "portable.c", f"-fPIC --target={target}-linux-gnu"))]]
    return [seed for files in file_sets for seed in chosen_links(files, [0], "--inspect", "--json", "--show")]


def fixed_files(shop):
    """What the commands of the fuzzers name."""
    small, library = (shop.compile("gcc", name, "-fPIC") for name in ("portable.c", "library.c"))
    files = {"object.o": shop.transform("ld -r input -o output", shop.compile("gcc", "classes.cc", "-fPIC")),
             "whole.a": shop.archive("ar rc", small, b"text", library),
             "c": shop.transform("ld -shared input -o output -soname c", library)}
    save(shop.folder, files.items())
    del files["c"]
    return {**files, "needy.so": shop.transform("ld -shared input c -o output", small),
            "thin.a": shop.thin_archive("object.o"), "exports.map": EXPORTS.encode(), "order": b"twin\nfunction\n",
            "promised": INTERFACE.encode(), "included": b"e = 1;"}


def save(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, contents in files:
        (folder / str(name)).write_bytes(contents)


def main(folder):
    with tempfile.TemporaryDirectory() as scratch:
        shop = Workshop(scratch)
        save(folder / "fixed", fixed_files(shop).items())
        (folder / "fixed/etc").mkdir(exist_ok=True)
        objects, libraries = [*object_sets(shop)], [*library_sets(shop)]
        for target, seeds in [("archives", archive_seeds(shop)), ("commands", command_seeds()),
                              ("text", text_seeds(TEXTS)), ("objects", random_links(objects)),
                              ("libraries", random_links(libraries)), ("machines", machine_seeds(shop)),
                              ("inspection", inspection_seeds(shop, objects[::4] + libraries))]:
            shutil.rmtree(folder / "seeds" / target, ignore_errors=True)
            save(folder / "seeds" / target, enumerate(seeds))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
