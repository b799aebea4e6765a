#include "layout/blank_space.h"

#include "diag.h"
#include "scan/merge.h"

#include <inttypes.h>

#define MOST_BLANK_SPACE ((uint64_t)1024 * MIB)

// The tables that the linker makes of an object's symbols and relocations are less than this many times its size.
enum { TABLE_GROWTH = 4 };

static uint64_t held_size(const InputSection *section) {
    bool is_merged = section->kind == SECTION_MERGED && section->merged;
    return !section->data ? 0 : is_merged ? section->merged->input_size : section->size;
}

static uint64_t blank_size(const InputSection *section) {
    bool is_bss = section->output >= OUT_SBSS && section->output <= OUT_LBSS;
    uint64_t unheld = is_bss ? 0 : section->size - min_u64(held_size(section), section->size);
    return max_u64(unheld, (uint64_t)1 << section->alignment_log2);
}

void check_blank_space(const Link *link, uint64_t file_size) {
    if (file_size <= MOST_BLANK_SPACE)
        return;
    uint64_t explained = 0;
    const InputSection *worst = NULL;
    for (size_t object = 0; object < link->resolution->objects.count; object++) {
        explained += TABLE_GROWTH * object_unit(link->resolution, object)->bytes.size;
        FOR_EACH (section, link->sections->of[object]) {
            if (!is_live(section))
                continue;
            explained += held_size(section);
            worst = !worst || blank_size(section) > blank_size(worst) ? section : worst;
        }
    }
    if (file_size - MOST_BLANK_SPACE <= explained)
        return;
    const char *cause =
        worst && blank_size(worst) >= MIB
            ? arena_format("\n  %s has the size %#" PRIx64 " and the alignment %#" PRIx64,
                           section_location(link, worst, 0), worst->size, (uint64_t)1 << worst->alignment_log2)
            : "";
    diag_fatal("the output would hold %" PRIu64 " MiB of padding and zeros: the limit is 1 GiB%s",
               (file_size - explained) / MIB, cause);
}
