#include "diag.h"
#include "resolve/linker_symbols.h"
#include "resolve/resolver.h"

static void add_options_object(Resolver *resolver) {
    const Options *options = resolver->options;
    const SymbolOptions *given = &options->symbols;
    SymbolListBuilder *list = &resolver->script_uses.symbols;
    TextList used = {0};
    if (given->entry || options->kind == OUTPUT_EXECUTABLE || options->kind == OUTPUT_PIE)
        PUSH(used, given->entry ? given->entry : "_start");
    FOR_EACH (name, given->undefined)
        PUSH(used, *name);
    FOR_EACH (name, given->required)
        PUSH(used, *name);
    FOR_EACH (assignment, given->assignments)
        if (!assignment->is_provided)
            symbol_list_add(list, resolver->names, assignment->name, ROLE_ASSIGNS,
                            assignment->is_hidden ? STV_HIDDEN : STV_DEFAULT);
    FOR_EACH (name, used)
        symbol_list_add(list, resolver->names, *name, ROLE_USES, STV_DEFAULT);
    Unit *unit = internal_unit_new("the command line");
    symbol_list_finish(list, unit);
    resolver->result->first_operand = unit->symbols.count;
    resolver_make_room(resolver);
    resolver_add_object(resolver, unit, 0);
}

static void redirect(Resolver *resolver, const char *from, const char *to) {
    uint32_t source = intern(resolver->names, str_of(from)), destination = intern(resolver->names, str_of(to));
    resolver_make_room(resolver);
    resolver->result->symbols[source].redirect = destination;
}

static bool would_fail(const Resolver *resolver) {
    FOR_EACH (name, resolver->wanted)
        if (resolver_would_fail(resolver, &resolver->result->symbols[*name]))
            return true;
    return false;
}

static void flag_name(const Resolver *resolver, const char *name, unsigned flag) {
    uint32_t number = intern_find(resolver->names, str_of(name));
    if (number != NOT_INTERNED)
        resolver->result->symbols[number].flags |= flag;
}

// No second try is made for these.
static void flag_harmless_names(const Resolver *resolver) {
    TextList standard = standard_linker_symbols(resolver->inputs->target);
    FOR_EACH (name, standard)
        flag_name(resolver, *name, SYMBOL_LINKER_PROVIDES);
    FOR_EACH (assignment, resolver->options->symbols.assignments)
        flag_name(resolver, assignment->name, SYMBOL_LINKER_PROVIDES);
    FOR_EACH (name, resolver->options->symbols.ignored_undefined)
        flag_name(resolver, *name, SYMBOL_MAY_STAY_UNDEFINED);
}

// Looks among all archives and libraries for what the link would fail without. Returns whether any joined.
static bool try_again(Resolver *resolver) {
    const Resolution *result = resolver->result;
    flag_harmless_names(resolver);
    if (resolver->options->kind == OUTPUT_RELOCATABLE || !would_fail(resolver))
        return false;
    size_t before = result->objects.count + result->libraries.count;
    resolver->is_second_try = true;
    resolver->queued_count = 0;
    resolver_revisit(resolver, 0, (uint32_t)resolver->inputs->steps.count);
    if (before == result->objects.count + result->libraries.count)
        return false;
    resolver_load_dependencies(resolver);
    return true;
}

Resolution *resolve(Inputs *inputs, const Options *options) {
    Resolution *result = NEW(Resolution);
    result->names = &inputs->names;
    Resolver resolver = {options, inputs, &inputs->names, result,
                         .archives = NEW_ARRAY(ArchiveProgress, inputs->archives.count)};

    add_options_object(&resolver);
    FOR_EACH (name, options->symbols.wrapped) {
        redirect(&resolver, *name, arena_format("__wrap_%s", *name));
        redirect(&resolver, arena_format("__real_%s", *name), *name);
    }

    FOR_EACH (name, options->symbols.excluded_libraries) {
        *text_map_entry(&resolver.excluded_archives, str_of(*name)) = true;
        *text_map_entry(&resolver.excluded_archives, str_of(arena_format("%s.a", *name))) = true;
    }

    resolver_list_providers(&resolver);
    resolver_list_assignments(&resolver);
    resolver_walk(&resolver);
    resolver_load_dependencies(&resolver);
    resolver_settle_assignments(&resolver);
    while (try_again(&resolver) && resolver_settle_assignments(&resolver))
        continue;
    // Only now, since -u makes no library needed and no link fail.
    FOR_EACH (name, options->symbols.undefined)
        flag_name(&resolver, *name, SYMBOL_USED_STRONGLY);
    resolver_merge_versioned_uses(&resolver);
    resolver_measure_library_commons(&resolver);
    resolver_add_object(&resolver, internal_unit_new("the linker"), 0);
    diag_checkpoint();

    list_needed_libraries(result);
    result->is_dynamic = is_position_independent(options) || result->needed.count != 0;
    return result;
}

void resolve_linker_symbols(Resolution *resolution, InternTable *names, const Options *options) {
    Resolver resolver = {.options = options, .names = names, .result = resolution};
    resolver_make_room(&resolver);
    resolver_enter_object(&resolver, (uint32_t)resolution->objects.count - 1, 0);
}
