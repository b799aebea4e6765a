"""Spellings of the command line, the probes of build systems, and mistakes."""

import re

import pytest


@pytest.mark.parametrize("words", [
    "rcs", "-rcs", "crsD", "-r -c -s", "-c rs", "r -cs", "cru", "cq", "clq", "-X32_64 rc", "rc --",
    "--plugin /no/such.so -rcs", "--plugin=x rcs", "rc --target=elf64-x86-64", "--threads=3 --no-fork rc",
    "--format=default rc",
])
def test_spellings_of_one_command(abc, words):
    abc.command("ar rc peer.a a.o b.o")
    assert abc.xar(words, "lib.a a.o b.o") == ""
    assert abc.read("lib.a") == abc.read("peer.a")


def test_creation_is_announced_unless_c_is_given(abc):
    assert abc.messages("r lib.a a.o") == "xar: creating lib.a\n"
    assert abc.messages("r lib.a b.o") == ""


@pytest.mark.parametrize("words, message", [
    ("rz lib.a", "unknown option 'z'; see xar --help"),
    ("-rz lib.a", "unknown option 'z'; see xar --help"),
    ("r --fast lib.a", "unknown option '--fast'; see xar --help"),
    ("rt lib.a", "two different operations were given"),
    ("c lib.a", "no operation was given: one of d, m, p, q, r, s, t and x is needed"),
    ("lib.a a.o", "no operation was given: one of d, m, p, q, r, s, t and x is needed"),
    ("r", "the name of the archive is missing; see xar --help"),
    ("x lib.a --output", "--output needs an argument"),
    ("dN 0 lib.a a.o", "N needs a positive number, not '0'"),
    ("rN 1 lib.a a.o", "N goes only with x and d"),
    ("tu lib.a", "u goes only with r"),
    ("t --json lib.a", "--json goes only with --symbols"),
    ("rc --format=tar lib.a", "unknown archive format 'tar'; choose gnu, gnu64, bsd, darwin, darwin64 or coff"),
    ("rc lib.a a.o gone.o", "cannot read gone.o: no such file or directory"),
    ("rc lib.a .", "cannot read .: is a directory"),
    ("rc a.o b.o", "a.o: not an archive"),
    ("rc --sync a.o b.o", "a.o: not an archive"),
    ("s lib.a", "lib.a: no such file or directory"),
    ("rc gone/lib.a a.o", "cannot write gone/lib.a: no such file or directory"),
])
def test_mistakes(abc, words, message):
    assert abc.error(words) == f"xar: error: {message}\n"


def test_exit_statuses_are_those_of_gnu_ar(abc):
    abc.xar("rc lib.a a.o")
    for words in "t gone.a", "x gone.a", "p gone.a", "d lib.a z.o", "m lib.a z.o", "t lib.a z.o", "x lib.a z.o", "":
        abc.command(abc.program_path, words, status=abc.command("ar", words, status=None).returncode)
    assert abc.messages("x lib.a z.o") == "xar: warning: no entry z.o in archive\n"


def test_probes_of_build_systems(abc):
    for fact in "[D]", "[T]", "@<":
        assert fact in abc.xar("-h")
    for words in "--version", "V", "--plugin x --version":
        assert re.fullmatch(r"xar [\d.]+ \(compatible with GNU ar\)\n", abc.xar(words))
    # libtool trusts response files only if a missing file in one is an error.
    abc.write("list", "a.o")
    abc.xar("cr lib.a @list")
    (abc / "a.o").unlink()
    abc.error("cr lib.a @list")


@pytest.mark.parametrize("program", ["xar", "xranlib"])
def test_help_is_regular(work, program):
    lines = [line for line in work.command(work.bin_folder / program, "--help").stdout.splitlines() if line[:1] == " "]
    assert len(lines) > 5
    for line in lines:
        assert re.fullmatch(r"  [-@]\S*( \S+)*  +\S.*", line)


@pytest.mark.parametrize("mark, line_end", [("", "\n"), ("\ufeff", "\r\n\r\n")])
def test_response_files(work, mark, line_end):
    names = ["two words", "it's", "single quoted", "escaped space", "é", "last"]
    for name in names:
        work.write(name, name)
    lines = ["rc lib.a", '"two words" "it\'s"', "'single quoted'", "escaped\\ space", "@inner"]
    work.write("outer", (mark + line_end.join(lines)).encode())
    work.write("inner", f"{mark}é{line_end}last".encode())
    work.xar("@outer")
    assert work.names("lib.a") == names


def test_response_file_that_includes_itself(work):
    work.write("self", "@self")
    assert "nested more than 32 deep" in work.error("rc lib.a @self")


def test_make_rules_for_members_are_not_repeated_with_real_dates(abc):
    abc.write("Makefile", "lib.a: lib.a(a.o) lib.a(b.o)")
    make = ["make", f"AR={abc.program_path}", "ARFLAGS=rvU"]
    assert "a - b.o" in abc.command(make).stdout
    abc.command(make, "--question")


def test_through_gcc_ar(work):
    (work / "shim").mkdir()
    for name in "ar", "ranlib":
        (work / "shim" / name).symlink_to(work.program_path)
    assert "compatible with GNU ar" in work.command("gcc-ar -Bshim/ --version").stdout
    work.command("gcc-ar -Bshim/ rcS lib.a", work.compile("f.c", "int f(void) { return 0; }", "-flto"))
    work.command("gcc-ranlib -Bshim/ lib.a")
    work.run(work.program("-flto", work.main("int f(void);", "return f();"), "lib.a"))
