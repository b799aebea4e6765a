"""find_package(solink), and the examples."""

import shutil

import pytest
from adopters import ROOT, assert_only_ours_run, is_stamped, write_cmake_project
from support import Elf, assert_mentions

ENABLE = "find_package(solink 0.1 REQUIRED)\nsolink_enable()\n"
pytestmark = pytest.mark.usefixtures("on_path")
each_generator = pytest.mark.parametrize("generator", ["-GNinja", "'-GUnix Makefiles'"], ids=["ninja", "make"])


@pytest.mark.parametrize("compiler, generator", [("gcc", "-GNinja"), ("clang", "'-GUnix Makefiles'")])
def test_ipo(host, compiler, generator):
    write_cmake_project(host, before=ENABLE + "set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)")
    host.command("cmake -B out", generator, env={"CC": compiler})
    assert_only_ours_run(host, "cmake --build out")
    host.run("out/main")


def test_cross_build_enabled_after_the_targets(build):
    write_cmake_project(build, after=ENABLE)
    build.command(f"cmake -B out -GNinja -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_C_COMPILER={build.machine.triple}-gcc")
    assert_only_ours_run(build, "cmake --build out")
    build.run("out/main")


def test_a_refused_target_opts_out(host):
    host.write("extra.ld", "SECTIONS { .extra : { *(.extra) } } INSERT AFTER .data;")
    write_cmake_project(host, before=ENABLE, after="""
        target_link_options(main PRIVATE -T ${PROJECT_SOURCE_DIR}/extra.ld)
        set_target_properties(main PROPERTIES SOLINK_DISABLE "${OPT_OUT}")""")
    host.command("cmake -B out -GNinja")
    assert_mentions(host.command("cmake --build out", status=1).stdout, "SECTIONS", "SOLINK_DISABLE", "-fuse-ld=bfd")
    host.command("cmake -B out -DOPT_OUT=ON")
    host.command("cmake --build out")
    assert is_stamped(host / "out/libshape.so") and not is_stamped(host / "out/main")
    host.run("out/main")


@each_generator
def test_sealing_follows_its_script(host, generator):
    write_cmake_project(host, before=ENABLE,
                        after='add_library(both shape.c base.c)\nsolink_seal(both EXPORTS "a, b.map")')
    host.write("a, b.map", "{ global: shape; local: *; };")
    host.command("cmake -B out", generator)
    host.command("cmake --build out --target both")
    assert " T base\n" not in host.tool("nm", "out/libboth.a")
    host.run(host.program("main.c out/libboth.a"))
    host.write("a, b.map", "{ global: shape; base; local: *; };")
    host.command("cmake --build out --target both")
    assert " T base\n" in host.tool("nm", "out/libboth.a")


@each_generator
def test_interface_check(host, generator):
    write_cmake_project(host, before=ENABLE, after='solink_interface(shape WRITE "new, api" CHECK "${BASELINE}")')
    host.command("cmake -B out", generator)
    host.command("cmake --build out")
    shutil.copy(host / "out/new, api", host / "old, api")
    host.command("cmake -B out '-DBASELINE=old, api'")
    host.command("cmake --build out")
    host.write("shape.c", "int base(void); int shape(void) { return base() + 2; }")
    result = host.command("cmake --build out", status=None)
    assert result.returncode != 0 and "inner" in result.stdout + result.stderr


@pytest.mark.parametrize("call, message", [
    ("solink_seal(base EXPORTS base.map)", "call solink_enable() first"),
    ("solink_enable()\nsolink_interface(base WRITE api)", "base must be a SHARED_LIBRARY"),
])
def test_mistakes(host, call, message):
    write_cmake_project(host, before="find_package(solink REQUIRED)", after=call)
    assert message in " ".join(host.command("cmake -B out -GNinja", status=1).stderr.split())


@pytest.mark.parametrize("configure, command, folder", [
    ("true", "solink --run make -C make", "make"),
    ("cmake -S cmake -B out -GNinja", "cmake --build out", "out"),
    ("cmake -S cmake -B out", "cmake --build out", "out"),
], ids=["make", "cmake-ninja", "cmake-make"])
def test_example(host, configure, command, folder):
    shutil.copytree(ROOT / "examples", host.folder, dirs_exist_ok=True)
    program = host / folder / "area"
    host.command(configure)
    assert_only_ours_run(host, command)
    assert host.run(program).endswith("12.57\n")
    assert any("circle_area@" in name for name in Elf(host / folder / "libshapes.so.1").exports)

    def relinks_after(name, old, new):
        before = program.stat().st_mtime_ns
        host.write(name, (host / name).read_text().replace(old, new))
        host.command(command)
        return program.stat().st_mtime_ns != before

    assert not relinks_after("src/shapes.c", "3.14159", "3")
    assert host.run(program).endswith("12.00\n")
    assert relinks_after("src/shapes.map", "circle_area;", "circle_area; square;")
