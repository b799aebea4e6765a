""".eh_frame, its search table, and exceptions."""

import re
import struct

import pytest

THROWER = """
    struct Failure { int code; virtual ~Failure() {} };
    template <int N> void descend() { descend<N - 1>(); }
    template <> inline void descend<0>() { Failure failure; failure.code = 7; throw failure; }
"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags, link_flags", [("-O0", ""), ("-O2 -ffunction-sections", "-Wl,--gc-sections")])
def test_exception_crosses_two_libraries(build, compiler, flags, link_flags):
    build = build.using(compiler)
    build.compile("throw.cc", THROWER + "void fail() { descend<3>(); }", flags)
    build.compile("copy.cc", THROWER + "void also() { descend<5>(); }", flags)
    build.compile("pass.cc", "void fail(); int cleaned; struct Guard { ~Guard() { cleaned++; } };"
                  "void pass() { Guard guard; fail(); }", flags)
    build.compile("main.cc", THROWER + """
        void pass(); extern int cleaned;
        int main() { try { pass(); } catch (Failure &failure) { return failure.code + cleaned; } }""", flags)
    build.shared("copy.o throw.o", link_flags, output="libthrow.so", compare=True)
    build.shared("pass.o -lthrow", link_flags, output="libpass.so")
    build.run(build.program("main.o -lpass -lthrow", link_flags), status=8)


def test_search_table_lists_every_kept_frame_in_order(build):
    for name in "ab":
        build.compile(f"{name}.cc", THROWER + f"__attribute__((cold)) void {name}() {{ descend<4>(); }}", "-O1")
    library = build.shared("a.o b.o")
    frames = library.readelf("--debug-dump=frames")
    starts = sorted(int(start, 16) for start in re.findall(r" FDE cie=\w+ pc=(\w+)", frames))
    header, = library.segments("GNU_EH_FRAME")
    table = library.contents(".eh_frame_hdr")
    count, = struct.unpack_from("<I", table, 8)
    assert [header.address + start for start, _ in struct.iter_unpack("<ii", table[12:12 + 8 * count])] == starts
    assert len(set(starts)) == len(starts) > 2


def test_identical_cies_are_shared(build):
    objects = [build.compile(f"f{i}.c", f"void f{i}(void) {{}}", "-fasynchronous-unwind-tables") for i in range(5)]
    library = build.shared(objects, direct=True)
    assert library.readelf("--debug-dump=frames").count(" CIE") == 1
    assert not library.segments("GNU_EH_FRAME")


@pytest.mark.parametrize("kind", ["-pie", "-static"])
def test_thread_exit_runs_cleanups(build, kind):
    build.main("""
        #include <pthread.h>
        static void clean(int *unused) { printf("cleaned"); }
        static void *work(void *unused) { __attribute__((cleanup(clean))) int guard; pthread_exit(0); }""",
               "pthread_t thread; pthread_create(&thread, 0, work, 0); pthread_join(thread, 0);", "-fexceptions")
    assert build.run(build.program("main.o", kind)) == "cleaned"


@pytest.mark.beyond_gnu
def test_record_with_a_64_bit_length_is_refused(build):
    build.compile("x.s", '.section .eh_frame, "a"; .long -1; .quad 8, 0')
    message = build.link_error("-shared x.o")
    assert "x.o" in message and "64-bit length" in message
