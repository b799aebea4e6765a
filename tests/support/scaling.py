"""Measures a tool's work in instructions and peak memory, which do not depend on the load of the machine."""

import re

COUNTER = "valgrind --tool=cachegrind --cache-sim=no --cachegrind-out-file=/dev/null"


def assert_linear(build, program, job):
    """`job(build, count)` writes the inputs for a size, and returns the arguments. A file "standard input" is that."""
    def measure(count, meter, pattern):
        arguments = job(build, count)
        script = build / "standard input"
        text = script.read_text() if script.exists() else ""
        report = build.command(meter, program, "--threads=1 --no-fork", arguments, input=text)
        return int(re.search(pattern, report.stderr)[1].replace(",", ""))

    for unit, meter, pattern in [("instructions", COUNTER, r"I +refs: +([\d,]+)"),
                                 ("KiB", "time -f peak=%M", r"peak=(\d+)")]:
        small, large = (measure(count, meter, pattern) for count in (300, 3000))
        print(f"{job.__name__}: {small} and {large} {unit}")
        assert large < 14 * small, unit
