"""--exports."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from support import MACHINES

# Each library has its own version of everything, under the same names.
HEADER = """
    struct Widget { int value; Widget() : value(VERSION) {} virtual ~Widget() {} virtual int get() { return value; } };
    struct Failure { int code; };
    inline int &counter() { static int count = VERSION; return count; }
    template <class T> T scaled(T x) { return x * VERSION; }
    extern "C" { extern __thread int per_thread; extern int shared; int helper(void); }
    void fail();
"""
ENTRY = HEADER + """
    extern "C" int ENTRY(void) {
        Widget *widget = new Widget;
        shared += VERSION;
        try { fail(); } catch (const Failure &failure) {
            return widget->get() + counter() + scaled(1) + per_thread + shared + helper() + failure.code;
        }
        return 0;
    }
"""
THROWER = HEADER + "void fail() { throw Failure{Widget().value * counter() / VERSION}; }"
DATA = "__thread int per_thread = VERSION; int shared; int helper(void) { return VERSION; }"


@pytest.fixture(params=["bfd", "lld", "solink"])
def linker(request, work):
    """Flags that choose a linker."""
    if request.param == "solink":
        return replace(work, linker_folder=request.getfixturevalue("linker_folder")).linker_flags
    (work / "lld").mkdir()
    (work / "lld/ld").symlink_to("/usr/bin/ld.lld")
    return ["-Blld"] if request.param == "lld" else []


def widget_objects(work, version, entry):
    flags = f"-DVERSION={version} -DENTRY={entry} -g"
    return [work.compile(f"{entry}/entry.cc", ENTRY, flags), work.compile(f"{entry}/thrower.cc", THROWER, flags),
            work.compile(f"{entry}/data.c", DATA, flags, "-fcommon")]


def seal(work, name, exports, *objects):
    script = work.write(f"{name}.map", f"{{ global: {exports}; local: *; }};")
    work.xar(f"rcs --exports={script} lib{name}.a", *objects)
    return f"lib{name}.a"


def check_three_versions(work, linker):
    libraries = [seal(work, name, name, widget_objects(work, version, name))
                 for version, name in ((1, "one"), (2, "two"))]
    work.main("int one(void), two(void), own(void);", 'printf("%d %d %d", one(), two(), own());')
    assert work.run(work.program("main.o", widget_objects(work, 3, "own"), libraries, linker)) == "7 14 21"


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_two_libraries_and_a_program_each_keep_their_own(work, compiler, linker):
    check_three_versions(work.using(compiler), linker)


@pytest.mark.parametrize("target", ["aarch64", "riscv64"])
def test_other_machines(work, target):
    work.machine = MACHINES[target]
    check_three_versions(work, [])


def test_only_the_interface_is_visible(work):
    objects = widget_objects(work, 1, "one")
    objects += [work.compile("unused.c", "int unused = 1;"), work.write("notes", "text")]
    library = seal(work, "one", 'one; extern "C++" { "fail()"; }', objects)
    assert work.names(library) == [Path(name).name for name in objects]
    assert {name for name in work.indexed(library) if not re.search(r"\.sealed\.\d+$", name)} == {"one", "_Z4failv"}
    assert "Widget::get() [clone .sealed." in work.tool("nm", "-C", library, status=None)
    linked = work.shared("-Wl,-u,one", library)
    assert linked.exports == {"one", "_Z4failv"}
    assert "unused" not in work.tool("nm", linked)


def test_a_group_with_both_kinds_of_symbol(work):
    source = "struct S {{ int v; S() : v({0}) {{}} }}; struct T : S {{}}; extern \"C\" int {1}() {{ return T().v; }}"
    library = seal(work, "one", "one; _ZN1SC1Ev", work.compile("one.cc", source.format(1, "one")))
    work.main("int one(void), own(void);", "return one() != 1 || own() != 2;")
    work.run(work.program("main.o", work.compile("own.cc", source.format(2, "own")), library))


def test_versioned_and_linkonce_definitions(work):
    source = """
        .section .gnu.linkonce.t.inner,"ax"
        .weak inner
        inner: mov ${0}, %eax; ret
        .text
        .globl {1}
        .symver versioned{0}, named{2}
        .globl versioned{0}
        versioned{0}: jmp inner@PLT
        {1}: jmp versioned{0}@PLT
        .section .note.GNU-stack,""
    """
    work.compile("one.s", source.format(1, "hidden_entry", "@@V1"))
    work.compile("user.c", "int named(void); int one(void) { return named(); }")
    library = seal(work, "one", "one", "one.o user.o")
    work.main("int one(void), own(void); int named;", "return one() != 1 || own() != 2;")
    work.run(work.program("main.o", work.compile("own.s", source.format(2, "own", "_other@@V1")), library))


def test_a_rebuild_gives_the_same_bytes(abc):
    first = abc.read(seal(abc, "x", "a", "a.o b.o"))
    other = abc.indexed(seal(abc, "x", "a", "a.o b.o c.o"))
    assert abc.read(seal(abc, "x", "a", "--threads=1 a.o b.o")) == first
    assert abc.indexed("libx.a") & other == {"a"}


def test_a_partial_update_is_refused(abc):
    seal(abc, "x", "a", "a.o b.o")
    for key in "rq":
        assert abc.error(key, "libx.a b.o") == (
            "xar: error: libx.a is sealed, so b.o cannot be added by itself; give --exports and all the objects\n")
    assert "is sealed" in abc.error("-M", input="open libx.a\naddmod c.o\nsave")
    abc.xar("rc other.a c.o")
    assert "so other.a(c.o) cannot be added" in abc.error("qL libx.a other.a")
    assert "so other.a(c.o) cannot be added" in abc.error("-M", input="open libx.a\naddlib other.a\nsave")
    assert "needs its index" in abc.error("rS libx.a odd.txt")
    abc.xar("r libx.a odd.txt")
    abc.xar("s libx.a")


def test_a_name_that_only_looks_sealed(abc):
    abc.xar("rc lib.a", abc.compile("go.c", 'int open __asm__("box.sealed.Open") = 1;'))
    abc.xar("r lib.a a.o")


def test_a_reference_that_names_the_default_version(work):
    work.compile("inner.c", '__attribute__((symver("inner@@V1"))) int inner_1(void) { return 1; }')
    work.compile("one.c", 'int inner(void); __asm__(".symver inner, inner@V1"); int one(void) { return inner(); }')
    work.main("int one(void);", "return one() != 1;")
    work.run(work.program("main.o", seal(work, "one", "one", "one.o inner.o")))


# A tracer moves each probe by the distance between this section and the symbol, so there must be only one byte.
def test_probes_keep_their_base(work):
    base = """
        .section .stapsdt.base, "aG", @progbits, .stapsdt.base, comdat
        .weak _.stapsdt.base
        .hidden _.stapsdt.base
        _.stapsdt.base: .space 1
        .section .note.GNU-stack, ""
    """
    library = seal(work, "one", "one", work.compile("base.s", base))
    work.command("ld -shared base.o --whole-archive", library, "-o both.so")
    assert re.search(r"^\.stapsdt\.base +1 ", work.command("size -A both.so").stdout, re.MULTILINE)


@pytest.mark.parametrize("flags, cause", [
    ("gcc -flto", "it is an LTO object; compile it without -flto"),
    ("gcc -flto -ffat-lto-objects", "it is an LTO object; compile it without -flto"),
    ("clang -flto", "it is an LTO object; compile it without -flto"),
    ("clang -m32", "only 64-bit little-endian ELF objects, other than MIPS, can be rewritten"),
])
def test_members_that_cannot_be_rewritten(abc, flags, cause):
    abc.command(flags, "-c a.c")
    abc.write("map", "{ local: *; };")
    assert abc.error("rcs --exports=map lib.a a.o") == f"xar: error: cannot seal a.o: {cause}\n"


def test_mistakes_in_the_script(abc):
    assert "cannot read gone: no such file" in abc.error("rcs --exports=gone lib.a a.o")
    assert "error: map:2: " in abc.error("rcs lib.a a.o --exports", abc.write("map", "{\n global a };"))


def debian_members(work, name):
    archive = work.command(f"gcc -print-file-name=lib{name}.a").stdout.strip()
    (work / name).mkdir()
    work.xar(f"x --output={name}", archive)
    return [f"{name}/{member}" for member in work.names(archive)]


def test_two_different_zlibs_in_one_program(work, linker):
    members = debian_members(work, "z")
    source = """
        #include <string.h>
        #include <zlib.h>
        const char *NAME(void) {
            unsigned char packed[99], plain[99] = "";
            uLongf packed_size = sizeof packed, size = sizeof plain;
            compress(packed, &packed_size, (const Bytef *)"round trip", 11);
            uncompress(plain, &size, packed, packed_size);
            return strcmp((char *)plain, "round trip") ? "" : zError(Z_MEM_ERROR);
        }
    """
    one = seal(work, "one", "one", work.compile("one.c", source, "-DNAME=one"), members)
    work.write("z/zutil.o", work.read("z/zutil.o").replace(b"insufficient memory", b"INSUFFICIENT MEMORY"))
    two = seal(work, "two", "two", work.compile("two.c", source, "-DNAME=two"), members)
    work.main("const char *one(void), *two(void); int deflate, inflate, adler32;", 'printf("%s, %s", one(), two());')
    assert work.run(work.program("main.o", one, two, linker)) == "insufficient memory, INSUFFICIENT MEMORY"


def test_libcrypto(work, linker):
    library = seal(work, "sealed", "EVP_*", debian_members(work, "crypto"))
    work.main("""
        #include <openssl/evp.h>
        int SHA256_Update = 1, sha256_block_data_order = 2, OPENSSL_cpuid_setup = 3;
    """, """
        unsigned char digest[32];
        assert(EVP_Digest("abc", 3, digest, NULL, EVP_sha256(), NULL));
        printf("%02x%02x%02x%02x", digest[0], digest[1], digest[2], digest[31]);
    """)
    assert work.run(work.program("main.o", library, linker)) == "ba7816ad"
