#include "report/requests.h"

static void note_uses(const Resolution *resolution, const Unit *unit, uint32_t number, SymbolEntry *first) {
    for (uint32_t i = unit->symbols.first_global; i < unit->symbols.count; i++) {
        const Mention *mention = unit_mention(unit, i);
        if (mention->role != ROLE_USES && mention->role != ROLE_USES_VERSION && mention->role != ROLE_COMMON)
            continue;
        SymbolEntry *entry = &first[unit->kind == UNIT_LIBRARY ? mention->name : resolved_name(resolution, mention)];
        if (entry->unit == 0)
            *entry = (SymbolEntry){number + 1, i};
    }
}

Requests find_requests(const Resolution *resolution) {
    Requests requests = {resolution, NEW_ARRAY(SymbolEntry, resolution->symbol_limit),
                         NEW_ARRAY(SymbolEntry, resolution->symbol_limit)};
    for (uint32_t i = 0; i < resolution->objects.count; i++)
        note_uses(resolution, object_unit(resolution, i), i, requests.by_object);
    for (uint32_t i = 0; i < resolution->libraries.count; i++)
        if (resolution->libraries.items[i].state != LIBRARY_UNUSED)
            note_uses(resolution, resolution->libraries.items[i].unit, i, requests.by_library);
    return requests;
}

Request first_request(const Requests *requests, uint32_t name, uint32_t limit) {
    SymbolEntry object = requests->by_object[name], library = requests->by_library[name];
    if (object.unit != 0 && object.unit - 1 < limit)
        return (Request){object_unit(requests->resolution, object.unit - 1), object.unit - 1, object.index};
    const Unit *unit = library.unit ? requests->resolution->libraries.items[library.unit - 1].unit : NULL;
    return (Request){unit, NO_OBJECT, library.index};
}
