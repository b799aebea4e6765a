// .got: addresses and TLS offsets that code loads. The loader fills those that are not known yet.
#include "layout/addresses.h"
#include "synthetic/generated.h"

static uint64_t size(const Link *link) {
    return link->slots->got.count * sizeof(uint64_t);
}

static uint64_t slot_value(const Link *link, GotSlot slot) {
    uint64_t address = link->slots->places[slot.symbol].address;
    switch ((SlotContent)slot.content) {
    case SLOT_ADDRESS:
        return symbol_value(link, slot.symbol, 0);
    case SLOT_THREAD_OFFSET:
        return address - link->layout->thread_pointer;
    case SLOT_MODULE_OFFSET:
        return address - link->layout->tls.address - (uint64_t)link->target->tls_module_bias;
    case SLOT_FIRST_MODULE:
        return 1;
    case SLOT_DYNAMIC_SECTION:
        return link->resolution->is_dynamic ? output_address(link, OUT_DYNAMIC) : 0;
    default:
        return 0;
    }
}

static void write(const Link *link, uint8_t *contents) {
    for (size_t i = 0; i < link->slots->got.count; i++)
        store64(contents + i * sizeof(uint64_t), slot_value(link, link->slots->got.items[i]));
}

const Generator got_generator = {size, write};
