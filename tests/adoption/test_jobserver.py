"""Under Make's jobserver, each extra thread needs a token, and every token goes back."""

import fcntl
import os
import signal
import struct
import subprocess
import termios
import time

import pytest

CORES = len(os.sched_getaffinity(0))
pytestmark = pytest.mark.skipif(CORES < 2, reason="one core needs no token")


class Jobserver:
    def __init__(self, style, folder):
        if style == "pipe":
            self.reader, self.writer = self.inherited = os.pipe()
            address = f"{self.reader},{self.writer}"
        else:
            os.mkfifo(folder / "job server")
            self.reader = self.writer = os.open(folder / "job server", os.O_RDWR)
            self.inherited, address = (), f"fifo:{folder}/job\\ server"
        flags = f"s -j9 --jobserver-auth={address} -- A=--jobserver-auth=0,0"
        self.options = {"env": os.environ | {"MAKEFLAGS": flags}, "pass_fds": self.inherited}

    def add(self, tokens):
        os.write(self.writer, tokens)

    @property
    def count(self):
        return struct.unpack("i", fcntl.ioctl(self.reader, termios.FIONREAD, bytes(4)))[0]


@pytest.fixture(params=["pipe", "fifo"])
def jobserver(request, tmp_path):
    server = Jobserver(request.param, tmp_path)
    yield server
    for descriptor in {server.reader, server.writer}:
        os.close(descriptor)


@pytest.fixture
def commands(host, prefix):
    """A link and an archive with enough inputs to want threads."""
    objects = [host.compile("empty.s", '.section .note.GNU-stack,""')] * 2000
    return {"solink": [prefix / "bin/ld.solink", "-shared", *objects],
            "xar": [prefix / "bin/xar", "qc", "a.a", *objects]}


def extra_threads(host, command, **options):
    subprocess.run(["strace", "-e", "trace=clone,clone3", "-o", "trace", *command], cwd=host.folder, check=True,
                   timeout=60, **options)
    return (host / "trace").read_text().count("CLONE_THREAD")


@pytest.mark.parametrize("tool", ["solink", "xar"])
def test_threads_follow_tokens(host, commands, jobserver, tool):
    assert extra_threads(host, commands[tool], **jobserver.options) == 0
    assert extra_threads(host, [*commands[tool], "--threads=3"], **jobserver.options) == 2
    jobserver.add(b"x")
    assert extra_threads(host, commands[tool], **jobserver.options) == 1
    assert os.get_blocking(jobserver.reader)
    assert jobserver.count == 1 and os.read(jobserver.reader, 1) == b"x"


def test_tokens_return_after_an_error(host, commands, jobserver):
    jobserver.add(b"xyz")
    assert subprocess.call([*commands["solink"], "absent.o"], cwd=host.folder, **jobserver.options) == 1
    assert jobserver.count == 3


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGABRT, signal.SIGSEGV])
def test_tokens_return_after_a_signal(host, commands, jobserver, number):
    jobserver.add(b"x")
    os.mkfifo(host / "unread")
    with subprocess.Popen([*commands["solink"], "-o", "unread"], cwd=host.folder, **jobserver.options,
                          preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as link:
        while jobserver.count != 0 and link.poll() is None:
            time.sleep(0.01)
        link.send_signal(number)
    assert link.returncode == -number and jobserver.count == 1


def test_descriptors_that_are_not_the_jobservers_are_left_alone(host, commands):
    unlimited = extra_threads(host, commands["solink"])
    assert unlimited > 0
    with open(host / host.write("file", "text"), "rb+", buffering=0) as file:
        for address in "3,4", f"{file.fileno()},{file.fileno()}", "fifo:file", "fifo:absent", "-2,-2", "":
            options = {"env": {"MAKEFLAGS": f"--jobserver-auth={address}"}, "pass_fds": [file.fileno()]}
            assert extra_threads(host, commands["solink"], **options) == unlimited
        assert file.read() == b"text\n"


def test_under_make(host, commands):
    host.write("inputs", " ".join(map(str, commands["solink"][1:])))
    link = f"strace -e trace=clone,clone3 -o $@ '{commands['solink'][0]}' @inputs"
    host.write("Makefile", f"shared:\n\t+{link}\nclosed:\n\t{link}")
    for target in "shared", "closed":
        assert host.command("make -j2", target).stderr == ""  # Make complains of lost tokens
    assert (host / "shared").read_text().count("CLONE_THREAD") == 1
