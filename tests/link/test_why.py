"""--why."""

from textwrap import dedent

import pytest

pytestmark = [pytest.mark.beyond_gnu, pytest.mark.only_on("x86_64")]

TO_SECOND = """\
  user.o is an input
  user in user.o uses first, which brings in libx.a(first.o)
  first in libx.a(first.o) uses second, which brings in libx.a(second.o)
"""


@pytest.fixture(autouse=True)
def inputs(build):
    build.compile("user.c", "int first(void); int user(void) { return first(); }")
    build.archive("libx.a", build.compile("first.c", "int second(void); int first(void) { return second(); }"),
                  build.compile("second.c", "int deep(void); int second(void) { return deep(); } void spare(void) {}",
                                "-ffunction-sections"),
                  build.compile("unused.c", "int unused;"))


def why(build, name, inputs="user.o libx.a", **options):
    return build.ld("-shared", inputs, [f"'--why={name}'"], **options).stdout


def test_symbol(build):
    assert why(build, "spare") == f"why spare:\n{TO_SECOND}  libx.a(second.o) defines spare\n"
    assert why(build, "deep") == (
        f"why deep:\n{TO_SECOND}  second in libx.a(second.o) uses deep, which no input defines\n")


@pytest.mark.parametrize("name", ["second.o", "libx.a(second.o)"])
def test_member(build, name):
    assert why(build, name) == f"why libx.a(second.o):\n{TO_SECOND}"


@pytest.mark.parametrize("name", ["libdeep.so", "-ldeep"])
@pytest.mark.parametrize("flags", ["--as-needed", "--no-as-needed"])
def test_library(build, name, flags):
    build.library("deep", "void deep(void) {}")
    assert why(build, name, f"user.o libx.a {flags} libdeep.so") == (
        f"why libdeep.so:\n{TO_SECOND}  second in libx.a(second.o) uses deep, which libdeep.so defines\n")


def test_library_that_nothing_uses(build):
    build.library("idle", "int idle;")
    assert "no object depends on; --as-needed would leave it out" in why(build, "-lidle", "user.o libidle.so")
    assert "so --as-needed leaves it out" in why(build, "-lidle", "user.o --as-needed libidle.so")


def test_archive_that_nothing_uses(build):
    assert why(build, "-lx", "unused.o libx.a") == "why -lx:\n  it is an input, but none of its members is needed\n"


def test_other_beginnings(build):
    assert "  an option or a script asks for unused, which brings in" in why(build, "unused.o", "-u unused libx.a")
    assert "  libx.a(unused.o) is linked by --whole-archive\n" in why(build, "unused", "--whole-archive libx.a")
    build.gnu.shared("user.o", output="libuser.so")
    assert "  libuser.so uses first, which brings in libx.a(first.o)\n" in why(build, "second.o", "libuser.so libx.a")


@pytest.mark.parametrize("name", ["_ZN1n1fEi", "n::f(int)", "n::f"])
def test_cxx_names(build, name):
    build.compile("x.cc", "namespace n { void f(int) {} void g(int) {} }")
    assert why(build, name, "x.o") == "why n::f(int):\n  x.o is an input\n  x.o defines n::f(int)\n"


@pytest.mark.parametrize("name", ["unused", "unused.o", "nothing"])
def test_name_that_is_not_in_the_link(build, name):
    assert why(build, name) == f"why {name}:\n  no global symbol, member or library of that name is in the link\n"


def test_link_that_fails_is_explained_too(build):
    build.compile("clash.c", "int spare = 1;")
    assert why(build, "second.o", "user.o clash.o libx.a", status=1).endswith(TO_SECOND)


def test_garbage_collection(build):
    inputs = "user.o libx.a --gc-sections --exclude-libs ALL"
    assert why(build, "spare", inputs).endswith("--gc-sections drops spare\n")
    assert why(build, "second", inputs).endswith(dedent("""\
        why --gc-sections keeps second:
          user is exported
          user in user.o uses first
          first in libx.a(first.o) uses second
        """))


def test_garbage_collection_and_a_name_that_only_a_library_uses(build):
    build.ld("-shared second.o -o libsecond.so")
    assert why(build, "deep", "user.o libsecond.so --gc-sections") == why(build, "deep", "user.o libsecond.so")


def test_output_is_unchanged(build):
    build.ld("-shared user.o libx.a -o plain.so")
    why(build, "second", "user.o libx.a -o explained.so")
    assert (build / "plain.so").read_bytes() == (build / "explained.so").read_bytes()
