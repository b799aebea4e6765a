"""Seeded random links must behave as GNU ld's do. --seeds and --first-seed choose the cases."""

import itertools
from dataclasses import replace
from random import Random

import pytest
from random_link import NAMES, RandomLink, make_fixed_parts
from support import Build, Elf


@pytest.fixture(scope="session")
def fixed_parts(tmp_path_factory, machine):
    build = Build(tmp_path_factory.mktemp("fixed"), machine, None)
    make_fixed_parts(build)
    return build.folder


def behaviour(build, link, name):
    output = Elf(build / name)
    program = [link.fixed_parts / "load", output] if link.kind == "-shared" else [output]
    run = build.command(build.machine.emulator, program, status=None,
                        env={"LD_LIBRARY_PATH": f"{build.folder}:{link.fixed_parts}"})
    sizes = {name.partition("@")[0]: symbol.size for name, symbol in output.symbols.items()
             if name.partition("@")[0] in NAMES and symbol.section != "UND" and "@OLD" not in name}
    return {
        **output.interface,
        "status": run.returncode,
        "printed": run.stdout.splitlines(),
        "sizes": None if "-Wl,--gc-sections" in link.arguments else sizes,
    }


def test_random_link(build, fixed_parts, link_seed):
    """Draws links until GNU ld accepts one. We may accept more, but not two definitions of a name."""
    random = Random(link_seed)
    for attempt in itertools.count():
        here = replace(build, folder=build / str(attempt))
        link = RandomLink(here, random, fixed_parts)
        gnu = here.gnu.cc(link.arguments, "-o gnu", status=None)
        print("cd", here.folder, "&& gcc", *link.arguments, "\n", gnu.stderr)
        if gnu.returncode == 0:
            break
        ours = here.cc(link.arguments, "-o ours", status=1 if "multiple definition" in gnu.stderr else None)
        assert "terminated with signal" not in ours.stderr or "terminated with signal" in gnu.stderr
    here.link(link.arguments, output="ours")
    assert behaviour(here, link, "ours") == behaviour(here, link, "gnu")
