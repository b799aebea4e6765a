#include "vector.h"
#include "unit.h"

TEST(a_zeroed_vector_is_empty) {
    IdList list = {0};
    FOR_EACH (id, list)
        fail();
}

TEST(items_survive_growth_in_order) {
    IdList list = {0};
    for (uint32_t i = 0; i < 100000; i++)
        PUSH(list, i * 3);
    uint32_t seen = 0;
    FOR_EACH (id, list)
        assert_int_equal(*id, 3 * seen++);
    assert_int_equal(seen, 100000);
}

TEST(a_pushed_value_may_come_from_the_vector) {
    IdList list = {0};
    PUSH(list, 0);
    for (int i = 0; i < 1000; i++)
        PUSH(list, list.items[list.count - 1] + 1);
    assert_int_equal(list.items[1000], 1000);
}

TEST(arena_blocks_are_zeroed_aligned_and_disjoint) {
    for (size_t size = 1; size < 64 * MIB; size = size * 3 + 1) {
        uint8_t *block = NEW_ARRAY(uint8_t, size);
        assert_int_equal((uintptr_t)block % 16, 0);
        assert_null(memchr(block, 0xff, size));
        assert_int_equal(block[0] | block[size - 1], 0);
        memset(block, 0xff, size);
    }
}

TEST(arena_formats_text_of_any_length) {
    assert_string_equal(arena_format("%s-%d", "a", 7), "a-7");
    assert_int_equal(strlen(arena_format("%100000s", "")), 100000);
    assert_string_equal(arena_text((Str){"prefix", 3}), "pre");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_zeroed_vector_is_empty),
        cmocka_unit_test(items_survive_growth_in_order),
        cmocka_unit_test(a_pushed_value_may_come_from_the_vector),
        cmocka_unit_test(arena_blocks_are_zeroed_aligned_and_disjoint),
        cmocka_unit_test(arena_formats_text_of_any_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
