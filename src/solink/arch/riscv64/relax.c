// Which bytes of code can go. The assembler emits the longest form of everything, and marks what may be shortened.
#include "arch/riscv64/riscv64.h"

#include "diag.h"

enum { CALL_SIZE = 8, JUMP_SIZE = 4, COMPRESSED_SIZE = 2 };

typedef struct {
    Cutter *cutter;
    const Link *link;
    const uint32_t *ids;
    bool may_compress;
} Relaxer;

// Only a program at a fixed address sets gp, and then only if its start-up code asks the linker for the value.
bool riscv64_may_use_global_pointer(const Link *link) {
    const Options *options = link->options;
    return options->kind == OUTPUT_EXECUTABLE && link->linker_symbols->has_global_pointer &&
           !link->properties->reserves_global_pointer && !options->layout.no_relax && !options->machine.no_relax_gp;
}

static uint64_t magnitude(uint64_t value) {
    return (int64_t)value < 0 ? -value : value;
}

// No less than the distance of the call will be in the end; UINT64_MAX if that is not known.
static uint64_t call_distance(const Relaxer *relaxer, const ElfRela *relocation) {
    const Link *link = relaxer->link;
    const InputSection *section = relaxer->cutter->section;
    uint32_t id = relaxer->ids[relocation->symbol], entry = link->slots->places[id].plt;
    const Binding *binding = &link->bindings->symbols[id];
    if (entry == 0 && (link->bindings->reach[id] != REACH_LOCAL || (binding->flags & BINDING_AT_ANCHOR) ||
                       !is_live_code(binding->section)))
        return UINT64_MAX;

    uint32_t output = entry != 0 ? OUT_PLT : binding->section->output;
    uint64_t drift = relaxer->cutter->code_drift;
    if (output == section->output)
        drift = entry == 0 && binding->section == section ? 0 : link->layout->outputs[output].header.alignment;
    else if (!is_steady_code(link, output) || !is_steady_code(link, section->output))
        return UINT64_MAX;
    uint64_t destination = entry != 0 ? plt_entry_address(link, entry - 1) : definition_address(link, id);
    uint64_t distance = magnitude(destination - (section->address + relocation->offset));
    return (distance | magnitude((uint64_t)relocation->addend)) >> 32
               ? UINT64_MAX
               : distance + magnitude((uint64_t)relocation->addend) + drift;
}

// "auipc; jalr" becomes "jal", or "c.j" if it saves no return address.
static void relax_call(const Relaxer *relaxer, const ElfRela *relocation) {
    uint64_t distance = call_distance(relaxer, relocation);
    bool is_tail_call = riscv64_rd(load32(relaxer->cutter->section->data + relocation->offset + 4)) == RV_ZERO;
    if (distance < 2 * KIB && is_tail_call && relaxer->may_compress)
        cut(relaxer->cutter, relocation->offset + COMPRESSED_SIZE, CALL_SIZE - COMPRESSED_SIZE);
    else if (distance < MIB)
        cut(relaxer->cutter, relocation->offset + JUMP_SIZE, CALL_SIZE - JUMP_SIZE);
}

// Compilers use one upper half for several fields of a variable, as far as its alignment keeps them from carrying.
// So there must be that much room around it too.
static bool is_near_global_pointer(const Relaxer *relaxer, const ElfRela *relocation) {
    const Link *link = relaxer->link;
    uint32_t id = relaxer->ids[relocation->symbol];
    const InputSection *section = link->bindings->symbols[id].section;
    Reach reach = link->bindings->reach[id];
    if ((reach != REACH_LOCAL && reach != REACH_MERGED) || !is_live(section) || !is_steady_data(link, section->output))
        return false;

    // A merged constant has no address yet, and may go anywhere in its output section.
    const ElfSection *output = &link->layout->outputs[section->output].header;
    bool is_merged = section->kind != SECTION_PLAIN;
    uint64_t first = (is_merged ? output->address : definition_address(link, id)) + (uint64_t)relocation->addend;
    uint64_t last = first + (is_merged ? output->size : 0), room = 2 * relaxer->cutter->data_drift;
    first -= reach == REACH_MERGED ? (uint64_t)relocation->addend : 0;
    return fits_signed(first - room - link->layout->global_pointer, 12) &&
           fits_signed(last + room - link->layout->global_pointer, 12);
}

// No cut can change an offset within the TLS segment.
static bool is_near_thread_pointer(const Relaxer *relaxer, const ElfRela *relocation) {
    const Link *link = relaxer->link;
    uint32_t id = relaxer->ids[relocation->symbol];
    const InputSection *section = link->bindings->symbols[id].section;
    return link->bindings->reach[id] == REACH_LOCAL_TLS && section->kind == SECTION_PLAIN &&
           (section->flags & SHF_TLS) &&
           fits_signed(definition_address(link, id) + (uint64_t)relocation->addend - link->layout->thread_pointer, 12);
}

static void relax(const Relaxer *relaxer, const ElfRela *relocation) {
    uint32_t type = relocation->type;
    if (type == R_RISCV_CALL || type == R_RISCV_CALL_PLT) {
        relax_call(relaxer, relocation);
    } else if (type == R_RISCV_HI20 || type == R_RISCV_PCREL_HI20) {
        if (riscv64_may_use_global_pointer(relaxer->link) && is_near_global_pointer(relaxer, relocation))
            cut(relaxer->cutter, relocation->offset, sizeof(uint32_t));
    } else if (type == R_RISCV_TPREL_HI20 || type == R_RISCV_TPREL_ADD) {
        if (is_near_thread_pointer(relaxer, relocation))
            cut(relaxer->cutter, relocation->offset, sizeof(uint32_t));
    }
}

// The addend is the size of the padding that the assembler put, which is enough for the worst case.
static bool trim_padding(Cutter *cutter, const ElfRela *relocation) {
    InputSection *section = cutter->section;
    uint64_t size = (uint64_t)relocation->addend;
    if (relocation->offset < cutter->end || !range_fits(relocation->offset, size, section->size) || size > INT32_MAX)
        return false;
    unsigned alignment_log2 = log2_up(size + 1);
    uint64_t needed = -(relocation->offset - cutter->cut_size) & (((uint64_t)1 << alignment_log2) - 1);
    section->alignment_log2 = (uint8_t)max_u64(section->alignment_log2, alignment_log2);
    if (needed < size)
        cut(cutter, relocation->offset + needed, size - needed);
    return needed <= size;
}

// Returns the padding that has turned out too short, or NULL.
static const ElfRela *cut_section(const Relaxer *relaxer) {
    const Link *link = relaxer->link;
    const InputSection *section = relaxer->cutter->section;
    bool may_relax = !link->options->layout.no_relax;
    for (const ElfRela *relocation = section->relocations, *end = relocation + section->relocation_count;
         relocation != end; relocation++) {
        if (relocation->type == R_RISCV_ALIGN && !trim_padding(relaxer->cutter, relocation))
            return relocation;
        if (may_relax && riscv64_is_relaxable(relocation, end) && relocation->offset >= relaxer->cutter->end &&
            range_fits(relocation->offset, relocation_type(link->target, relocation->type)->size, section->size))
            relax(relaxer, relocation);
    }
    return NULL;
}

// A part of an object may have been assembled without compressed instructions, and so with less padding.
void riscv64_choose_cuts(Cutter *cutter) {
    const Link *link = cutter->link;
    const InputSection *section = cutter->section;
    Relaxer relaxer = {cutter, link, link->bindings->of[section->object].ids,
                       object_unit(link->resolution, section->object)->elf.header.flags & EF_RISCV_RVC};
    const ElfRela *fault = cut_section(&relaxer);
    if (fault && relaxer.may_compress) {
        undo_cuts(cutter);
        relaxer.may_compress = false;
        fault = cut_section(&relaxer);
    }
    if (fault)
        diag_error("%s: the padding of R_RISCV_ALIGN cannot align what follows it",
                   section_location(link, section, fault->offset));
}

uint32_t riscv64_shortened_type(uint32_t type, uint64_t size) {
    if (type != R_RISCV_CALL && type != R_RISCV_CALL_PLT)
        return size == 0 ? R_RISCV_NONE : type;
    return size == COMPRESSED_SIZE ? R_RISCV_RVC_JUMP : size == JUMP_SIZE ? R_RISCV_JAL : type;
}
