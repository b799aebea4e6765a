"""Ten times the job takes about ten times the work. Too slow for CI: scripts/test-workloads runs this.

Each job writes the inputs for a size, and returns the linker's arguments.
"""

import pytest
from support.scaling import assert_linear

pytestmark = [pytest.mark.only_on("x86_64"), pytest.mark.beyond_gnu]

LINK = ".data; .globl sAAAAAA; sAAAAAA: .quad sBBBBBB"  # of a chain


def name(number):
    return f"s{number:06}"


def each(count, text):
    return "".join(text.format(name(i), name(i + 1)) + "\n" for i in range(count))


def chain(build, model, count):
    """Copies of a file made from LINK, each of which uses the next."""
    data = (build / model).read_bytes()
    return [build.write(name(i), data.replace(b"sAAAAAA", name(i).encode()).replace(b"sBBBBBB", name(i + 1).encode()))
            for i in range(count)]


def definitions(build, count):
    return build.compile("x.s", ".data\n" + each(count, ".globl {0}; {0}: .quad 0"))


def objects(build, count):
    return ["-shared", chain(build, build.compile("x.s", LINK), count)]


def members(build, count):
    backwards = chain(build, build.compile("x.s", LINK), count)[::-1]
    return ["-shared -u", name(0), build.archive(f"{count}.a", backwards)]


def archives_in_a_group(build, count):
    backwards = chain(build, build.archive("x.a", build.compile("x.s", LINK)), count)[::-1]
    return ["-shared -u", name(0), "--start-group", backwards, "--end-group"]


def libraries(build, count):
    model = build.shared(build.compile("x.s", LINK), "-soname sAAAAAA", direct=True).path
    start = build.compile("start.s", f".globl _start; _start: .quad {name(0)}")
    return [start, "--allow-shlib-undefined --as-needed", chain(build, model, count)]


def sections(build, count):
    source = each(10 * count, '.section in{0}, "aw"; .globl {0}; {0}: .quad {1}, __start_in{0}')
    return ["-shared --gc-sections", build.compile("x.s", source)]


def groups_and_frames(build, count):
    source = each(10 * count, '.section .text.{0}, "axG", @progbits, {0}, comdat; .weak {0}; {0}: .cfi_startproc;'
                  ".cfi_personality 0x1b, local{0}; local{0}: call {1}; .cfi_endproc")
    return ["-shared --eh-frame-hdr --gc-sections --icf=all", [build.compile("x.s", source)] * 2]


def commons(build, count):
    member = build.compile("x.s", each(10 * count, ".comm {0}, 4"))
    return ["-shared --sort-common", member, build.archive("x.a", member)]


def assignments(build, count):
    return ["-shared", build.write("x.ld", each(10 * count, "{0} = {1} + 1;") + f"{name(10 * count)} = 0;")]


def versions(build, count):
    source = ".data\n" + each(count, ".globl {0}; {0}: .quad 0; .symver {0}, {0}@V{0}")
    script = build.write("x.map", each(count, "V{0} {{ {0}; }};"))
    return ["-shared", build.compile("x.s", source), "--version-script", script]


def versioned_uses(build, count):
    build.shared(versions(build, count), direct=True)
    return ["-shared", build.compile("user.s", ".data\n" + each(count, ".symver {0}, {0}@V{0}; .quad {0}")), "lib.so"]


def patterns(build, count):
    script = "{ global:" + each(count, "{0}*; x{0}; *{1};") + "local: *; };"
    return ["-shared", definitions(build, 3 * count), "--version-script", build.write("x.map", script)]


def symbol_options(build, count):
    options = each(count, "--wrap {0} -u {0} --exclude-libs {0} --ignore-unresolved-symbol __wrap_{0} -rpath /{0}")
    return [members(build, count), f"@{build.write('options', options)}"]


def copies(build, count):
    build.shared(definitions(build, 10 * count), direct=True)
    return [build.compile("user.s", ".globl _start; _start:\n" + each(10 * count, "mov {0}, %eax")), "lib.so"]


def undefined_symbols(build, count):
    return ["--warn-unresolved-symbols", build.compile("x.s", ".globl _start; _start:\n" + each(count, "call {0}"))]


def map_of_sections(build, count):
    return [sections(build, count), "-Map x.map --cref"]


def interface_that_gets_versions(build, count):
    baseline = build.write("x.abi", "solink-interface 1\n" + each(count, "export {0} untyped"))
    script = build.write("x.map", each(count, "V{0} {{ {0}; }};"))
    return ["-shared", definitions(build, count), "--version-script", script, "--check-interface", baseline]


def inspection_of_versions(build, count):
    build.shared(versioned_uses(build, count), "-rpath .", output="user.so", direct=True)
    return ["--inspect user.so"]


@pytest.mark.parametrize("job", [objects, members, archives_in_a_group, libraries, sections, groups_and_frames, commons,
                                 assignments, versions, versioned_uses, patterns, symbol_options, copies,
                                 undefined_symbols, map_of_sections, interface_that_gets_versions,
                                 inspection_of_versions])
def test_work_grows_with_the_job(build, linker_folder, job):
    assert_linear(build, linker_folder / "ld", job)
