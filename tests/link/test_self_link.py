"""solink links itself and xar. scripts/test-self-linked runs the whole suite on such binaries."""

import shlex
from dataclasses import replace
from pathlib import Path

import pytest
from support import Elf

pytestmark = [pytest.mark.beyond_gnu, pytest.mark.only_on("x86_64")]


def relink(build, build_folder, name, output):
    """Repeats the last step of the project's own build, with the linker under test."""
    step = build.command("ninja -C", build_folder, "-t commands -s", f"bin/{name}").stdout
    compiler, *arguments = shlex.split(step.split("&&")[1])
    arguments[arguments.index("-o") + 1] = str(build / output)
    arguments = [Path(word) for word in arguments if "--dependency-file" not in word]
    build.command("env -C", build_folder, compiler, build.linker_flags, arguments)
    linked = Elf(build / output)
    assert b"solink" in linked.contents(".comment")
    return linked


def test_self_linked_solink_links_the_same_bytes(build, bin_folder):
    (build / "second").mkdir()
    second = relink(build, bin_folder.parent, "solink", "second/ld")
    third = relink(replace(build, linker_folder=build / "second"), bin_folder.parent, "solink", "third")
    assert second.bytes == third.bytes


def test_self_linked_xar_writes_an_archive(build, bin_folder):
    member = build.compile("member.c", "int member;")
    build.run(relink(build, bin_folder.parent, "xar", "xar"), "rcs ours.a", member)
    assert (build / "ours.a").read_bytes() == (build / build.archive("gnu.a", member, key="rcsD")).read_bytes()
