"""The installed tree, its manuals and completions, and the packages."""

import re

import pytest
from adopters import ROOT, is_stamped

each_program = pytest.mark.parametrize("name", ["solink", "xar", "xranlib"])


def long_options(host, prefix, name):
    rows = re.findall(r"^  (-.*?)  ", host.command(prefix / "bin" / name, "--help").stdout, re.MULTILINE)
    options = set(re.findall(r"(?:^|, )(--[\w-]+)", "\n".join(rows), re.MULTILINE))
    assert "--threads" in options
    return options


def test_compilers_find_the_linker(host, prefix):
    host.main("", "")
    host.run(host.program("main.o"))
    host.command("clang -fuse-ld=solink main.o", env={"PATH": f"{prefix}/bin:/usr/bin"})
    assert is_stamped(host / "a.out")


@each_program
def test_manual(host, prefix, name):
    page = host.command("groff -man -ww -Tascii -P-cbu -rLL=300n", prefix / f"share/man/man1/{name}.1")
    assert page.stderr == ""
    assert long_options(host, prefix, name) <= set(re.findall(r"--[\w-]+", page.stdout))


def complete_in_bash(host, prefix, name, previous, word):
    host.write("complete", '. "$1"; "_$2" "$2" "$4" "$3"; echo "${COMPREPLY[@]}"')
    script = prefix / f"share/bash-completion/completions/{name}"
    return set(host.command("bash complete", script, name, previous, word).stdout.split())


@each_program
def test_bash_completion(host, prefix, name):
    assert complete_in_bash(host, prefix, name, name, "--") == long_options(host, prefix, name)


def test_bash_completes_keywords(host, prefix):
    assert complete_in_bash(host, prefix, "solink", "-z", "norel") == {"norelro"}


@each_program
def test_zsh_completion(host, prefix, name):
    host.write("complete", """
        zmodload zsh/zpty
        zpty shell zsh -f -i
        zpty -w shell "fpath+=${(q)1}; autoload -U compinit; compinit -u -D; bindkey -e"
        zpty -w shell "$2() { print completed:\\$1: }"
        zpty -w shell "$2 --hel"$'\\t\\n'exit
        zpty -r shell""")
    screen = host.command("zsh -f complete", prefix / "share/zsh/site-functions", name, env={"TERM": "dumb"}).stdout
    assert "completed:--help" in screen


@pytest.mark.parametrize("generator, unpack", [("DEB", "dpkg-deb -x {} root"), ("TGZ", "tar xf {} -C root")])
def test_package(host, bin_folder, generator, unpack):
    host.command("cpack -B packed -G", generator, "--config", bin_folder.parent / "CPackConfig.cmake")
    (package,) = (host / "packed").glob("solink*")
    (host / "root").mkdir()
    host.command(unpack.format(package))
    (prefix,) = (host / "root").iterdir()
    assert host.command(ROOT / "scripts/example", prefix / "bin").stdout.count("2 + 3 = 5") == 2
    host.main("", "")
    host.command(prefix / "bin/solink", "--run cc main.o")
    assert is_stamped(host / "a.out") and (prefix / "share/man/man1/xar.1").exists()
