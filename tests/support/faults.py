"""Runs a tool again and again from the same start, with one of its system calls disturbed each time."""

import collections
import re

OUTPUT_CALLS = "openat,fallocate,write,pwrite64,fchown,fchmod,flock,close,linkat,renameat,renameat2,utimensat"
STRACE = "env --default-signal strace -qq"  # a shell's background job ignores SIGINT
ERRORS = [("ENOSPC", "no space left on device"), ("EDQUOT", "disk quota exceeded"), ("EIO", "input/output error")]
SIGNALS = ["INT", "TERM", "PWR", "KILL"]

# Whether the output exists, the size of an input, and whether the file system has O_TMPFILE.
SITUATIONS = {"small": (True, 10, True), "new": (False, 10, True), "large": (True, 1 << 20, True),
              "no-tmpfile": (True, 10, False), "new-no-tmpfile": (False, 1 << 20, False)}


def is_sanitized(program):
    return bool(re.search(b"__[at]san_init", program.read_bytes()))


class Disturbed:
    """`command` makes the file `output`, which beforehand holds the bytes `old`, or is absent."""

    def __init__(self, build, command, output, old, has_tmpfile):
        self.build, self.command, self.output, self.old = build, command, build / output, old
        self.base = []
        calls = self.trace()
        if not has_tmpfile:
            # strace keeps one rule for each call, so openat is then spoken for.
            number = next(i for i, line in enumerate(re.findall("^openat.*", calls, re.M), 1) if "O_TMPFILE" in line)
            self.base = [f"-einject=openat:error=EOPNOTSUPP:when={number}"]
            calls = re.sub("^openat.*", "", self.trace(), flags=re.M)
        self.new, self.files = self.output.read_bytes(), set(build.folder.iterdir())
        self.calls, seen, is_own = [], collections.Counter(), False
        for name, rest in re.findall(r"^(\w+)\((.*)", calls, re.M):
            seen[name] += 1
            # The loader and the sanitizers open absolute paths, and close them before they open another.
            if name != "close":
                is_own = not rest.startswith('AT_FDCWD, "/')
            if is_own:
                self.calls.append((name, seen[name]))

    def trace(self):
        return self.run(f"-etrace={OUTPUT_CALLS}").stderr

    def run(self, *rules):
        self.output.unlink(missing_ok=True)
        if self.old:
            self.output.write_bytes(self.old)
        return self.build.command(STRACE, self.base, rules, self.command, status=None)

    def outcome(self):
        """The bytes of the output, and the stray files, which are removed."""
        strays = set(self.build.folder.iterdir()) - self.files
        for stray in strays:
            stray.unlink()
        return self.output.read_bytes() if self.output.exists() else None, strays

    def check_each_call_failing(self, error, cause):
        failures = 0
        for name, number in self.calls:
            result = self.run("-o/dev/null", f"-einject={name}:error={error}:when={number}")
            output, strays = self.outcome()
            assert (result.returncode, output) in [(0, self.new), (1, self.old)] and not strays, (name, number)
            assert result.returncode == 0 or cause in result.stderr
            failures += result.returncode
        assert failures != 0

    def check_a_signal_at_each_call(self, signal):
        for name, number in self.calls:
            result = self.run("-o/dev/null", f"-einject={name}:signal={signal}:when={number}")
            output, strays = self.outcome()
            assert result.returncode < 0 and output in (self.old, self.new), (name, number)
            assert not strays or (signal == "KILL" and (self.base or name == "renameat")), (name, number)
