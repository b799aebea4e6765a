// .plt and .got.plt: a stub for each imported function or ifunc, and the slot that it jumps through.
#include "layout/layout.h"
#include "synthetic/generated.h"
#include "synthetic/slots.h"

static uint64_t plt_size(const Link *link) {
    return link->slots->plt_shape.header_size + link->slots->plt.count * link->slots->plt_shape.entry_size;
}

static uint64_t got_plt_size(const Link *link) {
    return (link->slots->got_plt_reserved + link->slots->plt.count) * sizeof(uint64_t);
}

static void write_both(const Link *link, Draft *draft, size_t part) {
    (void)part;
    const Slots *slots = link->slots;
    uint8_t *plt = draft_part(draft, OUT_PLT, 0, plt_size(link));
    uint64_t *got_plt = draft_part(draft, OUT_GOT_PLT, 0, got_plt_size(link)), header = output_address(link, OUT_PLT);
    if (link->resolution->is_dynamic)
        got_plt[0] = output_address(link, OUT_DYNAMIC); // by tradition
    if (slots->plt_shape.header_size != 0)
        link->target->write_plt_header(link, &(PltEntry){plt, header, header, output_address(link, OUT_GOT_PLT), 0});
    for (uint32_t i = 0; i < slots->plt.count; i++) {
        uint64_t address = plt_entry_address(link, i);
        PltEntry entry = {plt + (address - header), address, header, plt_slot_address(link, i), i};
        got_plt[slots->got_plt_reserved + i] = link->target->write_plt_entry(link, &entry);
    }
}

const Generator plt_generator = {.size = plt_size};
const Generator got_plt_generator = {got_plt_size, .write_part = write_both};
