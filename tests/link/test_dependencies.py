"""DT_NEEDED, and the libraries that libraries need."""

import pytest
from support import assert_mentions


def ours(elf):
    return [name for name in elf.needed if not name.startswith(("libc.", "ld-linux"))]


@pytest.fixture(autouse=True)
def base(build):
    build.library("base", "int base(void) { return 4; }")
    build.main("int top(void);", "return top() != 5;")


def make_top(build, *arguments):
    return build.library("top", "int base(void); int top(void) { return base() + 1; }", *arguments)


def move_base(build):
    (build / "sub").mkdir()
    (build / "libbase.so").rename(build / "sub/libbase.so")


@pytest.mark.parametrize("inputs, needed", [
    ("-Wl,--as-needed -ltop -lbase", ["libtop.so"]),
    ("-Wl,--no-as-needed -lbase -ltop", ["libbase.so", "libtop.so"]),
    ("-Wl,--no-as-needed,--push-state,--as-needed -ltop -Wl,--pop-state -lbase", ["libtop.so", "libbase.so"]),
    ("-Wl,--as-needed -lbase -ltop -Wl,--no-as-needed -lbase", ["libtop.so", "libbase.so"]),
])
def test_needed_list(build, inputs, needed):
    make_top(build, "-lbase")
    assert ours(build.program("main.o", inputs, compare=True)) == needed


def test_as_needed_keeps_what_an_underlinked_library_uses(build):
    make_top(build)
    program = build.program("main.o -Wl,--as-needed -ltop -lbase", compare=True)
    assert ours(program) == ["libtop.so", "libbase.so"]
    build.run(program)


def test_as_needed_drops_a_library_before_its_user(build):
    make_top(build)
    assert ours(build.shared("-Wl,--as-needed -lbase top.o", compare=True)) == []


def test_as_needed_drops_a_library_that_is_only_weakly_used(build):
    build.main("__attribute__((weak)) int base(void);", "return base != 0;")
    program = build.program("main.o -Wl,--as-needed -lbase", compare=True)
    assert ours(program) == []
    build.run(program)


def test_indirect_dependency_does_not_serve_the_program(build):
    make_top(build, "-lbase")
    build.main("int top(void), base(void);", "return top() != base() + 1;")
    assert_mentions(build.link_error("main.o -ltop -Wl,-rpath-link,."), "main.o", "libbase.so")
    program = build.program("main.o -Wl,-rpath-link,.,--copy-dt-needed-entries -ltop", compare=True)
    assert ours(program) == ["libtop.so", "libbase.so"]


@pytest.mark.parametrize("top_flags, flags, env", [
    ("", "-Wl,-rpath-link,nowhere:sub", {}),
    ("", "-Wl,-rpath,sub", {}),
    ("-Wl,-rpath,$ORIGIN/sub", "", {}),
    ("", "", {"LD_LIBRARY_PATH": "sub"}),
])
@pytest.mark.only_on("x86_64")
def test_indirect_dependency_is_found_and_what_it_uses_is_exported(build, top_flags, flags, env):
    build.library("base", "int hook(void); int base(void) { return hook(); }")
    make_top(build, "-lbase", top_flags)
    move_base(build)
    build.main("int top(void); int hook(void) { return 4; }", "return top() != 5;")
    build.cc("main.o -ltop -o main", flags, env=env)
    build.run("main", env={"LD_LIBRARY_PATH": ".:sub"})


def test_indirect_dependency_that_is_missing(build):
    make_top(build, "-lbase")
    move_base(build)
    assert_mentions(build.link_error("main.o -ltop"), "libbase.so", "libtop.so")


@pytest.mark.parametrize("flags, links", [
    ("", False),
    ("-Wl,--allow-shlib-undefined", True),
    ("-Wl,--unresolved-symbols=ignore-in-shared-libs", True),
    ("-Wl,--unresolved-symbols=ignore-all", True),
    ("-Wl,--unresolved-symbols=ignore-in-object-files", False),
    ("-shared", True),
    ("-shared -Wl,-z,defs", True),
    ("-shared -Wl,--no-allow-shlib-undefined", False),
])
def test_symbol_that_a_library_lacks(build, flags, links):
    make_top(build)
    if links:
        assert ours(build.program("main.o -ltop", flags)) == ["libtop.so"]
    else:
        assert_mentions(build.link_error("main.o -ltop", flags), "undefined", "base", "libtop.so")


@pytest.mark.parametrize("flags, links", [
    ("", False),
    ("-Wl,--unresolved-symbols=ignore-all", True),
    ("-Wl,--unresolved-symbols=ignore-in-object-files", True),
    ("-Wl,--unresolved-symbols=ignore-in-shared-libs", False),
    ("-Wl,--warn-unresolved-symbols", True),
    ("-shared", True),
    ("-shared -Wl,--no-undefined", False),
    ("-shared -Wl,--unresolved-symbols=report-all", False),
])
def test_symbol_that_an_object_lacks(build, flags, links):
    if links:
        assert "main" in build.program("main.o", flags).symbols
    else:
        assert_mentions(build.link_error("main.o", flags), "undefined", "top", "main.o")


@pytest.mark.parametrize("option, tag", [("--filter", "FILTER"), ("--auxiliary", "AUXILIARY")])
def test_filter_defers_to_its_filtee(build, option, tag):
    library = build.library("front", "int base(void) { return 0; }", f"-Wl,{option}=libbase.so")
    assert library.dynamic[tag] == ["libbase.so"]
    build.main("int base(void);", "return base() != 4;")
    build.run(build.program("main.o -lfront"))


def test_auditors_are_recorded(build):
    library = make_top(build, "-lbase -Wl,--audit,one.so,--audit,two.so,--depaudit,three.so")
    assert library.dynamic["AUDIT"] == ["one.so:two.so"]
    assert library.dynamic["DEPAUDIT"] == ["three.so"]


@pytest.mark.parametrize("option", ["--copy-dt-needed-entries", "--no-copy-dt-needed-entries"])
def test_library_takes_an_indirect_dependency_only_on_request(build, option):
    build.library("inner", "int inner;")
    build.library("outer", "extern int inner; int *outer = &inner;", "-linner")
    build.compile("x.c", "extern int inner, *outer; void *both[] = {&inner, &outer};")
    library = build.shared(f"x.o -Wl,-rpath-link,.,{option} -louter", compare=True)
    assert ("libinner.so" in library.needed) == (option == "--copy-dt-needed-entries")


def test_library_that_a_group_comes_back_to_keeps_its_place(build):
    build.library("late", "int late;")
    build.library("always", "int always;")
    build.compile("x.c", "extern int late; int *pointer = &late;")
    library = build.shared("-L. --start-group --as-needed -llate --no-as-needed -lalways x.o --end-group",
                           direct=True, compare=True)
    assert library.needed == ["liblate.so", "libalways.so"]


def test_program_takes_over_the_auditors_of_its_libraries(build):
    build.library("x", "int x;", "-Wl,--audit,libwatch.so")
    assert build.program(build.main("extern int x;", "return x;"), "-lx").dynamic["DEPAUDIT"] == ["libwatch.so"]
