"""Real runtimes: C++ with threads, sanitizers, profilers, OpenMP, musl, Fortran, Rust and Go."""

from pathlib import Path

import pytest
from support import OUTPUT_KINDS, Elf, assert_mentions

CXX_PROGRAM = """
    #include <cstdio>
    #include <stdexcept>
    #include <thread>

    struct Tally { int count = 0; ~Tally() { std::printf("%d ", count); } };
    thread_local Tally tally;

    static void work(int rounds) {
        for (int i = 0; i < rounds; i++)
            try { throw std::runtime_error("x"); } catch (const std::exception &) { tally.count++; }
    }

    int main() {
        std::thread(work, 2).join();
        work(3);
    }
"""
CXX_OUTPUT = "2 3 "

native = pytest.mark.only_on("x86_64")
each_compiler = pytest.mark.parametrize("compiler", ["gcc", "clang"])


def link_cxx(build, flags):
    return build.program(build.compile("main.cc", CXX_PROGRAM, flags), flags)


def assert_linked_by_us(build, name):
    assert not build.linker_folder or b"solink" in Elf(build / name).contents(".comment")


@each_compiler
@pytest.mark.parametrize("kind", OUTPUT_KINDS.values(), ids=OUTPUT_KINDS)
def test_cxx_in_every_kind_of_program(build, compiler, kind):
    build = build.using(compiler)
    build.compile("main.cc", CXX_PROGRAM, "-O1", kind)
    assert build.run(build.program("main.o", kind, compare=True)) == CXX_OUTPUT
    if "static" not in kind:
        assert build.run(build.program("main.o -static-libstdc++ -static-libgcc", kind)) == CXX_OUTPUT


@native
@each_compiler
@pytest.mark.parametrize("flags", ["-fsanitize=address", "-fsanitize=thread", "-fsanitize=undefined",
                                   "-g -gsplit-dwarf"])
def test_instrumented_cxx_runs(build, compiler, flags):
    build = build.using(compiler)
    # These sanitizers predate kernels that randomise more address bits.
    result = build.command("setarch -R", link_cxx(build, flags))
    assert (result.stdout, result.stderr) == (CXX_OUTPUT, "")


@native
@each_compiler
def test_address_sanitizer_guards_the_globals_of_a_library(build, compiler):
    build = build.using(compiler)
    flags = "-g -fsanitize=address -fdata-sections -Wl,--gc-sections"
    build.shared(build.compile("lib.c", "int table[4]; int peek(int i) { return table[i]; }", flags), flags)
    build.main("int peek(int);", "return peek(4);", flags)
    report = build.command("setarch -R", build.program("main.o ./lib.so", flags), status=1).stderr
    assert_mentions(report, "global-buffer-overflow", "'table'")


@native
@each_compiler
def test_coverage(build, compiler):
    build = build.using(compiler)
    assert build.run(link_cxx(build, "--coverage")) == CXX_OUTPUT
    report = build.command("gcov" if compiler == "gcc" else "llvm-cov gcov", "--stdout main.cc").stdout
    assert [line.split()[0] for line in report.splitlines() if "work(3)" in line] == ["1:"]


@native
@each_compiler
def test_gprof(build, compiler):
    build = build.using(compiler)
    assert build.run(link_cxx(build, "-pg")) == CXX_OUTPUT
    assert "work(int)" in build.command("gprof -b -p main").stdout


@native
@each_compiler
def test_openmp(build, compiler):
    build = build.using(compiler)
    build.main("int own;\n#pragma omp threadprivate(own)", """
        int sum = 0;
        #pragma omp parallel num_threads(3)
        #pragma omp critical(total)
        sum += ++own;
        return sum != 3;""", "-fopenmp")
    build.run(build.program("main.o -fopenmp"))


@native
@pytest.mark.parametrize("kind", ["-pie", "-static", "-static-pie"])
def test_musl(build, kind):
    build.write("main.c", """
        #include <pthread.h>
        #include <stdio.h>
        static __thread int own = 1;
        static const char *word;
        __attribute__((constructor)) static void setup(void) { word = "musl"; }
        static void *work(void *unused) { printf("%s %d ", word, ++own); return unused; }
        int main(void) { pthread_t t; work(0); pthread_create(&t, 0, work, 0); return pthread_join(t, 0); }""")
    build.command("musl-gcc -fPIE -c main.c")
    if kind == "-static-pie":  # musl-gcc does not know this kind
        musl = Path("/usr/lib/x86_64-linux-musl")
        build.ld("-static -pie --no-dynamic-linker -z text -o main", musl / "rcrt1.o", musl / "crti.o", "main.o",
                 musl / "libc.a", musl / "crtn.o")
    else:
        build.command("musl-gcc", build.linker_flags, kind, "main.o -o main")
    assert_linked_by_us(build, "main")
    assert build.run("main") == "musl 2 musl 2 "


@native
def test_fortran(build):
    build.write("lib.f90", """
        subroutine report(n) bind(c)
            integer, value :: n
            integer :: total
            common /state/ total
            total = total + n
            print '(I0)', total
        end subroutine""")
    build.command("gfortran -c -fPIC lib.f90")
    build.shared("lib.o -lgfortran", compare=True)
    build.main("int state_ = 40; void report(int);", "report(2);")
    assert build.run(build.program("main.o lib.so")) == "42\n"


@native
def test_rust(build):
    build.write("lib.rs", """
        #[no_mangle]
        pub extern "C" fn survive() -> bool {
            std::thread::spawn(|| panic!("expected")).join().is_err()
        }""")
    build.main("_Bool survive(void);", "return !survive();")
    rustc = ["/usr/bin/rustc lib.rs", *([f"-Clink-arg=-B{build.linker_folder}"] if build.linker_folder else [])]
    build.command(rustc, "--crate-type=cdylib,staticlib")
    assert_linked_by_us(build, "liblib.so")
    assert "survive" in Elf(build / "liblib.so").exports
    for library in "liblib.so", "liblib.a -Wl,--gc-sections":
        build.run(build.program("main.o", library))


@native
def test_go(build):
    build.write("main.go", """
        package main

        // static int twice(int n) { return 2 * n; }
        import "C"

        func main() {
            done := make(chan C.int)
            go func() { done <- C.twice(21) }()
            print(int(<-done))
        }""")
    linker = f"-extldflags=-B{build.linker_folder}" if build.linker_folder else ""
    build.command(f"/usr/bin/go build '-ldflags=-linkmode=external {linker}' -o main main.go",
                  env={"CGO_ENABLED": "1", "GOCACHE": str(build / "cache"), "GOROOT": ""})
    assert_linked_by_us(build, "main")
    assert build.command("./main").stderr == "42"


@native
def test_fortran_common_block_is_shared_with_a_library(build):
    build.write("lib.f90", "subroutine fill\ncommon /block/ a(1000)\na = 2\nend")
    build.write("main.f90", "common /block/ a(1)\ninteger :: after(1000) = 0\ncall fill\n"
                "print '(i0)', int(a(1)) + sum(after)\nend")
    build.command("gfortran", build.linker_flags, "-fPIC -shared lib.f90 -o lib.so")
    build.command("gfortran", build.linker_flags, "main.f90 lib.so -o main")
    assert build.run("main") == "2\n"
    assert "0000fa0 B block_" in build.command("nm -DS main").stdout
