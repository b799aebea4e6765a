#include "output/slices.h"

#include "output_file.h"
#include "parallel.h"

#define SMALLEST_WITH_RELOCATIONS (4 * MIB) // below this, checking their order costs more than slices save

enum { RELOCATIONS_PER_TASK = 65536, WIDEST_FIELD = 16 };

typedef struct {
    const Target *target;
    const InputSection *section;
    atomic_bool has_overlap;
} OrderCheck;

// A label difference takes two relocations of one field.
static bool follows(const Target *target, const ElfRela *earlier, const ElfRela *later) {
    unsigned size = relocation_type(target, earlier->type)->size;
    return later->offset == earlier->offset ? relocation_type(target, later->type)->size >= size
                                            : range_fits(earlier->offset, size, later->offset);
}

static void check_order_task(void *context, size_t task) {
    OrderCheck *check = context;
    const ElfRela *relocations = check->section->relocations;
    Range range = task_range(task, RELOCATIONS_PER_TASK, check->section->relocation_count - 1);
    for (size_t i = range.begin; i < range.end; i++)
        if (!follows(check->target, &relocations[i], &relocations[i + 1]))
            check->has_overlap = true;
}

// In code, a relocation may rewrite the instructions around it.
bool can_be_sliced(const Target *target, const InputSection *section) {
    if (section->kind != SECTION_PLAIN || section->size <= OUTPUT_PIECE)
        return false;
    if (section->relocation_count == 0)
        return true;
    if (section->size < SMALLEST_WITH_RELOCATIONS || (section->flags & SHF_EXECINSTR))
        return false;
    OrderCheck check = {target, section, false};
    parallel_for(divide_up(section->relocation_count - 1, RELOCATIONS_PER_TASK), check_order_task, &check);
    return !check.has_overlap;
}

// An offset from `wanted` on that parts no field. `next` is the first relocation that is not before `wanted`.
static uint64_t find_cut(const InputSection *section, uint64_t wanted, size_t next) {
    uint64_t cut = min_u64(wanted + WIDEST_FIELD, section->size);
    return next < section->relocation_count ? min_u64(cut, section->relocations[next].offset) : cut;
}

Slices cut_into_slices(const InputSection *section) {
    Slices slices = {0};
    size_t first = 0, next;
    for (uint64_t begin = 0, end; section->data && begin < section->size; begin = end, first = next) {
        next = first_relocation_from(section->relocations, section->relocation_count, begin + OUTPUT_PIECE);
        end = find_cut(section, begin + OUTPUT_PIECE, next);
        if (end == section->size)
            next = section->relocation_count;
        PUSH(slices,
             (Slice){begin, end, next != first ? section->relocations + first : NULL, (uint32_t)(next - first)});
    }
    return slices;
}
