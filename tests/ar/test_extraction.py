"""x."""

import os

import pytest

from archives import archive_of, member


@pytest.fixture
def jail(work):
    """Members are extracted into `in`; `victim` must not change."""
    (work / "in").mkdir()
    work.write("victim", b"safe")
    yield work
    assert work.read("victim") == b"safe"
    assert {path.name for path in work.folder.iterdir()} == {"in", "victim", "lib.a"}


def test_modes_and_dates(work):
    work.write("lib.a", b"!<arch>\n" + member("run/", b"1", mode=104775, date=10**9) + member("empty/", mode=444))
    assert work.xar("xv lib.a") == "x - run\nx - empty\n"
    assert [(work / name).stat().st_mode & 0o7777 for name in ("run", "empty")] == [0o775, 0o444]
    assert (work / "run").stat().st_mtime > 10**9
    work.xar("xo lib.a run")
    assert (work / "run").stat().st_mtime == 10**9


def test_many_members(work):
    members = [(f"folder{i % 3}/file{i}", os.urandom(i * 37)) for i in range(200)]
    work.write("lib.a", archive_of(members))
    for _ in range(2):
        work.xar("x lib.a")
        assert [(name, work.read(name)) for name, _ in members] == members


@pytest.mark.parametrize("threads", [1, 4])
def test_members_with_folders_are_extracted_in_order(work, threads):
    members = [pair for i in range(20) for pair in ((f"./x{i}", bytes(1 << 19)), (f"x{i}", b"last"), (f"x{i}/y", b""))]
    work.write("lib.a", archive_of(members))
    assert work.messages(f"x --threads={threads} lib.a", status=1).count("not a directory") == 20
    assert {work.read(f"x{i}") for i in range(20)} == {b"last"}


@pytest.mark.parametrize("name", ["../victim", "a/../../victim", "{folder}/victim"])
def test_a_name_that_leads_out_is_cut(jail, name):
    jail.write("lib.a", archive_of([(name.format(folder=jail.folder), b"new")]))
    assert "the name leads out of the folder; extracting it as victim" in jail.messages("x --output=in lib.a")
    assert jail.read("in/victim") == b"new"


@pytest.mark.parametrize("name", ["..", "a/", "."])
def test_a_name_that_no_file_can_have(jail, name):
    jail.write("lib.a", archive_of([(name, b"new")]))
    assert "a file cannot have this name" in jail.error("x --output=in lib.a")


@pytest.mark.parametrize("target", ["../victim", "../absent", "/dev/null"])
def test_a_symbolic_link_is_replaced(jail, target):
    jail.write("lib.a", archive_of([("x", b"new")]))
    (jail / "in/x").symlink_to(target)
    jail.xar("x --output=in lib.a")
    assert not (jail / "in/x").is_symlink() and jail.read("in/x") == b"new"


def test_a_hard_link_keeps_its_bytes(jail):
    jail.write("lib.a", archive_of([("x", b"new")]))
    os.link(jail / "victim", jail / "in/x")
    jail.xar("x --output=in lib.a")
    assert jail.read("in/x") == b"new"


def test_a_link_to_a_folder_is_not_followed(jail):
    jail.write("lib.a", archive_of([("up/victim", b"new")]))
    (jail / "in/up").symlink_to("..")
    assert "cannot extract lib.a(up/victim): not a directory" in jail.error("x --output=in lib.a")
