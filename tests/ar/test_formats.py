"""The formats, with independent readers, writers and linkers."""

import pytest

from archives import LLVM_AR, member

LONG = "an_object_with_a_long_name.o"
FILES = ["a.o", "odd.txt", LONG]
MAIN = "int f(void); int main(void) { return f(); }"


@pytest.fixture
def files(abc):
    abc.write(LONG, abc.read("b.o"))
    return abc


@pytest.mark.parametrize("name", ["gnu", "gnu64", "bsd"])
def test_libarchive_reads_what_xar_writes(files, name):
    files.xar(f"rc --format={name} lib.a", FILES)
    (files / "out").mkdir()
    files.command("bsdtar -C out -xf lib.a", FILES)
    for file in FILES:
        assert files.read(f"out/{file}") == files.read(file)


@pytest.mark.parametrize("name", ["argnu", "arbsd"])
def test_xar_reads_what_libarchive_writes(files, name):
    # bsdtar cannot write the table that GNU's long names need.
    names = FILES if name == "arbsd" else FILES[:2]
    files.command(f"bsdtar --format={name} -cf lib.a", names)
    (files / "out").mkdir()
    files.xar("s lib.a")
    files.xar("x --output out lib.a")
    assert files.names("lib.a") == names
    assert (b"__.SYMDEF" in files.read("lib.a")) == (name == "arbsd")
    for file in names:
        assert files.read(f"out/{file}") == files.read(file)


def test_padded_bsd_names(work):
    work.write("lib.a", b"!<arch>\n" + member("#1/12", b"read me.txt\0seven!!") + member("fills_its_field.", b"x"))
    for _ in range(2):
        assert work.xar("pv lib.a") == "\n<read me.txt>\n\nseven!!\n<fills_its_field.>\n\nx"
        work.xar("s lib.a")


@pytest.mark.parametrize("name", ["gnu", "gnu64", "bsd", "coff"])
def test_an_archive_keeps_its_format(files, name):
    files.xar(f"rc --format={name} lib.a a.o")
    files.xar("r lib.a", FILES)
    files.xar(f"rc --format={name} whole.a", FILES)
    assert files.read("lib.a") == files.read("whole.a")
    files.run(files.program(files.main("int b(void);", "return b() != 2;"), "lib.a -fuse-ld=lld"))


@pytest.mark.parametrize("name", ["bsd", "darwin", "coff"])
def test_real_stamps_are_those_of_llvm(files, name):
    files.same_as(LLVM_AR, f"--format={name} rcSU", FILES, "a.o")


def test_a_member_named_like_the_bsd_index(work):
    work.xar("rc lib.a", work.write("__.SYMDEF", "text"))
    assert work.names("lib.a") == ["__.SYMDEF"]


@pytest.mark.parametrize("name", ["default", "darwin64"])
def test_ld64_links_a_darwin_archive(work, name):
    target = "x86_64-apple-macos11"
    work.xar(f"rc --format={name} lib.a", work.clang(target, LONG, "int f(void) { return 0; }"))
    work.command("ld64.lld-14 -arch x86_64 -platform_version macos 11 11", work.clang(target, "main.o", MAIN), "lib.a")
    assert " T _f" in work.command("llvm-nm-19 a.out").stdout


def test_the_wide_darwin_index_is_that_of_llvm(work):
    work.xar("rc --format=darwin64 lib.a", work.clang("arm64-apple-macos11", "x.o", "int x = 1;"))
    work.command(LLVM_AR, "rc peer.a x.o", env={"SYM64_THRESHOLD": "1"})
    assert work.read("lib.a") == work.read("peer.a")


def test_lld_link_links_a_coff_archive(work):
    target = "x86_64-pc-windows-msvc"
    work.xar("rc f.lib", work.clang(target, LONG, "int f(void) { return 0; }"))
    work.command("lld-link /entry:main /nodefaultlib /map:main.map", work.clang(target, "main.obj", MAIN), "f.lib")
    assert f"f:{LONG}" in work.read("main.map").decode()


def test_the_index_widens_past_4_gib(abc):
    with open(abc / "hole", "wb") as file:
        file.truncate(4 << 30)
    try:
        abc.xar("rc lib.a a.o hole b.o")
        with open(abc / "lib.a", "rb") as file:
            assert file.read(15) == b"!<arch>\n/SYM64/"
        abc.run(abc.program(abc.main("int a(void), b(void);", "return a() + b() != 3;"), "lib.a"))
        abc.command(abc.bin_folder / "solink", "-shared -u b lib.a -o b.so")
        assert " T b\n" in abc.command("nm b.so").stdout
        assert abc.xar("t lib.a") == "a.o\nhole\nb.o\n"
    finally:
        (abc / "lib.a").unlink(missing_ok=True)


def test_installed_archives_are_rebuilt_alike(work, pytestconfig):
    archives = [work.command(f"gcc -print-file-name=lib{name}.a").stdout.strip() for name in ("z", "gcc_eh", "pthread")]
    script = pytestconfig.rootpath.parent / "scripts" / "compare-archives"
    assert "3 archives, 0 differences" in work.command(script, work.program_path, archives).stdout


@pytest.mark.parametrize("name", ["__.SYMDEF", "__.SYMDEF SORTED", "__.SYMDEF_64 SORTED"])
def test_a_file_with_the_name_of_a_bsd_index_is_kept(abc, name):
    for options in "rc gnu.a", "rcS bare.a", "rc --format=bsd bsd.a":
        abc.xar(options, abc.write(name, "text"), "a.o")
        abc.xar(options, "b.o")
        assert abc.names(options.split()[-1]) == [name, "a.o", "b.o"]


@pytest.mark.parametrize("padding", [b"\n", bytes(7)])
def test_padding_after_the_last_member(abc, padding):
    abc.xar("rc lib.a a.o")
    abc.write("lib.a", abc.read("lib.a") + padding)
    abc.xar("r lib.a b.o")
    abc.command("ar rc peer.a a.o b.o")
    assert abc.read("lib.a") == abc.read("peer.a")
