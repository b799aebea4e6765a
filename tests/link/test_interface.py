"""--interface and --check-interface."""

import os
import re

import pytest

pytestmark = [pytest.mark.beyond_gnu, pytest.mark.only_on("x86_64")]

SOURCE = """
    #include <stdio.h>
    int table[4];
    __thread long depth;
    int greet(void) { return puts("hello"); }
    int old_open(void) { return 1; }
    int new_open(void) { return 2; }
    __asm__(".symver old_open, open_file@V1");
    __asm__(".symver new_open, open_file@@V2");
"""
SCRIPT = "V1 { global: table; depth; greet; open_file; local: *; }; V2 { open_file; } V1;"

# Users keep such files, so every release must accept this text as it stands.
FORMAT_1 = """\
solink-interface 1
soname libx.so.1
needs libc.so.6
version V1
version V2
export depth@@V1 tls 8
export greet@@V1 function
export open_file@V1 function
export open_file@@V2 function
export table@@V1 data 16
"""


def arguments(build, source=SOURCE, script=SCRIPT, soname="libx.so.1"):
    return ["-shared", build.compile("x.c", source, "-ftls-model=initial-exec"), f"-Wl,-soname,{soname}",
            f"-Wl,--version-script={build.write('x.map', script)}"]


def check(build, baseline=FORMAT_1.encode(), **changes):
    return [*arguments(build, **changes), f"-Wl,--check-interface={build.write('x.abi', baseline)}"]


def changes_in(message):
    return re.findall(r"^  (?!fix:)(.*)", message, re.M)


def test_text(build):
    build.cc(arguments(build), "-Wl,--interface=x.abi")
    assert (build / "x.abi").read_text() == FORMAT_1


def test_file_is_rewritten_only_when_the_interface_changes(build):
    path = build / build.write("x.abi", FORMAT_1.replace("\n", "\r\n").encode())
    os.utime(path, (1000, 1000))
    build.cc(arguments(build, SOURCE.replace("hello", "good day")), "-Wl,--interface=x.abi")
    assert path.stat().st_mtime == 1000
    build.cc(arguments(build, SOURCE.replace("[4]", "[5]")), "-Wl,--interface=x.abi")
    assert path.read_text() == FORMAT_1.replace("data 16", "data 20")


@pytest.mark.parametrize("binding", ["", "__attribute__((weak))"])
def test_a_call_into_the_program_changes_the_file(build, binding):
    """Until it is linked again, the program does not export the function."""
    path = build / build.write("x.abi", FORMAT_1.encode())
    source = f"{binding} int hook(void);\n" + SOURCE.replace("return 1", "return hook() + getchar()")
    link = [*arguments(build, source), "-Wl,--interface=x.abi,--check-interface=x.abi"]
    build.cc(link)
    assert path.read_text() == FORMAT_1.replace("export depth", "expects hook\nexport depth")
    os.utime(path, (1000, 1000))
    build.cc(link)
    assert path.stat().st_mtime == 1000


def test_library_without_libc_expects_nothing(build):
    result = build.cc("-shared", build.compile("x.c", "int x;"), "-Wl,--as-needed,--interface=-")
    assert result.stdout == "solink-interface 1\nexport x data 4\n"


def test_only_an_interface_file_is_overwritten(build):
    assert "--interface would overwrite x.map" in build.link_error(arguments(build), "-Wl,--interface=x.map")
    assert (build / "x.map").read_text().strip() == SCRIPT
    build.write("x.abi", "<<<<<<< HEAD\n" + FORMAT_1)
    build.cc(arguments(build), "-Wl,--interface=x.abi")
    assert (build / "x.abi").read_text() == FORMAT_1


def test_odd_and_mangled_names_survive(build):
    build.compile("x.cc", r'namespace n { void f(int) {} } __asm__(".globl \"a b#é\"; \"a b#é\":");')
    assert build.ld("-shared x.o --interface=-").stdout.splitlines() == [
        "solink-interface 1", "export _ZN1n1fEi function  # n::f(int)", r"export a\x20b\x23é untyped"]
    build.ld("-shared x.o --interface=x.abi")
    build.ld("-shared x.o --check-interface=x.abi")
    message = build.link_error("-shared", build.compile("y.c", "int y;"), "--check-interface=x.abi", direct=True)
    assert changes_in(message) == ["n::f(int) is gone", "a b#é is gone"]


def test_message(build):
    source = SOURCE.replace("[4]", "[5]").replace("__thread ", "").replace("greet", "hail")
    message = build.link_error(check(build, source=source), "-Wl,--interface=x.abi")
    assert message.startswith(f"""\
solink: error: {build / "old-output"} would break programs that were linked against the interface in x.abi
  depth@@V1 changed from tls to data
  greet@@V1 is gone
  table@@V1 changed size from 16 to 20 bytes
  fix: restore them, or give the library a soname other than libx.so.1
  fix: if nothing relies on them, record the new interface: link once with --interface=x.abi and without the check
""")
    assert (build / "x.abi").read_text() == FORMAT_1


def test_version_that_is_gone(build):
    message = build.link_error(check(build, source=SOURCE.replace("V2", "V3"), script=SCRIPT.replace("V2", "V3")))
    assert changes_in(message) == ["version V2 is gone", "open_file@@V2 is gone"]


def test_additions_pass(build):
    source = SOURCE.replace("@@V2", "@V2") + 'int extra, newer; __asm__(".symver newer, open_file@@V3");'
    build.cc(check(build, source=source, script=SCRIPT + "V3 { extra; open_file; } V2;"))


def test_giving_versions_to_plain_names_passes(build):
    build.cc(check(build, b"solink-interface 1\nsoname libx.so.1\nexport greet function\nexport open_file function"))


def test_new_soname_passes(build):
    link = check(build, source="int other;", script="{ other; };", soname="libx.so.2")
    result = build.cc(link, "-Wl,--fatal-warnings")
    assert result.stderr == ("solink: x.abi is for another soname, so nothing was checked; "
                             "record the new interface with --interface=x.abi\n")


def test_baseline_as_people_save_it(build):
    header, *facts = FORMAT_1.splitlines()
    saved = "\ufeff" + "\r\n".join(["# reviewed", header, "", *(f"\t{fact} " for fact in reversed(facts))])
    build.cc(check(build, saved.encode()))
    message = build.link_error(check(build, saved.encode(), source=SOURCE.replace("greet", "hail")))
    assert changes_in(message) == ["greet@@V1 is gone"]


@pytest.mark.parametrize("baseline, cause", [
    ("", "x.abi: not an interface file: it is empty"),
    ("V1 { greet; };", "x.abi:1: not an interface file"),
    ("solink-interface 2", "x.abi:1: a newer solink wrote this file, in format 2"),
    (FORMAT_1 + "<<<<<<< HEAD", "x.abi:11: expected"),
    (FORMAT_1 + "soname other", "x.abi:11: expected"),
    (FORMAT_1 + "export size data", "x.abi:11: expected 'export"),
    (FORMAT_1 + "export size data -1", "x.abi:11: expected 'export"),
])
def test_bad_baseline_is_an_error(build, baseline, cause):
    assert cause in build.link_error(check(build, baseline.encode()))


def test_missing_baseline_says_how_to_make_one(build):
    assert ("cannot read x.abi: no such file or directory\n  fix: create it: link once with --interface=x.abi"
            in build.link_error(arguments(build), "-Wl,--check-interface=x.abi"))


def test_long_lists_are_capped(build):
    link = check(build, (FORMAT_1 + "".join(f"export f{i} function\n" for i in range(50))).encode())
    assert changes_in(build.link_error(link))[20:] == ["and 30 more (--error-limit=0 shows all)"]
    assert len(changes_in(build.link_error(link, "-Wl,--error-limit=0"))) == 50


def test_libcrypto_with_one_export_removed(build):
    link = "-shared -Wl,-soname,libcrypto.so.3,--whole-archive -l:libcrypto.a -Wl,--no-whole-archive"
    library = build.link(link, "-Wl,--interface=crypto.abi", output="libcrypto.so.3")
    assert set(re.findall(r"^export (\S+)", (build / "crypto.abi").read_text(), re.M)) == library.exports
    build.cc(link, "-Wl,--check-interface=crypto.abi")
    build.write("hide.map", "{ local: SHA256_Update; };")
    message = build.link_error(link, "-Wl,--check-interface=crypto.abi,--version-script=hide.map")
    assert changes_in(message) == ["SHA256_Update is gone"]
