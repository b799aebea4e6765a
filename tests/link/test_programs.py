"""Programs of each kind, and how they reach into libraries."""

import pytest
from support import OUTPUT_KINDS, assert_mentions

each_kind = pytest.mark.parametrize("kind", OUTPUT_KINDS.values(), ids=OUTPUT_KINDS)
each_dynamic_kind = pytest.mark.parametrize("kind", [OUTPUT_KINDS["pie"], OUTPUT_KINDS["fixed"]], ids=["pie", "fixed"])


@pytest.mark.parametrize("kind, file_type, has_interpreter, has_dynamic", [
    ("pie", "DYN", True, True), ("fixed", "EXEC", True, True),
    ("static", "EXEC", False, False), ("static-pie", "DYN", False, True)])
def test_kinds(build, kind, file_type, has_interpreter, has_dynamic):
    build.main('char *greeting = "hello";', 'printf("%s %zu", greeting, strlen(greeting));', OUTPUT_KINDS[kind])
    program = build.program("main.o", OUTPUT_KINDS[kind], compare=True)
    assert build.run(program) == "hello 5"
    assert program.header["Type"] == file_type
    assert (bool(program.segments("INTERP")), bool(program.segments("DYNAMIC"))) == (has_interpreter, has_dynamic)
    assert ("PIE" in program.flags) == (file_type == "DYN")


@each_dynamic_kind
def test_copied_variable_takes_its_aliases_along(build, kind):
    build.library("x", """
        _Alignas(64) long storage[3] = {1, 2, 3};
        extern long alias[3] __attribute__((weak, alias("storage")));
        long *address(void) { return storage; }""")
    build.main("extern long alias[3], *address(void); char misalign;",
               "long *volatile copy = alias; assert(address() == copy && copy[2] == 3 && (long)copy % 64 == 0);", kind)
    # Where the variable is not copied, GNU ld imports its other name too, and never uses that.
    build.run(build.program("main.o -lx", kind, compare="no-pie" in kind or build.machine.name == "x86_64"))


@each_dynamic_kind
def test_variables_of_libc(build, kind):
    build.main("extern char **environ;", """
        char *replacement[] = {"NAME=value", 0};
        environ = replacement;
        fputs(getenv("NAME"), stdout);""", kind)
    program = build.program("main.o", kind)
    assert build.run(program) == "value"
    reference = build.gnu.program("main.o", kind, output="gnu")
    assert program.exports >= reference.exports - {"main"}  # we move every alias


def test_copied_constant_stays_read_only(build):
    build.library("x", "const int limit = 9;")
    build.main("extern int limit;", 'printf("%d", limit); fflush(stdout); limit = 0;', "-fno-PIE")
    assert build.run(build.program("main.o -lx -no-pie -Wl,-z,relro"), status=-11) == "9"


@pytest.mark.only_on("x86_64")
def test_nocopyreloc_refuses_to_copy(build):
    build.library("x", "int value;")
    build.main("extern int value;", "return value;", "-fno-PIE")
    assert_mentions(build.link_error("main.o -lx -no-pie -Wl,-z,nocopyreloc,-z,text"), "value")


@each_dynamic_kind
def test_function_has_one_address(build, kind):
    build.library("x", "int f(void) { return 3; } void *address(void) { return f; }")
    build.main("int f(void); void *address(void), *const stored = f;", """
        int (*volatile taken)(void) = f;
        assert(taken() == 3 && taken == address() && taken == stored && taken == dlsym(RTLD_DEFAULT, "f"));""", kind)
    build.run(build.program("main.o -lx", kind))


@pytest.mark.only_on("x86_64", "aarch64")
def test_function_that_is_only_called_keeps_its_own_address(build):
    build.main("", 'puts("");', "-fno-PIE")
    symbols = build.program("main.o -no-pie").dynamic_symbols
    assert [symbol.value for name, symbol in symbols.items() if name.startswith("puts@")] == [0]


@each_kind
def test_undefined_weak_symbols_are_null(build, kind):
    build.main("__attribute__((weak)) extern int data, function(void); int *stored = &data;",
               "if (function) function(); return &data || stored;", kind)
    build.run(build.program("main.o", kind))


@each_kind
def test_symbols_that_the_linker_defines(build, kind):
    build.main("""
        extern char __ehdr_start[], __executable_start[], etext[], _etext[], edata[], _edata[], __bss_start[];
        extern char end[], _end[], __init_array_start[], __init_array_end[];
        char initialised = 1, zeroed;
        #define ORDERED(a, b) assert((size_t)(a) <= (size_t)(b))""", """
        assert(memcmp(__ehdr_start, "\\177ELF", 4) == 0);
        ORDERED(__executable_start, main); ORDERED(main, etext); ORDERED(etext, _etext); ORDERED(_etext, &initialised);
        ORDERED(&initialised + 1, edata); ORDERED(edata, _edata); ORDERED(_edata, __bss_start);
        ORDERED(__bss_start, &zeroed); ORDERED(&zeroed + 1, end); ORDERED(end, _end);
        ORDERED(__init_array_start + 8, __init_array_end);""", kind)
    build.run(build.program("main.o", kind))


def test_program_may_define_those_names_itself(build):
    build.main("int end = 1, etext = 2, edata = 3;", "return end + etext + edata != 6;")
    build.run(build.program("main.o"))


@each_kind
def test_start_and_stop_bound_a_named_section(build, kind):
    for name, value in ("a", 1), ("b", 2):
        build.compile(f"{name}.c", f'__attribute__((section("items"))) int {name} = {value};')
    build.main("extern int __start_items[], __stop_items[]; __attribute__((weak)) extern int __start_absent[];",
               'assert(!__start_absent); for (int *i = __start_items; i < __stop_items; i++) printf("%d", *i);', kind)
    assert build.run(build.program("main.o b.o a.o", kind)) == "21"


def test_each_library_sees_its_own_named_section(build):
    source = '__attribute__((used, section("items"))) static int item = %d; extern int __start_items[];'
    build.library("x", source % 1 + "int first(void) { return *__start_items; }")
    build.main(source % 2 + "int first(void);", 'printf("%d%d", first(), *__start_items);')
    assert build.run(build.program("main.o -lx -rdynamic")) == "12"


def test_interpreter_option(build):
    build.main("", "")
    assert build.program("main.o -Wl,-dynamic-linker,/my/loader").contents(".interp") == b"/my/loader\0"


@pytest.mark.only_on("x86_64", "aarch64")
def test_protected_variable_is_not_copied(build):
    build.library("x", '__attribute__((visibility("protected"))) int own = 5;')
    build.main("extern int own;", "return own;", "-fno-PIE")
    message = build.link_error("main.o -lx -no-pie")
    assert all(word in message for word in ("main.o", "protected", "own"))
