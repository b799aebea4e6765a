"""Nothing is lost and nothing crashes: rivals, signals, failing system calls, damaged inputs and caps."""

import os
import random
import re
import shutil
import subprocess

import pytest
from support import assert_mentions
from support.faults import ERRORS, SIGNALS, SITUATIONS, STRACE, Disturbed, is_sanitized

pytestmark = [pytest.mark.beyond_gnu, pytest.mark.only_on("x86_64")]


@pytest.fixture
def ld(linker_folder):
    return linker_folder / "ld"


def data_object(build, name, size, value=1):
    return build.compile(f"{name}.s", f".data; .globl {name}; {name}: .fill {size}, 1, {value}")


def disturbed_link(build, ld, exists, size, has_tmpfile, threads=1):
    command = [ld, f"-shared --threads={threads} -o lib.so", data_object(build, "data", size)]
    return Disturbed(build, command, "lib.so", b"old" if exists else None, has_tmpfile)


@pytest.mark.parametrize("situation", SITUATIONS)
def test_each_failing_system_call(build, ld, situation):
    link = disturbed_link(build, ld, *SITUATIONS[situation])
    for error, cause in ERRORS:
        link.check_each_call_failing(error, cause)


@pytest.mark.parametrize("situation", SITUATIONS)
def test_a_signal_at_each_system_call(build, ld, situation):
    link = disturbed_link(build, ld, *SITUATIONS[situation])
    for signal in SIGNALS:
        link.check_a_signal_at_each_call(signal)


def test_failing_mappings(build, ld):
    """With many threads the output is mapped, as the input is."""
    link = disturbed_link(build, ld, True, 1 << 20, True, threads=5)
    calls = re.findall("^mmap.*", link.run("-etrace=mmap").stderr, re.M)
    large = [number for number, call in enumerate(calls, 1)
             if re.match(r"mmap\(NULL, 10\d{5}, .*(PROT_READ, MAP_PRIVATE|MAP_SHARED), ", call)]
    assert len(large) == 2
    for number in large:
        assert link.run(f"-o/dev/null -einject=mmap:error=ENOMEM:when={number}").returncode == 0
        assert link.outcome() == (link.new, set())


def test_unreadable_library_is_not_replaced_by_another(build, ld):
    build.library("x", "int x;")
    build.archive("libx.a", "x.o")
    rule = "-o/dev/null -P ./libx.so -einject=openat:error=EIO"
    result = build.command(STRACE, rule, ld, "-shared -L. -lx", status=1)
    assert "cannot open ./libx.so: input/output error" in result.stderr


@pytest.mark.parametrize("size", [5000, 1 << 20])
def test_file_size_limit(build, ld, size):
    old = build / build.write("lib.so", b"old")
    result = build.command("prlimit --fsize=4096", ld, "-shared -o lib.so", data_object(build, "data", size), status=1)
    assert_mentions(result.stderr, "lib.so", "file too large")
    assert old.read_bytes() == b"old"


def test_simultaneous_links_leave_one_whole_output(build, ld):
    inputs = [data_object(build, f"data{value}", 1 << 19, value) for value in range(4)]
    outputs = [build.shared(name, direct=True).bytes for name in inputs]
    files = set(build.folder.iterdir())
    runs = [subprocess.Popen([ld, "-shared", "-o", "lib.so", name], cwd=build.folder) for name in inputs * 4]
    while any(run.poll() is None for run in runs):
        assert (build / "lib.so").read_bytes() in outputs
    assert [run.returncode for run in runs] == [0] * 16
    assert (build / "lib.so").read_bytes() in outputs and set(build.folder.iterdir()) == files


def test_output_is_also_an_input(build):
    name = data_object(build, "data", 1 << 20)
    assert build.shared(name, direct=True).bytes == build.shared(name, output=name, direct=True).bytes


@pytest.mark.parametrize("change, status", [(lambda path: os.truncate(path, 0), 1), (os.unlink, 0)],
                         ids=["shrinks", "vanishes"])
def test_input_changes_during_the_link(build, ld, change, status):
    """The linker opens big.o, and then waits for the script in the pipe."""
    data_object(build, "big", 1 << 20)
    os.mkfifo(build / "gate")
    run = subprocess.Popen([ld, "-shared", "--threads=1", "big.o", "gate"], cwd=build.folder, stderr=subprocess.PIPE)
    with open(build / "gate", "w") as gate:
        change(build / "big.o")
        gate.write("EXTERN(big)")
    message = b"solink: error: big.o: the file shrank while it was being read\n" if status else b""
    assert (run.stderr.read(), run.wait(), (build / "a.out").exists()) == (message, status, not status)


def test_devices_and_pipes(build, ld):
    name = data_object(build, "data", 1 << 20)
    piped = subprocess.run([ld, "-shared", "/dev/stdin", "-o", "/dev/stdout"], input=(build / name).read_bytes(),
                           stdout=subprocess.PIPE, check=True)
    assert piped.stdout == build.shared(name, direct=True).bytes
    assert "no space left on device" in build.ld("-shared -o /dev/full", name, status=1).stderr
    assert "is a directory" in build.ld("-shared -o .", name, status=1).stderr


def test_read_only_folder(build, ld):
    command = [STRACE, "-o/dev/null -P kept/. -P kept/lib.so -einject=openat,linkat,renameat:error=EROFS", ld]
    old = build / build.write("kept/lib.so", b"old")
    result = build.command(command, "-shared -o kept/lib.so", data_object(build, "data", 1), status=1)
    assert_mentions(result.stderr, "kept/lib.so", "read-only file system")
    assert [path.read_bytes() for path in old.parent.iterdir()] == [b"old"]


@pytest.mark.parametrize("text, argument", [("@self", "@self"), ("INPUT(self)", "self"), ("INCLUDE self", "self"),
                                            ("GROUP(self self)", "-T self")])
def test_file_that_includes_itself(build, text, argument):
    build.write("self", text)
    assert re.search(r"self.*(limit|more than) \D*\d+", build.link_error("-shared", argument, direct=True))


def test_loader_configuration_that_includes_itself(build):
    build.write("root/etc/ld.so.conf", "include ./*.conf\n" * 20 + "/extra")
    (build / "root/extra").mkdir()
    build.shared(data_object(build, "far", 1), "-soname far.so", output="root/extra/far.so", direct=True)
    build.shared(build.compile("near.s", ".data; .quad far"), "root/extra/far.so", direct=True)
    assert build.ld("--sysroot=root -e0", data_object(build, "own", 1), "lib.so").stderr == ""


def test_thin_archive_that_includes_itself(build):
    build.archive("self.a", data_object(build, "self", 1), key="rcsT")
    build.write("self.a", (build / "self.a").read_bytes().replace(b"self.o", b"self.a"))
    assert "self.a" in build.link_error("-shared -u self self.a", direct=True)


DAMAGED_SOURCE = """
    __thread int counter = 1;
    template <class T> T twice(T x) { static T calls; return calls++ + 2 * x; }
    struct Start { Start(); } start;
    const char *text(int x) { try { return twice(x) + counter ? "yes" : "no"; } catch (...) { throw; } }
"""


def damage(data, chance):
    """Headers and tables, which lie at the two ends, get most of the blows."""
    if chance.random() < 0.1:
        return data[:chance.randrange(1, len(data))]
    data = bytearray(data)
    for _ in range(chance.randint(1, 6)):
        place = chance.choice([chance.randrange(len(data)), chance.randrange(1200), -chance.randrange(1, 2400)])
        data[place % len(data)] = chance.choice([0, 0xff, 0x39, chance.randrange(256)])
    return bytes(data)


def test_damaged_inputs_never_crash(build, ld, pytestconfig):
    build.compile("x.cc", DAMAGED_SOURCE, "-g")
    build.write("x.map", 'A { global: _Z4*; extern "C++" { "start"; twice*; }; local: *; }; B { counter; } A;')
    build.write("x.ld", "GROUP(x.a AS_NEEDED(x.so)) EXTERN(start) a = start + 4 * (2 << 1); PROVIDE(b = a ? 1 : 2);")
    build.archive("x.a", "x.o")
    build.shared("x.o --version-script=x.map", output="x.so", direct=True)
    build.compile("user.s", ".globl _start; _start: lea start(%rip), %rax; call _Z4texti")
    program = "--unresolved-symbols=ignore-all user.o"
    cases = [("x.o", "-shared bad"), ("x.o", f"{program} --gc-sections bad"), ("x.a", "-shared -u start bad"),
             ("x.so", f"{program} bad"), ("x.ld", "-shared bad"), ("x.map", "-shared x.o --version-script=bad")]
    option = pytestconfig.option
    for seed in range(option.first_seed, option.first_seed + 5 * option.seeds):
        chance = random.Random(seed)
        name, arguments = chance.choice(cases)
        build.write("bad", damage((build / name).read_bytes(), chance))
        result = build.command("prlimit --fsize=100000000", ld, "--eh-frame-hdr", arguments, status=None)
        assert result.returncode == 0 or (result.returncode == 1 and "bad" in result.stderr), (seed, result.stderr)


@pytest.mark.parametrize("option, text", [
    ("@", "-soname\nx.so\n-z now"), ("--version-script=", "V {\nglobal: b;\nlocal: *;\n};"),
    ("--dynamic-list=", "{\nb;\n};"), ("--export-dynamic-symbol-list=", "{\nb;\n};"),
    ("--retain-symbols-file=", "b\nc"), ("--symbol-ordering-file=", "c\nb"), ("", "d = b;\nINPUT(\nmore.o\n)")])
def test_text_as_people_save_it(build, option, text):
    build.compile("x.c", "void a(void) {} void b(void) { a(); } void c(void) { b(); }", "-ffunction-sections")
    data_object(build, "more", 1)
    flags = "-shared x.o" + " -Bsymbolic" * ("export" in option)
    build.write("clean", text)
    build.write("mes données/liste à part", ("\ufeff" + text.replace("\n", "\r\n\r\n")).encode())
    clean, saved, without = (build.shared(flags, argument, direct=True).bytes
                             for argument in (f"{option}clean", f"'{option}mes données/liste à part'", ""))
    assert clean == saved != without


def test_70000_inputs_with_few_descriptors(build, ld):
    """The object is large enough to be mapped."""
    build.compile("x.s", '.section list, "a"; .byte 1')
    os.truncate(build / "x.o", 33 << 10)
    build.command("prlimit --nofile=1024", ld, "-shared", f"@{build.write('list', 'x.o ' * 70000)}")
    assert b"\1" * 70000 in (build / "a.out").read_bytes()


def test_more_sections_than_an_index_can_name(build):
    count = 66000
    build.compile("x.s", "".join(f'.section s{i}, "a"; .globl v{i}; v{i}: .long {i}\n' for i in range(count)))
    build.main("extern int v0, v65400, v65999;", "return v0 != 0 || v65400 != 65400 || v65999 != 65999;")
    build.cc("main.o x.o -o main")
    build.run("main")
    assert re.search(r"GLOBAL DEFAULT +660\d\d v65999\n", build.command("eu-readelf -s main").stdout)


def test_caps_on_memory(build, ld):
    if is_sanitized(ld):
        pytest.skip("sanitizers need a vast address space")
    inputs = [data_object(build, "data", 3 << 20), [build.compile("x.s", "nop")] * 100]
    whole = build.shared(inputs, direct=True).bytes
    statuses = set()
    for megabytes in 8, 12, 16, 32, 48, 64, 128:
        result = build.command(f"prlimit --as={megabytes << 20}", ld, "-shared -o lib.so", inputs, status=None)
        assert (build / "lib.so").read_bytes() == whole
        assert result.returncode == 0 or "out of memory" in result.stderr
        statuses.add(result.returncode)
    assert statuses == {0, 1}


LARGE_INPUTS = "-shared --whole-archive libstdc++.a --eh-frame-hdr --build-id"


@pytest.fixture
def large_inputs(build):
    shutil.copy(build.tool("g++", "-print-file-name=libstdc++.a").strip(), build.folder)
    return [LARGE_INPUTS, data_object(build, "__dso_handle", 8)]


@pytest.mark.parametrize("options", ["", "--gc-sections --icf=all -z pack-relative-relocs --print-gc-sections -M",
                                     "-z defs --error-limit=0", "--emit-relocs --compress-debug-sections=zstd"])
def test_threads_change_neither_bytes_nor_messages(build, large_inputs, options):
    outcomes = set()
    for threads in 1, 2, 7:
        output = build / build.write("a.out", b"old")
        result = build.ld(large_inputs, options, f"--threads={threads}", status=int("defs" in options))
        outcomes.add((output.read_bytes(), result.stdout, result.stderr))
    assert len(outcomes) == 1


@pytest.mark.parametrize("kind", ["-static", "-r"])
def test_threads_change_no_byte_of_a_link_from_archives(build, kind):
    build.compile("x.cc", "#include <iostream>\nint main() { std::cout << 1.5; }", "-g -gz")
    outputs = {build.program("x.o -l:libstdc++.a", kind, f"-Wl,--threads={count}").bytes for count in (1, 2, 7)}
    assert len(outputs) == 1


def test_link_goes_on_without_threads(build, ld, large_inputs):
    build.command(STRACE, "-o/dev/null -einject=clone,clone3:error=EAGAIN", ld, "--threads=4", large_inputs)
    assert (build / "a.out").read_bytes() == build.shared(large_inputs, direct=True).bytes


def test_dates_folders_and_locales_change_no_byte(build, ld, large_inputs):
    build.ld(large_inputs)
    for name in "libstdc++.a", "__dso_handle.o":
        os.utime(build / build.write(f"an other/{name}", (build / name).read_bytes()), (0, 0))
    build.command("env -C 'an other' TZ=Asia/Tokyo LC_ALL=C.UTF-8 SOURCE_DATE_EPOCH=1", ld, large_inputs)
    assert (build / "an other/a.out").read_bytes() == (build / "a.out").read_bytes()
