"""The library tools, each beside the commands that it replaces, from LLVM and from GNU binutils."""

from collections.abc import Callable, Sequence
from pathlib import Path

from archive_rows import ready_archive
from link_rows import large_program_line
from measure import NO_FORK, OUTPUT, Action, Contender, Context, Race, Rows, do_nothing, remove_output
from tools import Role, Tool, find_program
from workloads import Word, output_of

Finder = Callable[[str], Path]  # from the name of a GNU tool to a suite's program


def versus(context: Context, ours: Tool, arguments: Sequence[Word], replaced: Callable[[Finder], Sequence[Word]],
           set_up: Action = do_nothing, reset: Action = do_nothing) -> Race:
    def find_llvm(name: str) -> Path:
        return context.tools.peer("ld.lld" if name == "ld" else f"llvm-{name}")

    return Race([
        Contender(Tool("ours", Role.OURS, Path(), forks=True), [ours.path, NO_FORK, *arguments], set_up, reset),
        Contender(Tool("LLVM", Role.PEER, Path()), replaced(find_llvm), reset=reset),
        Contender(Tool("binutils", Role.PEER, Path()), replaced(find_program), reset=reset),
    ])


def sync(context: Context) -> Race:
    members = f"@{context.workload('crypto').members_file}"
    return versus(context, context.tools.xar, ["rcs", "--sync", OUTPUT, members],
                  lambda find: ["rm", "-f", OUTPUT, "&&", find("ar"), "rcs", OUTPUT, members])


def seal(context: Context) -> Race:
    workload = context.workload("crypto")
    members, script = f"@{workload.members_file}", workload.folder / "exports.map"
    script.write_text("{ global: EVP_*; local: *; };\n")
    return versus(context, context.tools.xar, ["rcs", f"--exports={script}", OUTPUT, members],
                  lambda find: [find("ld"), "-r", members, "-o", "all.o", "&&",
                                find("objcopy"), "--wildcard", "--keep-global-symbol=EVP_*", "all.o", "&&",
                                find("ar"), "rcs", OUTPUT, "all.o"], reset=remove_output)


def strip_debug(context: Context) -> Race:
    members = f"@{context.workload('debug').members_file}"
    return versus(context, context.tools.xar, ["rcs", "--strip-debug", OUTPUT, members],
                  lambda find: [find("ar"), "rcs", OUTPUT, members, "&&", find("strip"), "--strip-debug", OUTPUT],
                  reset=remove_output)


def symbols(context: Context) -> Race:
    archive = ready_archive("crypto", context)
    return versus(context, context.tools.xar, ["--symbols", archive], lambda find: [find("nm"), "-g", archive])


def interface(context: Context, option: str = "--interface") -> Race:
    link = [f"@{context.workload('crypto').link_file}", "-o", OUTPUT]
    solink = context.tools.solink
    return versus(context, solink, [*link, f"{option}=interface"],
                  lambda find: [find("ld"), *link, "&&", find("readelf"), "-W", "-d", "--dyn-syms", OUTPUT],
                  set_up=lambda folder: output_of(solink.path, *link, "--interface=interface", cwd=folder))


def inspect(context: Context) -> Race:
    workload = context.workload("crypto")
    library = workload.folder / "library.so"
    output_of(context.tools.lld.path, f"@{workload.link_file}", "-o", library)
    return versus(context, context.tools.solink, ["--inspect", library],
                  lambda find: [find("readelf"), "-W", "-d", "-l", "-V", library, "&&", find("nm"), "-D", library, "&&",
                                find("size"), library, "&&", "ldd", "-r", library])


def why(context: Context) -> Race:
    link = [large_program_line(context), "-o", OUTPUT]
    return versus(context, context.tools.solink, [*link, "--why=LLVMModuleCreateWithName"],
                  lambda find: [find("ld"), *link, "--trace-symbol=LLVMModuleCreateWithName"])


LIBRARY_ROWS: Rows = {
    "library/sync": sync,
    "library/exports": seal,
    "library/strip-debug": strip_debug,
    "library/symbols": symbols,
    "library/interface": interface,
    "library/check-interface": lambda context: interface(context, "--check-interface"),
    "library/inspect": inspect,
    "library/why": why,
}
