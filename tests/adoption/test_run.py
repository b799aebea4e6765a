"""`solink --run` under each build system. A trace of every exec shows which tools did the work."""

import shutil
import signal

import pytest
from adopters import assert_only_ours_run, is_stamped, traced, write_cmake_project, write_sources
from support import Elf, assert_mentions

MAKEFILE = """
    CFLAGS += -fPIC
    main: main.o libshape.so
    \t$(CC) $(CFLAGS) $(LDFLAGS) main.o -L. -lshape -o $@
    libshape.so: shape.o libbase.a
    \t$(CC) $(CFLAGS) $(LDFLAGS) -shared $^ -o $@
    libbase.a: base.o
    \t$(AR) rc $@ $^
    \tranlib $@"""

MESON_BUILD = """
    project('sample', 'c')
    shape = shared_library('shape', 'shape.c', link_with: static_library('base', 'base.c'), install: true)
    executable('main', 'main.c', link_with: shape, install: true, install_rpath: '$ORIGIN/../lib')"""


def write_make_project(build):
    write_sources(build)
    build.write("Makefile", MAKEFILE)


def test_the_trace_sees_other_tools(host):
    write_make_project(host)
    archivers, linkers = traced(host, "make")
    assert archivers and linkers and not {"xar", "solink"} & (archivers | linkers)
    assert not is_stamped(host / "main")


@pytest.mark.parametrize("variables", ["CC=gcc", "CC=clang", "AR=gcc-ar CFLAGS='-flto -fPIC'"])
def test_make(host, run, variables):
    write_make_project(host)
    assert_only_ours_run(host, run, "make", variables, env={"LDFLAGS": "-Wl,-rpath,/the/users"})
    assert b"/the/users" in Elf(host / "main").contents(".dynstr")
    host.run("main")


@pytest.mark.parametrize("archiver", ["ar", "gcc-ar"])
def test_make_with_prefixed_tools(build, run, archiver):
    write_make_project(build)
    triple = build.machine.triple
    assert_only_ours_run(build, run, f"make CC={triple}-gcc AR={triple}-{archiver}")
    build.run("main")


def test_a_prefixed_ld_knows_its_machine(build, run):
    build.write("data", "text")
    assert traced(build, run, build.machine.tool("ld"), "-shared -b binary data -o libdata.so") == (set(), {"solink"})
    build.main("extern char _binary_data_start[];", "return _binary_data_start[1] != 'e';")
    build.run(build.program("main.o -ldata"))


@pytest.mark.only_on("x86_64")
def test_a_refused_target_keeps_gnu_ld(build, run):
    write_sources(build)
    build.write("Makefile", MAKEFILE + "\n    old.so: base.c; $(CC) $(OPT_OUT) -m32 -nostdlib -shared $^ -o $@")
    assert "-fuse-ld=bfd" in build.command(run, "make old.so", status=2).stderr
    build.command(run, "make OPT_OUT=-fuse-ld=bfd main old.so")
    assert is_stamped(build / "main") and b"solink" not in (build / "old.so").read_bytes()


@pytest.mark.parametrize("compiler, generator", [("gcc", "Unix Makefiles"), ("clang", "Ninja")])
def test_cmake_with_ipo(host, run, compiler, generator):
    write_cmake_project(host, before="include(CheckIPOSupported)\ncheck_ipo_supported()\n"
                                     "set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)",
                        after="file(WRITE found ${CMAKE_LIBRARY_ARCHITECTURE} ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})")
    script = f"cmake -B out -G '{generator}' && cmake --build out"
    assert_only_ours_run(host, run, "sh -c", [f'"{script}"'], env={"CC": compiler})
    assert_mentions((host / "found").read_text(), host.machine.triple, "gcc_s")
    host.run("out/main")


def test_cmake_keeps_the_toolchain_file(build, run):
    write_cmake_project(build)
    build.write("toolchain.cmake", f"""
        set(CMAKE_SYSTEM_NAME Linux)
        set(CMAKE_C_COMPILER {build.machine.triple}-gcc)
        set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,-rpath,/the/users)""")
    assert traced(build, run, shutil.which("cmake"), "-B out -GNinja --toolchain toolchain.cmake")[0] <= {"xar"}
    assert_only_ours_run(build, "cmake --build out")
    assert b"/the/users" in Elf(build / "out/main").contents(".dynstr")
    build.run("out/main")


def test_cmake_switches_a_configured_folder_and_patches_run_paths(host, run):
    write_cmake_project(host, before="set(CMAKE_INSTALL_RPATH $ORIGIN/../lib)", after="""
        add_executable(old main.c)
        target_link_libraries(old shape)
        set_target_properties(old PROPERTIES SOLINK_DISABLE ON)
        install(TARGETS main shape)""")
    host.command("cmake -B out -GNinja")
    host.command(run, "cmake -B out")
    assert_only_ours_run(host, run, "cmake --build out --target main")
    host.command(run, "cmake --build out")
    assert not is_stamped(host / "out/old")
    host.command(run, "cmake --install out --prefix staged")
    shutil.rmtree(host / "out")
    host.run("staged/bin/main")


def test_disabled_library_ignores_the_linker_that_programs_name(host, run):
    write_cmake_project(host, after="set_target_properties(shape PROPERTIES SOLINK_DISABLE ON)")
    host.command(run, "cmake -B out -GNinja -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=gold")
    host.command(run, "cmake --build out")
    assert not is_stamped(host / "out/libshape.so")
    assert ".note.gnu.gold-version" in Elf(host / "out/main").sections


@pytest.mark.parametrize("arguments", ["--version", "--help", "-E echo word", "-P script.cmake"])
def test_other_uses_of_cmake_are_unchanged(host, run, arguments):
    host.write("script.cmake", 'message("${CMAKE_ARGC} ${CMAKE_AR}")')
    ours, plain = host.command(run, "cmake", arguments), host.command("cmake", arguments)
    assert (ours.stdout, ours.stderr) == (plain.stdout, plain.stderr)


@pytest.mark.parametrize("compiler, lto", [("gcc", "true"), ("clang", "false")])
def test_meson(host, run, compiler, lto):
    write_sources(host)
    host.write("meson.build", MESON_BUILD)
    script = f"meson setup out --prefix=$PWD/staged --libdir=lib -Db_lto={lto} && ninja -C out install"
    assert_only_ours_run(host, run, "sh -c", f"'{script}'", env={"CC": compiler})
    assert (host / "out/libbase.a").read_bytes().startswith(b"!<thin>")
    shutil.rmtree(host / "out")
    host.run("staged/bin/main")


def test_libtool(host, run):
    write_sources(host)
    host.write("shape.sym", "shape")
    host.write("configure.ac", """
        AC_INIT([sample], [1])
        AM_INIT_AUTOMAKE([foreign no-dependencies])
        AM_PROG_AR
        LT_INIT
        AC_CONFIG_FILES([Makefile])
        AC_OUTPUT""")
    host.write("Makefile.am", """
        noinst_LTLIBRARIES = libbase.la
        libbase_la_SOURCES = base.c
        lib_LTLIBRARIES = libshape.la
        libshape_la_SOURCES = shape.c
        libshape_la_LIBADD = libbase.la
        libshape_la_LDFLAGS = -export-symbols $(srcdir)/shape.sym
        bin_PROGRAMS = main
        main_LDADD = libshape.la""")
    host.command("autoreconf -i")
    assert_only_ours_run(host, run, "sh -c './configure --prefix=$PWD/staged && make install'")
    assert Elf(host / "staged/lib/libshape.so").exports == {"shape"}
    assert host.tool("ar", "t staged/lib/libshape.a").split() == ["shape.o", "base.o"]
    host.run("staged/bin/main")


def test_cargo_keeps_its_configuration(host, run):
    host.write("Cargo.toml", '[package]\nname = "sample"\nversion = "0.1.0"')
    host.write(".cargo/config.toml", '[build]\nrustflags = ["--cfg", "configured"]')
    host.write("base.c", "int base(void) { return 40; }")
    host.write("build.rs", """
        use std::process::Command;
        fn main() {
            let script = "cc -c base.c && ar rcs libbase.a base.o";
            assert!(Command::new("sh").args(&["-c", script]).status().unwrap().success());
            println!("cargo:rustc-link-search=.");
            println!("cargo:rustc-link-lib=static=base");
        }""")
    host.write("src/main.rs", """
        extern "C" { fn base() -> i32; }
        fn main() { print!("{} {}", unsafe { base() }, cfg!(configured)); }""")
    assert_only_ours_run(host, run, "cargo build --offline --target-dir out")
    assert host.run("out/debug/sample") == "40 true"


def test_python_extension(host, run):
    write_sources(host)
    host.write("sample.c", """
        #include <Python.h>
        int base(void);
        static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "sample"};
        PyMODINIT_FUNC PyInit_sample(void) {
            PyObject *module = PyModule_Create(&definition);
            PyModule_AddIntConstant(module, "base", base());
            return module;
        }""")
    host.write("setup.py", """
        from setuptools import Extension, setup
        setup(name="sample", libraries=[("base", {"sources": ["base.c"]})],
              ext_modules=[Extension("sample", ["sample.c"])])""")
    assert_only_ours_run(host, run, "/usr/bin/python3 setup.py build_clib build_ext --inplace")
    assert host.command("/usr/bin/python3 -c 'import sample; print(sample.base)'").stdout == "40\n"


def test_status_signals_and_words_pass_through(host, run):
    host.command(run, "sh -c 'exit 7'", status=7)
    host.command(run, "sh -c 'kill -TERM $$'", status=-signal.SIGTERM)
    masks = "grep ^Sig[BIC] /proc/self/status"
    assert host.command(run, masks).stdout == host.command(masks).stdout
    assert host.command(run, "-- printf %s. 'a  $b' '' @file --help").stdout == "a  $b..@file.--help."


def test_runs_nest_and_keep_the_users_compiler_path(host, run, bin_folder):
    twice = [run, bin_folder / "solink", "--run"]
    assert "cmake version" in host.command(twice, "cmake --version").stdout
    assert host.command(twice, "printenv COMPILER_PATH", env={"COMPILER_PATH": "/mine"}).stdout.endswith(":/mine\n")


def test_absent_programs_stay_absent(host, run):
    host.command(run, "/bin/sh -c 'command -v cmake || command -v rustc'", env={"PATH": str(host.folder)}, status=127)


def test_mistakes(host, run, prefix):
    assert "cannot run absent: No such file" in host.command(run, "absent", status=127).stderr
    assert "Permission denied" in host.command(run, host / host.write("text", "text"), status=126).stderr
    assert "--run needs a command" in host.command(run, status=1).stderr
    assert "--run must be the first argument" in host.ld("-s --run make", status=1).stderr
    shutil.copy(prefix / "bin/solink", host / "solink")
    assert "the installation is incomplete" in host.command("./solink --run true", status=1).stderr
