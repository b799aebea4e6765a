#include "scan/needs.h"

#include "diag.h"
#include "parallel.h"
#include "report/relocation_errors.h"
#include "scan/frames.h"

// What a relocation leads to. The low byte holds the symbol's needs; the rest is what must be done for each use.
enum {
    ACT_SITE = 1 << 8,       // the loader patches the word
    ACT_TRY_BYPASS = 1 << 9, // the need goes away if the instruction can be rewritten
    ACT_TLS_RELAXED = 1 << 10,
    ACT_TLS_MODULE = 1 << 11,
    ACT_GOT_BASE = 1 << 12,
    ACT_STATIC_TLS = 1 << 13,
    ACT_NOT_PIC = 1 << 14,
    ACT_FAULT = 1 << 15,
};

// Beyond this, an address may be out of the reach of an instruction that bypasses the GOT.
#define BYPASS_SIZE_LIMIT ((uint64_t)1900 * MIB)

typedef uint16_t Action;

typedef struct {
    const Link *link;
    Needs *result;
    OutputNeeds *of_object;
    Action actions[2][USE_COUNT][REACH_COUNT]; // for read-only and for writable sections
} Scan;

// A program can give an import an address of its own.
static Action adopt(const Options *options, Reach reach) {
    if (options->kind == OUTPUT_SHARED)
        return ACT_NOT_PIC;
    if (reach == REACH_IMPORT_WEAK)
        return 0;
    if (reach == REACH_IMPORT_CODE)
        return NEEDS_PLT | NEEDS_CANONICAL_PLT;
    return options->dynamic.no_copy_relocations ? ACT_NOT_PIC : NEEDS_COPY;
}

static Action address_action(const Options *options, Use use, Reach reach, bool is_writable) {
    bool is_pic = is_position_independent(options);
    if (reach == REACH_ABSOLUTE || reach == REACH_ZERO)
        return use == USE_RELATIVE && is_pic && reach == REACH_ABSOLUTE ? ACT_NOT_PIC : 0;
    if (use == USE_WORD && (is_pic || (is_import(reach) && (is_writable || options->dynamic.no_copy_relocations))))
        return ACT_SITE;
    if (use == USE_ABSOLUTE && is_pic)
        return ACT_NOT_PIC;
    if (reach == REACH_IFUNC)
        return NEEDS_PLT | NEEDS_CANONICAL_PLT;
    return is_import(reach) ? adopt(options, reach) : 0;
}

static Action tls_action(const Link *link, Use use, Reach reach) {
    bool is_shared = link->options->kind == OUTPUT_SHARED;
    bool is_relaxed = use == USE_TLS_GENERAL || use == USE_TLS_MODULE ? relaxes_tls_calls(link) : relaxes_tls(link);
    if (reach != REACH_LOCAL_TLS && reach != REACH_IMPORT_TLS && reach != REACH_ZERO && use != USE_TLS_MODULE)
        return ACT_FAULT;
    switch (use) {
    case USE_TLS_GENERAL:
    case USE_TLS_DESCRIPTOR:
        if (is_relaxed)
            return ACT_TLS_RELAXED | (reach == REACH_IMPORT_TLS ? NEEDS_TLS_OFFSET : 0);
        return use == USE_TLS_GENERAL ? NEEDS_TLS_PAIR : NEEDS_TLS_DESCRIPTOR;
    case USE_TLS_MODULE:
        return is_relaxed ? ACT_TLS_RELAXED : ACT_TLS_MODULE;
    case USE_TLS_INITIAL:
        return NEEDS_TLS_OFFSET | (is_shared                                 ? ACT_STATIC_TLS
                                   : is_relaxed && reach != REACH_IMPORT_TLS ? ACT_TRY_BYPASS
                                                                             : 0);
    case USE_TLS_LOCAL:
        return is_shared || reach == REACH_IMPORT_TLS ? ACT_NOT_PIC : 0;
    default:
        return 0;
    }
}

static Action choose_action(const Scan *scan, Use use, Reach reach, bool is_writable) {
    if (use == USE_UNKNOWN)
        return ACT_FAULT;
    if (use == USE_NOTHING || reach == REACH_MISSING)
        return 0;
    if (reach == REACH_DISCARDED)
        return ACT_FAULT;
    if (use >= USE_TLS_GENERAL)
        return tls_action(scan->link, use, reach);
    if (reach == REACH_LOCAL_TLS || reach == REACH_IMPORT_TLS)
        return ACT_FAULT;
    switch (use) {
    case USE_CALL:
        return is_import(reach) || reach == REACH_IFUNC ? NEEDS_PLT : reach == REACH_ABSOLUTE ? NEEDS_MENTION : 0;
    case USE_GOT:
        return NEEDS_GOT;
    case USE_GOT_RELAXABLE:
        return NEEDS_GOT | (reach == REACH_LOCAL && scan->result->may_bypass_got ? ACT_TRY_BYPASS : 0);
    case USE_GOT_BASE:
        return ACT_GOT_BASE;
    default:
        return address_action(scan->link->options, use, reach, is_writable);
    }
}

static void tabulate_actions(Scan *scan) {
    for (int is_writable = 0; is_writable < 2; is_writable++)
        for (Use use = 0; use < USE_COUNT; use++)
            for (Reach reach = 0; reach < REACH_COUNT; reach++)
                scan->actions[is_writable][use][reach] =
                    choose_action(scan, use, reach, is_writable) |
                    (reach == REACH_ZERO || (reach >= REACH_IMPORT_DATA && reach <= REACH_MISSING) ? NEEDS_MENTION : 0);
}

static ALWAYS_INLINE void add_site(DynamicSites *sites, const InputSection *section, const ElfRela *site,
                                   DynamicKind kind) {
    SiteRun *last = sites->runs.count ? &sites->runs.items[sites->runs.count - 1] : NULL;
    if (last && last->items + last->count == site && last->section == section && last->kind == kind)
        last->count++;
    else
        PUSH(sites->runs, (SiteRun){section, site, 1, kind});
    sites->count++;
    sites->relative_count += kind == DYNAMIC_RELATIVE;
    sites->ifunc_count += kind == DYNAMIC_IFUNC;
}

void add_made_site(DynamicSites *sites, const InputSection *section, uint64_t offset, uint32_t id, DynamicKind kind) {
    ElfRela site = {.offset = offset, .symbol = id};
    add_site(sites, section, arena_copy(&site, sizeof site, sizeof site), kind);
}

static void record_site(const Scan *scan, const InputSection *section, const ElfRela *relocation, uint32_t id) {
    const Link *link = scan->link;
    Reach reach = link->bindings->reach[id];
    DynamicKind kind = is_import(reach) ? DYNAMIC_WORD : reach == REACH_IFUNC ? DYNAMIC_IFUNC : DYNAMIC_RELATIVE;
    add_site(&scan->result->sites[section->object], section, relocation, kind);

    OutputNeeds *output = &scan->of_object[section->object];
    if (LIKELY(section->flags & SHF_WRITE) || (standard_flags(section->output) & SHF_WRITE) || output->text_relocations)
        return;
    output->text_relocations = true;
    report_text_relocation(link, section, relocation);
}

// Returns how many of the following relocations this one makes void.
static __attribute__((noinline)) unsigned act(const Scan *scan, const InputSection *section, const ElfRela *relocation,
                                              uint32_t id, unsigned action) {
    const Link *link = scan->link;
    if ((action & ACT_TRY_BYPASS) && link->target->can_bypass_got && link->target->can_bypass_got(section, relocation))
        return 0;
    uint8_t needs = (uint8_t)action;
    if (needs & ~needs_of(scan->result, id))
        atomic_fetch_or_explicit(&scan->result->of_symbol[id], needs, memory_order_relaxed);
    if (action & ACT_SITE) {
        record_site(scan, section, relocation, id);
        return 0;
    }

    OutputNeeds *output = &scan->of_object[section->object];
    output->tls_module |= (action & ACT_TLS_MODULE) != 0;
    output->got_base |= (action & ACT_GOT_BASE) != 0;
    output->static_tls |= (action & ACT_STATIC_TLS) != 0;
    if (action & ACT_NOT_PIC)
        report_not_pic(link, section, relocation, id);
    if (action & ACT_FAULT)
        report_bad_use(link, section, relocation, id);
    return (action & ACT_TLS_RELAXED) && relocation_type(link->target, relocation->type)->takes_a_call;
}

// Almost every relocation asks for nothing new, and leaves this loop after one test.
static void scan_range(const Scan *scan, const InputSection *section, uint32_t first, uint32_t count) {
    const Link *link = scan->link;
    const Action(*actions)[REACH_COUNT] = scan->actions[(section->flags & SHF_WRITE) != 0];
    const RelocationType *types = link->target->relocation_types;
    const uint32_t *ids = link->bindings->of[section->object].ids, type_count = link->target->relocation_type_count;
    const uint32_t symbol_count = object_unit(link->resolution, section->object)->symbols.count;
    const uint8_t *reach = link->bindings->reach;
    const _Atomic uint8_t *needs = scan->result->of_symbol;
    for (const ElfRela *relocation = section->relocations + first, *end = relocation + count; relocation < end;
         relocation++) {
        if (UNLIKELY(relocation->symbol >= symbol_count)) {
            report_corrupt_relocation(link, section, relocation);
            return;
        }
        uint32_t id = ids[relocation->symbol];
        unsigned action = actions[relocation->type < type_count ? types[relocation->type].use : USE_UNKNOWN][reach[id]];
        if (action & ~(unsigned)atomic_load_explicit(&needs[id], memory_order_relaxed))
            relocation += act(scan, section, relocation, id, action) && relocation + 1 < end;
    }
}

static void scan_task(void *context, size_t object) {
    const Scan *scan = context;
    const ObjectSections *sections = &scan->link->sections->of[object];
    scan->result->sites[object].ids = scan->link->bindings->of[object].ids;
    FOR_EACH (section, *sections) {
        if (section->relocation_count == 0 || !is_loaded(section) || !is_live(section))
            continue;
        if (section->kind != SECTION_FRAMES)
            scan_range(scan, section, 0, section->relocation_count);
        else
            FOR_EACH (record, *section->frames)
                if (record->output_offset != FRAME_DROPPED)
                    scan_range(scan, section, record->first_relocation, record->relocation_count);
    }
}

Needs *scan_relocations(const Link *link) {
    size_t object_count = link->resolution->objects.count;
    const LayoutOptions *layout = &link->options->layout;
    Needs *result = NEW(Needs);
    result->of_symbol = NEW_ARRAY(_Atomic uint8_t, link->bindings->count);
    result->sites = NEW_ARRAY(DynamicSites, object_count);
    // A static PIE calls through the GOT before it has relocated itself, so there it is not a matter of choice.
    result->may_bypass_got = (!layout->no_relax || link->options->dynamic.no_interpreter) &&
                             layout->section_starts.count == 0 && link->sections->loaded_size < BYPASS_SIZE_LIMIT;

    Scan scan = {link, result, NEW_ARRAY(OutputNeeds, object_count), {{{0}}}};
    tabulate_actions(&scan);
    parallel_for(object_count, scan_task, &scan);
    for (const OutputNeeds *output = scan.of_object; output != scan.of_object + object_count; output++) {
        result->output.tls_module |= output->tls_module;
        result->output.got_base |= output->got_base;
        result->output.static_tls |= output->static_tls;
        result->output.text_relocations |= output->text_relocations;
    }
    for (uint32_t id = 0, count = link->bindings->count; id < count; id++)
        if (needs_of(result, id) != 0)
            PUSH(result->needy, id);
    return result;
}
