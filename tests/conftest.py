"""Options and fixtures of the end-to-end tests. support/build.py shows how a test is written."""

import resource
from pathlib import Path

import pytest
from bench.workloads import DEFAULT_FOLDER

pytest.register_assert_rewrite("support")

from support import MACHINES, Build  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--bin", type=Path, default=Path(__file__).parent.parent / "build" / "bin",
                     help="the folder that holds the programs under test")
    parser.addoption("--linker", choices=["solink", "gnu"], default="solink",
                     help="the linker under test; gnu checks the tests themselves")
    parser.addoption("--machine", action="append", choices=list(MACHINES), help="link for this machine; repeatable")
    parser.addoption("--seeds", type=int, default=100, help="how many cases each seeded test runs")
    parser.addoption("--first-seed", type=int, default=0)
    parser.addoption("--workloads", type=Path, default=DEFAULT_FOLDER, help="where tests/workloads keeps its inputs")


def pytest_configure():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def pytest_generate_tests(metafunc):
    option = metafunc.config.option
    if "machine" in metafunc.fixturenames:
        names = option.machine or list(MACHINES)
        for marker in metafunc.definition.iter_markers("only_on"):
            names = [name for name in names if name in marker.args]
        metafunc.parametrize("machine", [MACHINES[name] for name in names], ids=names, scope="session")
    if "link_seed" in metafunc.fixturenames:
        metafunc.parametrize("link_seed", range(option.first_seed, option.first_seed + option.seeds))


def pytest_collection_modifyitems(config, items):
    """Emulated machines are slow, and share most code with the native one, so they take a tenth of the seeds."""
    def is_wanted(item):
        values = item.callspec.params if hasattr(item, "callspec") else {}
        return ("link_seed" not in values or "machine" not in values or config.option.machine
                or values["machine"].is_native or values["link_seed"] % 10 == 0)

    items[:] = filter(is_wanted, items)


def pytest_runtest_setup(item):
    if item.config.option.linker == "gnu" and item.get_closest_marker("beyond_gnu"):
        pytest.skip("GNU ld differs here")


@pytest.fixture(scope="session")
def bin_folder(pytestconfig):
    return pytestconfig.option.bin.resolve()


@pytest.fixture(scope="session")
def linker_folder(pytestconfig, bin_folder, tmp_path_factory):
    """A folder for `cc -B`, in which `ld` is solink; None when GNU ld is under test."""
    if pytestconfig.option.linker == "gnu":
        return None
    folder = tmp_path_factory.mktemp("linker")
    for name in "ld", "ld.solink", "solink":
        (folder / name).symlink_to((bin_folder / "solink").resolve(strict=True))
    return folder


@pytest.fixture
def build(tmp_path, machine, linker_folder):
    """An empty folder and a toolchain. A test that takes it runs once for each machine."""
    return Build(tmp_path, machine, linker_folder)
