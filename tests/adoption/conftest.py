"""These tests use an installed tree that has been moved, to a path with a space in it."""

import os
import platform
import subprocess

import pytest
from support import MACHINES, Build

pytest.register_assert_rewrite("adopters")


@pytest.fixture(scope="session")
def prefix(bin_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run(["cmake", "--install", bin_folder.parent, "--prefix", folder / "first"], check=True,
                   stdout=subprocess.DEVNULL)
    return (folder / "first").rename(folder / "moved trée")


@pytest.fixture(scope="session")
def run(prefix):
    """The words that go before a build command."""
    return [prefix / "bin/solink", "--run"]


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in "CC CXX CFLAGS LDFLAGS LD AR RANLIB MAKEFLAGS COMPILER_PATH RUSTFLAGS CMAKE_TOOLCHAIN_FILE".split():
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def host(tmp_path, prefix):
    """Like `build`, for this computer's machine alone."""
    return Build(tmp_path, MACHINES[platform.machine()], prefix / "libexec/solink")


@pytest.fixture
def on_path(prefix, monkeypatch):
    monkeypatch.setenv("PATH", f"{prefix}/bin", prepend=os.pathsep)
