"""The reports that GNU ld has too: maps, cross references, traces and dependency files."""

import os
import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.only_on("x86_64")
in_our_words = pytest.mark.beyond_gnu
LINK = "-shared user.o libx.a -o lib.so"


@pytest.fixture(autouse=True)
def inputs(build):
    build.compile("user.c", "int first(void); int user(void) { return first(); }")
    build.archive("libx.a", build.compile("first.c", "int second(void); int first(void) { return second(); }"),
                  build.compile("second.c", "int second(void) { return 2; } int spare(void) { return 3; }",
                                "-ffunction-sections"),
                  build.compile("unused.c", "int unused;"))


def test_map_says_why_members_joined(build):
    assert build.ld(LINK, "-M").stdout.startswith("Archive member included to satisfy reference by file (symbol)\n\n"
                                                  "libx.a(first.o)               user.o (first)\n"
                                                  "libx.a(second.o)              libx.a(first.o) (second)\n")


def test_map_says_why_a_library_is_needed(build):
    build.library("y", "int first(void) { return 1; }")
    text = build.ld("-shared user.o --as-needed liby.so -M").stdout
    assert "\nliby.so                       user.o (first)\n" in text


def test_map_agrees_with_the_output(build):
    build.ld(LINK, "-Map lib.map")
    text = (build / "lib.map").read_text()
    mapped = {name: int(address, 16) for address, name in re.findall(r"^ +0x(\w{16}) {16}(\w+)$", text, re.M)}
    linked = {name: int(address, 16) for address, name in re.findall(r"(\w+) T (\w+)", build.tool("nm", "lib.so"))}
    assert len(linked) == 4 and linked.items() <= mapped.items()
    size, address = re.search(r"\.text +(\w+) +(\w+)", build.tool("objdump", "-h lib.so")).groups()
    assert re.search(rf"^\.text +0x{address} +0x{int(size, 16):x}$", text, re.M)
    assert re.search(rf"^ \.text\.second +0x{linked['second']:016x} +0x\w+ libx\.a\(second\.o\)$", text, re.M)


def test_map_lists_discarded_sections(build):
    text = build.ld(LINK, "-M --gc-sections --exclude-libs ALL").stdout
    discarded = text[text.index("Discarded input sections"):text.index("Memory Configuration")]
    assert ".text.spare" in discarded and ".text.second" not in discarded


@in_our_words
def test_map_keeps_the_symbols_of_folded_sections(build):
    objects = [build.compile(f"{name}.c", f"int {name}(void) {{ return 7; }}", "-ffunction-sections") for name in "ab"]
    text = build.ld("-shared -Bsymbolic --icf=all -M", objects).stdout
    assert re.search(r"a\.o\n +(0x\w+) +a\n +\1 +b\n", text)


def test_map_demangles_unless_asked(build):
    build.compile("x.cc", "namespace n { void f(int) {} }")
    assert " n::f(int)\n" in build.ld("-shared x.o -M").stdout
    assert " _ZN1n1fEi\n" in build.ld("-shared x.o -M --no-demangle").stdout


def test_cross_reference_lists_the_definer_first(build):
    row = f"\n{'second':50}libx.a(second.o)\n{'':50}libx.a(first.o)\n{'spare':50}libx.a(second.o)\n"
    assert row in build.ld(LINK, "--cref").stdout
    assert build.ld(LINK, "--cref -Map lib.map").stdout == ""
    assert row in (build / "lib.map").read_text()


def test_trace_of_files(build):
    assert build.ld(LINK, "-t").stdout == "user.o\nlibx.a\n"
    assert build.ld(LINK, "-t -t").stdout == "user.o\nlibx.a\n(libx.a)first.o\n(libx.a)second.o\n"


def test_trace_of_a_symbol(build):
    lines = [line.split(": ", 1)[1] for line in build.ld(LINK, "-y first -y nowhere").stderr.splitlines()]
    assert lines == ["user.o: reference to first", "libx.a(first.o): definition of first"]


@in_our_words
def test_dependency_file_names_each_file_once(build):
    build.write("exports.map", "{ global: user; local: *; };")
    build.archive("libthin.a", "first.o second.o unused.o", key="rcsT")
    build.write("arguments", "user.o libthin.a libthin.a")
    build.ld("-shared @arguments --version-script exports.map -o lib.so --dependency-file lib.d")
    names = ["user.o", "libthin.a", "exports.map", "first.o", "second.o"]
    assert (build / "lib.d").read_text() == (" \\\n  ".join(["lib.so:", *names]) + "\n"
                                             + "".join(f"\n{name}:\n" for name in names))


FOR_BOTH = ["a b.o", "a#b.o", "a$b.o", "a:b.o", "é.o", "a\\ b.o", "a=b.o", "a%b.o", "a[1].o", "~", "define"]
FOR_MAKE = ["a;b.o", "a|b.o", "a*.o", "a?.o", "a\\*.o", "a\\#b.o", "a\\;b.o", "a&", "a:", "[x].o"]


def link_with_rule(build, name, output):
    """Returns whether a tool would link again. x.o and ax.o are what a wildcard would match."""
    (build / "user.o").rename(build / name)
    for decoy in ("x.o", "ax.o"):
        make_newer(build / build.write(decoy, ""))
    build.ld("-shared", Path(name), "-o", Path(output), "--dependency-file lib.d")
    build.write("Makefile", "include lib.d\nlib%:\n\ttouch '$@'")
    build.write("build.ninja", f"rule link\n  command = touch $out\n  depfile = lib.d\nbuild {output}: link")
    goal = [Path(output)] if "%" in output else []  # Make would not choose it, and takes one with = for an assignment
    return lambda tool: "touch" in build.command(tool, "-n", goal).stdout


def make_newer(path):
    later = path.stat().st_mtime + 1000
    os.utime(path, (later, later))


@in_our_words
@pytest.mark.parametrize("tool, name", [(tool, name) for name in FOR_BOTH for tool in ("make", "ninja")]
                         + [("make", name) for name in FOR_MAKE])
def test_build_tools_read_an_odd_input(build, tool, name):
    would_link = link_with_rule(build, name, "lib.so")
    build.command(tool)
    assert not would_link(tool)
    make_newer(build / name)
    assert would_link(tool)


@in_our_words
@pytest.mark.parametrize("name", FOR_MAKE)
def test_ninja_links_again_when_it_cannot_read_a_path(build, name):
    would_link = link_with_rule(build, name, "lib.so")
    build.command("ninja")
    make_newer(build / name)
    assert would_link("ninja")


@in_our_words
@pytest.mark.parametrize("output", ["lib=.so", "lib%.so", "lib;.so", "lib*.so", "lib|.so", "lib #$.so", "lib&"])
def test_make_reads_an_odd_output(build, output):
    would_link = link_with_rule(build, "in.o", output)
    assert not would_link("make")
    make_newer(build / "in.o")
    assert would_link("make")


@in_our_words
@pytest.mark.parametrize("name", ["a b.o", "a#b.o", "a;b.o", "a*.o", "a&"])
def test_deleted_input_does_not_stop_make(build, name):
    would_link = link_with_rule(build, name, "lib.so")
    (build / name).unlink()
    assert would_link("make")


@in_our_words
@pytest.mark.parametrize("name", ["a\nb.o", "a\\"])
def test_path_that_make_cannot_read_is_refused(build, name):
    (build / "user.o").rename(build / name)
    assert "cannot name a file" in build.link_error("-shared", Path(name), "--dependency-file lib.d", direct=True)


@in_our_words
@pytest.mark.parametrize("fault", ["-z defs -o lib.so", "-o missing/lib.so"])
def test_failed_link_leaves_old_reports(build, fault):
    reports = [build / build.write(name, b"old") for name in ("lib.map", "lib.d")]
    build.ld("-shared user.o -Map lib.map --dependency-file lib.d", fault, status=1)
    assert [path.read_bytes() for path in reports] == [b"old", b"old"]


@in_our_words
def test_report_that_cannot_be_written_leaves_the_old_output(build):
    assert "cannot create missing/lib.map" in build.link_error("-shared user.o -Map missing/lib.map", direct=True)


@in_our_words
@pytest.mark.parametrize("options, cause", [
    ("-Map lib.so", "both as the output and as a report"), ("-Map ./lib.so", "both as the output and as a report"),
    ("-Map ./user.o", "both as an input and as a report"),
    ("--version-script lib.map -Map lib.map", "both as an input and as a report"),
    ("--check-interface lib.abi -Map lib.abi", "both as an input and as a report"),
    ("--whole-archive thin.a -Map unused.o", "both as an input and as a report"),
    ("@words -Map words", "both as an input and as a report"),
    ("alias.o --dependency-file unused.o", "unused.o, which is an ELF file"),
    ("-Map x --dependency-file ./x", "for two reports"), ("--interface lib.abi -Map lib.abi", "for two reports")])
def test_report_replaces_no_other_file_of_the_link(build, options, cause):
    build.write("words", "-z now")
    build.write("lib.map", "{ local: *; };")
    build.write("lib.abi", "solink-interface 1")
    build.archive("thin.a", "unused.o", key="rcsT")
    (build / "alias.o").symlink_to("unused.o")
    build.ld(LINK, "--version-script lib.map --interface lib.abi --check-interface lib.abi")
    before = {path: path.read_bytes() for path in build.folder.iterdir()}
    assert cause in build.ld(LINK, options, status=1).stderr
    assert before == {path: path.read_bytes() for path in build.folder.iterdir()}


def test_warn_once_names_one_user(build):
    build.compile("other.c", "int first(void); int other(void) { return first(); }")
    assert "other.o" in build.link_error("-shared user.o other.o -z defs", direct=True)
    assert "other.o" not in build.link_error("-shared user.o other.o -z defs --warn-once", direct=True)


def test_warn_common_and_fatal_warnings(build):
    objects = [build.compile(name, "int shared;", "-fcommon") for name in ("a.c", "b.c")]
    assert build.ld("-shared", objects).stderr == ""
    assert re.search("warning: .*shared", build.ld("-shared --warn-common", objects).stderr)
    assert "shared" in build.link_error("-shared --warn-common --fatal-warnings", objects, direct=True)


@pytest.mark.parametrize("options, warns", [
    ("asks.o", True), ("asks.o --no-warn-execstack", False), ("asks.o -z noexecstack --warn-execstack", False),
    ("-z execstack", False), ("-z execstack --warn-execstack", True)])
def test_warning_of_an_executable_stack(build, options, warns):
    build.compile("asks.s", '.section .note.GNU-stack, "x"')
    assert ("warning" in build.ld(LINK, options).stderr) == warns


@in_our_words
def test_no_warnings_hides_even_fatal_ones(build):
    assert "unknown keyword" in build.ld(LINK, "-z unknown").stderr
    assert build.ld(LINK, "-z unknown --fatal-warnings -w").stderr == ""


def test_noinhibit_exec_gets_past_a_duplicate(build):
    assert "user" in build.ld("-shared user.o user.o --noinhibit-exec -o lib.so").stderr
    assert "T user" in build.tool("nm", "lib.so")


@in_our_words
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_reports_name_the_files_that_went_into_lto(build, compiler):
    build = build.using(compiler)
    build.compile("user.c", "int first(void); int user(void) { return first(); }", "-flto")
    build.archive("libthin.a", build.compile("first.c", "int first(void) { return 1; }", "-flto"), key="rcsT")
    result = build.cc("-flto -shared user.o libthin.a -Wl,-t,-t,-y,first,-M,--why=first.o,--dependency-file=lib.d")
    assert "user.o: reference to first\n" in result.stderr and "\n(libthin.a)first.o\n" in result.stdout
    assert "\nlibthin.a(first.o)            user.o (first)\n" in result.stdout
    assert "\n  user.o uses first, which brings in libthin.a(first.o)\n" in result.stdout
    prerequisites = re.findall(r"^(.*):$", (build / "lib.d").read_text(), re.M)
    assert "first.o" in prerequisites and all((build / path).exists() for path in prerequisites)
