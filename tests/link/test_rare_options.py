"""Options that few builds pass."""

import pytest

pytestmark = pytest.mark.only_on("x86_64")


@pytest.mark.parametrize("subject, name", [("new", "_Znwm"), ("typeinfo", "_ZTI1A")])
def test_dynamic_lists_for_cxx(build, subject, name):
    build.compile("main.cc", """
        #include <cstdlib>
        struct A { virtual ~A(); };
        A::~A() {}
        void *operator new(std::size_t size) { return std::malloc(size); }
        int main() { return !new A; }""")
    exports = build.program(f"main.o -Wl,--dynamic-list-cpp-{subject}", compare=True).exports
    assert name in exports and "_ZN1AD1Ev" not in exports


@pytest.mark.parametrize("visibility", ["default", "hidden", "protected"])
def test_visibility_of_start_and_stop(build, visibility):
    build.compile("x.c", '__attribute__((section("list"))) int x; extern int __start_list[]; int *p = __start_list;')
    library = build.shared(f"x.o -Wl,-z,start-stop-visibility={visibility}")
    symbol = library.dynamic_symbols.get("__start_list")
    assert (symbol.visibility if symbol and symbol.binding != "LOCAL" else "HIDDEN") == visibility.upper()


@pytest.mark.parametrize("kind", ["-pie", "-no-pie", "-shared"])
@pytest.mark.parametrize("keyword", ["dynamic-undefined-weak", "nodynamic-undefined-weak"])
def test_undefined_weak_symbols_for_the_loader(build, kind, keyword):
    build.main("__attribute__((weak)) extern int maybe;", "return &maybe != 0;")
    output = build.link("main.o", kind, f"-Wl,-z,{keyword}", output="output")
    assert ("maybe" in output.imports) == (keyword == "dynamic-undefined-weak")


@pytest.mark.beyond_gnu
@pytest.mark.parametrize("option, binding", [("--gnu-unique", "UNIQUE"), ("--no-gnu-unique", "GLOBAL")])
def test_unique_symbols(build, option, binding):
    build.compile("x.cc", "inline int counter; int *get() { return &counter; }")
    assert build.shared(f"x.o -Wl,{option}").dynamic_symbols["counter"].binding == binding


def test_spare_dynamic_tags(build):
    build.compile("x.c", "int x;")
    few, many = (build.shared(f"x.o --spare-dynamic-tags={count}", direct=True).sections[".dynamic"].size
                 for count in (1, 11))
    assert many - few == 10 * 16


@pytest.mark.parametrize("options, warns", [("-z notext", False), ("-z notext --warn-textrel", True)])
def test_warning_of_text_relocations(build, options, warns):
    build.compile("x.s", '.quad elsewhere\n.section .note.GNU-stack, ""')
    assert ("DT_TEXTREL" in build.ld("-shared x.o", options).stderr) == warns


def test_print_sysroot(build):
    assert build.ld("--sysroot=/some/where --print-sysroot").stdout == "/some/where\n"
