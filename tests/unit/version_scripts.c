#include "demangle.h"
#include "text_file.h"
#include "text_samples.h"
#include "version_script.h"
#include "wildcard.h"

#include <fnmatch.h>
#include <stdlib.h>

static const char *outcome_of(const VersionScript *script, const SymbolPattern *pattern) {
    if (!pattern || pattern->is_local)
        return pattern ? "local" : "unmatched";
    const char *version = script->nodes.items[pattern->node].name;
    return version ? version : "global";
}

static const char *outcome(const char *text, const char *name) {
    VersionScript script = {0};
    assert_ok(version_script_parse("v.map", text, &script));
    return outcome_of(&script, pattern_match(pattern_matcher_build(&script), str_of(name)));
}

static Error error_in(const char *text) {
    return version_script_parse("v.map", text, &(VersionScript){0});
}

// Each outcome is GNU ld 2.40's.
TEST(precedence_is_that_of_gnu_ld) {
    static const char *const cases[][2] = {
        {"A{global:foo;};B{global:foo;};", "A"},
        {"A{global:foo;local:foo;};", "A"},
        {"A{global:f*;};B{global:fo*;};", "B"},
        {"A{global:fo*;};B{global:f*;};", "B"},
        {"A{global:f*;};B{local:fo*;};", "A"},
        {"A{global:*;};B{global:*;};", "B"},
        {"A{global:*;local:*;};", "A"},
        {"A{global:*;};B{local:f*;};", "local"},
        {"A{global:f*;};B{global:*;};", "A"},
        {"A{global:f*;};B{local:foo;};", "local"},
        {"A{global:extern \"C++\"{*;};};B{local:f*;};", "local"},
        {"A{global:extern \"C++\"{foo;};};B{global:foo;};", "A"},
        {"A{local:extern \"C++\"{foo;};};B{global:foo;};", "local"},
        {"A{global:\"f*\";local:*;};", "local"},
        {"A{global:f\\oo;local:*;};", "A"},
        {"A{global:f[!x]?;local:*;};", "A"},
        {"A{global:global;local;extern;foo;local:*;};", "A"},
        {"A{global : extern \"c++\"{extern \"C\"{foo}}; local : *;};", "A"},
        {"A{};B{}A;C{foo;}A B;", "C"},
        {"{bar;};", "unmatched"},
        {"{};", "unmatched"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (!text_equal(outcome(cases[i][0], "foo"), cases[i][1]))
            fail_msg("%s gives %s", cases[i][0], outcome(cases[i][0], "foo"));
}

TEST(cxx_patterns_see_demangled_names) {
    const char *text = "A { extern \"C++\" { ns::*; \"f(int, char*)\"; }; local: *; };";
    assert_string_equal(outcome(text, "_ZN2ns1gEv"), "A");
    assert_string_equal(outcome(text, "_Z1fiPc"), "A");
    assert_string_equal(outcome(text, "_Z1fi"), "local");
    assert_string_equal(outcome("A { ns::*; };", "_ZN2ns1gEv"), "unmatched");
}

TEST(comments_marks_and_line_ends_change_nothing) {
    const char *text = "# one\nV_1.0 { /* two\n */ global:\n\n a/**/; # three\n};\nV_2 {\n b;\n} V_1.0;\n";
    const char *saved[] = {text, as_saved_on_windows(text)};
    for (size_t i = 0; i < COUNT_OF(saved); i++) {
        VersionScript script = {0};
        assert_ok(text_from_bytes(bytes_of(saved[i]), &text));
        assert_ok(version_script_parse("v.map", text, &script));
        assert_int_equal(script.patterns.count, 2);
        assert_int_equal(script.patterns.items[1].line, 8);
        assert_string_equal(joined(script.nodes.items[1].parents), "V_1.0");
        assert_string_equal(outcome(text, "a"), "V_1.0");
    }
}

TEST(errors_give_the_line_and_the_cause) {
    assert_error(error_in("A{};\nA{};"), "v.map:2: duplicate version 'A'");
    assert_error(error_in("A{}B;"), "v.map:1: version 'A' depends on 'B'");
    assert_error(error_in("A{}A;"), "not defined before it");
    assert_error(error_in("{a;};A{};"), "anonymous");
    assert_error(error_in("A{};{a;};"), "anonymous");
    assert_error(error_in("A{a;};\nB{local:a;};\n"), "v.map:2: 'a' is global in version 'A' but local in version 'B'");
    assert_error(error_in("A{local:*;};B{*;};"), "'*' is local in version 'A'");
    assert_error(error_in("A{extern \"X\"{a;};};"), "unknown language \"X\"");
    assert_error(error_in("A{a,b;};"), "expected ';', but found ','");
    assert_error(error_in("A{a;"), "expected '}', but the text ends");
    assert_error(error_in("A{\"a;};"), "quoted text does not end");
    assert_error(error_in("A{};/*"), "comment does not end");
    assert_error(error_in(""), "expected a version name");
    assert_error(error_in(arena_format("{%s", repeated("extern \"C\" {", 100000))), "nested more than 100 deep");
}

TEST(a_second_script_continues_the_first) {
    VersionScript script = {0};
    assert_ok(version_script_parse("1", "A{a;};", &script));
    assert_ok(version_script_parse("2", "B{b;}A;", &script));
    assert_error(version_script_parse("3", "A{};", &script), "3:1: duplicate");
}

TEST(dynamic_lists_add_up_in_one_node) {
    VersionScript list = {0};
    assert_ok(dynamic_list_parse("d", "{ a; extern \"C++\" { ns::*; }; };\n{ global: b*; };", &list));
    dynamic_list_add(&list, "operator new*", true);
    const PatternMatcher *matcher = pattern_matcher_build(&list);
    assert_int_equal(list.nodes.count, 1);
    assert_non_null(pattern_match(matcher, STR("a")));
    assert_non_null(pattern_match(matcher, STR("bc")));
    assert_non_null(pattern_match(matcher, STR("_Znwm")));
    assert_null(pattern_match(matcher, STR("ab")));
    assert_error(dynamic_list_parse("d", "{ local: *; };", &list), "d:1: a dynamic list cannot have local");
}

static size_t random_below(size_t limit) {
    return (size_t)random() % limit;
}

static const char *random_text(const char *const *pieces, size_t piece_count, size_t longest) {
    const char *text = "";
    for (size_t count = 1 + random_below(longest); count != 0; count--)
        text = arena_format("%s%s", text, pieces[random_below(piece_count)]);
    return text;
}

TEST(wildcards_agree_with_fnmatch) {
    static const char *const elements[] = {"a",    "b",     "ab",   "*",   "*",    "?",   "[ab]", "[!a]",
                                           "[^b]", "[a-c]", "[]a]", "\\*", "[a-]", "\\a", "]",    "[\\]]"};
    static const char *const letters[] = {"a", "a", "b", "b", "c", "*", "]", "-"};
    srandom(1);
    for (int i = 0; i < 100000; i++) {
        const char *pattern = random_text(elements, COUNT_OF(elements), 5);
        const char *text = random_text(letters, COUNT_OF(letters), 6);
        bool matches = fnmatch(pattern, text, 0) == 0;
        if (wildcard_matches(str_of(pattern), str_of(text)) != matches)
            fail_msg("%s against %s", pattern, text);
        for (size_t at = 0; matches && pattern[at];)
            assert_non_null(strstr(text, arena_text(wildcard_next_literal(str_of(pattern), &at))));
    }
    assert_true(wildcard_matches(STR("a[b*"), STR("a[bc")));
}

static bool naive_matches(const SymbolPattern *pattern, const char *name) {
    const char *demangled = pattern->is_cxx ? demangle(str_of(name)) : NULL, *seen = demangled ? demangled : name;
    return pattern->is_glob ? fnmatch(pattern->text.data, seen, 0) == 0 : text_equal(pattern->text.data, seen);
}

// The patterns are in the order of their nodes, and within a node the global ones come first.
static const SymbolPattern *naive_match(const VersionScript *script, const char *name) {
    const SymbolPattern *last[4] = {0}; // global glob, local glob, global "*", local "*"
    FOR_EACH (pattern, script->patterns) {
        if (!naive_matches(pattern, name))
            continue;
        if (!pattern->is_glob)
            return pattern;
        last[2 * text_equal(pattern->text.data, "*") + pattern->is_local] = pattern;
    }
    for (size_t i = 0; i < COUNT_OF(last); i++)
        if (last[i])
            return last[i];
    return NULL;
}

static const SymbolPattern *naive_match_in_node(const VersionScript *script, uint32_t node, const char *name) {
    FOR_EACH (pattern, script->patterns)
        if (pattern->node == node && naive_matches(pattern, name))
            return pattern;
    return NULL;
}

static VersionScript random_script(void) {
    static const char *const pieces[] = {"a", "b", "a", "b", "ab", "*", "*", "?", "[ab]", "()", "_Z"};
    VersionScript script = {0};
    for (uint32_t node = 0, node_count = 1 + random_below(12); node < node_count; node++) {
        PUSH(script.nodes, (VersionNode){.name = arena_format("V%u", node)});
        for (size_t i = 0, count = random_below(8), first_local = random_below(count + 1); i < count; i++) {
            const char *text = random_text(pieces, COUNT_OF(pieces), 4);
            PUSH(script.patterns, (SymbolPattern){.text = str_of(text),
                                                  .node = node,
                                                  .is_local = i >= first_local,
                                                  .is_glob = strpbrk(text, "*?[") != NULL,
                                                  .is_cxx = random_below(3) == 0});
        }
    }
    return script;
}

TEST(the_matcher_agrees_with_trying_every_pattern) {
    srandom(2);
    for (int round = 0; round < 2000; round++) {
        VersionScript script = random_script();
        const PatternMatcher *matcher = pattern_matcher_build(&script);
        for (int i = 0; i < 20; i++) {
            const char *name = random_text((const char *[]){"a", "b"}, 2, 4);
            if (i % 3 == 0)
                name = arena_format("_Z%zu%sv", strlen(name), name);
            assert_string_equal(outcome_of(&script, pattern_match(matcher, str_of(name))),
                                outcome_of(&script, naive_match(&script, name)));
            uint32_t node = random_below(script.nodes.count);
            assert_string_equal(outcome_of(&script, pattern_match_in_node(matcher, node, str_of(name))),
                                outcome_of(&script, naive_match_in_node(&script, node, name)));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(precedence_is_that_of_gnu_ld),
        cmocka_unit_test(cxx_patterns_see_demangled_names),
        cmocka_unit_test(comments_marks_and_line_ends_change_nothing),
        cmocka_unit_test(errors_give_the_line_and_the_cause),
        cmocka_unit_test(a_second_script_continues_the_first),
        cmocka_unit_test(dynamic_lists_add_up_in_one_node),
        cmocka_unit_test(wildcards_agree_with_fnmatch),
        cmocka_unit_test(the_matcher_agrees_with_trying_every_pattern),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
