"""--inspect, against what binutils read and what the loader does."""

import json
import random
import re
import shutil

import pytest

pytestmark = pytest.mark.beyond_gnu
native_only = pytest.mark.only_on("x86_64")

LIBRARY = "int counter = 1; __thread int depth; int bump(void) { return ++counter; }"


def inspect(build, *arguments, **options):
    [file] = json.loads(build.ld("--inspect --json", *arguments, **options).stdout)["files"]
    return file


def names(symbols):
    return {symbol["name"] for symbol in symbols}


def paths(file):
    return {library["name"]: library["path"] for library in file["libraries"]}


def missing(file):
    return {entry["symbol"] or entry["version"] for entry in file["missing"]}


def program(build, *flags):
    build.main("int bump(void); extern int counter;", "return bump() != counter;", "-fno-PIE")
    return build.program("main.o -no-pie -lx", *flags)


def test_summary(build):
    build.compile("x.c", "int gone(void), deep(void), data[4]; int f(void) { return gone() + deep(); }")
    build.ld("-shared", build.compile("deep.c", "int deep;"), "-soname libabsent.so -o libabsent.so")
    build.ld("-shared deep.o libabsent.so -soname libdeep.so -o libdeep.so")
    (build / "libabsent.so").unlink()
    build.ld("-shared x.o libdeep.so -soname libx.so.1 -rpath $ORIGIN -z now --build-id=0xabcd -o libx.so")
    text = re.sub(r"[\d.]+ (B|KiB)", "N", build.ld("--inspect libx.so").stdout)
    assert re.sub(r"for \S+,|, (IBT|shadow stack|BTI|PAC)", "", text) == """\
libx.so: shared library  N
  soname      libx.so.1
  runpath     $ORIGIN
  build id    abcd
  sizes       code N, read-only N, data N, zeroed N
  exports     1 function, 1 data
  imports     2
  hardening   RELRO, immediate binding, read-only code, non-executable stack
  lacks       stack protector, fortified calls
  needs       libdeep.so => ./libdeep.so
                libabsent.so => NOT FOUND
  MISSING     gone, needed by libx.so
"""


def test_lists(build):
    build.compile("x.cc", 'extern "C" int puts(const char *); namespace n { int v[2]; int f() { return puts(""); } }')
    build.shared("x.o")
    text = build.ld("--inspect lib.so --show-exports --show-imports --show-sections").stdout
    assert "\n  data            8  n::v\n" in text and re.search(r"\n +\d+  \.text\n", text)
    assert re.search(r"\n  puts@GLIBC_[\d.]+  \(from libc.so.6\)\n", text)


@pytest.mark.parametrize("flags, kind", [("-pie", "program"), ("-no-pie", "program"), ("-static", "static program"),
                                         ("-static-pie", "static program"), ("-shared", "shared library")])
def test_kinds(build, flags, kind):
    build.gnu.program(build.main("", "return 0;"), flags)
    file = inspect(build, "main")
    assert (file["kind"], file["missing"]) == (kind, [])
    assert file["hardening"].get("pie") == {"-pie": True, "-static-pie": True, "-shared": None}.get(flags, False)
    build.tool("objcopy", "--only-keep-debug main main.debug")
    assert inspect(build, "main.debug")["kind"] == "debug file"


def test_real_library_agrees_with_binutils(build):
    path = build.tool("gcc", "-print-file-name=libstdc++.so.6").strip()
    file = inspect(build, path)

    def listed(option):
        return {line.split()[-1] for line in build.tool("nm", "-D", option, path).splitlines() if " A " not in line}

    def spelled(symbol):
        marker = "@@" if symbol.get("default") else "@"
        return symbol["name"] + (marker + symbol["version"] if symbol["version"] else "")

    assert set(map(spelled, file["exports"])) == listed("--defined-only")
    assert set(map(spelled, file["imports"])) == listed("--undefined-only")
    sizes = file["sizes"]
    assert [sizes["code"] + sizes["read_only"], sizes["data"], sizes["zeroed"]] == [
        int(size) for size in build.tool("size", path).splitlines()[1].split()[:3]]
    releases = re.findall(r"GLIBC_([\d.]+)", build.tool("readelf", "-V", path))
    assert file["glibc"] == max(releases, key=lambda text: [int(part) for part in text.split(".")])
    assert file["missing"] == [] and all(paths(file).values())


@native_only
def test_real_program_agrees_with_ldd(build):
    path = shutil.which("gdb")
    found = re.findall(r"(/\S+) \(0x", build.command("ldd", path).stdout)
    assert set(paths(inspect(build, path)).values()) == set(found)
    assert len(build.ld("--inspect", path).stdout.splitlines()) <= 24
    assert build.ld("--inspect --show-libraries", path).stdout.count("=>") == len(found)


@pytest.mark.parametrize("key", ["rcs", "rcsT"])
def test_archive(build, key):
    build.compile("a.c", "int b(void), outer(void); int a(void) { return b() + outer(); }")
    build.compile("b.c", "int outer(void); int b(void) { return outer(); }")
    build.archive("libx.a", "a.o b.o", build.compile("lto.c", "int lto;", "-flto"), "a.c", key=key)
    file = inspect(build, "libx.a")
    assert [(symbol["name"], symbol["member"]) for symbol in file["exports"]] == [("a", "a.o"), ("b", "b.o")]
    assert names(file["imports"]) - {"_GLOBAL_OFFSET_TABLE_"} == {"outer"}
    assert [member["counted"] for member in file["members"]] == [True, True, False, False]
    assert names(inspect(build, "a.o")["imports"]) >= {"b", "outer"}


@native_only
def test_thin_archive_that_refers_into_another(build):
    build.archive("inner.a", build.compile("a.c", "int a;"), build.compile("b.c", "int b;"))
    file = inspect(build, build.archive("thin.a", "inner.a", key="rcsT"))
    assert [(symbol["name"], symbol["member"]) for symbol in file["exports"]] == [("a", "a.o"), ("b", "b.o")]


@pytest.mark.parametrize("tags, reaches_indirect", [("--disable-new-dtags", True), ("--enable-new-dtags", False)])
def test_only_the_old_run_path_serves_indirect_needs(build, tags, reaches_indirect):
    build.library("deep", "int deep;")
    build.library("x", LIBRARY, "-Wl,--no-as-needed -ldeep")
    program(build, f"-Wl,{tags},-rpath-link,.,-rpath,/nowhere:${{ORIGIN}}")
    assert (paths(inspect(build, "main"))["libdeep.so"] is not None) == reaches_indirect
    assert (build.command(build.machine.emulator, "./main", status=None).returncode == 0) == reaches_indirect


@pytest.mark.parametrize("tags, winner", [("--disable-new-dtags", "near"), ("--enable-new-dtags", "far")])
def test_order_of_search(build, tags, winner):
    library = (build / build.library("x", LIBRARY)).read_bytes()
    build.write("near/libx.so", library)
    build.write("far/libx.so", library)
    build.write("foreign/libx.so", library[:18] + b"\x16\0" + library[20:])
    program(build, f"-Wl,{tags},-rpath,near")
    assert paths(inspect(build, "main", env={"LD_LIBRARY_PATH": "foreign:far"}))["libx.so"] == f"{winner}/libx.so"


def test_origin_of_a_program_follows_links(build):
    build.library("x", LIBRARY)
    program(build, "-Wl,-rpath,$ORIGIN")
    (build / "bin").mkdir()
    (build / "bin/alias").symlink_to("../main")
    assert paths(inspect(build, "bin/alias"))["libx.so"] == str(build / "libx.so")


def test_missing_symbols_and_versions(build):
    build.library("x", LIBRARY, "-Wl,--version-script", build.write("x.map", "V1 { bump; };"))
    program(build, "-Wl,-rpath,.")
    assert missing(inspect(build, "main")) == set()
    build.library("x", LIBRARY.replace("counter", "tally"), "-Wl,--version-script=x.map")
    assert missing(inspect(build, "main")) == {"counter"}
    build.library("x", LIBRARY, "-Wl,--version-script", build.write("x.map", "V2 { bump; };"))
    assert missing(inspect(build, "main")) == {"V1", "bump"}
    build.write("libx.so", "not a library")
    assert "libx.so => ./libx.so (UNUSABLE: not an ELF file)" in build.ld("--inspect main").stdout


def test_hardening(build):
    body = "char text[9]; strcpy(text, word); return puts(text);"
    build.main("char *word;", body, "-O2 -D_FORTIFY_SOURCE=2 -fstack-protector-all")
    build.program("main.o -pie -Wl,-z,now,-z,relro")
    keys = "pie", "relro", "bind_now", "non_executable_stack", "stack_protector", "fortify"
    assert [inspect(build, "main")["hardening"][key] for key in keys] == [True] * len(keys)
    build.program(build.main("char *word;", body, "-fno-stack-protector"), "-no-pie -Wl,-z,norelro,-z,execstack")
    assert [inspect(build, "main")["hardening"][key] for key in keys] == [False] * len(keys)


@pytest.mark.parametrize("target, flag, keys", [("x86_64", "-fcf-protection", ["ibt", "shadow_stack"]),
                                                ("aarch64", "-mbranch-protection=standard", ["bti", "pac"])])
def test_control_flow_protection(build, target, flag, keys):
    for flags in flag, "":
        build.command(f"clang --target={target}-linux-gnu -c", flags, build.write("x.c", "void f(void) {}"))
        assert [inspect(build, "x.o")["hardening"][key] for key in keys] == [bool(flags)] * 2


@native_only
@pytest.mark.parametrize("target, machine_name", [("i386", "32-bit i386"), ("powerpc64", "big-endian PowerPC"),
                                                  ("powerpc", "32-bit big-endian PowerPC")])
def test_other_classes_and_byte_orders(build, target, machine_name):
    link = f"clang --target={target}-linux-gnu -fuse-ld=lld -fPIC -shared -nostdlib"
    build.command(link, build.write("x.c", LIBRARY), "-o libx.so -Wl,-soname,libx.so,--version-script",
                  build.write("x.map", "V1 { bump; local: *; };"))
    build.command(link, build.write("y.c", "int bump(void); int f(void) { return bump(); }"), "libx.so -Wl,-rpath,.")
    file = inspect(build, "a.out")
    assert (file["machine"], paths(file), file["missing"]) == (machine_name, {"libx.so": "./libx.so"}, [])
    assert [(symbol["name"], symbol["version"]) for symbol in file["imports"]] == [("bump", "V1")]


def test_files_without_section_tables(build):
    build.library("x", LIBRARY, "-Wl,--version-script", build.write("x.map", "V1 { bump; };"))
    program(build, "-Wl,-rpath,.")
    keys = "kind", "exports", "imports", "libraries", "missing", "hardening", "glibc", "versions"
    before = [inspect(build, name)[key] for name in ("main", "libx.so") for key in keys]
    for name in "main", "libx.so":
        build.command("llvm-objcopy --strip-sections", name)
    assert [inspect(build, name)[key] for name in ("main", "libx.so") for key in keys] == before


@native_only
def test_nothing_is_executed(build):
    build.library("x", LIBRARY)
    program(build)
    build.command("strace -f -o calls -e trace=execve,execveat", build.linker_folder / "ld", "--inspect main")
    assert (build / "calls").read_text().count("execve") == 1


def test_names_stay_text(build):
    build.ld("-shared", build.compile("x.c", LIBRARY), "-soname", ["'a\"\\\033[2Jé'"])
    assert inspect(build, "a.out")["soname"] == 'a"\\\033[2Jé'
    assert '  soname      a"\\\\x1b[2Jé\n' in build.ld("--inspect a.out").stdout


def test_bad_files_do_not_stop_the_others(build):
    build.compile("x.c", LIBRARY)
    build.write("cut.so", (build / build.library("x", LIBRARY)).read_bytes()[:1000])
    result = build.ld("--inspect absent x.c cut.so x.o", status=1)
    assert result.stdout.startswith("x.o: object for")
    assert result.stderr.splitlines() == [
        "solink: error: absent: no such file or directory", "solink: error: x.c: neither an ELF file nor an archive",
        "solink: error: cut.so: file is truncated: the section table ends past the end of the file"]


def test_damaged_files_never_crash_it(build, pytestconfig):
    build.library("x", LIBRARY, "-Wl,--version-script", build.write("x.map", "V1 { bump; };"))
    build.command("llvm-objcopy --strip-sections", program(build, "-Wl,-rpath,."), "bare")
    samples = [(build / name).read_bytes() for name in ("libx.so", "main", "bare", "x.o", build.archive("x.a", "x.o"))]
    generator = random.Random(pytestconfig.option.first_seed)
    files = []
    for number in range(10 * pytestconfig.option.seeds):
        damaged = bytearray(generator.choice(samples))
        for _ in range(generator.randint(1, 8)):
            damaged[generator.randrange(-min(2000, len(damaged)), min(2000, len(damaged)))] = generator.randrange(256)
        files.append(build.write(f"damaged/{number}", bytes(damaged)))
    result = build.ld("--inspect --json --error-limit=0", files, status=1)
    assert len(json.loads(result.stdout)["files"]) + result.stderr.count("solink: error: damaged/") == len(files)
    build.ld("--inspect --show-libraries --show-exports --show-imports --show-sections", files, status=1)
