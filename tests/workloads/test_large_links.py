"""The benchmark's workloads link as under GNU ld, and work. Too slow for CI: scripts/test-workloads runs this."""

import re

import pytest
from bench.workloads import PROGRAMS, compile_program, prepare

pytestmark = pytest.mark.only_on("x86_64")


@pytest.fixture
def link_workload(build, pytestconfig):
    def link(name):
        workload = prepare(pytestconfig.option.workloads, name)
        return build.link(f"@{workload.link_file}", output=f"lib{name}-test.so", direct=True, compare=True)
    return link


def test_crypto_computes_a_digest(build, link_workload):
    link_workload("crypto")
    program = build.program(compile_program(PROGRAMS / "sha256.c", build.folder), "-lcrypto-test")
    assert build.run(program) == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad\n"


def test_llvm_prints_a_module(build, link_workload):
    """The archives also call Polly, libcurl and libpfm, which this program never reaches."""
    link_workload("llvm")
    main = compile_program(PROGRAMS / "llvm_module.c", build.folder)
    assert "ret i32 42" in build.run(build.program(main, "-lllvm-test -Wl,--allow-shlib-undefined"))


def test_gdb_stops_in_googletest(build, link_workload):
    """The library holds the program's main function too."""
    link_workload("debug")
    build.program("-ldebug-test -Wl,-rpath,$ORIGIN,--allow-shlib-undefined")
    session = build.command("gdb -batch -nx main -ex 'set breakpoint pending on'",
                            "-ex 'break gtest.cc:testing::UnitTest::GetInstance' -ex run -ex backtrace")
    assert re.search(r"Breakpoint 1, testing::UnitTest::GetInstance \(\) at .*gtest.cc:\d+", session.stdout)
