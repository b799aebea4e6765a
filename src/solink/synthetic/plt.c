// .plt and .got.plt: a stub for each imported function or ifunc, and the slot that it jumps through.
#include "layout/layout.h"
#include "synthetic/generated.h"
#include "synthetic/slots.h"

static uint64_t plt_size(const Link *link) {
    return link->slots->plt_shape.header_size + link->slots->plt.count * link->slots->plt_shape.entry_size;
}

static void write_plt(const Link *link, uint8_t *contents, size_t task) {
    (void)task;
    const Slots *slots = link->slots;
    uint64_t header = output_address(link, OUT_PLT);
    if (slots->plt_shape.header_size != 0)
        link->target->write_plt_header(link,
                                       &(PltEntry){contents, header, header, output_address(link, OUT_GOT_PLT), 0});

    uint8_t *got_plt = sibling_contents(link, contents, OUT_PLT, OUT_GOT_PLT);
    for (uint32_t i = 0; i < slots->plt.count; i++) {
        uint64_t address = plt_entry_address(link, i);
        PltEntry entry = {contents + (address - header), address, header, plt_slot_address(link, i), i};
        store64(got_plt + (slots->got_plt_reserved + (size_t)i) * sizeof(uint64_t),
                link->target->write_plt_entry(link, &entry));
    }
}

static uint64_t got_plt_size(const Link *link) {
    return (link->slots->got_plt_reserved + link->slots->plt.count) * sizeof(uint64_t);
}

// By tradition the first slot holds the address of the dynamic section.
static void write_got_plt(const Link *link, uint8_t *contents, size_t task) {
    (void)task;
    if (link->resolution->is_dynamic)
        store64(contents, output_address(link, OUT_DYNAMIC));
}

const Generator plt_generator = {plt_size, write_plt};
const Generator got_plt_generator = {got_plt_size, write_got_plt};
