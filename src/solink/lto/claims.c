#include "lto/claims.h"

#include "input/internal_unit.h"
#include "input/runtime.h"
#include "lto/plugin.h"
#include "text_map.h"

static const uint8_t roles[] = {[LDPK_DEF] = ROLE_DEFINES,
                                [LDPK_WEAKDEF] = ROLE_DEFINES_WEAKLY,
                                [LDPK_UNDEF] = ROLE_USES,
                                [LDPK_WEAKUNDEF] = ROLE_USES_WEAKLY,
                                [LDPK_COMMON] = ROLE_COMMON};

static const uint8_t visibilities[] = {[LDPV_DEFAULT] = STV_DEFAULT,
                                       [LDPV_PROTECTED] = STV_PROTECTED,
                                       [LDPV_INTERNAL] = STV_INTERNAL,
                                       [LDPV_HIDDEN] = STV_HIDDEN};

static uint32_t group_number(Unit *unit, TextMap *numbers, const char *key, InternTable *names) {
    uint32_t *number = text_map_entry(numbers, str_of(key));
    if (*number == 0) {
        PUSH(unit->groups, (ComdatGroup){.signature = intern(names, str_of(key))});
        *number = (uint32_t)unit->groups.count;
    }
    return *number;
}

// The plugin's symbol i becomes the unit's symbol i + 1.
static Error take_symbols(Unit *unit, const Claim *claim, InternTable *names) {
    SymbolListBuilder list = {0};
    TextMap group_numbers = {0};
    unit->kind = UNIT_IR;
    unit->groups.count = 0;
    FOR_EACH (symbol, claim->symbols) {
        if ((size_t)symbol->def >= COUNT_OF(roles) || (size_t)symbol->visibility >= COUNT_OF(visibilities))
            return arena_format("corrupt LTO object: symbol %s is of an unknown kind", symbol->name);
        Role role = roles[(size_t)symbol->def];
        uint32_t index = symbol_list_add(&list, names, symbol->name, role, visibilities[symbol->visibility]);
        ElfSymbol *entry = &list.symbols.items[index];
        entry->size = symbol->size;
        if (role == ROLE_DEFINES || role == ROLE_DEFINES_WEAKLY) {
            // There are no sections yet. One place for all tells only whether two definitions are from one unit.
            entry->section = 1;
            if (symbol->comdat_key)
                list.mentions.items[index - 1].group = group_number(unit, &group_numbers, symbol->comdat_key, names);
        }
    }
    symbol_list_finish(&list, unit);
    return NULL;
}

bool lto_has_machine_code(const Unit *unit) {
    for (uint32_t i = unit->symbols.first_global; i < unit->symbols.count; i++)
        if (text_equal(unit_symbol_name(unit, i), GCC_SLIM_MARKER))
            return false;
    return !is_bitcode(unit->bytes);
}

static Error explain_refusal(const Unit *unit, const Inputs *inputs) {
    if (inputs->is_lto_done)
        return "only the code that LTO generated needs this member, and by then it is too late to compile it\n"
               "  compile it without -flto, or name its symbol with -u";
    const char *compiler = is_bitcode(unit->bytes) ? "clang" : "gcc";
    const char *cause = plugin_path() ? arena_format("which %s cannot read", plugin_path()) : "and no -plugin is given";
    return arena_format("it holds %s's intermediate code for LTO, %s\n"
                        "  link through `%s -flto`, or compile it without -flto",
                        compiler, cause, compiler);
}

static const Claim *offer(Unit *unit, const Options *options) {
    if (!plugin_path()) {
        const char *path = options->inputs.plugin;
        if (!path && is_bitcode(unit->bytes))
            path = runtime_llvm_plugin(options);
        if (!path)
            return NULL;
        plugin_load(path, options);
    }
    return plugin_offer(unit);
}

void lto_admit(Unit *unit, Inputs *inputs, const Options *options) {
    unit->has_ir = false;
    const Claim *claim = unit->error || inputs->is_lto_done ? NULL : offer(unit, options);
    if (claim)
        unit->error = take_symbols(unit, claim, &inputs->names);
    else if (options->kind == OUTPUT_RELOCATABLE && !is_bitcode(unit->bytes))
        unit->passes_ir_on = true;
    else if (!unit->error && !lto_has_machine_code(unit))
        unit->error = explain_refusal(unit, inputs);
}

ObjectSymbols lto_peek(Unit *unit) {
    ObjectSymbols symbols = {0};
    if (!unit->error)
        unit->error = read_object_symbols(unit->bytes, &symbols);
    return symbols;
}
