#include "input/internal_unit.h"

uint32_t symbol_list_add(SymbolListBuilder *list, InternTable *names, const char *name, Role role,
                         unsigned visibility) {
    if (list->symbols.count == 0) {
        PUSH(list->symbols, (ElfSymbol){0});
        PUSH(list->names, '\0');
    }
    bool is_weak = role == ROLE_USES_WEAKLY || role == ROLE_DEFINES_WEAKLY;
    PUSH(list->symbols, (ElfSymbol){.name = (uint32_t)list->names.count,
                                    .info = ELF64_ST_INFO(is_weak ? STB_WEAK : STB_GLOBAL, STT_NOTYPE),
                                    .other = (uint8_t)visibility,
                                    .section = role >= ROLE_DEFINES_WEAKLY ? SHN_ABS : SHN_UNDEF});
    for (size_t i = 0, size = strlen(name); i <= size; i++)
        PUSH(list->names, name[i]);
    bool has_version;
    uint32_t number = intern(names, name_to_intern(name, &has_version));
    PUSH(list->mentions, (Mention){number, .role = role, .visibility = visibility, .has_version = has_version});
    return (uint32_t)list->symbols.count - 1;
}

// The id 0 stands for the null symbol of the options' unit, so that must be readable even if the list is empty.
void symbol_list_finish(const SymbolListBuilder *list, Unit *unit) {
    static const ElfSymbol null_symbol;
    unit->mentions = list->mentions.items;
    unit->symbols = (ElfSymbols){.items = list->symbols.count != 0 ? list->symbols.items : &null_symbol,
                                 .count = (uint32_t)list->symbols.count,
                                 .first_global = list->symbols.count != 0,
                                 .names = {list->names.items, list->names.count}};
}

Unit *internal_unit_new(const char *description) {
    Unit *unit = NEW(Unit);
    *unit = (Unit){.kind = UNIT_INTERNAL, .path = description, .is_parsed = true, .is_interned = true};
    return unit;
}
