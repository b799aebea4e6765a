"""Symbol versions: scripts, .symver, and versioned references."""

import pytest
from support import assert_mentions

TWO_VERSIONS = """
    int old(void) { return 1; }
    int new(void) { return 2; }
    __asm__(".symver old, api@V1");
    __asm__(".symver new, api@@V2");
"""
TWO_NODES = "V1 { global: api; local: *; }; V2 { global: api; } V1;"


def link_with_script(build, script, *arguments, **options):
    build.write("lib.map", script)
    return build.shared(*arguments, "-Wl,--version-script=lib.map", **options)


def define(build, *names):
    return build.compile("lib.c", "".join(f"int {name}(void) {{ return 0; }}\n" for name in names))


@pytest.mark.parametrize("script, exports", [
    ("{ global: read_one; local: *; };", "read_one"),
    ("{global:read_one;local:*;};", "read_one"),
    ("{ local: read_*; };", "write_one write_all"),
    ("{ global: read_???; *_a[k-m]l; local: *; };", "read_one read_all write_all"),
    ('{ global: "read_*"; "write_one"; local: *; };', "write_one"),
    ("# comment\n{ /* another */ global: absent; read_one; local: *; };", "read_one"),
    # An exact name beats a glob, a global glob beats a local one, and a lone star comes last.
    ("{ global: read_*; local: read_all; *; };", "read_one"),
    ("{ global: read_all; local: read_*; };", "read_all write_one write_all"),
    ("{ global: *_one; local: read_*; };", "read_one write_one write_all"),
    ("{ global: *; local: *_all; };", "read_one write_one"),
    ("A { read_one; };", "read_one@@A read_all write_one write_all"),
    ("A { global: read_*; local: *; }; B { read_all; } A;", "read_one@@A read_all@@B"),
    ("A { global: read_*; local: *; }; B { *_one; } A;", "read_one@@B read_all@@A write_one@@B"),
    ("A { *; }; B { write_*; };", "read_one@@A read_all@@A write_one@@B write_all@@B"),
])
def test_patterns(build, script, exports):
    define(build, "read_one", "read_all", "write_one", "write_all")
    assert link_with_script(build, script, "lib.o", compare=True).exports == set(exports.split())


def test_cxx_patterns_match_demangled_names(build):
    build.compile("lib.cc", """
        namespace open { void f() {} void g(int) {} }
        namespace shut { void f(int) {} void f(char *, long) {} }""")
    script = '{ global: extern "C++" { open::*; "shut::f(char*, long)"; }; local: *; };'
    library = link_with_script(build, script, "lib.o", compare=True)
    assert library.exports == {"_ZN4open1fEv", "_ZN4open1gEi", "_ZN4shut1fEPcl"}


def test_nodes_record_their_parents(build):
    library = link_with_script(build, "A { a; }; B { }; C { c; } A B;", define(build, "a", "c"), compare=True)
    assert library.versions == {"A": set(), "B": set(), "C": {"A", "B"}}


def test_scripts_add_up(build):
    build.write("first.map", "A { global: a; local: *; };")
    library = link_with_script(build, "B { b; } A;", define(build, "a", "b", "c"), "-Wl,--version-script=first.map")
    assert library.exports == {"a@@A", "b@@B"}


def test_localised_symbol_cannot_be_interposed(build):
    build.compile("lib.c", "int inner(void) { return 1; } int outer(void) { return inner(); }")
    link_with_script(build, "{ global: outer; local: *; };", "lib.o")
    build.main("int outer(void); int inner(void) { return 2; }", "return outer() != 1;")
    build.run(build.program("main.o lib.so -rdynamic"))


@pytest.mark.parametrize("directive, value, imported", [
    ("", "2", "api@V2"), ('__asm__(".symver api, api@V1");', "1", "api@V1"),
    ('__asm__(".symver api, api@V2");', "2", "api@V2")])
def test_reference_binds_to_the_default_or_the_named_version(build, directive, value, imported):
    library = link_with_script(build, TWO_NODES, build.compile("lib.c", TWO_VERSIONS), compare=True)
    assert library.exports == {"api@V1", "api@@V2"}
    build.main(f"int api(void); {directive}", 'printf("%d", api());')
    program = build.program("main.o lib.so", compare=True)
    assert imported in program.imports
    assert build.run(program) == value


def test_old_program_keeps_its_version(build):
    link_with_script(build, "V1 { api; };", build.compile("first.c", "int api(void) { return 1; }"))
    build.main("int api(void);", 'printf("%d", api());')
    program = build.program("main.o lib.so")
    link_with_script(build, TWO_NODES, build.compile("lib.c", TWO_VERSIONS))
    assert build.run(program) == "1"


@pytest.mark.parametrize("kind", ["lib.o", "libx.a"])
def test_versioned_definitions_serve_the_same_link(build, kind):
    build.archive("libx.a", build.compile("lib.c", TWO_VERSIONS))
    build.compile("use.c", 'int api(void), past(void); __asm__(".symver past, api@V1");'
                  "int use(void) { return api() * 10 + past(); }")
    link_with_script(build, TWO_NODES + "V3 { use; };", "use.o", kind, "-Wl,-z,defs", compare=True)
    build.main("int use(void);", "return use() != 21;")
    build.run(build.program("main.o lib.so"))


def test_hidden_version_does_not_serve_a_plain_reference(build):
    build.compile("lib.c", 'int old(void) { return 1; } __asm__(".symver old, api@V1");')
    link_with_script(build, "V1 { global: api; local: *; };", "lib.o")
    build.main("int api(void);", "return api();")
    assert_mentions(build.link_error("main.o lib.so"), "undefined", "api")


def test_symver_needs_its_node(build):
    build.write("lib.map", "V1 { api; };")
    message = build.link_error("-shared -Wl,--version-script=lib.map", build.compile("lib.c", TWO_VERSIONS))
    assert_mentions(message, "api", "V2")


def test_no_undefined_version(build):
    build.write("lib.map", "A { present; absent; none*; };")
    message = build.link_error("-shared -Wl,--version-script=lib.map,--no-undefined-version", define(build, "present"))
    assert_mentions(message, "absent")
    assert "none" not in message


def test_default_symver_uses_the_soname(build):
    library = build.shared(define(build, "a"), "-Wl,-soname,x.so,--default-symver")
    assert (library.exports, library.versions) == ({"a@@x.so"}, {"x.so": set()})


def test_syntax_error_gives_the_place(build):
    build.write("lib.map", "A {\n  global: a;\n  local *;\n};")
    assert_mentions(build.link_error("-shared -Wl,--version-script=lib.map", define(build, "a")), "lib.map:3")


@pytest.mark.beyond_gnu
def test_script_as_windows_saves_it_gives_the_same_bytes(build):
    clean = link_with_script(build, "A {\nglobal: a;\nlocal: *;\n};", define(build, "a", "b")).bytes
    assert link_with_script(build, b"\xef\xbb\xbfA {\r\n\r\nglobal: a;\r\nlocal: *;\r\n};", "lib.o").bytes == clean


def use_version(build, name, version):
    return build.compile("use.c", f'''
        extern int {name}; __asm__(".symver {name}, {name}@{version}");
        int *address(void) {{ return &{name}; }}''')


def test_use_of_a_version_takes_the_member_that_has_it(build):
    members = [build.compile(f"{version}.c", f'int v{number}; __asm__(".symver v{number}, v@@{version}");')
               for number, version in enumerate(["A", "B"])]
    script = build.write("lib.map", "A { }; B { };")
    library = build.shared(use_version(build, "v", "B"), build.archive("libv.a", members),
                           f"-Wl,--version-script={script}", compare=True)
    assert library.exports == {"address", "v1", "v@@B"}


@pytest.fixture
def versioned(build):
    return build.library("v", "int v = 3;", "-Wl,--version-script", build.write("v.map", "V { v; };"))


def test_use_of_a_version_keeps_the_order_of_needed_libraries(build, versioned):
    build.library("w", "int w;")
    build.compile("w_user.c", "extern int w; int *other = &w;")
    library = build.shared(use_version(build, "v", "V"), "w_user.o -Wl,--as-needed -lv -lw", compare=True)
    assert library.needed[:2] == ["libv.so", "libw.so"]


def test_variable_is_copied_once_for_both_spellings(build, versioned):
    build.compile("use.c", 'extern int v; __asm__(".symver v, v@V"); int *address(void) { return &v; }', "-fno-PIC")
    build.main("extern int v; int *address(void);", "return address() != &v || v != 3;", "-fno-PIC")
    program = build.program("main.o use.o -lv -no-pie", compare=True)
    build.run(program)
    assert [relocation.symbol for relocation in program.relocations].count("v") == 1
