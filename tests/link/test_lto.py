"""Link-time optimisation through the plugins of gcc and clang."""

import re
import signal

import pytest
from support import OUTPUT_KINDS, assert_mentions

STYLES = {"gcc": ("gcc", "-flto"), "clang": ("clang", "-flto"), "clang-thin": ("clang", "-flto=thin")}

# Nothing here depends on the machine, and each link runs a compiler.
pytestmark = pytest.mark.only_on("x86_64")


@pytest.fixture(params=STYLES)
def style(request):
    return STYLES[request.param]


@pytest.fixture
def flto(style):
    return f"-O2 {style[1]}"


@pytest.fixture
def lto(build, style):
    return build.using(style[0])


gcc_only = pytest.mark.parametrize("style", [STYLES["gcc"]], ids=["gcc"])


def defined(elf, *names):
    return {name for name in names if name in elf.symbols and elf.symbols[name].section != "UND"}


def test_what_nothing_outside_can_see_is_dropped(lto, flto):
    lto.compile("a.c", """
        int unused(void) { return 1; }
        int for_object(void) { return 2; }
        int for_library(void) { return 3; }
        int for_option(void) { return 4; }
        int for_alias(void) { return 5; }
        int listed(void) { return 6; }
        int for_ir(void) { return 7; }""", flto)
    lto.compile("plain.c", "int for_object(void); int plain(void) { return for_object(); }")
    library = lto.library("user", "int for_library(void); int user(void) { return for_library(); }")
    lto.main("int plain(void), user(void), for_ir(void), alias(void);",
             'printf("%d%d%d%d", plain(), user(), for_ir(), alias());', flto)
    program = lto.program("main.o a.o plain.o", library, flto, "-Wl,-u,for_option,--defsym=alias=for_alias",
                          "-Wl,--export-dynamic-symbol=listed", compare=True)
    assert lto.run(program) == "2375"
    assert defined(program, "unused", "for_option", "listed") == {"for_option", "listed"}


@gcc_only
@pytest.mark.parametrize("kind", OUTPUT_KINDS.values(), ids=OUTPUT_KINDS)
def test_generated_code_gets_members_that_its_source_did_not_name(lto, flto, kind):
    lto.main("volatile __int128 a = 1000, b = 7; volatile double x = 0;",
             'printf("%d %g", (int)(a / b), __builtin_cos(x));', flto)
    assert lto.run(lto.program("main.o -Wl,--as-needed -lm", flto, kind, compare="static" not in kind)) == "142 1"


@pytest.mark.parametrize("key, before, after", [
    ("rcs", "", ""), ("rcsT", "", ""), pytest.param("rcS", "", "", marks=pytest.mark.beyond_gnu),
    pytest.param(None, "-Wl,--start-lib", "-Wl,--end-lib", marks=pytest.mark.beyond_gnu),
    ("rcs", "-Wl,--whole-archive", "-Wl,--no-whole-archive")], ids=["plain", "thin", "no-index", "start-lib", "whole"])
def test_only_members_that_join_are_compiled(lto, flto, key, before, after):
    def member(name, body, flags):
        return lto.compile(f"{name}.c", f"""
            int puts(const char *), plain(void), last(void);
            __attribute__((constructor)) static void start(void) {{ puts("{name}"); }}
            int {name}(void) {{ return {body}; }}""", flags)

    members = [member("last", "7", flto), member("idle", "0", flto), member("plain", "last()", ""),
               member("first", "plain()", flto)]
    lto.main("int first(void);", "return first() != 7;", flto)
    program = lto.program("main.o", before, lto.archive("lib.a", members, key=key) if key else members, after, flto)
    assert set(lto.run(program).split()) == {"first", "plain", "last"} | ({"idle"} if "whole" in before else set())


@gcc_only
@pytest.mark.beyond_gnu
def test_index_that_lists_only_the_marker(lto, flto):
    lto.command("llvm-ar rcs lib.a", lto.compile("f.c", "int f(void) { return 0; }", flto))
    lto.main("int f(void);", "return f();")
    lto.run(lto.program("main.o lib.a"))


@gcc_only
def test_member_stays_when_its_use_is_optimised_away(lto, flto):
    lto.compile("f.c", 'int puts(const char *); __attribute__((constructor)) void f(void) { puts("f"); }')
    lto.main("void f(void); void never(void) { f(); }", "", flto)
    assert lto.run(lto.program("main.o", lto.archive("lib.a", "f.o"), flto)) == "f\n"


@gcc_only
def test_library_keeps_its_place_before_an_archive(lto, flto):
    lto.archive("early.a", lto.compile("early.c", "int f(void) { return 1; }"))
    library = lto.library("late", "int f(void) { return 2; }")
    lto.compile("user.c", "int f(void); int user(void) { return f(); }", flto)
    lto.main("int user(void);", 'printf("%d", user());', flto)
    assert lto.run(lto.program("main.o early.a user.o", library, flto, compare=True)) == "2"


@pytest.mark.parametrize("order", ["ir.o plain.o", "plain.o ir.o"])
def test_weak_common_and_comdat_meet_ordinary_objects(lto, flto, order):
    for name, flags in ("ir", flto), ("plain", ""):
        lto.compile(f"{name}.cc", f"""
            inline int next() {{ static int count; return ++count; }}
            extern "C" {{
            __attribute__((weak, noinline)) const char *who() {{ return "{name}"; }}
            int from_{name}() {{ try {{ throw next(); }} catch (int number) {{ return number; }} }}
            }}""", flags)
    lto.compile("large.c", "char shared[64]; void fill(void) { shared[0] = shared[63] = 5; }", "-fcommon")
    lto.main("char shared[8]; const char *who(void); int from_ir(void), from_plain(void); void fill(void);",
             'fill(); from_ir(); printf("%s %d %d", who(), from_plain(), shared[0]);', flto, "-fcommon")
    program = lto.program("main.o large.o", order, flto)
    assert lto.run(program) == f"{order.partition('.')[0]} 2 5"
    assert program.symbols["shared"].size == 64


@pytest.mark.beyond_gnu
def test_common_fetches_only_a_member_that_initialises_it(lto, flto):
    lto.compile("bare.c", "int value; void abort(void); __attribute__((constructor)) void f(void) { abort(); }", flto,
                "-fcommon")
    lto.compile("given.c", "int value = 4;", flto)
    lto.main("int value;", 'printf("%d", value);', "-fcommon")
    assert lto.run(lto.program("main.o", lto.archive("lib.a", "bare.o given.o"), flto)) == "4"


def test_exports_of_a_library(lto, flto):
    lto.write("map", "V1 { global: api; excluded; narrowed; local: *; };")
    lto.compile("a.c", """
        int excluded(void);
        __attribute__((visibility("hidden"))) int narrowed(void);
        int unlisted(void) { return narrowed(); }
        int api(void) { return excluded(); }""", flto)
    lto.compile("plain.c", "int excluded(void); int narrowed(void) { return excluded(); }")
    lto.archive("libx.a", lto.compile("x.c", "int excluded(void) { return 3; }", flto))
    library = lto.shared("a.o plain.o libx.a -Wl,--version-script=map,--exclude-libs=ALL", flto)
    assert library.exports == {"api@@V1"}
    assert not defined(library, "unlisted")
    lto.main("int api(void);", "return api() != 3;")
    lto.run(lto.program("main.o", library))


def test_symbol_versions(lto, flto):
    lto.write("map", "V1 { global: f; local: *; }; V2 { global: f; } V1;")
    spelling = {"gcc": '__attribute__((symver("{1}"))) int {0}(void) {{ return {2}; }}\n',
                "clang": '__asm__(".symver {0}, {1}"); int {0}(void) {{ return {2}; }}\n'}[lto.compiler]
    lto.compile("a.c", spelling.format("old", "f@V1", 1) + spelling.format("new", "f@@V2", 2), flto)
    library = lto.shared("a.o -Wl,--version-script=map", flto, compare=True)
    assert library.exports == {"f@V1", "f@@V2"}
    lto.main("int f(void);", "return f() != 2;", flto)
    lto.run(lto.program("main.o", library, flto))


def test_wrap(lto, flto):
    lto.compile("f.c", "int f(void) { return 1; }")
    lto.compile("wrap.c", "int __real_f(void); int __wrap_f(void) { return __real_f() + 10; }", flto)
    lto.main("int f(void);", 'printf("%d", f());', flto)
    assert lto.run(lto.program("main.o wrap.o f.o -Wl,--wrap=f", flto)) == "11"


@pytest.mark.parametrize("flags, is_optimised", [("", True), ("-fno-lto", False)])
def test_fat_object(build, flags, is_optimised):
    build.main("int unused(void) { return 1; }", "", "-O2 -flto -ffat-lto-objects -g")
    program = build.program("main.o", flags)
    build.run(program)
    assert ("unused" not in program.symbols) == is_optimised
    assert not [name for name in program.sections if "lto" in name]


@pytest.mark.beyond_gnu
def test_intermediate_code_without_its_plugin(lto, flto):
    lto.archive("lib.a", lto.compile("f.c", "int f(void) { return 0; }", flto))
    lto.main("int f(void);", "return f();")
    message = lto.ld("-shared f.o", env={"PATH": "absent"}, status=1).stderr
    assert_mentions(message, "f.o", "-plugin", f"{lto.compiler} -flto")
    message = lto.using("clang" if lto.compiler == "gcc" else "gcc").cc("main.o lib.a -flto", status=1).stderr
    assert_mentions(message, "lib.a(f.o)", f"{lto.compiler} -flto")
    assert "undefined" not in message


@pytest.mark.beyond_gnu
def test_llvm_plugin_is_found_or_named_last(build):
    clang = build.using("clang")
    clang.compile("f.c", "int f(void) { return 0; }", "-flto")
    assert build.shared("f.o", direct=True).exports == {"f"}
    plugin = re.search(r'"-plugin" "(.*?)"', clang.cc("-### -flto f.o").stderr)[1]
    assert build.shared("f.o", f"-Wl,-plugin,{plugin}").exports == {"f"}


@gcc_only
def test_intermediate_code_that_only_generated_code_needs(lto, flto):
    lto.archive("lib.a", lto.compile("divide.c", "__int128 __divti3(__int128 a, __int128 b) { return a; }", flto))
    lto.main("volatile __int128 a = 1000, b = 7;", 'printf("%d", (int)(a / b));', flto)
    assert lto.run(lto.program("main.o lib.a")) == "142"
    assert lto.run(lto.program("main.o lib.a -u __divti3")) == "1000"
    assert ("lib.a(divide.o)" if lto.linker_folder else "__divti3") in lto.link_error("main.o lib.a -nodefaultlibs -lc")


@pytest.mark.beyond_gnu
def test_plugin_is_loaded_only_for_intermediate_code(build):
    build.shared(build.compile("plain.c", "int plain;"), "-plugin absent.so", direct=True)
    assert "absent.so" in build.link_error(build.compile("ir.c", "int ir;", "-flto"), "-plugin absent.so", direct=True)


@pytest.mark.parametrize("source, fault", [("int f(void) { return 0; }", None), ("int main;", "main"),
                                           ("int g(void); int f(void) { return g(); }", "undefined")])
def test_no_temporary_file_is_left(lto, flto, source, fault):
    (lto / "tmp").mkdir()
    lto.main("int f(void);", "return f();", flto, "-g")
    result = lto.cc("main.o -Wl,--dependency-file=deps", lto.compile("f.c", source, flto), flto,
                    env={"TMPDIR": "tmp"}, status=1 if fault else 0)
    assert not list((lto / "tmp").iterdir())
    assert fault in result.stderr if fault else not lto.linker_folder or "\n tmp/" not in (lto / "deps").read_text()


@pytest.mark.beyond_gnu
def test_signal_leaves_no_temporary_file(build):
    """The stand-in for gcc's lto-wrapper makes a file, as the real one would, and then interrupts the linker."""
    (build / "tmp").mkdir()
    (build / build.write("wrapper", '#!/bin/sh\nmktemp >made\nkill -TERM $PPID')).chmod(0o755)
    plugin = build.tool("gcc", "-print-file-name=liblto_plugin.so")
    build.compile("x.c", "int x;", "-flto")
    build.ld("-shared x.o -plugin", plugin, "-plugin-opt=./wrapper -plugin-opt=-fresolution=res",
             env={"TMPDIR": "tmp", "COLLECT_GCC": "gcc", "COLLECT_GCC_OPTIONS": "'-flto'"}, status=-signal.SIGTERM)
    assert (build / "made").read_text().startswith("tmp/")
    assert not list((build / "tmp").iterdir())


@pytest.mark.beyond_gnu
def test_map_does_not_depend_on_temporary_names(lto, flto):
    lto.compile("x.c", "int f(void) { return 1; }", flto, "-g")
    first, second = (lto.cc("-shared x.o -Wl,-M,--cref", flto).stdout for _ in range(2))
    assert first == second and " lto-output-1\n" in first


@pytest.mark.beyond_gnu
@gcc_only
def test_trace_follows_a_symbol_into_the_compiled_code(lto, flto):
    lto.compile("x.c", "__int128 divide(__int128 a, __int128 b) { return a / b; }", flto)
    trace = lto.cc("-shared x.o -Wl,-y,divide,-y,__divti3", flto).stderr
    assert_mentions(trace, "lto-output-1: reference to __divti3", "definition of __divti3")
