#include "demangle.h"
#include "response_file.h"
#include "text_file.h"
#include "text_map.h"
#include "text_samples.h"

static const char *words_of(const char *text) {
    TextList words = {0};
    split_words(text, &words);
    return joined(words);
}

static const char *expanded(const char *path) {
    TextList words = {0};
    Error error = expand_response_files((const char *[]){"first", arena_format("@%s", path), "last"}, 3, &words, NULL);
    return error ? error : joined(words);
}

TEST(text_loses_its_mark_and_must_be_text) {
    const char *text;
    assert_ok(text_from_bytes(bytes_of("\xef\xbb\xbfone\r\n"), &text));
    assert_string_equal(text, "one\r\n");
    assert_ok(text_from_bytes((Bytes){0}, &text));
    assert_string_equal(text, "");
    assert_error(text_from_bytes((Bytes){(const uint8_t *)"\xff\xfex\0", 4}, &text), "UTF-16");
    assert_error(text_from_bytes((Bytes){(const uint8_t *)"x\0y", 3}, &text), "NUL");
}

TEST(words_follow_gnu_quoting) {
    assert_string_equal(words_of(" a\tb\r\n\r\nc "), "a|b|c");
    assert_string_equal(words_of("'a b' \"c 'd\" e\\ f g'h i'j"), "a b|c 'd|e f|gh ij");
    assert_string_equal(words_of("'' \"a\\\"b\" 'c\\\\d' café"), "|a\"b|c\\d|café");
    assert_string_equal(words_of("'never closed"), "never closed");
    assert_string_equal(words_of("end\\"), "end");
    assert_string_equal(words_of("'a\r\nb' c\\\r\nd"), words_of("'a\nb' c\\\nd"));
}

TEST(response_files_nest_in_order) {
    const char *outer =
        arena_format("a\n\n@%s\n@%s d\n", file_holding(as_saved_on_windows("b\n'c c'\n")), file_holding(""));
    assert_string_equal(expanded(file_holding(outer)), "first|a|b|c c|d|last");
    assert_string_equal(expanded(file_holding(as_saved_on_windows(outer))), "first|a|b|c c|d|last");
}

TEST(a_missing_response_file_stays_an_argument) {
    assert_string_equal(expanded("/no/such/file"), "first|@/no/such/file|last");
    assert_error(expanded("/"), "cannot read response file /");
}

TEST(endless_response_files_meet_a_limit) {
    int descriptor;
    const char *path = new_file(&descriptor);
    write_text(descriptor, arena_format("@%s", path));
    assert_error(expanded(path), "nested more than 32 deep");

    path = file_holding("");
    for (int i = 0; i < 30; i++)
        path = file_holding(arena_format("@%s @%s", path, path));
    assert_error(expanded(path), "more than 10000");
}

TEST(only_mangled_names_are_demangled) {
    assert_string_equal(demangle((Str){"_ZN1a1fEi@V1", 9}), "a::f(int)");
    assert_null(demangle(STR("i")));
    assert_null(demangle(STR("_Z")));
    assert_null(demangle(STR("")));
}

TEST(a_text_map_keeps_its_keys_as_it_grows) {
    TextMap map = {0};
    assert_int_equal(text_map_get(&map, STR("")), 0);
    for (uint32_t i = 1; i <= 5000; i++)
        *text_map_entry(&map, str_of(arena_format("key%u", i))) = i;
    for (uint32_t i = 1; i <= 6000; i++)
        assert_int_equal(text_map_get(&map, str_of(arena_format("key%u", i))), i <= 5000 ? i : 0);
    assert_int_equal(*text_map_entry(&map, STR("key7")), 7);
    assert_int_equal(map.count, 5000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_loses_its_mark_and_must_be_text),
        cmocka_unit_test(words_follow_gnu_quoting),
        cmocka_unit_test(response_files_nest_in_order),
        cmocka_unit_test(a_missing_response_file_stays_an_argument),
        cmocka_unit_test(endless_response_files_meet_a_limit),
        cmocka_unit_test(only_mangled_names_are_demangled),
        cmocka_unit_test(a_text_map_keeps_its_keys_as_it_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
