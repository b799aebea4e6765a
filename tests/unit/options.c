#include "diag.h"
#include "options/option_reader.h"
#include "response_file.h"
#include "text_samples.h"

#include <elf.h>
#include <stdlib.h>

static Error read_line(const char *line, Options **options) {
    TextList words = {0};
    split_words(line, &words);
    return options_read(words.items, words.count, options);
}

static Options *with(const char *arguments) {
    Options *options;
    assert_ok(read_line(arena_format("ld x.o %s", arguments), &options));
    return options;
}

static Error error_with(const char *arguments) {
    return read_line(arena_format("ld x.o %s", arguments), &(Options *){0});
}

TEST(defaults_are_those_of_gnu_ld) {
    unsetenv("LD_RUN_PATH");
    const Options *options = with("");
    assert_string_equal(options->output, "a.out");
    assert_int_equal(options->kind, OUTPUT_EXECUTABLE);
    assert_true(options->layout.relro && options->dynamic.gnu_hash && options->dynamic.sysv_hash);
    assert_false(options->dynamic.old_tags || options->dynamic.run_path || options->eh_frame_header);
    assert_string_equal(options->symbols.init, "_init");
    assert_int_equal(options->symbols.start_stop_visibility, STV_PROTECTED);
}

TEST(an_option_has_many_spellings) {
    static const char *const lines[] = {"-hx", "-h x", "-soname x", "-soname=x", "--soname x", "--soname=x", "-sona x"};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_string_equal(with(lines[i])->dynamic.soname, "x");
    assert_int_equal(with("-sx")->symbols.discard, DISCARD_ALL);
    assert_int_equal(with("-sx")->symbols.strip, STRIP_ALL);
    assert_true(with("-znow")->dynamic.bind_now);
}

TEST(letters_and_long_names_are_told_apart_as_in_gnu_ld) {
    assert_string_equal(with("-omagic")->output, "magic");
    assert_true(with("--omagic")->layout.writable_text);
    assert_string_equal(with("-library")->inputs.list.items[1].name, "ibrary");
    assert_string_equal(with("-L=/lib")->inputs.search_paths.items[0], "=/lib");
    assert_string_equal(with("-emain")->symbols.entry, "main");
    assert_true(with("-export-dynamic")->symbols.export_dynamic);
    assert_false(with("-hash-style=gnu")->dynamic.sysv_hash);
    assert_string_equal(with("-melf64lriscv")->inputs.emulation, "elf64lriscv");
    assert_string_equal(with("-ufoo")->symbols.undefined.items[0], "foo");
    assert_false(with("-EL")->symbols.export_dynamic);
    assert_int_equal(with("-Ttext=1000 -Ttext 2000")->layout.section_starts.items[0].address, 0x2000);
    assert_int_equal(with("-Ttext.ld")->inputs.list.items[1].kind, INPUT_SCRIPT);
    assert_int_equal(with("-\\( -end")->inputs.list.items[2].kind, INPUT_GROUP_END);
    assert_error(error_with("-un"), "'-un' is ambiguous");
}

static void assert_is_found(const Spelling *spelling) {
    Option option;
    Error error;
    const char *word = arena_format("%s%.*s", spelling->name.size == 1 ? "-" : "--", STR_ARGS(spelling->name));
    option_reader_next(option_reader_start((const char *[]){word, "argument"}, 2), &option, &error);
    if (!option.spelling || option.spelling->text.data != spelling->text.data)
        fail_msg("%s is not found, or is in the table twice", word);
    assert_int_equal(error != NULL, spelling->row->action.kind == ACTION_REFUSE);
}

TEST(every_spelling_finds_its_own_row) {
    OptionTable options = option_table(), keywords = keyword_table();
    FOR_EACH (row, options)
        for (Spelling spelling = {.row = row}; spelling_next(&spelling);)
            assert_is_found(&spelling);
    FOR_EACH (row, keywords) {
        for (Spelling spelling = {.row = row}; spelling_next(&spelling);) {
            Option option;
            assert_true(keyword_find(arena_text(spelling.text), &option));
            assert_ptr_equal(option.spelling->row, row);
        }
    }
}

// C lets a text fill its array exactly, without the NUL.
TEST(every_text_in_the_tables_ends) {
    const OptionTable tables[] = {option_table(), keyword_table()};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        FOR_EACH (row, tables[i])
            assert_int_equal(row->spellings[sizeof row->spellings - 1] | row->help[sizeof row->help - 1], 0);
}

TEST(bad_options_are_named) {
    assert_error(error_with("--frobnicate"), "unknown option '--frobnicate'");
    assert_error(error_with("-rdynamic"), "unknown option '-rdynamic'");
    assert_error(error_with("--=x"), "unknown option");
    assert_error(error_with("-unique"), "'-unique' is not supported");
    assert_error(error_with("-z nosectionheader"), "'-z nosectionheader' is not supported");
    assert_error(error_with("--oformat binary"), "'binary' is not supported");
    assert_error(error_with("-o"), "'-o' needs an argument");
    assert_error(error_with("--as-needed=1"), "takes no argument");
    assert_error(error_with("--icf=some"), "'some' for --icf: expected none|safe|all");
    assert_error(error_with("--threads=-1"), "expected a number");
    assert_error(error_with("-z max-page-size=4097"), "power of two");
    assert_error(error_with("--build-id=0x123"), "hex digits");
    assert_error(error_with("--defsym a=1+"), "--defsym: expected a number or a symbol");
    assert_error(error_with("-r -shared"), "-r and -shared");
    assert_error(error_with("-F x"), "need -shared");
    assert_error(error_with("--pop-state"), "no --push-state");
    assert_error(error_with("--end-group"), "no --start-group");
    assert_error(error_with("--version-script /no/such"), "cannot read /no/such");
    assert_string_equal(read_line("ld -m elf --push-state --pop-state", &(Options *){0}), "no input files");
}

TEST(flags_apply_to_the_inputs_that_follow) {
    const InputSpec *inputs =
        with("--as-needed --push-state --no-as-needed -Bstatic --whole-archive -la --pop-state -b binary b")
            ->inputs.list.items;
    assert_false(inputs[0].flags.as_needed);
    assert_true(inputs[1].flags.static_only && inputs[1].flags.whole_archive && !inputs[1].flags.as_needed);
    assert_true(inputs[2].flags.as_needed && inputs[2].flags.is_binary && !inputs[2].flags.static_only);
}

TEST(run_paths_are_joined_verbatim) {
    assert_string_equal(with("-rpath a:b -rpath b -rpath a:b -R c -rpath '' -rpath d")->dynamic.run_path, "a:b:c::d");
    assert_string_equal(with("-rpath a:::")->dynamic.run_path, "a:::");
    assert_error(error_with("-R /dev/null"), "not supported");
    setenv("LD_RUN_PATH", "/x", 1);
    assert_string_equal(with("")->dynamic.run_path, "/x");
    assert_string_equal(with("-rpath y")->dynamic.run_path, "y");
}

TEST(undefined_symbols_depend_on_the_output) {
    static const struct {
        const char *line;
        ReportLevel in_objects, in_libraries;
    } cases[] = {
        {"-pie", REPORT_ERROR, REPORT_ERROR},
        {"-shared", REPORT_NONE, REPORT_NONE},
        {"-z defs -shared", REPORT_ERROR, REPORT_NONE},
        {"-shared --no-undefined --warn-unresolved-symbols", REPORT_WARNING, REPORT_NONE},
        {"--allow-shlib-undefined", REPORT_ERROR, REPORT_NONE},
        {"--unresolved-symbols=ignore-in-object-files", REPORT_NONE, REPORT_ERROR},
        {"--unresolved-symbols=ignore-in-shared-libs", REPORT_ERROR, REPORT_NONE},
        {"-r -z defs", REPORT_NONE, REPORT_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(with(cases[i].line)->symbols.undefined_in_objects, cases[i].in_objects);
        assert_int_equal(with(cases[i].line)->symbols.undefined_in_libraries, cases[i].in_libraries);
    }
}

TEST(dynamic_flags_are_those_of_gnu_ld) {
    const DynamicOptions *dynamic = &with("-shared -z now -z origin -z nodelete -Bsymbolic -Bgroup")->dynamic;
    assert_int_equal(dynamic->flags, DF_ORIGIN | DF_SYMBOLIC | DF_BIND_NOW);
    assert_int_equal(dynamic->flags_1, DF_1_NOW | DF_1_GROUP | DF_1_NODELETE | DF_1_ORIGIN);
    dynamic = &with("-pie -z now -z lazy -z nodelete -z global -Bsymbolic")->dynamic;
    assert_int_equal(dynamic->flags, 0);
    assert_int_equal(dynamic->flags_1, DF_1_GLOBAL);
}

TEST(arguments_are_decoded) {
    assert_int_equal(with("--build-id")->build_id, BUILD_ID_FAST);
    assert_memory_equal(with("--build-id=0x01-aB:ff")->literal_build_id.data, "\x01\xab\xff", 3);
    assert_int_equal(with("--compress-debug-sections=zlib-gabi")->compress_debug, COMPRESS_ZLIB);
    assert_int_equal(with("--sort-common")->layout.sort_common, COMMON_DESCENDING);
    assert_int_equal(with("-z stack-size=0x100000000")->layout.stack_size, 0x100000000);
    assert_int_equal(with("--image-base 4096")->layout.image_base, with("-Ttext-segment 1000")->layout.image_base);
    assert_string_equal(joined(with("--exclude-libs a,b:c")->symbols.excluded_libraries), "a|b|c");
    assert_string_equal(with("--package-metadata=%7B%22a%22:1%7D")->package_metadata, "{\"a\":1}");
    assert_string_equal(with("--package-metadata='{\"a\":\"%20\"}'")->package_metadata, "{\"a\":\"%20\"}");
    assert_string_equal(with("-Map / -o d/x")->report.map, "//x.map");
    assert_string_equal(with("-Map=%.txt -o d/x")->report.map, "d/x.txt");
}

TEST(lists_may_be_saved_on_windows) {
    const char *list = file_holding(as_saved_on_windows("a\n\n# not this\n  b\nc\n"));
    const char *script = file_holding(as_saved_on_windows("V {\n a;\n};\n"));
    const char *line = arena_format("--symbol-ordering-file\n%s\n--version-script\n%s\n", list, script);
    const Options *options = with(arena_format("@%s", file_holding(as_saved_on_windows(line))));
    assert_string_equal(joined(options->layout.symbol_order), "a|b|c");
    assert_int_equal(options->symbols.version_script.patterns.count, 1);
    assert_string_equal(joined(options->inputs.read_files), arena_format("%s|%s", list, script));
}

static bool may_add_runtime(const char *line) {
    Options *options;
    assert_ok(read_line(line, &options));
    return options->inputs.may_add_runtime;
}

TEST(only_the_bare_call_may_add_the_runtime) {
    assert_true(may_add_runtime("/bin/solink -shared x.o"));
    assert_false(may_add_runtime("ld.solink -shared x.o"));
    assert_false(may_add_runtime("solink x.o"));
    assert_false(may_add_runtime("solink -shared -nostdlib x.o"));
    assert_false(may_add_runtime("solink -shared -m elf_x86_64 x.o"));
}

TEST(an_unknown_keyword_warns_under_the_final_settings) {
    with("-z unknown");
    assert_false(diag_failed());
    with("-z unknown --error-limit=3 --fatal-warnings");
    assert_true(diag_failed());
    with("");
    assert_true(diag_settings.warnings_are_errors);
    assert_int_equal(diag_settings.error_limit, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_are_those_of_gnu_ld),
        cmocka_unit_test(an_option_has_many_spellings),
        cmocka_unit_test(letters_and_long_names_are_told_apart_as_in_gnu_ld),
        cmocka_unit_test(every_spelling_finds_its_own_row),
        cmocka_unit_test(every_text_in_the_tables_ends),
        cmocka_unit_test(bad_options_are_named),
        cmocka_unit_test(flags_apply_to_the_inputs_that_follow),
        cmocka_unit_test(run_paths_are_joined_verbatim),
        cmocka_unit_test(undefined_symbols_depend_on_the_output),
        cmocka_unit_test(dynamic_flags_are_those_of_gnu_ld),
        cmocka_unit_test(arguments_are_decoded),
        cmocka_unit_test(lists_may_be_saved_on_windows),
        cmocka_unit_test(only_the_bare_call_may_add_the_runtime),
        cmocka_unit_test(an_unknown_keyword_warns_under_the_final_settings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
