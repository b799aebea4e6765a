"""Each failure states its facts, exits with status 1 and leaves the old output (Build.link_error checks those two)."""

import pytest
from support import assert_mentions

in_our_words = pytest.mark.beyond_gnu


@pytest.fixture(autouse=True)
def good(build):
    return build.compile("good.c", "int absent(void); int caller(void) { return absent(); }")


def error_of(build, *arguments):
    return build.link_error("-shared", *arguments, direct=True)


def test_missing_file(build):
    assert_mentions(error_of(build, "good.o missing.o").lower(), "missing.o", "no such file")


def test_missing_library(build):
    assert_mentions(error_of(build, "good.o -lmissing"), "-lmissing")


def test_no_inputs(build):
    assert_mentions(error_of(build), "no input")


@in_our_words
def test_folder_as_input(build):
    (build / "folder").mkdir()
    assert_mentions(error_of(build, "good.o folder"), "folder", "directory")


@in_our_words
@pytest.mark.parametrize("name", ["good.o", "libgood.a", "libgood.so"])
@pytest.mark.parametrize("fraction", [0.02, 0.5, 0.99])
def test_truncated_file(build, name, fraction):
    build.archive("libgood.a", "good.o")
    build.gnu.shared("good.o", output="libgood.so")
    whole = (build / name).read_bytes()
    build.write(name, whole[:int(len(whole) * fraction)])
    assert_mentions(error_of(build, "-u caller", name), name, "truncated")


def test_missing_member_of_a_thin_archive(build):
    build.archive("libthin.a", "good.o", key="rcsT")
    (build / "good.o").unlink()
    assert_mentions(error_of(build, "-u caller libthin.a"), "good.o")


def test_file_of_no_known_kind(build):
    assert_mentions(error_of(build, build.write("picture.png", b"\x89PNG\r\n\x1a\n\0\0\0\r")), "picture.png")


@pytest.mark.parametrize("target", ["i386-linux-gnu", "powerpc64le-linux-gnu", "s390x-linux-gnu"])
def test_wrong_machine(build, target):
    build.command(f"clang --target={target} -c good.c -o foreign.o")
    assert_mentions(error_of(build, "good.o foreign.o"), "foreign.o")


def test_shared_library_in_a_static_program(build):
    build.library("x", "int absent(void) { return 0; }")
    assert_mentions(build.link_error("-static good.o libx.so -e caller", direct=True), "libx.so")


@in_our_words
def test_duplicate_symbol_names_both_files(build):
    build.archive("libx.a", build.compile("member.c", "int wanted; int caller(void) { return 1; }"))
    message = error_of(build, "good.o -u wanted libx.a")
    assert_mentions(message, "duplicate symbol", "caller", "good.o", "libx.a", "member.o")


@in_our_words
def test_undefined_symbol_names_its_user(build):
    assert_mentions(error_of(build, "good.o -z defs"), "undefined symbol", "absent", "good.o", "caller")


def test_every_undefined_symbol_is_reported(build):
    build.compile("more.c", "extern int also_absent; int *pointer = &also_absent;")
    assert_mentions(error_of(build, "good.o more.o -z defs"), "good.o", "also_absent", "more.o")


def test_names_are_demangled_unless_asked(build):
    build.compile("x.cc", "namespace n { void gone(int); } void f() { n::gone(1); }")
    assert_mentions(error_of(build, "x.o -z defs"), "n::gone(int)")
    assert_mentions(error_of(build, "x.o -z defs --no-demangle"), "_ZN1n4goneEi")


@pytest.mark.parametrize("source", ["extern int data; int *f(void) { return &data; }",
                                    "int data; int f(void) { return data; }"])
def test_code_that_is_not_position_independent(build, source):
    build.archive("libx.a", build.compile("fixed.c", source, "-fno-PIC"))
    assert_mentions(error_of(build, "-u f libx.a"), "fixed.o", "data", "-fPIC")


@in_our_words
def test_relocation_overflow(build):
    build.compile("far.c", "extern int far; int _start(void) { return far; }", "-fno-PIC")
    message = build.link_error("far.o --defsym=far=0x7000000000", direct=True)
    assert_mentions(message, "far.o", "far", "out of range")


@in_our_words
def test_unknown_option(build):
    assert_mentions(error_of(build, "good.o --no-such-thing"), "unknown option", "--no-such-thing")


def test_output_in_a_missing_folder(build):
    message = build.ld("-shared good.o -o missing/lib.so", status=1).stderr
    assert_mentions(message.lower(), "missing/lib.so", "no such file")


def test_failed_link_leaves_no_file(build):
    before = set(build.folder.iterdir())
    build.ld("-shared good.o -z defs -o lib.so", status=1)
    assert set(build.folder.iterdir()) == before


def test_noinhibit_exec_writes_the_output_anyway(build):
    assert_mentions(build.ld("-shared good.o -z defs --noinhibit-exec -o lib.so").stderr, "absent")
    assert "caller" in build.tool("nm", "lib.so")


def test_good_link_prints_nothing(build):
    result = build.cc("-shared good.o -Wl,--fatal-warnings")
    assert result.stdout + result.stderr == ""
