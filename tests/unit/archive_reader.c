#include "archive_reader.h"
#include "unit.h"

static void append(Bytes *bytes, Str text) {
    uint8_t *data = arena_copy(bytes->data, bytes->size, bytes->size + text.size);
    memcpy(data + bytes->size, text.data, text.size);
    *bytes = (Bytes){data, bytes->size + text.size};
}

static void append_header(Bytes *bytes, const char *name, size_t size) {
    append(bytes, str_of(arena_format("%-16s%-12d%-6d%-6d%-8d%-10zu`\n", name, 0, 0, 0, 644, size)));
}

static void append_member(Bytes *bytes, const char *name, Str contents) {
    append_header(bytes, name, contents.size);
    append(bytes, contents);
    append(bytes, (Str){"\n", contents.size % 2});
}

static Bytes start(const char *magic) {
    return (Bytes){(const uint8_t *)magic, strlen(magic)};
}

typedef struct {
    Archive archive;
    ArchiveMembers members;
    ArchiveSymbols symbols;
} Parsed;

static Error parse(Bytes bytes, Parsed *parsed) {
    *parsed = (Parsed){0};
    Error error = archive_open(bytes, &parsed->archive);
    if (!error)
        error = archive_read_members(&parsed->archive, &parsed->members);
    if (!error)
        error = archive_read_index(&parsed->archive, &parsed->symbols);
    return error ? error : archive_check_index(&parsed->archive);
}

static void assert_member(const Parsed *parsed, size_t index, const char *name, const char *contents) {
    assert_true(index < parsed->members.count);
    const ArchiveMember *member = &parsed->members.items[index];
    assert_string_equal(arena_text(member->name), name);
    assert_string_equal(arena_text((Str){(const char *)member->contents.data, member->contents.size}), contents);
}

static void assert_only_symbol(const Parsed *parsed, const char *name, size_t member) {
    assert_int_equal(parsed->symbols.count, 1);
    assert_string_equal(arena_text(parsed->symbols.items[0].name), name);
    assert_int_equal(parsed->symbols.items[0].member, parsed->members.items[member].offset);
}

static Bytes gnu_archive(void) {
    Bytes bytes = start(ARCHIVE_MAGIC);
    append_member(&bytes, "/",
                  STR("\0\0\0\1\0\0\0\xdc"
                      "f\0"));
    append_member(&bytes, "//", STR("a/long name.o/\n\n\n\n"));
    append_member(&bytes, "a b.o/", STR("odd"));
    append_member(&bytes, "/0", STR("even"));
    return bytes;
}

TEST(gnu_names_and_index) {
    Parsed parsed;
    assert_ok(parse(gnu_archive(), &parsed));
    assert_int_equal(parsed.archive.format, ARCHIVE_GNU);
    assert_member(&parsed, 0, "a b.o", "odd");
    assert_member(&parsed, 1, "a/long name.o", "even");
    assert_only_symbol(&parsed, "f", 1);
}

TEST(the_wide_index) {
    Bytes bytes = start(ARCHIVE_MAGIC);
    append_member(&bytes, "/SYM64/", STR("\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0\x56g\0"));
    append_member(&bytes, "no-slash", STR(""));
    Parsed parsed;
    assert_ok(parse(bytes, &parsed));
    assert_member(&parsed, 0, "no-slash", "");
    assert_only_symbol(&parsed, "g", 0);
}

TEST(bsd_names_and_index) {
    Bytes bytes = start(ARCHIVE_MAGIC);
    append_member(&bytes, "#1/16", STR("__.SYMDEF SORTED\x08\0\0\0\2\0\0\0\x68\0\0\0\4\0\0\0x\0h\0"));
    append_member(&bytes, "#1/8", STR("a b.o\0\0\0body"));
    Parsed parsed;
    assert_ok(parse(bytes, &parsed));
    assert_int_equal(parsed.archive.format, ARCHIVE_BSD);
    assert_member(&parsed, 0, "a b.o", "body");
    assert_only_symbol(&parsed, "h", 0);
}

TEST(coff_has_two_indexes_and_names_that_end_in_nul) {
    Bytes bytes = start(ARCHIVE_MAGIC);
    append_member(&bytes, "/", STR("\0\0\0\0"));
    append_member(&bytes, "/", STR("\0\0\0\0\0\0\0\0"));
    append_member(&bytes, "//", STR("first.obj\0second.obj\0"));
    append_member(&bytes, "/10", STR("body"));
    Parsed parsed;
    assert_ok(parse(bytes, &parsed));
    assert_int_equal(parsed.archive.format, ARCHIVE_COFF);
    assert_member(&parsed, 0, "second.obj", "body");
}

TEST(thin_members_have_only_a_size) {
    Bytes bytes = start(ARCHIVE_THIN_MAGIC);
    append_member(&bytes, "//", STR("../a.o/\n/lib/b.a/\n"));
    append_header(&bytes, "/0             /", 1001);
    append_header(&bytes, "/8:68", 7);
    Parsed parsed;
    assert_ok(parse(bytes, &parsed));
    const ArchiveMember *members = parsed.members.items;
    assert_int_equal(parsed.members.count, 2);
    assert_null(members[0].contents.data);
    assert_int_equal(members[0].contents.size, 1001);
    assert_int_equal(members[1].nested_offset, 68);
    assert_string_equal(archive_thin_member_path("out/lib.a", members[0].name), "out/../a.o");
    assert_string_equal(archive_thin_member_path("out/lib.a", members[1].name), "/lib/b.a");
}

TEST(every_truncation_is_an_error) {
    Bytes bytes = gnu_archive();
    Parsed parsed;
    for (size_t size = 0; size < bytes.size; size++) {
        Error error = parse((Bytes){arena_copy(bytes.data, size, size), size}, &parsed);
        if (size == ARCHIVE_MAGIC_SIZE)
            assert_ok(error);
        else
            assert_error(error, size < ARCHIVE_MAGIC_SIZE ? "not an archive" : "truncated");
    }
}

static Error parse_with(const char *name, Str contents) {
    Bytes bytes = start(ARCHIVE_MAGIC);
    append_member(&bytes, name, contents);
    append_member(&bytes, "last/", STR(""));
    Parsed parsed;
    return parse(bytes, &parsed);
}

TEST(corrupt_names_and_indexes) {
    assert_error(parse_with("/0", STR("")), "outside the table of long names");
    assert_error(parse_with("#1/5", STR("four")), "name of a wrong size");
    assert_error(parse_with("/", STR("\0")), "index is malformed");
    assert_error(parse_with("/", STR("\xff\xff\xff\xff")), "index is malformed");
    assert_error(parse_with("/", STR("\0\0\0\1\0\0\0\x08no end")), "index is malformed");
    assert_error(parse_with("__.SYMDEF", STR("\x08\0\0\0\x7f\0\0\0\0\0\0\0\0\0\0\0")), "index is malformed");

    Bytes bytes = gnu_archive();
    append_member(&bytes, "//", STR(""));
    Parsed parsed;
    assert_error(parse(bytes, &parsed), "belongs at the front");
}

TEST(numbers_in_fields) {
    uint64_t number;
    assert_true(archive_parse_number(STR(" 644  "), 8, &number));
    assert_int_equal(number, 0644);
    assert_true(archive_parse_number(STR("   "), 10, &number));
    assert_int_equal(number, 0);
    assert_false(archive_parse_number(STR("8"), 8, &number));
    assert_false(archive_parse_number(STR("-1"), 10, &number));
    assert_false(archive_parse_number(STR("1 2"), 10, &number));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gnu_names_and_index),
        cmocka_unit_test(the_wide_index),
        cmocka_unit_test(bsd_names_and_index),
        cmocka_unit_test(coff_has_two_indexes_and_names_that_end_in_nul),
        cmocka_unit_test(thin_members_have_only_a_size),
        cmocka_unit_test(every_truncation_is_an_error),
        cmocka_unit_test(corrupt_names_and_indexes),
        cmocka_unit_test(numbers_in_fields),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
