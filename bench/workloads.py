"""The inputs of the benchmark, made from Debian packages. Run this file to prepare them without timing anything.

A workload is a folder. `members.rsp` lists its objects, and `link.rsp` holds what the compiler would pass to the linker
to make a shared library of them, less `-o`. Paths are absolute.
"""

import argparse
import os
import shlex
import shutil
import subprocess
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DEFAULT_FOLDER = ROOT / "build-bench" / "workloads"
PROGRAMS = ROOT / "bench" / "programs"
LLVM = Path("/usr/lib/llvm-14")
GOOGLETEST = Path("/usr/src/googletest")
MAIN_WORKLOADS = ("tiny", "crypto", "llvm", "debug")
OTHER_WORKLOADS = ("python", "bfd", "clang", "mlir", "rust")  # the tools were not tuned on these
CLANG_PARTS = ("AST", "ASTMatchers", "Analysis", "Basic", "CodeGen", "DynamicASTMatchers", "Frontend", "Lex", "Parse",
               "Sema", "Serialization", "StaticAnalyzerCheckers", "StaticAnalyzerCore")
RUST_MANIFEST = """
package = { name = "workload", version = "0.0.0", edition = "2021" }
lib = { path = "lib.rs", crate-type = ["staticlib"] }
dependencies = { regex = "1", serde_json = "1", syn = { version = "1", features = ["full", "extra-traits"] } }
"""

Word = str | Path


def output_of(*command: Word, cwd: Path | None = None) -> str:
    return subprocess.run(command, cwd=cwd, check=True, text=True, stdout=subprocess.PIPE).stdout


def write_response_file(path: Path, words: Iterable[Word]) -> Path:
    path.write_text("".join(shlex.quote(str(word)) + "\n" for word in words))
    return path


def linker_arguments(compiler: str, *arguments: Word) -> list[str]:
    """What `compiler` would pass to the linker, less the output and the LTO plugin, which no input here needs."""
    plan = subprocess.run([compiler, "-###", "-fno-use-linker-plugin", "-o", "output", *arguments],
                          check=True, text=True, stderr=subprocess.PIPE).stderr
    words = shlex.split(next(line for line in plan.splitlines() if "collect2" in line))[1:]
    at = words.index("-o")
    return words[:at] + words[at + 2:]


def installed_library(compiler: str, name: str) -> Path:
    return Path(output_of(compiler, f"-print-file-name={name}").strip()).resolve()


def llvm_archives() -> list[Path]:
    return sorted(LLVM.glob("lib/libLLVM*.a"))


def compile_program(source: Path, folder: Path) -> Path:
    output_of("gcc", "-O2", f"-I{LLVM / 'include'}", "-c", source, cwd=folder)
    return folder / f"{source.stem}.o"


def extract(archive: Path, folder: Path) -> list[Path]:
    """Extracts every member. Those that repeat a name go into numbered subfolders."""
    folder.mkdir(parents=True)
    names = output_of("ar", "t", archive).splitlines()
    output_of("ar", "x", archive, cwd=folder)
    members = []
    for index, name in enumerate(names):
        place = folder
        if names.count(name) > 1:
            occurrence = str(names[:index + 1].count(name))
            place = folder / occurrence
            place.mkdir(exist_ok=True)
            output_of("ar", "xN", occurrence, archive, name, cwd=place)
        members.append(place / name)
    return members


def make_tiny(folder: Path) -> list[Path]:
    (folder / "add.c").write_text("int add(int a, int b) { return a + b; }\n")
    output_of("gcc", "-O2", "-fPIC", "-c", "add.c", cwd=folder)
    return [folder / "add.o"]


def extract_all(archives: Iterable[Path], folder: Path) -> list[Path]:
    return [member for archive in archives for member in extract(archive, folder / archive.stem)]


def make_debug(folder: Path) -> list[Path]:
    patterns = ["*/src/*-all.cc", "*/test/g[mt]*_test.cc", "*/test/g[mt]*_unittest.cc"]
    sources = [source for pattern in patterns for source in sorted(GOOGLETEST.glob(pattern))
               if not source.stem.endswith("_all_test") and not source.stem.startswith("gmock_link")]
    includes = [f"-I{GOOGLETEST / project / part}" for project in ("googletest", "googlemock")
                for part in (".", "include")]

    def compile_source(source: Path) -> Path:
        output_of("g++", "-std=c++17", "-g", "-O0", "-fPIC", "-w", *includes, "-c", source, cwd=folder)
        return folder / f"{source.stem}.o"

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(compile_source, sources))


def make_clang(folder: Path) -> list[Path]:
    return extract_all((LLVM / f"lib/libclang{part}.a" for part in CLANG_PARTS), folder)


def make_mlir(folder: Path) -> list[Path]:
    return extract_all(sorted(LLVM.glob("lib/libMLIR*.a")), folder)


def make_rust(folder: Path) -> list[Path]:
    """A debug build of three crates from Debian's registry, with the standard library."""
    (folder / "Cargo.toml").write_text(RUST_MANIFEST)
    (folder / "lib.rs").write_text("pub use regex;\npub use serde_json;\npub use syn;\n")
    output_of("/usr/bin/cargo", "build", "--quiet", "--offline", "--config=build.rustc='/usr/bin/rustc'",
              "--config=source.crates-io.replace-with='debian'",
              "--config=source.debian.directory='/usr/share/cargo/registry'", cwd=folder)
    return extract(folder / "target/debug/libworkload.a", folder / "objects")


@dataclass(frozen=True)
class Recipe:
    compiler: str
    make_members: Callable[[Path], list[Path]]
    link_flags: Sequence[str] = ()


def members_of(compiler: str, archive: str, *link_flags: str) -> Recipe:
    return Recipe(compiler, lambda folder: extract(installed_library(compiler, archive), folder / "objects"),
                  link_flags)


RECIPES = {
    "tiny": Recipe("gcc", make_tiny),
    "crypto": members_of("gcc", "libcrypto.a"),
    "llvm": Recipe("g++", lambda folder: extract_all(llvm_archives(), folder),
                   ["-lz", "-ltinfo", "-lffi", "-lxml2", "-lz3", "-ledit"]),
    "debug": Recipe("g++", make_debug, ["-Wl,-z,muldefs"]),
    "python": members_of("gcc", "../python3.11/config-3.11-x86_64-linux-gnu/libpython3.11-pic.a", "-lm", "-lz",
                         "-lexpat"),
    "bfd": members_of("gcc", "libbfd.a"),
    "clang": Recipe("g++", make_clang, ["-lLLVM-14"]),
    "mlir": Recipe("g++", make_mlir, ["-lLLVM-14", "-Wl,-z,muldefs"]),
    "rust": Recipe("gcc", make_rust, ["-Wl,--gc-sections"]),
    "blob": members_of("gcc", "libicudata.a"),
    "aarch64": members_of("aarch64-linux-gnu-gcc", "libstdc++.a", "-lm"),
    "riscv64": members_of("riscv64-linux-gnu-gcc", "libstdc++.a", "-lm"),
}


@dataclass(frozen=True)
class Workload:
    folder: Path
    recipe: Recipe

    @property
    def members_file(self) -> Path:
        return self.folder / "members.rsp"

    @property
    def link_file(self) -> Path:
        return self.folder / "link.rsp"

    @property
    def members(self) -> list[str]:
        return shlex.split(self.members_file.read_text())


def prepare(work: Path, name: str) -> Workload:
    """Makes the workload in `work`, unless an earlier run has finished it."""
    workload = Workload(work.resolve() / name, RECIPES[name])
    if not workload.link_file.exists():
        print(f"Preparing {name}", flush=True)
        shutil.rmtree(workload.folder, ignore_errors=True)
        workload.folder.mkdir(parents=True)
        recipe = workload.recipe
        members = recipe.make_members(workload.folder)
        write_response_file(workload.members_file, members)
        arguments = linker_arguments(recipe.compiler, "-shared", *members, *recipe.link_flags)
        write_response_file(workload.link_file, arguments)
    return workload


def main() -> None:
    parser = argparse.ArgumentParser(description="Prepare the benchmark's workloads.")
    parser.add_argument("--work", type=Path, default=DEFAULT_FOLDER, help="where to put them")
    parser.add_argument("names", nargs="*", default=list(RECIPES), help=f"any of: {', '.join(RECIPES)}")
    options = parser.parse_args()
    for name in options.names:
        prepare(options.work, name)


if __name__ == "__main__":
    main()
