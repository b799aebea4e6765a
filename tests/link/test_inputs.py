"""Finding inputs, and the options that govern the inputs after them."""

from pathlib import Path

import pytest


def source_of(origin):
    return f'const char *origin(void) {{ return "{origin}"; }}'


@pytest.fixture(autouse=True)
def main(build):
    build.main("const char *origin(void);", 'printf("%s", origin());')


@pytest.fixture
def both_kinds(build):
    build.library("x", source_of("shared"))
    build.archive("libx.a", build.compile("member.c", source_of("archive")))


@pytest.mark.parametrize("inputs, origin", [
    ("-lx", "shared"),
    ("-l:libx.a", "archive"),
    ("-Wl,-Bstatic -lx -Wl,-Bdynamic", "archive"),
    ("-Wl,-Bstatic,-Bdynamic -lx", "shared"),
    ("-Wl,--push-state,-Bstatic -lx -Wl,--pop-state", "archive"),
    ("-Wl,--push-state,-Bstatic,--push-state,-Bdynamic,--pop-state -lx -Wl,--pop-state", "archive"),
    ("-Wl,--push-state,-Bstatic,--whole-archive,--pop-state -lx", "shared"),
    ("-static -lx", "archive"),
])
def test_kind_of_library(build, both_kinds, inputs, origin):
    assert build.run(build.program("main.o", inputs)) == origin


def test_first_folder_wins_even_with_only_an_archive(build, both_kinds):
    build.write("one/liby.a", (build / "libx.a").read_bytes())
    build.write("two/liby.so", (build / "libx.so").read_bytes())
    assert build.run(build.program("main.o -Lone -Ltwo -ly")) == "archive"
    assert build.run(build.program("main.o -Ltwo -Lone -ly")) == "shared"


def test_search_path_applies_to_earlier_libraries(build):
    build.archive("sub/libx.a", build.compile("sub/member.c", source_of("archive")))
    assert "origin" in build.shared("main.o -lx -Lsub", direct=True).exports


@pytest.mark.only_on("x86_64")
def test_search_skips_a_library_for_another_machine(build, both_kinds):
    build.write("other/x.c", source_of("other"))
    build.command("aarch64-linux-gnu-gcc -shared -fPIC other/x.c -o other/liby.so")
    build.command("aarch64-linux-gnu-gcc -c other/x.c -o other/x.o")
    build.archive("other/liby.a", "other/x.o")
    build.write("ours/liby.a", (build / "libx.a").read_bytes())
    assert build.run(build.program("main.o -Lother -Lours -ly")) == "archive"


def test_contents_decide_the_kind_of_file(build):
    build.write("libobject.a", (build / build.compile("x.c", source_of("object"))).read_bytes())
    build.write("libempty.a", b"!<arch>\n")
    assert build.run(build.program("main.o -lempty -lobject")) == "object"


@pytest.mark.parametrize("inputs", ["out/libx.a", "-Wl,--whole-archive out/libx.a -Wl,--no-whole-archive"])
def test_thin_members_are_relative_to_the_archive(build, inputs):
    (build / "out").mkdir()
    build.archive("out/libx.a", build.compile("objects/member.c", source_of("thin")), key="rcsT")
    assert build.run(build.program("main.o", inputs)) == "thin"


def test_members_may_share_a_name_or_have_a_long_one(build):
    members = [build.compile("a/same.c", "const char *next(void); const char *origin(void) { return next(); }"),
               build.compile("b/same.c", "const char *last(void); const char *next(void) { return last(); }"),
               build.compile("a_name_of_more_than_sixteen_bytes.c", 'const char *last(void) { return "last"; }')]
    build.archive("libx.a", build.write("notes.txt", b"odd"), members, key="qcs")
    assert build.run(build.program("main.o -lx")) == "last"


def test_whole_archive_takes_unused_members(build):
    for name in "all", "some":
        build.archive(f"lib{name}.a", build.compile(f"{name}.c", f"int from_{name};"))
    library = build.shared("-Wl,--whole-archive -lall -Wl,--no-whole-archive -lsome", compare=True)
    assert library.exports == {"from_all"}


def test_an_archive_or_library_may_be_named_twice(build, both_kinds):
    assert build.run(build.program("main.o libx.a libx.a")) == "archive"
    assert build.shared("main.o -Wl,--no-as-needed -lx libx.so -lx", compare=True).needed.count("libx.so") == 1


def test_paths_may_hold_spaces_and_accents(build):
    member = build.compile("mes données/é t.c", source_of("accents"))
    build.archive("mes données/libx.a", member, key="rcsT")
    program = build.program("main.o -L", Path("mes données"), "-lx", output="mes données/é t")
    assert build.run(program) == "accents"


@pytest.mark.beyond_gnu
def test_objects_after_start_lib_are_taken_like_members(build):
    build.compile("used.c", source_of("lazy"))
    build.compile("unused.c", "int unused;")
    assert build.shared("main.o -Wl,--start-lib unused.o used.o -Wl,--end-lib").exports == {"main", "origin"}


def test_binary_input_becomes_data_with_three_symbols(build):
    build.write("data/my-text.txt", b"\x7fELF!")
    build.main("extern char _binary_data_my_text_txt_start[], _binary_data_my_text_txt_end[];", """
        char *start = _binary_data_my_text_txt_start;
        printf("%.*s", (int)(_binary_data_my_text_txt_end - start), start);""")
    program = build.program("main.o -Wl,-b,binary,data/my-text.txt,-b,default")
    assert build.run(program) == "\x7fELF!"
    assert program.symbols["_binary_data_my_text_txt_size"].value == 5


@pytest.mark.parametrize("option", ["--whole-archive", "--no-whole-archive"])
def test_thin_archive_refers_into_an_ordinary_one(build, option):
    build.archive("inner.a", [build.compile(f"{name}.c", f"int {name};") for name in "ab"])
    build.archive("thin.a", "inner.a", key="rcsT")
    assert build.shared("-u a -u b", option, "thin.a", direct=True).exports == {"a", "b"}
