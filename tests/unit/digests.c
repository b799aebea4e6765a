// The digests that --build-id can name, against the examples of their standards.
#include "output/digests.h"
#include "unit.h"

static void assert_digest_of_abc(BuildIdStyle style, Str expected) {
    uint8_t digest[32];
    standard_digest(style, (Bytes){(const uint8_t *)"abc", 3}, digest);
    assert_memory_equal(digest, expected.data, expected.size);
}

TEST(each_style_is_the_digest_that_it_names) {
    assert_digest_of_abc(BUILD_ID_MD5, STR("\x90\x01\x50\x98\x3c\xd2\x4f\xb0"));
    assert_digest_of_abc(BUILD_ID_SHA1, STR("\xa9\x99\x3e\x36\x47\x06\x81\x6a"));
    assert_digest_of_abc(BUILD_ID_SHA256, STR("\xba\x78\x16\xbf\x8f\x01\xcf\xea"));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_style_is_the_digest_that_it_names)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
