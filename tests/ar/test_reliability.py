"""Nothing is lost and nothing crashes: rivals, signals, failing system calls, damaged inputs and limits."""

import os
import random
import re
import shlex
import subprocess

import pytest

from archives import ALL_KINDS, archive_of, member
from support.faults import ERRORS, SIGNALS, SITUATIONS, STRACE, Disturbed, is_sanitized


@pytest.mark.parametrize("exists", [False, True])
def test_simultaneous_updates_keep_every_member(abc, exists):
    names = [f"m{i}.o" for i in range(16)]
    for name in names:
        abc.write(name, abc.read("a.o"))
    if exists:
        abc.xar("rc lib.a")
    before = set(abc.snapshot())
    # The shells wait for their input to close, so that all start together.
    runs = [subprocess.Popen(["sh", "-c", 'read -r _; exec "$@"', "sh", abc.program_path, "rcv", "lib.a", name],
                             cwd=abc.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            for name in names]
    for run in runs:
        run.stdin.close()
    assert [(run.stdout.read(), run.wait()) for run in runs] == [(f"a - {name}\n", 0) for name in names]
    assert sorted(abc.names("lib.a")) == sorted(names)
    assert set(abc.snapshot()) == before | {abc / "lib.a"}


def test_scripts_and_ranlib_wait_their_turn_too(abc):
    names = [f"m{i}.o" for i in range(16)]
    for name in names:
        abc.write(name, abc.read("a.o"))
    abc.xar("rc lib.a")
    job = 'printf "open lib.a\\naddmod $1\\nsave" | "$0" -M && "$0" rS lib.a "$1" && "$0" s lib.a'
    abc.command("xargs -n1 -P16 sh -c", shlex.quote(job), abc.program_path, input=" ".join(names))
    assert sorted(abc.names("lib.a")) == sorted(names)


def test_links_and_the_mode_are_kept(abc):
    (abc / "real").mkdir()
    (abc / "lib.a").symlink_to("real/link.a")
    (abc / "real/link.a").symlink_to("lib.a")
    abc.xar("rc lib.a a.o")
    (abc / "real/lib.a").chmod(0o663)
    os.link(abc / "real/lib.a", abc / "hard.a")
    abc.xar("r lib.a b.o")
    assert (abc / "lib.a").is_symlink() and (abc / "lib.a").stat().st_mode & 0o777 == 0o663
    assert (abc.names("real/lib.a"), abc.names("hard.a")) == (["a.o", "b.o"], ["a.o"])


def test_a_message_to_a_closed_stream_does_not_reach_the_archive(abc):
    abc.xar("rc lib.a a.o")
    before = abc.read("lib.a")
    abc.command("sh -c '\"$@\" 2>&-' sh", abc.program_path, "m lib.a z.o", status=1)
    assert abc.read("lib.a") == before


def test_the_archive_is_also_an_input(abc):
    abc.xar("rc lib.a a.o b.o")
    abc.xar("qL lib.a lib.a")
    assert abc.names("lib.a") == ["a.o", "b.o"] * 2


def test_devices_and_pipes(abc):
    abc.xar("rc /dev/null a.o")
    abc.xar("rc lib.a odd.txt")
    assert abc.xar("rc /dev/stdout odd.txt").encode() == abc.read("lib.a")
    assert abc.xar("p /dev/stdin", input=abc.read("lib.a").decode()) == "odd"
    abc.xar("r lib.a /dev/stdin", input="piped")
    assert abc.xar("p lib.a stdin") == "piped"
    assert "cannot write to standard output" in abc.error("t lib.a", under=["sh -c '\"$@\" >/dev/full' sh"])


# Root may write anywhere, unless it gives up that right.
UNPRIVILEGED = "setpriv --bounding-set=-dac_override" if os.getuid() == 0 else ()


def test_read_only_places(abc):
    (abc / "locked").mkdir()
    abc.xar("rc locked/lib.a a.o")
    (abc / "locked").chmod(0o555)
    for words, what in [("r locked/lib.a b.o", "write locked/lib.a"), ("rc locked/new.a b.o", "write locked/new.a"),
                        ("x --output=locked locked/lib.a", "extract locked/lib.a(a.o)")]:
        assert abc.error(words, under=UNPRIVILEGED) == f"xar: error: cannot {what}: permission denied\n"
    abc.command(UNPRIVILEGED, abc.program_path, "s locked/lib.a")
    (abc / "locked").chmod(0o755)
    (abc / "locked/lib.a").chmod(0o444)
    abc.command(UNPRIVILEGED, abc.program_path, "r locked/lib.a b.o")
    assert abc.names("locked/lib.a") == ["a.o", "b.o"] and (abc / "locked/lib.a").stat().st_mode & 0o777 == 0o444


@pytest.mark.parametrize("size", [5000, 1 << 20])
def test_file_size_limit(abc, size):
    abc.xar("rc lib.a a.o")
    message = abc.error("r lib.a", abc.write("big", bytes(size)), under="prlimit --fsize=4096")
    assert message == "xar: error: cannot write lib.a: file too large\n"


def disturbed_update(work, exists, size, has_tmpfile):
    work.xar("rc lib.a a.o")
    command = [work.program_path, "rc lib.a b.o", work.write("data", bytes(size))]
    return Disturbed(work, command, "lib.a", work.read("lib.a") if exists else None, has_tmpfile)


@pytest.mark.parametrize("situation", SITUATIONS)
@pytest.mark.parametrize("error, cause", ERRORS)
def test_each_failing_system_call(abc, situation, error, cause):
    disturbed_update(abc, *SITUATIONS[situation]).check_each_call_failing(error, cause)


@pytest.mark.parametrize("situation", SITUATIONS)
@pytest.mark.parametrize("signal", SIGNALS)
def test_a_signal_at_each_system_call(abc, situation, signal):
    disturbed_update(abc, *SITUATIONS[situation]).check_a_signal_at_each_call(signal)


@pytest.mark.parametrize("situation", SITUATIONS)
def test_disturbed_extraction(work, situation):
    exists, size, has_tmpfile = SITUATIONS[situation]
    work.write("lib.a", archive_of([("data", bytes(size))]))
    extraction = Disturbed(work, [work.program_path, "xo lib.a"], "data", b"old" if exists else None, has_tmpfile)
    extraction.check_each_call_failing(*ERRORS[0])
    for signal in "TERM", "KILL":
        extraction.check_a_signal_at_each_call(signal)


def test_a_file_that_cannot_be_linked_is_written_again(abc):
    update = disturbed_update(abc, True, 1 << 20, True)
    assert update.run("-o/dev/null -einject=linkat:error=ENOENT").returncode == 0
    assert update.outcome() == (update.new, set())
    failed = update.run("-o/dev/null -einject=linkat:error=ENOENT -einject=sendfile:error=ENOSPC")
    assert "no space left on device" in failed.stderr and update.outcome() == (update.old, set())


@pytest.mark.parametrize("lacks", ["fallocate:error=EOPNOTSUPP", "linkat:error=EPERM", "renameat2:error=EINVAL",
                                   "linkat:error=EPERM -einject=renameat2:error=EINVAL"])
@pytest.mark.parametrize("has_tmpfile", [False, True])
def test_a_new_archive_on_a_plain_file_system(abc, lacks, has_tmpfile):
    creation = disturbed_update(abc, False, 1 << 20, has_tmpfile)
    assert creation.run(f"-o/dev/null -einject={lacks}").returncode == 0
    assert creation.outcome() == (creation.new, set())


def archive_while(work, change):
    """xar opens `big`, and then waits for a pipe. Returns its messages and status."""
    work.write("big", b"x" * (1 << 20))
    os.mkfifo(work / "gate")
    run = subprocess.Popen([work.program_path, "rc", "--threads=1", "lib.a", "big", "gate"], cwd=work.folder,
                           stderr=subprocess.PIPE, text=True)
    with open(work / "gate", "wb"):
        change(work / "big")
    return run.stderr.read(), run.wait()


@pytest.mark.parametrize("exists, rule", [(True, "openat:error=ENOENT"), (False, "linkat:error=EEXIST")])
def test_a_filesystem_that_contradicts_itself(abc, exists, rule):
    update = disturbed_update(abc, exists, 1, True)
    result = update.run("-o/dev/null -P lib.a", f"-einject={rule}")
    assert "lib.a: gave up" in result.stderr and update.outcome() == (update.old, set())


def test_an_input_that_shrinks(work):
    outcome = archive_while(work, lambda path: os.truncate(path, 0))
    assert outcome == ("xar: error: big: the file shrank while it was being read\n", 1)
    assert {path.name for path in work.folder.iterdir()} == {"big", "gate"}


def test_an_input_that_vanishes(work):
    assert archive_while(work, os.unlink) == ("", 0)
    assert work.xar("p lib.a") == "x" * (1 << 20)


def test_an_archive_that_shrinks_while_it_is_printed(work):
    work.write("lib.a", archive_of([("big", bytes(4 << 20))]))
    run = subprocess.Popen([work.program_path, "p", "lib.a"], cwd=work.folder, stdout=subprocess.PIPE,
                           stderr=subprocess.PIPE)
    run.stdout.read(1)
    os.truncate(work / "lib.a", 0)
    assert run.communicate()[1] == b"xar: error: lib.a: the file shrank while it was being read\n"
    assert run.returncode == 1


@pytest.mark.parametrize("name", ["gnu", "bsd"])
def test_a_truncated_archive_is_left_alone(abc, name):
    abc.xar(f"rc --format={name} whole.a a.o b.o")
    data = abc.read("whole.a")
    between_members = data.rindex(b"`\n", 0, data.index(abc.read("b.o"))) - 58
    for size in 0, 7, 40, 70, between_members, between_members + 30, len(data) - 1:
        abc.write("lib.a", data[:size])
        for words in "t lib.a", "x lib.a", "r lib.a c.o", "s lib.a":
            assert re.match("xar: error: lib.a: (archive is truncated|not an archive)", abc.error(words))


def test_headers_cannot_share_a_vast_name(work):
    work.write("lib.a", b"!<arch>\n" + member("//", b"n" * 4097 + b"/\n") + member("/1"))
    assert work.names("lib.a") == ["n" * 4096]
    work.write("lib.a", work.read("lib.a") + member("/0"))
    assert "has a name of more than 4096 bytes" in work.error("t lib.a")


def test_damaged_inputs_never_crash(work, pytestconfig):
    work.clang("x86_64-apple-macos11", "macho.o", ALL_KINDS)
    work.clang("x86_64-pc-windows-msvc", "coff.o", ALL_KINDS)
    work.clang("powerpc-linux-gnu", "big.o", ALL_KINDS)
    work.clang("x86_64-linux-gnu", "bitcode.o", ALL_KINDS, "-flto")
    work.clang("wasm32", "wasm.o", ALL_KINDS, "-fno-common -g")
    work.compile("lto.c", ALL_KINDS, "-flto")
    work.compile("elf_with_a_long_name.cc", "struct S { S() {} }; S s;", "-g")
    work.write("exports", "{ local: *; };")
    cases = [(name, "rc --sync lib.a bad") for name in ("macho.o", "coff.o", "big.o", "bitcode.o", "lto.o", "wasm.o")]
    cases += [("elf_with_a_long_name.o", "rc --strip-debug --exports=exports lib.a bad")] * 3
    for name in "gnu", "bsd", "coff":
        work.xar(f"rc --format={name} {name}.a elf_with_a_long_name.o exports")
        cases += [(f"{name}.a", "s bad"), (f"{name}.a", "--symbols --json bad")]
    option = pytestconfig.option
    for seed in range(option.first_seed, option.first_seed + 5 * option.seeds):
        chance = random.Random(seed)
        name, words = chance.choice(cases)
        data = bytearray(work.read(name))
        for _ in range(chance.randint(1, 8)):
            place = chance.choice([chance.randrange(len(data)), chance.randrange(300), -chance.randrange(1, 700)])
            data[place] = chance.choice([0, 0xff, 0x39, chance.randrange(256)])
        work.write("bad", bytes(data))
        result = work.command(work.program_path, words, status=None)
        assert result.returncode == 0 or (result.returncode == 1 and re.search("error: .*bad", result.stderr)), seed


def test_70000_inputs_with_few_descriptors(abc):
    abc.write("big.o", abc.read("a.o").ljust(33 << 10, b"\0"))
    for key, name in ("qcT", "big.o"), ("rc", "a.o"):
        abc.write("list", f"{name}\n" * 70000)
        abc.command("prlimit --nofile=1024", abc.program_path, key, f"{key}.a @list")
        assert abc.names(f"{key}.a") == [name] * 70000
    abc.xar("r rc.a @list")
    abc.xar("d rc.a @list")
    assert abc.names("rc.a") == []


def test_caps_on_memory(abc):
    if is_sanitized(abc.program_path):
        pytest.skip("sanitizers need a vast address space")
    abc.write("data", bytes(3 << 20))
    abc.xar("rc whole.a data", ["a.o"] * 100)
    statuses = set()
    for megabytes in 8, 16, 32, 48, 64, 128:
        result = abc.command(f"prlimit --as={megabytes << 20}", abc.program_path, "rc --sync lib.a data", ["a.o"] * 100,
                             status=None)
        assert abc.read("lib.a") == abc.read("whole.a") if result.returncode == 0 else "out of memory" in result.stderr
        statuses.add(result.returncode)
    assert statuses == {0, 1}


def test_a_long_script_needs_little_memory(work):
    if is_sanitized(work.program_path):
        pytest.skip("sanitizers need a vast address space")
    names = [f"m{i}" for i in range(20000)]
    work.write("lib.a", archive_of((name, b"") for name in names))
    work.write("m0", b"new")
    script = "open lib.a\n" + "".join(f"addlib lib.a ({name})\ndelete {name}\nreplace m0\n" for name in names[1:])
    work.command(f"prlimit --as={256 << 20}", work.program_path, "-M", input=script + "save\n")
    assert (work.names("lib.a"), work.xar("p lib.a")) == (["m0"], "new")


@pytest.mark.parametrize("key", ["rc", "rcT", "rc --strip-debug --exports=exports"])
def test_dates_folders_and_locales_change_no_byte(abc, key):
    abc.write("exports", "{ a; local: *; };")
    for name in "a.o", "b.o", "exports":
        os.utime(abc / abc.write(f"an other/{name}", abc.read(name)), (0, 0))
    (abc / "an other/a.o").chmod(0o755)
    abc.xar(key, "lib.a a.o b.o")
    abc.command("env -C 'an other' TZ=Asia/Tokyo LC_ALL=C.UTF-8", abc.program_path, key, "lib.a a.o b.o")
    assert abc.read("an other/lib.a") == abc.read("lib.a")


def test_exports_as_people_save_them(abc):
    text = "{\nglobal: a;\nlocal: *;\n};"
    abc.xar("rc clean.a a.o b.o --exports", abc.write("clean", text))
    saved = abc.write("mes données/à", ("\ufeff" + text.replace("\n", "\r\n\r\n")).encode())
    abc.xar("rc saved.a a.o b.o --exports", saved)
    assert abc.read("saved.a") == abc.read("clean.a") and "b" not in abc.indexed("saved.a")


def test_threads_change_neither_bytes_nor_messages(abc):
    abc.write("data", random.Random(0).randbytes(5 << 20))
    files, missing = ["a.o", "data"] + ["b.o", "odd.txt"] * 50, [f"gone{i}.o" for i in range(40)]
    abc.command("ar rc peer.a", files)
    for threads in 1, 2, 7:
        abc.xar(f"--threads={threads} rc --sync lib.a", files)
        assert abc.read("lib.a") == abc.read("peer.a")
        assert re.findall(r"gone\d+.o", abc.error(f"--threads={threads} r lib.a", missing)) == missing[:20]
    abc.command(STRACE, "-o/dev/null -einject=clone,clone3:error=EAGAIN", abc.program_path, "rc alone.a", files)
    assert abc.read("alone.a") == abc.read("peer.a")
