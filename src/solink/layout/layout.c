#include "layout/layout.h"

#include "diag.h"
#include "layout/blank_space.h"
#include "layout/link_order.h"
#include "layout/segments.h"
#include "parallel.h"
#include "relocatable/emitted.h"
#include "resolve/bindings.h"
#include "synthetic/generated.h"
#include "synthetic/properties.h"

enum { MEMBERS_PER_RUN = 1024, PREFETCH_DISTANCE = 8, MOST_ROUNDS = 64 };

#define LARGEST_OUTPUT ((uint64_t)1 << 46)

// Members that one task lays out. A run starts at its strictest alignment, so runs can be measured apart.
typedef struct {
    uint32_t output;
    Members members;
    uint64_t size;
    uint32_t any_flags, all_flags;
    uint8_t alignment_log2;
    bool has_data;
    uint64_t offset; // in the output section
    uint64_t base;   // what the members' addresses count from at present
} Run;

typedef struct {
    const Layout *layout;
    VECTOR(Run) list;
} Runs;

// An option may start a section at an address that is less aligned than its members, which are then aligned within it.
static uint64_t misalignment(const Link *link, const OutputSection *section) {
    const SectionStart *start = find_section_start(&link->options->layout, section->name);
    return start && is_loaded(section->first_input) ? start->address % LARGEST_OUTPUT : 0;
}

// A section that users name may be an array that code walks, so it gets no padding that GNU ld would not put.
static Runs cut_runs(const Link *link, const Layout *layout) {
    Runs runs = {.layout = layout};
    for (uint32_t output = 0; output < layout->output_count; output++) {
        Members all = layout->outputs[output].members;
        size_t grain = output < STANDARD_OUTPUT_COUNT ? MEMBERS_PER_RUN : all.count;
        for (size_t first = 0; first < all.count; first += grain)
            PUSH(runs.list, (Run){output,
                                  {all.items + first, min_u64(grain, all.count - first)},
                                  .base = misalignment(link, &layout->outputs[output])});
    }
    return runs;
}

static void measure_task(void *context, size_t index) {
    Run *shared = &((Runs *)context)->list.items[index];
    Run run = {shared->output, shared->members, .all_flags = UINT32_MAX, .base = shared->base};
    uint64_t end = run.base;
    for (size_t i = 0; i < run.members.count; i++) {
        if (i + PREFETCH_DISTANCE < run.members.count)
            __builtin_prefetch(run.members.items[i + PREFETCH_DISTANCE], 1);
        InputSection *member = run.members.items[i];
        member->address = align_up(end, (uint64_t)1 << member->alignment_log2);
        end = min_u64(member->address + member->size, 2 * LARGEST_OUTPUT);
        run.any_flags |= member->flags;
        run.all_flags &= member->flags;
        run.alignment_log2 = (uint8_t)max_u64(run.alignment_log2, member->alignment_log2);
        run.has_data |= member->data != NULL;
    }
    run.size = end - run.base;
    *shared = run;
}

static void move_task(void *context, size_t index) {
    const Runs *runs = context;
    Run *run = &runs->list.items[index];
    uint64_t base = runs->layout->outputs[run->output].header.address + run->offset, shift = base - run->base;
    run->base = base;
    for (size_t i = 0; shift != 0 && i < run->members.count; i++)
        run->members.items[i]->address += shift;
}

static ElfSection initial_header(const Link *link, uint32_t output, const OutputSection *section) {
    if (output < STANDARD_OUTPUT_COUNT) {
        const OutputTraits *traits = &standard_outputs[output];
        return (ElfSection){.type = traits->type,
                            .flags = traits->flags,
                            .alignment = max_u64(traits->alignment, 1),
                            .entry_size = traits->entry_size};
    }
    const InputSection *first = section->first_input;
    if (!first)
        return (ElfSection){.alignment = 1};
    const ElfSection *model = &object_unit(link->resolution, first->object)->elf.sections[first->index];
    return (ElfSection){.type = model->type,
                        .flags = model->flags & (SHF_MERGE | SHF_STRINGS),
                        .alignment = 1,
                        .entry_size = model->entry_size};
}

static void derive_headers(const Link *link, Layout *layout, const Runs *runs) {
    const uint64_t inherited = SHF_ALLOC | SHF_WRITE | SHF_EXECINSTR | SHF_TLS | link->target->large_section_flag;
    for (uint32_t output = 0; output < layout->output_count; output++)
        layout->outputs[output].header = initial_header(link, output, &layout->outputs[output]);
    FOR_EACH (run, runs->list) {
        ElfSection *header = &layout->outputs[run->output].header;
        header->flags =
            (header->flags | (run->any_flags & inherited)) & (run->all_flags | ~(uint64_t)(SHF_MERGE | SHF_STRINGS));
        header->alignment = max_u64(header->alignment, (uint64_t)1 << run->alignment_log2);
        if (header->type == SHT_NOBITS && run->has_data)
            header->type = SHT_PROGBITS;
    }
    ElfSection *tdata = &layout->outputs[OUT_TDATA].header; // it starts the TLS segment
    tdata->alignment = max_u64(tdata->alignment, layout->outputs[OUT_TBSS].header.alignment);
}

static void sum_sizes(Layout *layout, const Runs *runs) {
    for (uint32_t output = 0; output < layout->output_count; output++)
        layout->outputs[output].header.size = layout->outputs[output].generated_size;
    FOR_EACH (run, runs->list) {
        ElfSection *header = &layout->outputs[run->output].header;
        run->offset = align_up(header->size, (uint64_t)1 << run->alignment_log2);
        header->size = run->offset + run->size;
        if (header->size >= LARGEST_OUTPUT)
            diag_fatal("section %s is too large", layout->outputs[run->output].name);
    }
}

// A size never shrinks, so that the rounds come to an end. Returns whether any grew.
static bool grow_generated(const Link *link, Layout *layout) {
    bool has_grown = false;
    for (uint32_t output = 0; output < STANDARD_OUTPUT_COUNT; output++) {
        OutputSection *section = &layout->outputs[output];
        uint64_t size = generator_of(output) ? generator_of(output)->size(link) : 0;
        if (size > section->generated_size) {
            section->header.size += size - section->generated_size;
            section->generated_size = size;
            has_grown = true;
        }
    }
    return has_grown;
}

static uint32_t present_index(const Layout *layout, uint32_t output) {
    return layout->outputs[output].is_present ? layout->outputs[output].index : 0;
}

ElfHeader describe_header(const Link *link) {
    const Options *options = link->options;
    // The kernel keeps to the base that a PIE is given only if it has the type of a fixed program.
    bool may_move = options->kind == OUTPUT_SHARED || (options->kind == OUTPUT_PIE && options->layout.image_base == 0);
    ElfHeader header = {.type = options->kind == OUTPUT_RELOCATABLE ? ET_REL
                                : may_move                          ? ET_DYN
                                                                    : ET_EXEC,
                        .machine = link->target->machine,
                        .flags = link->properties->header_flags};
    for (size_t i = 0; i < link->resolution->objects.count; i++)
        if (link->bindings->of[i].uses_gnu_abi)
            header.ident[EI_OSABI] = ELFOSABI_GNU;
    return header;
}

static void describe_image(const Link *link, Layout *layout, uint64_t loaded_end) {
    ElfImage *image = &layout->image;
    image->sections.count = 0;
    image->header = describe_header(link);
    uint32_t first_unloaded = 1;
    FOR_EACH (output, layout->order) {
        OutputSection *section = &layout->outputs[*output];
        const Generator *generator = generator_of(*output);
        if (!section->is_present)
            continue;
        section->header.link =
            *output < STANDARD_OUTPUT_COUNT ? present_index(layout, standard_outputs[*output].link) : 0;
        if (section->header.type == SHT_RELA && section->header.link == 0) // a static program has no .dynsym
            section->header.link = present_index(layout, OUT_SYMTAB);
        section->header.info = generator && generator->info ? generator->info(link) : 0;
        if (section->header.type == SHT_RELA && section->header.info != 0)
            section->header.flags |= SHF_INFO_LINK;
        ElfSection header = section->header;
        if (header.address != 0) // an option may have given it
            header.alignment = min_u64(header.alignment, header.address & -header.address);
        elf_image_add_section(image, section->name, header);
        first_unloaded += (section->header.flags & SHF_ALLOC) != 0;
    }
    if (link->emitted)
        add_emitted_tables(layout);
    layout->file_size = elf_image_finish(image, first_unloaded, loaded_end);
    copy_file_offsets(layout);
}

void copy_file_offsets(Layout *layout) {
    FOR_EACH (output, layout->order)
        if (layout->outputs[*output].is_present)
            layout->outputs[*output].header.offset =
                layout->image.sections.items[layout->outputs[*output].index].header.offset;
    FOR_EACH (segment, layout->image.segments)
        if (segment->type >= PT_LOPROC && segment->type <= PT_HIPROC) // the target's, for its attributes
            segment->offset = layout->outputs[OUT_ATTRIBUTES].header.offset;
}

// Returns where the loaded sections end in the file.
static uint64_t place_sections(const Link *link, Layout *layout) {
    Runs runs = cut_runs(link, layout);
    parallel_for(runs.list.count, measure_task, &runs);
    derive_headers(link, layout, &runs);
    sum_sizes(layout, &runs);
    grow_generated(link, layout);

    uint64_t loaded_end;
    unsigned rounds = 0;
    do {
        if (++rounds > MOST_ROUNDS)
            diag_fatal("the layout does not settle");
        sum_sizes(layout, &runs);
        order_outputs(link, layout);
        loaded_end = place_segments(link, layout);
        parallel_for(runs.list.count, move_task, &runs);
        layout->has_addresses = true;
    } while (grow_generated(link, layout));
    return loaded_end;
}

// A repeat changes no order, so what follows another section is sorted only the first time.
void assign_layout(const Link *link, Layout *layout) {
    bool is_repeat = layout->has_addresses;
    uint64_t loaded_end = place_sections(link, layout);
    if (!is_repeat && follow_link_order(link, layout))
        loaded_end = place_sections(link, layout);
    describe_image(link, layout, loaded_end);
    check_blank_space(link, layout->file_size);
}
