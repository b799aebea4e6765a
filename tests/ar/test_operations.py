"""What the seeded comparison with GNU ar does not reach, and where xar differs from it on purpose."""

import os

import pytest

from archives import LLVM_AR, archive_of, member

LONG_AGO = 10**9


def test_a_program_links_and_runs(abc):
    abc.xar("cr libabc.a a.o b.o c.o")
    abc.run(abc.program(abc.main("int a(void), c(void);", "return a() + c() != 4;"), "-labc"))


def test_members_of_one_name(abc):
    for folder, source in ("one", "a.o"), ("two", "b.o"):
        abc.write(f"{folder}/u.o", abc.read(source))
    abc.xar("rc lib.a one/u.o two/u.o")
    assert abc.index("lib.a") == [("a", "u.o"), ("b", "u.o")]
    for count, source in ("1", "a.o"), ("2", "b.o"):
        abc.xar("xN", count, "lib.a u.o")
        assert abc.read("u.o") == abc.read(source)
    assert "lib.a(u.o): overwrites an earlier member of that name" in abc.messages("x lib.a")
    assert abc.read("u.o") == abc.read("b.o")
    abc.xar("dN 2 lib.a u.o")
    assert abc.indexed("lib.a") == {"a"}


def test_n_counts_among_the_members_that_are_left(work):
    work.write("lib.a", archive_of((name, str(i).encode()) for i, name in enumerate(["a/u", "b/u", "a/u", "a/u"] * 2)))
    work.xar("dN 3 lib.a u a/u u u")
    assert work.xar("p lib.a") == "0167"


def test_truncated_names(abc):
    abc.write("a_rather_long_name.o", abc.read("a.o"))
    abc.same_as("ar", "rcf", "a_rather_long_name.o b.o")
    assert abc.xar("rvf lib.a a_rather_long_name.o") == "r - a_rather_long_name.o\n"


def test_whole_paths(abc):
    for name in "one/u.o", "two/u.o", "one/a_rather_long_name.o":
        abc.write(name, abc.read("a.o"))
    abc.same_as("ar", "rcP", "one/a_rather_long_name.o b.o")
    abc.xar("rP lib.a one/u.o two/u.o")
    abc.xar("d lib.a two/u.o")
    assert abc.command("ar t lib.a").stdout.split() == ["one/a_rather_long_name.o", "b.o", "one/u.o"]


def test_dependencies(abc):
    for program, archive in (abc.program_path, "lib.a"), ("ar", "peer.a"):
        abc.command(program, "rcl '-lm -lz'", archive, "a.o")
        assert abc.command(program, "rv --record-libdeps=-lm", archive, "b.o").stdout == "a - b.o\nr - __.LIBDEP\n"
    assert abc.read("lib.a") == abc.read("peer.a")


def test_u_without_real_dates_always_replaces(abc):
    abc.xar("rcU lib.a a.o")
    abc.write("a.o", abc.read("b.o"))
    os.utime(abc / "a.o", (LONG_AGO, LONG_AGO))
    assert abc.xar("ruUv lib.a a.o") == ""
    assert abc.xar("ruv lib.a a.o") == "r - a.o\n"
    assert abc.indexed("lib.a") == {"b"}


def test_a_replacement_can_go_before_the_member_that_it_replaces(abc):
    abc.xar("rc lib.a a.o b.o")
    abc.write("a.o", abc.read("c.o"))
    abc.xar("rb a.o lib.a a.o")
    assert abc.index("lib.a") == [("c", "a.o"), ("b", "b.o")]


def test_adding_the_members_of_an_archive(abc):
    abc.xar("rc whole.a a.o odd.txt")
    abc.xar("rcT thin.a b.o")
    abc.same_as(LLVM_AR, "qcL", "whole.a thin.a c.o")
    assert abc.names("lib.a") == ["a.o", "odd.txt", "b.o", "c.o"]


def test_listing_of_modes(work):
    members = [member("f/", mode=mode, date=LONG_AGO) for mode in (7777, 7000, 100755, 0)]
    work.write("lib.a", b"!<arch>\n" + b"".join(members))
    assert work.xar("tv lib.a") == work.command("ar tv lib.a").stdout


@pytest.mark.parametrize("words", ["xranlib lib.a", "xranlib -D lib.a", "xranlib -t lib.a", "xar s lib.a",
                                   "xar d lib.a z.o", "xar r lib.a"])
def test_an_archive_that_is_right_is_only_touched(abc, words):
    abc.xar("qc lib.a a.o b.o")
    os.utime(abc / "lib.a", (LONG_AGO, LONG_AGO))
    before, data = (abc / "lib.a").stat(), abc.read("lib.a")
    program, *arguments = words.split()
    abc.command(abc.bin_folder / program, arguments)
    after = (abc / "lib.a").stat()
    assert (after.st_ino, abc.read("lib.a")) == (before.st_ino, data)
    assert after.st_mtime > before.st_mtime


def test_ranlib_writes_a_missing_or_stale_index(abc):
    abc.xar("rc right.a a.o b.o")
    abc.xar("rcS none.a a.o b.o")
    abc.write("stale.a", abc.read("right.a").replace(b"a\0b\0", b"x\0y\0", 1))
    (abc / "x86_64-linux-gnu-ranlib").symlink_to(abc.program_path)
    assert "gone.a: no such file" in abc.command("./x86_64-linux-gnu-ranlib none.a gone.a stale.a", status=1).stderr
    assert abc.read("none.a") == abc.read("stale.a") == abc.read("right.a")


@pytest.mark.parametrize("key", ["rs", "ts"])
def test_s_adds_an_index_even_if_nothing_else_changes(abc, key):
    abc.xar("rcS lib.a a.o")
    abc.xar(key, "lib.a")
    assert abc.indexed("lib.a") == {"a"}


def test_sync_leaves_exactly_the_given_members(abc):
    abc.xar("rc --format=bsd lib.a a.o b.o odd.txt")
    abc.xar("rcs --sync lib.a c.o a.o")
    abc.command("ar rcs peer.a c.o a.o")
    assert abc.read("lib.a") == abc.read("peer.a")
    abc.write("lib.a", abc.read("lib.a")[:30])
    abc.xar("rcs --sync lib.a")
    assert abc.read("lib.a") == b"!<arch>\n"


def test_debian_package(work):
    work.write("tree/DEBIAN/control", "Package: p\nVersion: 1\nArchitecture: all\nMaintainer: m\nDescription: d")
    work.command("dpkg-deb -Zgzip --build tree lib.a")
    work.write("peer.a", work.read("lib.a"))
    work.xar("x lib.a")
    work.xar("r lib.a data.tar.gz")
    work.command("ar r peer.a data.tar.gz")
    assert work.read("lib.a") == work.read("peer.a")
    assert work.command("dpkg-deb --field lib.a Package").stdout == "p\n"
