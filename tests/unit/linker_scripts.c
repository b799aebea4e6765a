#include "input/script.h"
#include "text_samples.h"

static Options options;
static InputSpecs inputs;

static Error parse(const char *text) {
    options = (Options){0};
    inputs = (InputSpecs){0};
    return script_parse("s.ld", bytes_of(text), (InputFlags){.whole_archive = true}, &options, &inputs);
}

// "?" marks an input that is linked as needed.
static const char *inputs_of(const char *text) {
    static const char *const marks[] = {
        [INPUT_PATH] = "", [INPUT_LIBRARY] = "lib:", [INPUT_GROUP_START] = "(", [INPUT_GROUP_END] = ")"};
    TextList words = {0};
    assert_ok(parse(text));
    FOR_EACH (input, inputs) {
        assert_true(input->flags.whole_archive);
        PUSH(words, arena_format("%s%s%s", marks[input->kind], input->name ? input->name : "",
                                 input->flags.as_needed ? "?" : ""));
    }
    return joined(words);
}

// The symbols are a and b, which are addresses, and n, which is absolute.
static bool is_defined(void *context __attribute__((unused)), const char *name) {
    return strlen(name) == 1 && strchr("abn", name[0]);
}

static bool is_absolute(void *context __attribute__((unused)), const char *name) {
    return name[0] == 'n';
}

static uint64_t address(void *context __attribute__((unused)), const char *name) {
    return name[0] == 'a' ? 0x1001 : name[0] == 'b' ? 0x2000 : 7;
}

static const ExpressionSymbols symbols = {NULL, is_defined, is_absolute, address};

static const Expression *expression(const char *text) {
    assert_ok(parse(arena_format("x = %s;", text)));
    return options.symbols.assignments.items[0].value;
}

static uint64_t value_of(const char *text) {
    uint64_t value = 0;
    assert_ok(expression_evaluate(expression(text), &symbols, &value));
    return value;
}

static Error evaluation_error(const Expression *tree) {
    return expression_evaluate(tree, &symbols, &(uint64_t){0});
}

static const char *anchor_of(const char *text) {
    const ExpressionSymbols without_addresses = {NULL, is_defined, is_absolute, NULL};
    const char *anchor = expression_anchor(expression(text), &without_addresses);
    return anchor ? anchor : "absolute";
}

TEST(scripts_that_pose_as_libraries) {
    const char *libc = "/* GNU ld script\n */\nOUTPUT_FORMAT(elf64-x86-64)\n"
                       "GROUP ( /lib/libc.so.6 /lib/n.a  AS_NEEDED ( /lib64/ld-linux-x86-64.so.2 ) )\n";
    assert_string_equal(inputs_of(libc), "(|/lib/libc.so.6|/lib/n.a|/lib64/ld-linux-x86-64.so.2?|)");
    assert_string_equal(options.inputs.output_format, "elf64-x86-64");
    assert_string_equal(inputs.items[1].script, "s.ld");
    assert_string_equal(inputs_of(as_saved_on_windows(libc)), inputs_of(libc));
    assert_string_equal(inputs_of("INPUT(libstdc++.so.6 -ltinfo, \"my café.o\" , =/a,b.o -l:x.a/**/);"),
                        "libstdc++.so.6|lib:tinfo|my café.o|=/a,b.o|lib::x.a");
    assert_string_equal(inputs_of(""), "");
}

TEST(commands_add_to_the_options) {
    assert_ok(parse("SEARCH_DIR(\"=/lib\"); ENTRY(go) EXTERN(a b, c) OUTPUT(out) OUTPUT_ARCH(i386:x86-64)\n"
                    "OUTPUT_FORMAT(\"elf64-x86-64\", \"b\", \"l\") VERSION { V { a; }; } TARGET(binary) INPUT(x)"));
    assert_string_equal(joined(options.inputs.search_paths), "=/lib");
    assert_string_equal(options.symbols.entry, "go");
    assert_string_equal(joined(options.symbols.undefined), "a|b|c");
    assert_string_equal(options.output, "out");
    assert_string_equal(options.symbols.version_script.nodes.items[0].name, "V");
    assert_true(inputs.items[0].flags.is_binary);
}

TEST(the_command_line_wins) {
    Options given = {.output = "o", .has_output_option = true, .inputs.no_default_paths = true};
    given.symbols = (SymbolOptions){.entry = "e", .has_entry_option = true};
    assert_ok(script_parse("s", bytes_of("ENTRY(x) OUTPUT(x) SEARCH_DIR(x)"), (InputFlags){0}, &given, &inputs));
    assert_string_equal(given.output, "o");
    assert_string_equal(given.symbols.entry, "e");
    assert_int_equal(given.inputs.search_paths.count, 0);
}

TEST(assignments_and_assertions) {
    assert_ok(parse("a=1;\nPROVIDE(b = 2); HIDDEN(c = 3) PROVIDE_HIDDEN(\"d@V\" = 4); ASSERT(n > 7, \"too small\")"));
    const Assignment *all = options.symbols.assignments.items;
    assert_int_equal(options.symbols.assignments.count, 4);
    for (unsigned i = 0; i < 4; i++)
        assert_int_equal(all[i].is_provided + 2 * all[i].is_hidden, i);
    assert_string_equal(all[3].name, "d@V");
    assert_string_equal(all[3].origin, "s.ld:2");
    assert_error(evaluation_error(options.symbols.assertions.items[0].condition), "assertion failed: too small");
}

TEST(include_is_followed_up_to_a_limit) {
    const char *inner = file_holding(as_saved_on_windows("INPUT(b)\n"));
    assert_string_equal(inputs_of(arena_format("INPUT(a) INCLUDE %s\nINPUT(c)", inner)), "a|b|c");
    assert_string_equal(inputs.items[1].script, inner);
    assert_string_equal(joined(options.inputs.read_files), inner);
    assert_string_equal(inputs_of(arena_format("SEARCH_DIR(/proc/self/fd) INCLUDE %s", base_name(inner))), "b");
    assert_error(parse("INCLUDE /no/such"), "s.ld:1: cannot include /no/such");

    int descriptor;
    const char *self = arena_format("INCLUDE %s", new_file(&descriptor));
    write_text(descriptor, self);
    assert_error(parse(self), "nested more than 32 deep");
}

TEST(layout_is_refused_with_the_way_out) {
    static const char *const scripts[] = {"SECTIONS { }", "MEMORY{}",   "PHDRS {}",      ". = 4;",
                                          ". += 4;",      "a = . + 1;", "a = ALIGN(8);", "a = ADDR(.text);"};
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        assert_error(parse(scripts[i]), "is not supported");
        assert_error(parse(scripts[i]), "-fuse-ld=bfd");
        assert_error(parse(scripts[i]), "SOLINK_DISABLE");
        assert_true(starts_with(parse(scripts[i]), "s.ld:1: "));
    }
}

TEST(other_files_are_not_recognized) {
    assert_error(script_parse("x", (Bytes){(const uint8_t *)"\1\0", 2}, (InputFlags){0}, &options, &inputs),
                 "x: file format not recognized");
    assert_error(parse("int main(void);"), "s.ld: file format not recognized");
    assert_error(parse("\x7f\x01"), "file format not recognized");
    assert_error(parse("INPUT(a)\nOUTPT(b)"), "s.ld:2: expected a command or an assignment, but found 'OUTPT'");
    assert_error(parse("GROUP(a"), "expected ')', but the text ends");
}

TEST(expressions_have_the_values_of_gnu_ld) {
    assert_int_equal(value_of("1 + 2 * 3 - 4 - 1"), 2);
    assert_int_equal(value_of("010 + 0x1b + $10 + 2K + 1M + 10h + 101b"), 8 + 27 + 16 + 2048 + 1048576 + 16 + 5);
    assert_int_equal(value_of("1 << 4 | 6 & 3 == 3"), 16);
    assert_int_equal(value_of("-7 / 2"), -3);
    assert_int_equal(value_of("-7 % 2"), -1);
    assert_int_equal(value_of("(1 << 63) / -1"), (uint64_t)1 << 63);
    assert_int_equal(value_of("-1 > 0 && !0 && 2 >= 2 && 1 != 2 || 0"), 1);
    assert_int_equal(value_of("ALIGN(a, 16) + MAX(n, 2) + MIN(n, 2) + LOG2CEIL(9)"), 0x1010 + 7 + 2 + 4);
    assert_int_equal(value_of("DEFINED(z) ? z : 0 ? 1 : a&~1"), 0x1000);
    assert_error(evaluation_error(expression("1 / 0")), "division by zero");
    assert_error(evaluation_error(expression("z + 1")), "undefined symbol 'z'");
    assert_error(parse("x = 09;"), "invalid number '09'");
}

TEST(a_value_moves_with_one_symbol) {
    assert_string_equal(anchor_of("a + 8"), "a");
    assert_string_equal(anchor_of("n + b - 1"), "b");
    assert_string_equal(anchor_of("b - a"), "absolute");
    assert_string_equal(anchor_of("ABSOLUTE(a)"), "absolute");
    assert_string_equal(anchor_of("DEFINED(z) ? a : b"), "b");
    assert_string_equal(anchor_of("DEFINED(z) ? z : 0"), "absolute");
    assert_string_equal(anchor_of("a < b ? a : b"), "a");

    TextList names = {0};
    expression_list_symbols(expression("DEFINED(z) ? a : b + n"), NULL, &names);
    assert_string_equal(joined(names), "a|b|n");
    names.count = 0;
    expression_list_symbols(expression("DEFINED(z) ? z : a ? b : n"), &symbols, &names);
    assert_string_equal(joined(names), "a|b|n");
}

TEST(deep_nesting_meets_a_limit) {
    static const char *const pieces[] = {"(", "-", "+", "1+", "1?1:", "MAX(1,"};
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        assert_error(parse(arena_format("x = %s1;", repeated(pieces[i], 100000))), "nested more than 1000 deep");
    assert_error(parse(arena_format("INPUT(%s", repeated("AS_NEEDED(", 100000))), "nested more than 32 deep");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scripts_that_pose_as_libraries),
        cmocka_unit_test(commands_add_to_the_options),
        cmocka_unit_test(the_command_line_wins),
        cmocka_unit_test(assignments_and_assertions),
        cmocka_unit_test(include_is_followed_up_to_a_limit),
        cmocka_unit_test(layout_is_refused_with_the_way_out),
        cmocka_unit_test(other_files_are_not_recognized),
        cmocka_unit_test(expressions_have_the_values_of_gnu_ld),
        cmocka_unit_test(a_value_moves_with_one_symbol),
        cmocka_unit_test(deep_nesting_meets_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
