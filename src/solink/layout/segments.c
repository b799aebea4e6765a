#include "layout/segments.h"

#include "diag.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_SEGMENTS = 0xfffe };

// The sections of one PT_LOAD, as places in Layout.order.
typedef struct {
    size_t begin, end;
    uint32_t permissions;
    bool has_relro;
    uint64_t relro_size;
    const SectionStart *start; // if an option gives its address
    bool is_aside;             // what follows goes on from where it would have without this one
    ElfSegment segment;
} Load;

typedef struct {
    const Link *link;
    Layout *layout;
    uint64_t page_size;
    uint64_t shared_flags; // under -n and -N, sections have each other's permissions
    VECTOR(Load) loads;
} Planner;

static OutputSection *section_in_order(const Planner *planner, size_t position) {
    return &planner->layout->outputs[planner->layout->order.items[position]];
}

static uint32_t permissions_of(const Planner *planner, const OutputSection *section) {
    uint64_t flags = section->header.flags | planner->shared_flags;
    return PF_R | (flags & SHF_WRITE ? PF_W : 0) | (flags & SHF_EXECINSTR ? PF_X : 0);
}

static uint64_t shared_flags(const LayoutOptions *options, const Layout *layout) {
    uint64_t flags = options->writable_text ? SHF_WRITE : 0;
    for (uint32_t output = 0; options->unpaged && output < layout->output_count; output++)
        flags |= layout->outputs[output].is_present ? layout->outputs[output].header.flags : 0;
    return flags;
}

static const SectionStart *given_start(const Planner *planner, const OutputSection *section) {
    return find_section_start(&planner->link->options->layout, section->name);
}

// The zeros of TLS exist only in each thread's block, and take no room in the image.
static bool takes_room(const OutputSection *section) {
    return section->is_present && !(section->header.type == SHT_NOBITS && (section->header.flags & SHF_TLS));
}

static void group_into_loads(Planner *planner) {
    PUSH(planner->loads, (Load){.permissions = permissions_of(planner, &(OutputSection){0})});
    bool is_after_zeros = false;
    for (size_t i = 0; i < planner->layout->order.count; i++) {
        const OutputSection *section = section_in_order(planner, i);
        if (section->is_present && !(section->header.flags & SHF_ALLOC))
            break;
        const Load *last = &planner->loads.items[planner->loads.count - 1];
        Load own = {i, i, permissions_of(planner, section),
                    .start = section->is_present ? given_start(planner, section) : NULL};
        own.is_aside = own.start && planner->layout->order.items[i] >= STANDARD_OUTPUT_COUNT;
        if (section->is_present && (own.permissions != last->permissions || own.start || last->is_aside ||
                                    (is_after_zeros && section->header.type != SHT_NOBITS)))
            PUSH(planner->loads, own);
        Load *load = &planner->loads.items[planner->loads.count - 1];
        load->end = i + 1;
        if (takes_room(section)) {
            is_after_zeros = section->header.type == SHT_NOBITS;
            load->has_relro |= section->is_relro;
        }
    }
}

// A segment's address and its offset in the file must agree modulo its alignment.
static void start_load(const Planner *planner, Load *load, uint64_t address, uint64_t offset) {
    uint64_t alignment = planner->page_size;
    for (size_t i = load->begin; i < load->end; i++)
        if (section_in_order(planner, i)->is_present)
            alignment = max_u64(alignment, section_in_order(planner, i)->header.alignment);

    if (load->start) {
        alignment = planner->page_size;
        address = load->start->address;
        offset += (address - offset) & (alignment - 1);
    } else if (load != planner->loads.items) {
        bool borders_code = (load->permissions | load[-1].permissions) & PF_X;
        if (borders_code && planner->link->options->layout.separate_code == ON)
            offset = align_up(offset, planner->page_size);
        offset =
            align_up(offset, min_u64(section_in_order(planner, load->begin)->header.alignment, planner->page_size));
        address = align_up(address, planner->page_size);
        address += (offset - address) & (alignment - 1);
    } else if (address != 0) {
        alignment = min_u64(alignment, address & -address);
    }
    load->segment = (ElfSegment){PT_LOAD, load->permissions, offset, address, address, .alignment = alignment};
}

// The loader protects whole pages, so the part that is read-only after relocation is padded to one.
static void end_relro(const Planner *planner, Load *load) {
    if (!load->has_relro || load->relro_size != 0)
        return;
    uint64_t given = planner->link->options->layout.common_page_size;
    uint64_t page_size = min_u64(given ? given : planner->link->target->common_page_size, planner->page_size);
    ElfSegment *segment = &load->segment;
    load->relro_size = align_up(segment->address + segment->memory_size, page_size) - segment->address;
    segment->file_size = segment->memory_size = load->relro_size;
}

static void fill_load(const Planner *planner, Load *load, uint64_t headers_size) {
    ElfSegment *segment = &load->segment;
    segment->file_size = segment->memory_size = headers_size;
    load->relro_size = 0;
    for (size_t i = load->begin; i < load->end; i++) {
        OutputSection *section = section_in_order(planner, i);
        ElfSection *header = &section->header;
        if (section->is_present && !section->is_relro)
            end_relro(planner, load);
        uint64_t address = segment->address + segment->memory_size;
        if (section->is_present && !(load->start && i == load->begin))
            address = align_up(address, header->alignment);
        header->address =
            section->is_present || (header->flags & SHF_ALLOC) || section->members.count == 0 ? address : 0;
        header->offset =
            segment->offset +
            (header->type == SHT_NOBITS && takes_room(section) ? segment->file_size : address - segment->address);
        if (takes_room(section))
            segment->memory_size = address + header->size - segment->address;
        if (takes_room(section) && header->type != SHT_NOBITS)
            segment->file_size = segment->memory_size;
    }
    end_relro(planner, load);
}

static uint64_t place_loads(const Planner *planner, uint64_t base, uint64_t headers_size) {
    uint64_t address = base, offset = 0;
    FOR_EACH (load, planner->loads) {
        start_load(planner, load, address, offset);
        fill_load(planner, load, load == planner->loads.items ? headers_size : 0);
        address = load->is_aside ? address : load->segment.address + load->segment.memory_size;
        offset = load->segment.offset + load->segment.file_size;
    }
    return offset;
}

static void cover(ElfSegment *segment, const ElfSection *section) {
    if (segment->alignment == 0)
        *segment =
            (ElfSegment){segment->type, segment->flags, section->offset, section->address, section->address, 0, 0, 1};
    segment->memory_size = section->address + section->size - segment->address;
    if (section->type != SHT_NOBITS)
        segment->file_size = segment->memory_size;
    segment->alignment = max_u64(segment->alignment, section->alignment);
}

// A segment that covers those of the output sections from `first` to `last` that exist.
static ElfSegment add_segment(Layout *layout, uint32_t type, uint32_t permissions, StandardOutput first,
                              StandardOutput last) {
    ElfSegment segment = {.type = type, .flags = permissions};
    for (uint32_t output = first; output <= last; output++)
        if (layout->outputs[output].is_present)
            cover(&segment, &layout->outputs[output].header);
    if (segment.alignment != 0)
        PUSH(layout->image.segments, segment);
    return segment;
}

// Readers step through a note segment by its alignment, so each holds notes of one alignment.
static void add_notes(const Planner *planner) {
    ElfImage *image = &planner->layout->image;
    const ElfSection *previous = NULL;
    for (size_t i = 0; i < planner->layout->order.count; i++) {
        const OutputSection *section = section_in_order(planner, i);
        if (!section->is_present)
            continue;
        bool is_note = section->header.type == SHT_NOTE && (section->header.flags & SHF_ALLOC);
        if (is_note && (!previous || previous->alignment != section->header.alignment ||
                        previous->flags != section->header.flags || given_start(planner, section)))
            PUSH(image->segments, (ElfSegment){.type = PT_NOTE, .flags = PF_R});
        if (is_note)
            cover(&image->segments.items[image->segments.count - 1], &section->header);
        previous = is_note ? &section->header : NULL;
    }
}

static int compare_addresses(const void *left, const void *right) {
    const ElfSegment *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

// The loader wants PT_PHDR and PT_INTERP first, and the PT_LOADs by rising address.
static void list_segments(const Planner *planner) {
    Layout *layout = planner->layout;
    ElfImage *image = &layout->image;
    uint64_t table_size = image->segments.count * sizeof(ElfSegment), table = layout->image_base + sizeof(ElfHeader);
    image->segments.count = 0;
    if (layout->outputs[OUT_INTERP].is_present)
        PUSH(image->segments, (ElfSegment){PT_PHDR, PF_R, sizeof(ElfHeader), table, table, table_size, table_size, 8});
    add_segment(layout, PT_INTERP, PF_R, OUT_INTERP, OUT_INTERP);
    FOR_EACH (load, planner->loads)
        PUSH(image->segments, load->segment);
    qsort(image->segments.items + image->segments.count - planner->loads.count, planner->loads.count,
          sizeof(ElfSegment), compare_addresses);

    add_segment(layout, PT_DYNAMIC, PF_R | PF_W, OUT_DYNAMIC, OUT_DYNAMIC);
    add_notes(planner);
    layout->tls = add_segment(layout, PT_TLS, PF_R, OUT_TDATA, OUT_TBSS);
    add_segment(layout, PT_GNU_PROPERTY, PF_R, OUT_PROPERTY_NOTE, OUT_PROPERTY_NOTE);
    add_segment(layout, PT_GNU_EH_FRAME, PF_R, OUT_EH_FRAME_HDR, OUT_EH_FRAME_HDR);
    if (layout->outputs[OUT_ATTRIBUTES].is_present) // it gets its offset with the sections that are not loaded
        PUSH(image->segments, (ElfSegment){planner->link->target->attributes_segment_type, PF_R,
                                           .file_size = layout->outputs[OUT_ATTRIBUTES].header.size, .alignment = 1});
    PUSH(image->segments, (ElfSegment){PT_GNU_STACK, PF_R | PF_W | (has_executable_stack(planner->link) ? PF_X : 0),
                                       .memory_size = planner->link->options->layout.stack_size, .alignment = 16});
    FOR_EACH (load, planner->loads) {
        const ElfSegment *own = &load->segment;
        if (load->has_relro)
            PUSH(image->segments, (ElfSegment){PT_GNU_RELRO, PF_R, own->offset, own->address, own->address,
                                               load->relro_size, load->relro_size, 1});
    }
}

static const ElfSegment *find_overlap(const Planner *planner) {
    const ElfSegment *previous = NULL;
    uint64_t grain = planner->link->options->layout.unpaged ? 1 : planner->page_size;
    FOR_EACH (segment, planner->layout->image.segments) {
        if (segment->type != PT_LOAD || segment->memory_size == 0)
            continue;
        if (previous && previous->address + previous->memory_size > (segment->address & -grain))
            return segment;
        previous = segment;
    }
    return NULL;
}

// If an option puts a section where the headers and their neighbours would be, those move below it.
static uint64_t base_below_given_starts(const Planner *planner) {
    uint64_t base = planner->layout->image_base;
    FOR_EACH (load, planner->loads) {
        if (load->start) {
            uint64_t room =
                align_up(load[-1].segment.address + load[-1].segment.memory_size - base, planner->page_size);
            uint64_t limit = load->start->address & -planner->page_size;
            return limit >= room ? limit - room : base;
        }
    }
    return base;
}

uint64_t place_segments(const Link *link, Layout *layout) {
    const LayoutOptions *options = &link->options->layout;
    Planner planner = {link, layout, options->max_page_size ? options->max_page_size : link->target->max_page_size,
                       shared_flags(options, layout)};
    layout->image_base = options->has_image_base                  ? options->image_base
                         : is_position_independent(link->options) ? 0
                                                                  : link->target->image_base;
    layout->image_base = align_up(layout->image_base, planner.page_size);
    group_into_loads(&planner);

    list_segments(&planner); // only to count them
    if (layout->image.segments.count > MOST_SEGMENTS)
        diag_fatal("too many segments: the limit is %d", MOST_SEGMENTS);
    uint64_t headers_size = elf_headers_size(layout->image.segments.count);
    uint64_t end = place_loads(&planner, layout->image_base, headers_size);
    list_segments(&planner);
    if (find_overlap(&planner) && !options->has_image_base) {
        layout->image_base = base_below_given_starts(&planner);
        end = place_loads(&planner, layout->image_base, headers_size);
        list_segments(&planner);
    }
    if (find_overlap(&planner))
        diag_fatal("the addresses given to sections make two segments share the page of 0x%" PRIx64,
                   find_overlap(&planner)->address);
    layout->thread_pointer = link->target->thread_pointer(&layout->tls);
    layout->global_pointer = link->target->global_pointer ? link->target->global_pointer(link) : 0;
    return end;
}
