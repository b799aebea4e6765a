"""Fixtures of the archiver's tests."""

import shutil

import pytest

from archives import Workspace
from support import MACHINES


@pytest.fixture
def work(tmp_path, bin_folder):
    """An empty folder, with xar, and with GNU ld as the linker."""
    return Workspace(tmp_path, MACHINES["x86_64"], None, bin_folder=bin_folder)


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    folder = Workspace(tmp_path_factory.mktemp("objects"), MACHINES["x86_64"], None)
    for number, name in enumerate("abc", 1):
        folder.compile(f"{name}.c", f"int {name}(void) {{ return {number}; }}")
    folder.write("odd.txt", b"odd")
    return folder.folder


@pytest.fixture
def abc(work, compiled):
    """The same with odd.txt, and with a.o, b.o and c.o, whose functions a, b and c return 1, 2 and 3."""
    shutil.copytree(compiled, work.folder, dirs_exist_ok=True)
    return work
