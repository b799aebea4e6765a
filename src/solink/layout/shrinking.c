#include "layout/shrinking.h"

#include "parallel.h"

typedef struct {
    Cutter blank;
    atomic_bool has_cuts;
} Shrinking;

static size_t block_count(uint64_t size) {
    return size / 64 + 1;
}

void cut(Cutter *cutter, uint64_t offset, uint64_t size) {
    InputSection *section = cutter->section;
    if (!section->cuts) {
        section->cuts = arena_alloc(1, sizeof(Cuts) + block_count(section->size) * sizeof(CutBlock));
        section->cuts->input_size = section->size;
    }
    cutter->cut_size += size;
    cutter->end = offset + size;
    for (uint64_t count; offset < cutter->end; offset += count) {
        count = min_u64(cutter->end - offset, 64 - offset % 64);
        section->cuts->blocks[offset / 64].bits |= UINT64_MAX >> (64 - count) << offset % 64;
    }
}

void undo_cuts(Cutter *cutter) {
    cutter->section->cuts = NULL;
    cutter->cut_size = cutter->end = 0;
}

// An option may fix the address of any section, and so hold it back while its neighbours move.
static bool is_steady(const Link *link, uint32_t output, uint64_t permissions) {
    const OutputSection *section = &link->layout->outputs[output];
    return (section->header.flags & (SHF_ALLOC | SHF_WRITE | SHF_EXECINSTR | SHF_TLS)) == (SHF_ALLOC | permissions) &&
           !section->is_relro && link->options->layout.section_starts.count == 0;
}

bool is_steady_code(const Link *link, uint32_t output) {
    return is_steady(link, output, SHF_EXECINSTR);
}

bool is_steady_data(const Link *link, uint32_t output) {
    return is_steady(link, output, SHF_WRITE);
}

static void choose_task(void *context, size_t object) {
    Shrinking *work = context;
    const Link *link = work->blank.link;
    bool has_cuts = false;
    FOR_EACH (section, link->sections->of[object]) {
        if (section->relocation_count == 0 || !is_live_code(section))
            continue;
        sort_relocations(section);
        Cutter cutter = work->blank;
        cutter.section = section;
        link->target->choose_cuts(&cutter);
        if (!section->cuts)
            continue;
        has_cuts = true;
        CutBlock *blocks = section->cuts->blocks;
        for (size_t i = 1; i < block_count(section->size); i++)
            blocks[i].cut_before = blocks[i - 1].cut_before + count_bits(blocks[i - 1].bits);
    }
    if (has_cuts)
        atomic_store_explicit(&work->has_cuts, true, memory_order_relaxed);
}

// Apart from the choosing, which reads the addresses in other sections as they were.
static void shrink_task(void *context, size_t object) {
    FOR_EACH (section, ((const Shrinking *)context)->blank.link->sections->of[object]) {
        if (is_live_code(section) && section->cuts) {
            section->size = shrunk_offset(section->cuts, section->size);
            section->kind = SECTION_SHRUNK;
        }
    }
}

bool shrink_code(const Link *link, Layout *layout) {
    if (!link->target->choose_cuts || layout->is_shrunk)
        return false;
    layout->is_shrunk = true;
    Shrinking work = {{link}, false};
    FOR_EACH (output, layout->order) {
        uint64_t alignment = layout->outputs[*output].header.alignment;
        if (is_steady_code(link, *output))
            work.blank.code_drift = max_u64(work.blank.code_drift, alignment);
        if (is_steady_data(link, *output))
            work.blank.data_drift = max_u64(work.blank.data_drift, alignment);
    }
    parallel_for(link->resolution->objects.count, choose_task, &work);
    if (!work.has_cuts)
        return false;
    parallel_for(link->resolution->objects.count, shrink_task, &work);
    return true;
}

// An edge is where a cut starts or ends.
void copy_uncut_bytes(const InputSection *section, uint8_t *output) {
    const Cuts *cuts = section->cuts;
    uint64_t start = 0, is_cut = 0;
    for (size_t i = 0; i < block_count(cuts->input_size); i++) {
        uint64_t bits = cuts->blocks[i].bits;
        for (uint64_t edges = bits ^ (bits << 1 | is_cut); edges != 0; edges &= edges - 1, is_cut ^= 1) {
            uint64_t edge = i * 64 + (unsigned)__builtin_ctzll(edges);
            if (!is_cut)
                output = mempcpy(output, section->data + start, edge - start);
            start = edge;
        }
    }
    memcpy(output, section->data + start, cuts->input_size - start);
}
