"""Ten times the job takes xar about ten times the instructions. Each job writes its inputs, and returns a command."""

import pytest
from archives import archive_of, member
from support.scaling import assert_linear

pytestmark = pytest.mark.only_on("x86_64")


def names(count):
    return [f"m{i}" for i in range(count)]


def library(build, *stored):
    for name in {name for part in stored for name in part}:
        build.write(name, b"new")
    return build.write("lib.a", archive_of((name, b"old") for part in stored for name in part))


def script(build, *lines):
    build.write("standard input", "\n".join(lines))
    return "-M"


def sealing(build, count, exports):
    source = "".join(f".globl library_function_{i}_a; library_function_{i}_a: ret\n" for i in range(count))
    return ["rc lib.a --exports", build.write("exports", exports), build.compile("x.s", source)]


def replacing(build, count):
    return ["r", library(build, names(count)), names(count)[::-1]]


def extracting(build, count):
    return ["x", library(build, names(count)), names(count)[::-1]]


def moving_namesakes(build, count):
    return ["m", library(build, names(count), ["u"] * count), ["u"] * count]


def moving_anchors(build, count):
    return ["ma u", library(build, names(count), ["u"] * count), ["u"] * count]


def replacing_anchors(build, count):
    return ["rb u", library(build, names(count), ["u"] * count), ["u"] * count]


def deleting_late_namesakes(build, count):
    return [f"dN {count}", library(build, ["u"] * 2 * count), ["u"] * count]


def naming_each_namesake(build, count):
    return script(build, "create new.a", f"addlib {library(build, ['u'] * count)} ({'u ' * count})", "save")


def thin_members_of_two_archives(build, count):
    """Each has a run of indexes at its front, which is read whenever it is opened."""
    for name in "a.a", "b.a":
        build.write(name, b"!<arch>\n" + member("/SYM64/") * count + member("u/"))
    headers = member(f"/0:{8 + 60 * count}") + member(f"/5:{8 + 60 * count}")
    return ["t", build.write("thin.a", b"!<thin>\n" + member("//", b"a.a/\nb.a/\n") + headers * count)]


def globs_with_one_stem(build, count):
    return sealing(build, count, "{" + "".join(f"library_function*_{i}_a;" for i in range(count)) + "local: *; };")


def a_star_in_each_version(build, count):
    return sealing(build, count, "".join(f"V{i} {{ f{i}; local: *; }};" for i in range(count)))


def symbols_defined_twice(build, count):
    return ["--symbols", build.archive(f"{count}.a", [sealing(build, count, "")[-1]] * 2, key="qc")]


@pytest.mark.parametrize("job", [replacing, extracting, moving_namesakes, moving_anchors, replacing_anchors,
                                 deleting_late_namesakes, naming_each_namesake, thin_members_of_two_archives,
                                 globs_with_one_stem, a_star_in_each_version, symbols_defined_twice])
def test_work_grows_with_the_job(build, bin_folder, job):
    assert_linear(build, bin_folder / "xar", job)
