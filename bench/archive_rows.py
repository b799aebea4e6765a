"""The archive operations that the benchmark times."""

import shutil
from functools import partial
from pathlib import Path

from measure import NO_FORK, OUTPUT, Action, Contender, Context, Race, Rows, do_nothing, remove_output
from tools import Tool
from workloads import MAIN_WORKLOADS, OTHER_WORKLOADS, Word, llvm_archives, output_of


def archive_with(archiver: Tool, *arguments: Word, reset: Action = do_nothing, script: str = "") -> Contender:
    return Contender(archiver, [archiver.path, NO_FORK, *arguments], reset=reset, standard_input=script)


def race_of(context: Context, *arguments: Word, reset: Action = do_nothing, script: str = "") -> Race:
    return Race([archive_with(tool, *arguments, reset=reset, script=script) for tool in context.tools.archivers])


def ready_archive(name: str, context: Context, key: str = "qcs") -> Path:
    workload = context.workload(name)
    archive = workload.folder / f"{key}.a"
    if not archive.exists():
        output_of(context.tools.llvm_ar.path, key, archive, f"@{workload.members_file}")
    return archive


def start_from(archive: Path) -> Action:
    def copy(folder: Path) -> None:
        remove_output(folder)
        shutil.copyfile(archive, folder / OUTPUT)
    return copy


def middle_member(name: str, context: Context) -> Path:
    members = context.workload(name).members
    return Path(members[len(members) // 2])


def create(name: str, context: Context, reset: Action = remove_output) -> Race:
    members = f"@{context.workload(name).members_file}"
    return Race(race_of(context, "rcs", OUTPUT, members, reset=reset).contenders, [members])


def like_cmake(name: str, context: Context) -> Race:
    """`qc`, then the same program under the name ranlib."""
    members = f"@{context.workload(name).members_file}"

    def contender(tool: Tool) -> Contender:
        ranlib = tool.path.with_name("ranlib") if tool == context.tools.gnu_ar else tool.path
        return Contender(tool, [tool.path, NO_FORK, "qc", OUTPUT, members, "&&", "./ranlib", NO_FORK, OUTPUT],
                         set_up=lambda folder: (folder / "ranlib").symlink_to(ranlib), reset=remove_output)

    return Race([contender(tool) for tool in context.tools.archivers], [members])


def update_one(key: str, name: str, context: Context) -> Race:
    """The archive differs from the member's file, so that no tool can skip the work."""
    member = middle_member(name, context)
    changed = context.workload(name).folder / "changed" / member.name
    changed.parent.mkdir(exist_ok=True)
    output_of("objcopy", "--add-symbol=changed=0", member, changed)
    operand = member.name if key == "d" else str(changed)
    return race_of(context, key, OUTPUT, operand, reset=start_from(ready_archive(name, context)))


def index(name: str, context: Context) -> Race:
    return race_of(context, "s", OUTPUT, reset=start_from(ready_archive(name, context, "qcS")))


def list_members(name: str, context: Context) -> Race:
    return race_of(context, "t", ready_archive(name, context))


def extract(name: str, context: Context) -> Race:
    def remove_members(folder: Path) -> None:
        for member in folder.iterdir():
            member.unlink()

    return race_of(context, "x", ready_archive(name, context), reset=remove_members)


def merge(context: Context) -> Race:
    script = [f"create {OUTPUT}", *(f"addlib {archive}" for archive in llvm_archives()), "save", "end", ""]
    return race_of(context, "-M", reset=remove_output, script="\n".join(script))


ARCHIVE_ROWS: Rows = {
    **{f"archive/{name}": partial(create, name) for name in (*MAIN_WORKLOADS, *OTHER_WORKLOADS)},
    **{f"archive/{name}/existing": partial(create, name, reset=do_nothing) for name in MAIN_WORKLOADS},
    **{f"archive/{name}/cmake": partial(like_cmake, name) for name in MAIN_WORKLOADS},
    **{f"archive/{name}/replace": partial(update_one, "r", name) for name in ("crypto", "llvm", "debug")},
    **{f"archive/{name}/append": partial(update_one, "q", name) for name in ("crypto", "llvm")},
    **{f"archive/{name}/delete": partial(update_one, "d", name) for name in ("crypto", "llvm")},
    **{f"archive/{name}/index": partial(index, name) for name in ("crypto", "llvm")},
    **{f"archive/{name}/list": partial(list_members, name) for name in ("crypto", "llvm")},
    **{f"archive/{name}/extract": partial(extract, name) for name in ("crypto", "llvm")},
    "archive/llvm/merge": merge,
}
