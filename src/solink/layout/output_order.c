#include "layout/segments.h"

#include <stdlib.h>

typedef enum { ZONE_READ_ONLY, ZONE_CODE, ZONE_RELRO, ZONE_DATA, ZONE_ZEROS, ZONE_LARGE, ZONE_UNLOADED } Zone;

typedef struct {
    uint32_t output;
    uint32_t rank;       // the zone, then the standard section whose place it takes
    uint64_t first_seen; // the object and the index of its first member
} OutputKey;

// .got.plt is written at each first call, unless everything is bound at start.
static bool may_be_relro(const Link *link, uint32_t output) {
    return (output >= OUT_TDATA && output <= OUT_GOT) || (output == OUT_GOT_PLT && link->options->dynamic.bind_now);
}

// The flags of a section without members are only what its kind implies, so its usual neighbours decide.
static Zone zone_of(const Link *link, uint32_t output, const OutputSection *section) {
    uint64_t flags = section->header.flags;
    if (output < OUT_COMMENT && section->members.count == 0)
        return output >= OUT_LBSS           ? ZONE_LARGE
               : output >= OUT_SBSS         ? ZONE_ZEROS
               : may_be_relro(link, output) ? ZONE_RELRO
               : output >= OUT_GOT_PLT      ? ZONE_DATA
               : output >= OUT_INIT         ? ZONE_CODE
                                            : ZONE_READ_ONLY;
    if (!(flags & SHF_ALLOC))
        return ZONE_UNLOADED;
    if (flags & link->target->large_section_flag)
        return ZONE_LARGE;
    if (!(flags & SHF_WRITE))
        return flags & SHF_EXECINSTR ? ZONE_CODE : ZONE_READ_ONLY;
    return may_be_relro(link, output) ? ZONE_RELRO : section->header.type == SHT_NOBITS ? ZONE_ZEROS : ZONE_DATA;
}

static uint32_t place_in_zone(uint32_t output, const OutputSection *section, Zone zone) {
    static const uint8_t other_places[] = {
        [ZONE_READ_ONLY] = OUT_OTHER_READ_ONLY, [ZONE_CODE] = OUT_OTHER_CODE, [ZONE_DATA] = OUT_OTHER_DATA,
        [ZONE_ZEROS] = OUT_OTHER_BSS,           [ZONE_LARGE] = OUT_LDATA,     [ZONE_UNLOADED] = OUT_OTHER_UNLOADED};
    if (output < STANDARD_OUTPUT_COUNT)
        return output;
    return zone == ZONE_READ_ONLY && section->header.type == SHT_NOTE ? OUT_OTHER_NOTES : other_places[zone];
}

static int compare_keys(const void *left, const void *right) {
    const OutputKey *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->first_seen > b->first_seen) - (a->first_seen < b->first_seen);
}

void order_outputs(const Link *link, Layout *layout) {
    const LayoutOptions *options = &link->options->layout;
    OutputKey *keys = NEW_ARRAY(OutputKey, layout->output_count);
    size_t count = 0;
    for (uint32_t output = 1; output < layout->output_count; output++) {
        OutputSection *section = &layout->outputs[output];
        const InputSection *first = section->first_input;
        if (output >= STANDARD_OUTPUT_COUNT && !first)
            continue;
        Zone zone = zone_of(link, output, section);
        section->is_present = section->header.size != 0 || (first && (section->header.flags & SHF_TLS));
        section->is_relro = zone == ZONE_RELRO && options->relro && !options->unpaged;
        keys[count++] =
            (OutputKey){output, zone << 8 | place_in_zone(output, section, zone),
                        output < STANDARD_OUTPUT_COUNT ? 0 : ((uint64_t)first->object + 1) << 32 | first->index};
    }
    qsort(keys, count, sizeof *keys, compare_keys);

    layout->order.count = 0;
    for (uint32_t i = 0, index = 0; i < count; i++) {
        OutputSection *section = &layout->outputs[keys[i].output];
        index += section->is_present;
        section->index = (uint32_t)max_u64(index, 1);
        PUSH(layout->order, keys[i].output);
    }
    layout->outputs[OUT_NONE].index = 1;
}
