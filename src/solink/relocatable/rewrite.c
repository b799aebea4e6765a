#include "relocatable/rewrite.h"

#include "layout/addresses.h"
#include "output/unloaded.h"
#include "parallel.h"
#include "relocatable/symbols.h"
#include "report/relocation_errors.h"
#include "scan/frames.h"

typedef struct {
    const Link *link;
    const InputSection *section;
    const uint32_t *indexes;
    ElfRela *next;
    bool has_lost_symbols;
} Rewriter;

uint32_t kept_relocation_count(const InputSection *section) {
    if (LIKELY(section->kind != SECTION_FRAMES))
        return section->relocation_count;
    uint32_t count = 0;
    FOR_EACH (record, *section->frames)
        count += record->output_offset != FRAME_DROPPED ? record->relocation_count : 0;
    return count;
}

static int64_t addend_from_output(const Link *link, const Binding *binding, int64_t addend) {
    const InputSection *target = binding->section;
    uint64_t address = address_in_section(target, entry_symbol(link->resolution, binding->entry)->value + addend);
    return (int64_t)(address - (link->options->kind == OUTPUT_RELOCATABLE ? 0 : output_address(link, target->output)));
}

// Debug information gets the value that stands for discarded code. GNU ld for AArch64 refuses a relocation without a
// symbol, so where that value is not 0, it counts from the section itself: both ends of a range still agree.
static ElfRela without_symbol(const Rewriter *rewriter, ElfRela relocation) {
    const Link *link = rewriter->link;
    const InputSection *section = rewriter->section;
    Use use = relocation_type(link->target, relocation.type)->use;
    relocation.addend = is_loaded(section) ? 0 : (int64_t)debug_tombstone(section_name(link, section));
    if (relocation.addend == 0 || (use != USE_WORD && use != USE_ABSOLUTE))
        return (ElfRela){.offset = relocation.offset};
    if (link->options->kind == OUTPUT_RELOCATABLE)
        relocation.symbol = symbol_of_section(section->output);
    return relocation;
}

static void follow_cuts(const Target *target, const InputSection *section, const ElfRela *input, ElfRela *output) {
    output->offset = selected_address(section, input->offset);
    output->type = target->shortened_type(
        input->type, shrunk_size(section->cuts, input->offset, relocation_type(target, input->type)->size));
}

static void rewrite_range(Rewriter *rewriter, uint32_t first, uint32_t count, uint64_t shift) {
    const Link *link = rewriter->link;
    const InputSection *section = rewriter->section;
    const uint32_t *ids = link->bindings->of[section->object].ids, *indexes = rewriter->indexes;
    uint32_t symbol_count = object_unit(link->resolution, section->object)->symbols.count;
    ElfRela *next = rewriter->next;
    for (const ElfRela *input = section->relocations + first, *end = input + count; input != end; input++) {
        if (UNLIKELY(input->symbol >= symbol_count) ||
            UNLIKELY(section->kind == SECTION_PLAIN && input->offset > section->size)) {
            report_corrupt_relocation(link, section, input);
            return;
        }
        uint32_t id = ids[input->symbol], index = indexes[id];
        ElfRela relocation = {input->offset + shift, input->type, index & ~INDEX_OF_SECTION, input->addend};
        if (UNLIKELY(section->kind == SECTION_SHRUNK))
            follow_cuts(link->target, section, input, &relocation);
        if (index & INDEX_OF_SECTION) {
            relocation.addend = addend_from_output(link, &link->bindings->symbols[id], input->addend);
        } else if (UNLIKELY(index == 0) && input->symbol != 0) {
            relocation = without_symbol(rewriter, relocation);
            rewriter->has_lost_symbols = true;
        }
        *next++ = relocation;
    }
    rewriter->next = next;
}

bool rewrite_relocations(const Link *link, const InputSection *section, const uint32_t *indexes, ElfRela *output) {
    Rewriter rewriter = {link, section, indexes, output};
    if (LIKELY(section->kind != SECTION_FRAMES)) {
        rewrite_range(&rewriter, 0, section->relocation_count, section->address);
        return rewriter.has_lost_symbols;
    }
    FOR_EACH (record, *section->frames)
        if (record->output_offset != FRAME_DROPPED)
            rewrite_range(&rewriter, record->first_relocation, record->relocation_count,
                          section->address + record->output_offset - record->offset);
    return rewriter.has_lost_symbols;
}

typedef struct {
    const Link *link;
    atomic_bool *is_target;
} TargetSearch;

static void mark_targets_task(void *context, size_t object) {
    const TargetSearch *search = context;
    const uint32_t *ids = search->link->bindings->of[object].ids;
    uint32_t symbol_count = object_unit(search->link->resolution, object)->symbols.count;
    FOR_EACH (section, search->link->sections->of[object])
        for (uint32_t i = 0; is_live(section) && i < section->relocation_count; i++)
            if (section->relocations[i].symbol < symbol_count)
                atomic_store_explicit(&search->is_target[ids[section->relocations[i].symbol]], true,
                                      memory_order_relaxed);
}

const atomic_bool *find_relocation_targets(const Link *link) {
    TargetSearch search = {link, NEW_ARRAY(atomic_bool, link->bindings->count)};
    parallel_for(link->resolution->objects.count, mark_targets_task, &search);
    return search.is_target;
}
