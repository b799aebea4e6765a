"""MRI scripts."""

import pytest

MERGE = ["create lib.a", "addlib ab.a", "addmod c.o", "save", "end"]


@pytest.fixture
def ab(abc):
    abc.xar("rc ab.a a.o b.o")
    return abc


@pytest.mark.parametrize("script", [
    "\n".join(MERGE) + "\n",
    "\ufeff" + "\r\n\r\n".join(MERGE),
    "\r".join(MERGE),
    "* comment\nCreate lib.a ; another\n  ADDLIB ab.a (b.o, +\r\n a.o)\naddmod \"c.o\"\nsave\nend\nignored",
], ids=["clean", "windows", "carriage returns", "decorated"])
def test_merging(ab, script):
    ab.write("lib.a", "whatever was there")
    ab.xar("-M", input=script)
    ab.command("ar rc peer.a c.o b.o a.o")
    assert ab.read("lib.a") == ab.read("peer.a")


def test_names_with_blanks_accents_and_plus_signs(ab):
    ab.write("my é/libc++.a", ab.read("ab.a"))
    ab.write("my é/c d.o", ab.read("c.o"))
    ab.xar("-M", input="create my é/all.a\naddlib my é/libc++.a (a.o)\naddmod my é/c d.o\nsave\n")
    assert ab.names("my é/all.a") == ["c d.o", "a.o"]


def test_thin_archives(ab):
    ab.xar("rcT thin.a c.o")
    ab.xar("-M", input="createthin lib.a\naddlib thin.a\naddlib ab.a (b.o)\naddmod a.o\nsave\n")
    assert ab.read("lib.a").startswith(b"!<thin>")
    ab.run(ab.program(ab.main("int a(void), b(void), c(void);", "return a() + b() + c() != 6;"), "lib.a"))


def test_changes_see_those_before_them(ab):
    script = "open ab.a\ndelete a.o\nreplace c.o\naddmod a.o, odd.txt\nreplace c.o\ndelete odd.txt\nsave\n"
    assert ab.messages("-M", input=script).count("appending") == 1
    assert ab.names("ab.a") == ["a.o", "b.o", "c.o"]
    ab.xar("-M", input="open ab.a\ndelete c.o\nclear\naddmod b.o a.o\ndelete a.o\nsave\n")
    assert ab.names("ab.a") == ["b.o"]


def test_listing_and_extraction(ab):
    details = ab.xar("tv ab.a")
    (ab / "a.o").unlink()
    output = ab.xar("-M", input="directory ab.a\nopen ab.a\nlist\nextract a.o\nverbose\ndirectory ab.a out.txt\n")
    assert output == f"a.o\nb.o\nCurrent open archive is ab.a\n{details}"
    assert ab.read("out.txt").decode() == details
    assert ab.read("a.o") in ab.read("ab.a")


def test_nothing_is_written_without_save(ab):
    assert "ends without SAVE, so lib.a is not written" in ab.messages("-M", input="create lib.a\naddmod a.o\nend\n")
    assert not (ab / "lib.a").exists()


@pytest.mark.parametrize("script, message", [
    ("create lib.a\nsave\nmerge x", "script line 3: unknown command 'merge'"),
    ("create", "script line 1: the name of an archive is missing"),
    ("create lib.a\nsave now", "script line 2: unexpected 'now'"),
    ("create lib.a\naddlib ab.a (a.o", "script line 2: a bracket is not closed"),
    ("addmod a.o", "script line 1: no archive is open"),
    ("open gone.a", "script line 1: cannot open gone.a"),
    ("open ab.a\ndelete z.o\nsave", "script line 2: no entry z.o in archive"),
    ("create lib.a\naddlib ab.a (a.o, a.o)", "script line 2: no entry a.o in ab.a"),
    ("open ab.a\naddmod z.o\nsave", "cannot read z.o: no such file or directory"),
])
def test_mistakes(ab, script, message):
    assert message in ab.error("-M", input=script)
