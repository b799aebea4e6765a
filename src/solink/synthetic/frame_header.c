// .eh_frame_hdr: a table of the FDEs, sorted by address, in which the unwinder does a binary search.
#include "diag.h"
#include "layout/addresses.h"
#include "scan/frames.h"
#include "sort.h"
#include "synthetic/generated.h"

enum { HEADER_SIZE = 12, ENTRY_SIZE = 8, VERSION = 1 };
enum { UNSIGNED_4 = 0x03, SIGNED_4 = 0x0b, FROM_HERE = 0x10, FROM_HEADER = 0x30 }; // DWARF's pointer encodings

#define SIGN_BIT 0x80000000U

static uint64_t size(const Link *link) {
    bool has_frames = link->frames->live_fde_count != 0;
    return link->options->eh_frame_header && has_frames ? HEADER_SIZE + link->frames->live_fde_count * ENTRY_SIZE : 0;
}

static void write(const Link *link, uint8_t *contents) {
    uint64_t header = output_address(link, OUT_EH_FRAME_HDR),
             *entries = NEW_ARRAY(uint64_t, link->frames->live_fde_count);
    size_t count = 0;
    bool is_in_reach = true;
    FOR_EACH (frames, link->frames->sections) {
        const InputSection *section = frames->section;
        const uint32_t *ids = link->bindings->of[section->object].ids;
        FOR_EACH (record, *frames) {
            if (!record->function || record->output_offset == FRAME_DROPPED)
                continue;
            const ElfRela *start = &section->relocations[record->first_relocation];
            uint64_t function = symbol_value(link, ids[start->symbol], start->addend) - header + SIGN_BIT;
            is_in_reach &= function <= UINT32_MAX;
            entries[count++] = function << 32 | (uint32_t)(section->address + record->output_offset - header);
        }
    }
    if (!is_in_reach)
        diag_error("code lies more than 2 GiB from .eh_frame_hdr, which is out of range");
    radix_sort(entries, count, 32);

    memcpy(contents, (uint8_t[]){VERSION, FROM_HERE | SIGNED_4, UNSIGNED_4, FROM_HEADER | SIGNED_4}, 4);
    store32(contents + 4, output_address(link, OUT_EH_FRAME) - (header + 4));
    store32(contents + 8, count);
    for (size_t i = 0; i < count; i++)
        store64(contents + HEADER_SIZE + i * ENTRY_SIZE, entries[i] << 32 | (entries[i] >> 32 ^ SIGN_BIT));
}

const Generator frame_header_generator = {size, write};
