"""Nothing is lost and nothing crashes: rivals, signals, failing system calls, damaged inputs and limits."""

import collections
import os
import random
import re
import subprocess

import pytest

from archives import ALL_KINDS

OUTPUT_CALLS = "openat,fallocate,write,fchown,fchmod,flock,linkat,renameat,renameat2,utimensat"
STRACE = "env ASAN_OPTIONS=detect_leaks=0 strace -qq"


def is_sanitized(work):
    return re.search(b"__[at]san_init", work.program_path.read_bytes())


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


@pytest.mark.parametrize("size", [5000, 1 << 20])
def test_file_size_limit(abc, size):
    abc.xar("rc lib.a a.o")
    message = abc.error("r lib.a", abc.write("big", bytes(size)), under="prlimit --fsize=4096")
    assert message == "xar: error: cannot write lib.a: file too large\n"


class Update:
    """An update that is run again and again from the same start, with one system call disturbed each time."""

    def __init__(self, work, exists, size, has_tmpfile):
        self.work, self.words = work, ["rc lib.a b.o", work.write("data", bytes(size))]
        work.xar("rc lib.a a.o")
        self.old = work.read("lib.a") if exists else None
        self.base = []
        calls = self.trace()
        if not has_tmpfile:
            # strace keeps one rule for each call, so openat is then spoken for.
            number = next(i for i, line in enumerate(re.findall("^openat.*", calls, re.M), 1) if "O_TMPFILE" in line)
            self.base = [f"-einject=openat:error=EOPNOTSUPP:when={number}"]
            calls = re.sub("^openat.*", "", self.trace(), flags=re.M)
        self.new, self.files = work.read("lib.a"), set(work.snapshot()) - {work / "lib.a"}
        seen = collections.Counter()
        self.calls = [(name, seen[name]) for name, rest in re.findall(r"^(\w+)\((.*)", calls, re.M)
                      if not seen.update([name]) and not rest.startswith('AT_FDCWD, "/')]

    def trace(self):
        return self.run(f"-etrace={OUTPUT_CALLS}").stderr

    def run(self, *rules):
        (self.work / "lib.a").unlink(missing_ok=True)
        if self.old:
            self.work.write("lib.a", self.old)
        return self.work.command(STRACE, self.base, rules, self.work.program_path, self.words, status=None)

    def outcome(self):
        """The bytes of the archive, and the stray files, which are removed."""
        files = self.work.snapshot()
        archive, strays = files.pop(self.work / "lib.a", None), set(files) - self.files
        for stray in strays:
            stray.unlink()
        return archive, strays


@pytest.fixture(params=[(True, 10, True), (False, 10, True), (True, 1 << 20, True),
                        (True, 10, False), (False, 10, False)],
                ids=["small", "new", "mapped", "no-tmpfile", "new-no-tmpfile"])
def update(abc, request):
    return Update(abc, *request.param)


@pytest.mark.parametrize("error, cause", [("ENOSPC", "no space left on device"), ("EIO", "input/output error")])
def test_each_failing_system_call(update, error, cause):
    failures = 0
    for name, number in update.calls:
        result = update.run("-o/dev/null", f"-einject={name}:error={error}:when={number}")
        archive, strays = update.outcome()
        assert (result.returncode, archive) in [(0, update.new), (1, update.old)] and not strays, (name, number)
        assert result.returncode == 0 or cause in result.stderr
        failures += result.returncode
    assert failures != 0


@pytest.mark.parametrize("signal", ["INT", "TERM", "PWR", "KILL"])
def test_a_signal_at_each_system_call(update, signal):
    for name, number in update.calls:
        result = update.run("-o/dev/null", f"-einject={name}:signal={signal}:when={number}")
        archive, strays = update.outcome()
        assert result.returncode < 0 and archive in (update.old, update.new), (name, number)
        assert not strays or (signal == "KILL" and (update.base or name == "renameat")), (name, number)


def test_a_file_that_cannot_be_linked_is_written_again(abc):
    update = Update(abc, True, 1 << 20, True)
    assert update.run("-o/dev/null -einject=linkat:error=ENOENT").returncode == 0
    assert update.outcome() == (update.new, set())


def test_an_input_that_shrinks(work):
    work.write("big", bytes(1 << 20))
    os.mkfifo(work / "gate")
    run = subprocess.Popen([work.program_path, "rc", "lib.a", "big", "gate"], cwd=work.folder, stderr=subprocess.PIPE)
    with open(work / "gate", "wb"):
        os.truncate(work / "big", 0)
    assert (run.stderr.read(), run.wait()) == (b"xar: error: big: the file shrank while it was being read\n", 1)
    assert {path.name for path in work.folder.iterdir()} == {"big", "gate"}


@pytest.mark.parametrize("name", ["gnu", "bsd"])
def test_a_truncated_archive_is_left_alone(abc, name):
    abc.xar(f"rc --format={name} whole.a a.o b.o")
    data = abc.read("whole.a")
    between_members = data.rindex(b"`\n", 0, data.index(abc.read("b.o"))) - 58
    for size in 0, 7, 40, 70, between_members, between_members + 30, len(data) - 1:
        abc.write("lib.a", data[:size])
        for words in "t lib.a", "x lib.a", "r lib.a c.o", "s lib.a":
            assert re.match("xar: error: lib.a: (archive is truncated|not an archive)", abc.error(words))


def test_damaged_inputs_never_crash(work, pytestconfig):
    work.clang("x86_64-apple-macos11", "macho.o", ALL_KINDS)
    work.clang("x86_64-pc-windows-msvc", "coff.o", ALL_KINDS)
    work.clang("powerpc-linux-gnu", "big.o", ALL_KINDS)
    work.clang("x86_64-linux-gnu", "bitcode.o", ALL_KINDS, "-flto")
    work.compile("lto.c", ALL_KINDS, "-flto")
    work.compile("elf_with_a_long_name.cc", "struct S { S() {} }; S s;", "-g")
    work.write("exports", "{ local: *; };")
    cases = [(name, "rc --sync lib.a bad") for name in ("macho.o", "coff.o", "big.o", "bitcode.o", "lto.o")]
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
    if is_sanitized(abc):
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
