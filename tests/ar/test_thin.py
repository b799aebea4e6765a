"""Thin archives."""

import pytest

from archives import member


@pytest.fixture
def tree(abc):
    abc.write("tree/one/u.o", abc.read("a.o"))
    abc.write("tree/two/u.o", abc.read("b.o"))
    (abc / "tree/out").mkdir()
    return abc


def test_nested_archives_are_flattened_and_the_tree_can_move(tree):
    for folder in "one", "two":
        tree.xar(f"rcST tree/{folder}/part.a tree/{folder}/u.o")
    tree.xar("rcs --thin tree/out/all.a tree/one/part.a tree/two/part.a")
    (tree / "tree/one/part.a").unlink()
    (tree / "tree").rename(tree / "moved")
    assert tree.names("moved/out/all.a") == ["moved/out/../one/u.o", "moved/out/../two/u.o"]
    tree.run(tree.program(tree.main("int a(void), b(void);", "return a() + b() != 3;"), "moved/out/all.a"))


def test_a_member_matches_any_path_to_its_file(tree):
    tree.xar("rcT tree/out/lib.a tree/one/u.o")
    assert tree.xar("rvT tree/out/lib.a tree/two/u.o") == "a - tree/two/u.o\n"
    tree.write("tree/one/u.o", tree.read("c.o"))
    assert tree.command("env -C tree/one", tree.program_path, "rv ../out/lib.a u.o").stdout == "r - u.o\n"
    assert [symbol for symbol, _ in tree.index("tree/out/lib.a")] == ["c", "b"]
    (tree / "tree/one/u.o").unlink()
    tree.xar("d tree/out/lib.a", tree.names("tree/out/lib.a")[0])
    assert tree.indexed("tree/out/lib.a") == {"b"}


def test_an_absolute_archive_path_changes_nothing(tree):
    tree.xar("rcT", tree / "tree/out/lib.a", "tree/one/u.o")
    tree.command("ar rcT tree/out/peer.a tree/one/u.o")
    assert tree.read("tree/out/lib.a") == tree.read("tree/out/peer.a")


def test_the_kernel_s_commands(abc):
    for program, folder in (abc.program_path, "xar"), ("ar", "peer"):
        (abc / folder).mkdir()
        abc.command(program, f"cDPrST {folder}/empty.a")
        abc.command(program, f"cDPrST {folder}/all.a a.o {folder}/empty.a b.o c.o")
        abc.command(program, f"mPiT {folder}/../a.o {folder}/all.a {folder}/../c.o")
    assert abc.names("xar/all.a") == ["xar/../c.o", "xar/../a.o", "xar/../b.o"]
    for name in "empty.a", "all.a":
        assert abc.read(f"xar/{name}") == abc.read(f"peer/{name}")


def test_the_index_and_sizes_follow_the_files(abc):
    abc.xar("rcT lib.a a.o")
    abc.write("a.o", abc.read("b.o") + b"longer")
    abc.xar("s lib.a")
    abc.command("ar rcT peer.a a.o")
    assert abc.read("lib.a") == abc.read("peer.a")


def test_refusals(abc):
    abc.xar("rcT thin.a a.o b.o")
    abc.xar("rc whole.a a.o")
    assert "thin.a: a thin archive holds nothing to extract" in abc.error("x thin.a")
    assert "whole.a: cannot convert an ordinary archive to a thin one" in abc.error("rT whole.a b.o")
    assert "only the GNU format has thin archives" in abc.error("rT --format=bsd new.a b.o")
    assert "a thin archive holds no contents" in abc.error("r --strip-debug thin.a b.o")
    (abc / "b.o").unlink()
    assert "cannot read thin.a(b.o): no such file or directory" in abc.error("r thin.a c.o")


def test_an_archive_that_includes_itself(work):
    work.write("self.a", b"!<thin>\n" + member("//", b"self.a/\n") + member("/0"))
    assert "self.a: thin archives are nested more than 16 deep" in work.error("rcT lib.a self.a")
    work.write("self.a", b"!<thin>\n" + member("//", b"self.a/\n") + member("/0:76"))
    assert "cannot refer to a place in another thin archive" in work.error("t self.a")
