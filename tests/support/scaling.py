"""Measures a tool's work in instructions, which do not depend on the load of the machine."""

import re


def assert_linear(build, program, job):
    """`job(build, count)` writes the inputs for a size, and returns the arguments. A file "standard input" is that."""
    def instructions(count):
        arguments = job(build, count)
        script = build / "standard input"
        text = script.read_text() if script.exists() else ""
        report = build.command("valgrind --tool=cachegrind --cache-sim=no --cachegrind-out-file=/dev/null", program,
                               "--threads=1 --no-fork", arguments, input=text)
        return int(re.search(r"I +refs: +([\d,]+)", report.stderr)[1].replace(",", ""))

    small, large = instructions(300), instructions(3000)
    print(f"{job.__name__}: {small} and {large} instructions")
    assert large < 14 * small
