"""The links that the benchmark times. Unless a row is named "fresh", it links onto an existing output."""

import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from measure import NO_FORK, OUTPUT, Action, Contender, Context, Race, Rows, do_nothing, remove_output
from tools import Tool, find_program
from workloads import (MAIN_WORKLOADS, OTHER_WORKLOADS, PROGRAMS, Word, Workload, compile_program, linker_arguments,
                       llvm_archives, output_of, write_response_file)

CMAKE_PROJECT = f"""
cmake_minimum_required(VERSION 3.20)
project(benchmark C)
file(STRINGS members.txt members)
add_library({OUTPUT} SHARED ${{members}})
set_target_properties({OUTPUT} PROPERTIES PREFIX "" SUFFIX "" LINKER_LANGUAGE C)
"""


def link_with(linker: Tool, *arguments: Word, reset: Action = do_nothing) -> Contender:
    return Contender(linker, [linker.path, NO_FORK, *arguments, "-o", OUTPUT], reset=reset)


def race_of(linkers: Sequence[Tool], *arguments: Word) -> Race:
    return Race([link_with(linker, *arguments) for linker in linkers])


def driver_line(workload: Workload, name: str, *arguments: Word) -> str:
    """The linker's arguments for this use of the workload's compiler, as "@FILE"."""
    words = linker_arguments(workload.recipe.compiler, *arguments, *workload.recipe.link_flags)
    return f"@{write_response_file(workload.folder / f'{name}.rsp', words)}"


def shared(name: str, context: Context, *flags: str, reset: Action = do_nothing) -> Race:
    workload = context.workload(name)
    contenders = [link_with(linker, f"@{workload.link_file}", *flags, reset=reset) for linker in context.tools.linkers]
    return Race(contenders, [] if flags else [f"@{workload.members_file}"])


def bare(name: str, context: Context) -> Race:
    """solink must find the C runtime itself; the others are told where it is."""
    ours = link_with(context.tools.solink, "-shared", f"@{context.workload(name).members_file}")
    return Race([ours, *shared(name, context).contenders[1:]])


def loading(name: str, context: Context) -> Race:
    """Times the loader on each linker's output."""
    def link(linker: Tool, folder: Path) -> None:
        output_of(linker.path, f"@{context.workload(name).link_file}", "-o", OUTPUT, cwd=folder)

    command = ["env", f"LD_PRELOAD=./{OUTPUT}", "true"]
    return Race([Contender(linker, command, set_up=partial(link, linker)) for linker in context.tools.linkers])


def phases(context: Context, name: str) -> str:
    """What --time-phases prints for the quickest of a few links on one thread."""
    workload = context.workload(name)
    command: list[Word] = [context.tools.solink.path, f"@{workload.link_file}", "--threads=1", "--time-phases"]
    with tempfile.TemporaryDirectory(dir=context.work) as folder:
        runs = [subprocess.run(command, cwd=folder, check=True, text=True, stderr=subprocess.PIPE).stderr
                for _ in range(5)]
    return min(runs, key=lambda table: float(table.split()[-2]))


def install_as_ld(linker: Tool, folder: Path) -> None:
    (folder / "ld").symlink_to(linker.path)


def through_gcc(name: str, context: Context) -> Race:
    workload = context.workload(name)
    command = [workload.recipe.compiler, "-B.", NO_FORK, "-shared", f"@{workload.members_file}",
               *workload.recipe.link_flags, "-o", OUTPUT]
    return Race([Contender(linker, command, set_up=partial(install_as_ld, linker), no_fork="-Wl,--no-fork")
                 for linker in context.tools.linkers])


def through_cmake(name: str, context: Context) -> Race:
    """A build in which only the link is out of date. There is one build file with forking and one without."""
    members = context.workload(name).members

    def configure(linker: Tool, folder: Path) -> None:
        install_as_ld(linker, folder)
        (folder / "CMakeLists.txt").write_text(CMAKE_PROJECT)
        (folder / "members.txt").write_text("\n".join(members))
        no_fork = "-Wl,--no-fork" if linker.forks else ""
        output_of("cmake", ".", "-GNinja Multi-Config", "-DCMAKE_CONFIGURATION_TYPES=Default;Whole",
                  f"-DCMAKE_SHARED_LINKER_FLAGS=-B'{folder}'", f"-DCMAKE_SHARED_LINKER_FLAGS_WHOLE={no_fork}",
                  "-DCMAKE_LIBRARY_OUTPUT_DIRECTORY=$<1:.>", cwd=folder)

    return Race([Contender(linker, ["cmake", "--build", ".", NO_FORK], set_up=partial(configure, linker),
                           reset=remove_output, no_fork="--config=Whole") for linker in context.tools.linkers])


def from_archives(context: Context) -> Race:
    line = driver_line(context.workload("llvm"), "archives", "-shared", "-Wl,--whole-archive", *llvm_archives(),
                       "-Wl,--no-whole-archive")
    return race_of(context.tools.linkers, line)


def static_program(context: Context) -> Race:
    workload = context.workload("crypto")
    main = compile_program(PROGRAMS / "sha256.c", workload.folder)
    return race_of(context.tools.linkers, driver_line(workload, "static", "-static", main, "-lcrypto"))


def large_program_line(context: Context) -> str:
    workload = context.workload("llvm")
    main = compile_program(PROGRAMS / "llvm_module.c", workload.folder)
    return driver_line(workload, "pie", "-pie", main, "-Wl,--start-group", *llvm_archives(), "-Wl,--end-group")


def large_program(context: Context, *flags: str) -> Race:
    return race_of(context.tools.linkers, large_program_line(context), *flags)


def folded_program(context: Context) -> Race:
    linkers = [linker for linker in context.tools.linkers if linker != context.tools.gnu_ld]
    return race_of(linkers, large_program_line(context), "--gc-sections", "--icf=all")


def version_script(context: Context) -> Race:
    """The script names every other function of LLVM, and has a few globs."""
    script = context.workload("llvm").folder / "exports.map"
    if not script.exists():
        lines = output_of("readelf", "-sW", *llvm_archives()).splitlines()
        names = sorted({line.split()[-1] for line in lines if " FUNC    GLOBAL DEFAULT " in line})
        patterns = [*names[::2], "LLVM*", "_ZN4llvm3sys*", "_ZTVN4llvm*"]
        script.write_text("LLVM_14 {\nglobal:\n" + "".join(f"{name};\n" for name in patterns) + "local: *;\n};\n")
    return shared("llvm", context, f"--version-script={script}")


def relocatable(name: str, context: Context) -> Race:
    """mold 2.40 sits out llvm: it takes 8 GB, and seven times as long as lld."""
    linkers = [linker for linker in context.tools.linkers if (linker, name) != (context.tools.mold, "llvm")]
    return race_of(linkers, "-r", f"@{context.workload(name).members_file}")


def one_object(context: Context) -> Race:
    """As after LTO or a unity build, no work can be shared out by object."""
    workload = context.workload("debug")
    combined = workload.folder / "combined" / "all.o"
    if not combined.exists():
        combined.parent.mkdir(exist_ok=True)
        output_of(context.tools.lld.path, "-r", "-z", "muldefs", f"@{workload.members_file}", "-o", combined)
    return race_of(context.tools.linkers, driver_line(workload, "one", "-shared", combined))


def cross(machine: str, context: Context) -> Race:
    tools = context.tools
    gnu_ld = replace(tools.gnu_ld, path=find_program(f"{machine}-linux-gnu-ld"))
    return race_of([tools.solink, tools.mold, tools.lld, gnu_ld], f"@{context.workload(machine).link_file}")


LINK_ROWS: Rows = {
    **{f"link/{name}": partial(shared, name) for name in MAIN_WORKLOADS},
    **{f"link/{name}/fresh": partial(shared, name, reset=remove_output) for name in MAIN_WORKLOADS},
    **{f"link/{name}/bare": partial(bare, name) for name in ("tiny", "crypto")},
    **{f"link/{name}/gcc": partial(through_gcc, name) for name in MAIN_WORKLOADS},
    "link/crypto/cmake": partial(through_cmake, "crypto"),
    **{f"link/{name}": partial(shared, name) for name in OTHER_WORKLOADS},
    **{f"link/{name}/load": partial(loading, name) for name in ("crypto", "llvm")},
    "link/llvm/archives": from_archives,
    "link/llvm/version-script": version_script,
    "link/blob": partial(shared, "blob"),
    "link/debug/one-object": one_object,
    "link/debug/zlib": lambda context: shared("debug", context, "--compress-debug-sections=zlib"),
    "link/debug/zstd": lambda context: shared("debug", context, "--compress-debug-sections=zstd"),
    **{f"link/{name}/relocatable": partial(relocatable, name) for name in ("crypto", "llvm")},
    "link/crypto/static-program": static_program,
    "link/llvm/pie": large_program,
    "link/llvm/pie-gc": lambda context: large_program(context, "--gc-sections"),
    "link/llvm/pie-icf": folded_program,
    **{f"link/{machine}": partial(cross, machine) for machine in ("aarch64", "riscv64")},
}
