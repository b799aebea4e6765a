"""Members are chosen by GNU's rule: left to right, for the symbols that are undefined at that point."""

import pytest


def make_archive(build, name, *sources):
    members = [build.compile(f"{name}{index}.c", source) for index, source in enumerate(sources)]
    return build.archive(f"lib{name}.a", members)


@pytest.fixture
def rivals(build):
    make_archive(build, "one", "int value(void) { return 1; }")
    make_archive(build, "two", "int value(void) { return 2; }")
    build.main("int value(void);", 'printf("%d", value());')


@pytest.mark.parametrize("inputs, value", [
    ("main.o -lone -ltwo", "1"),
    ("-lone main.o -ltwo", "2"),
    ("-Wl,-u,value -lone main.o -ltwo", "1"),
    ("-lone main.o -ltwo -Wl,-u,value", "1"),
    ("-Wl,--start-group -lone main.o -Wl,--end-group -ltwo", "1"),
    ("-Wl,--start-group -lone main.o -ltwo -Wl,--end-group", "2"),
])
def test_first_archive_after_the_use_wins(build, rivals, inputs, value):
    assert build.run(build.program(inputs)) == value


def test_earlier_archive_does_not_serve_a_library(build, rivals):
    assert "value" in build.shared("-lone main.o", compare=True).imports


@pytest.mark.beyond_gnu
def test_earlier_archive_is_tried_again_to_avoid_an_error(build, rivals):
    assert build.run(build.program("-lone -ltwo main.o")) == "1"
    assert "value" in build.shared("-lone main.o -Wl,-z,defs").exports


@pytest.mark.parametrize("inputs, value", [
    ("main.o -lone -lthree", "1"), ("main.o -lthree -lone", "3"), ("-lone main.o -lthree", "3"),
    ("-Wl,--no-as-needed -lthree main.o -lone", "3"), ("-Wl,--as-needed -lthree main.o -lone", "1")])
def test_archive_against_shared_library(build, rivals, inputs, value):
    build.library("three", "int value(void) { return 3; }")
    assert build.run(build.program(inputs, compare=True)) == value


def test_archive_is_searched_until_nothing_changes(build, rivals):
    make_archive(build, "chain", "int last(void) { return 7; }", "int last(void); int value(void) { return last(); }")
    make_archive(build, "later", "int last(void) { return 8; }")
    assert build.run(build.program("main.o -lchain -llater")) == "7"


def test_group_resolves_a_cycle(build, rivals):
    make_archive(build, "a", "int b(void); int value(void) { return b(); }", "int c(void) { return 5; }")
    make_archive(build, "b", "int c(void); int b(void) { return c(); }")
    assert build.shared("main.o -la -lb", compare=True).exports == {"main", "value", "b"}
    assert build.run(build.program("main.o -Wl,--start-group -la -lb -Wl,--end-group")) == "5"


def test_first_member_that_defines_a_name_wins(build, rivals):
    make_archive(build, "both", "__attribute__((weak)) int value(void) { return 4; }", "int value(void) { return 5; }")
    assert build.run(build.program("main.o -lboth")) == "4"


def test_weak_reference_takes_no_member(build, rivals):
    build.main("__attribute__((weak)) int value(void);", "return value != 0;")
    build.run(build.program("main.o -lone"))


def test_weak_definition_takes_no_member(build, rivals):
    build.compile("weak.c", "__attribute__((weak)) int value(void) { return 9; }")
    assert build.run(build.program("main.o weak.o -lone")) == "9"


def test_shared_library_takes_a_member(build, rivals):
    build.library("user", "int value(void); int use(void) { return value(); }")
    build.main("int use(void);", 'printf("%d", use());')
    program = build.program("main.o -luser -ltwo", compare=True)
    assert build.run(program) == "2"


@pytest.mark.beyond_gnu
def test_archive_needs_no_index(build, rivals):
    assert build.run(build.program("main.o", build.archive("libbare.a", "two0.o", key="rcS"))) == "2"
