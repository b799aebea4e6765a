#include "output/writer.h"

#include "diag.h"
#include "output/section_writer.h"
#include "output/thunk_writer.h"
#include "relocatable/emitted.h"
#include "report/timing.h"
#include "sort.h"
#include "synthetic/generated.h"
#include "synthetic/notes.h"

// The work of one task: a run of members, a slice of one, or else one part of what a generator makes.
typedef struct {
    uint32_t output;
    Members members;
    uint64_t begin, end; // addresses
    const Slice *slice;
    size_t part;
} Job;

typedef struct {
    const Link *link;
    VECTOR(Job) jobs;
    uint64_t listed_end; // the address up to which the present section has jobs
} Writer;

static void list_generated_parts(Writer *writer, uint32_t output) {
    const Link *link = writer->link;
    const Generator *generator = generator_of(output);
    if (link->layout->outputs[output].generated_size == 0)
        return;
    size_t count = generator->part_count ? generator->part_count(link) : generator->write || generator->write_part;
    for (size_t part = 0; part < count; part++)
        PUSH(writer->jobs, (Job){output, .part = part});
}

static uint32_t code_fill_of(const Link *link, uint32_t output) {
    return link->layout->outputs[output].header.flags & SHF_EXECINSTR ? link->target->code_fill : 0;
}

// A gap of zeros before a job belongs to none, since alignment can make it vast.
static void add_job(Writer *writer, Job job) {
    if (code_fill_of(writer->link, job.output) != 0)
        job.begin = writer->listed_end;
    writer->listed_end = job.end;
    PUSH(writer->jobs, job);
}

static void add_run(Writer *writer, uint32_t output, Members run) {
    if (run.count != 0)
        add_job(writer, (Job){output, run, run.items[0]->address,
                              run.items[run.count - 1]->address + run.items[run.count - 1]->size});
}

static void add_slices(Writer *writer, uint32_t output, InputSection **member) {
    uint64_t address = (*member)->address;
    Slices slices = cut_into_slices(*member);
    FOR_EACH (slice, slices)
        add_job(writer, (Job){output, {member, 1}, address + slice->begin, address + slice->end, slice});
    writer->listed_end = address + (*member)->size;
}

// Only the last member of a run can be larger than a piece.
static void list_member_runs(Writer *writer, uint32_t output) {
    const OutputSection *section = &writer->link->layout->outputs[output];
    if (!section->is_present || section->header.type == SHT_NOBITS)
        return;
    writer->listed_end = section->header.address + section->generated_size;
    for (Members rest = section->compressed.count ? section->compressed : section->members; rest.count != 0;) {
        size_t count = FIRST_WHERE(i, rest.count, rest.items[i]->address - rest.items[0]->address >= OUTPUT_PIECE);
        bool is_sliced = can_be_sliced(writer->link->target, rest.items[count - 1]);
        add_run(writer, output, (Members){rest.items, count - is_sliced});
        if (is_sliced)
            add_slices(writer, output, &rest.items[count - 1]);
        rest = (Members){rest.items + count, rest.count - count};
    }
}

static void write_run(const Link *link, Draft *draft, const Job *job) {
    const ElfSection *header = &link->layout->outputs[job->output].header;
    uint8_t *contents = draft_part(draft, job->output, job->begin - header->address, job->end - job->begin);
    if (job->slice) {
        size_t gap = job->members.items[0]->address + job->slice->begin - job->begin;
        fill_gap(contents, gap, code_fill_of(link, job->output));
        write_slice(link, job->members.items[0], *job->slice, contents + gap);
    } else {
        write_members(link, job->members, job->begin, contents, code_fill_of(link, job->output));
    }
    if (link->layout->thunks && (header->flags & SHF_ALLOC))
        write_detour_branches(link, job->begin, job->end, contents);
}

static void write_job(void *context, Draft *draft, size_t index) {
    const Link *link = ((const Writer *)context)->link;
    const Job *job = &((const Writer *)context)->jobs.items[index];
    const OutputSection *section = &link->layout->outputs[job->output];
    const Generator *generator = generator_of(job->output);
    if (job->members.count != 0)
        write_run(link, draft, job);
    else if (generator->write)
        generator->write(link, draft_part(draft, job->output, 0, section->generated_size));
    else
        generator->write_part(link, draft, job->part);
}

static void write_headers(void *context, Draft *draft, size_t index) {
    (void)index;
    const Layout *layout = ((const Writer *)context)->link->layout;
    const ElfImage *image = &layout->image;
    uint64_t tail = elf_image_tail_offset(image);
    elf_image_write_head(image, draft_range(draft, 0, elf_headers_size(image->segments.count)));
    elf_image_write_tail(image, draft_range(draft, tail, layout->file_size - tail));
}

static void write_build_id(const Canvas *canvas) {
    const OutputSection *note = &canvas->link->layout->outputs[OUT_BUILD_ID];
    if (note->generated_size == 0)
        return;
    size_t size = build_id_size(canvas->link->options);
    uint8_t *id = NEW_ARRAY(uint8_t, size);
    build_id_write(canvas->link->options, canvas->digests.items, canvas->digests.count, id);
    output_file_put(canvas->file, note->header.offset + GNU_NOTE_HEADER_SIZE, (Bytes){id, size});
}

static OutputFile *create_file(const char *path, uint64_t size, mode_t mode) {
    OutputFile *file;
    Error error = output_file_create(path, size, mode, &file);
    if (error)
        diag_fatal("cannot create %s: %s", path, error);
    phase_done("create");
    return file;
}

static void commit_file(const char *path, OutputFile *file) {
    diag_checkpoint();
    Error error = output_file_commit(file);
    if (error)
        diag_fatal("cannot write %s: %s", path, error);
    phase_done("commit");
}

void write_file(const char *path, uint64_t size, mode_t mode, FileFiller *filler, void *context) {
    OutputFile *file = create_file(path, size, mode);
    filler(context, output_file_contents(file));
    commit_file(path, file);
}

// The generators come first, since some of their tasks are long.
void write_output(const Link *link) {
    Canvas canvas = {link, create_file(link->options->output, link->layout->file_size, 0777)};
    Writer writer = {.link = link};
    for (uint32_t output = 0; output < STANDARD_OUTPUT_COUNT; output++)
        list_generated_parts(&writer, output);
    FOR_EACH (output, link->layout->order)
        list_member_runs(&writer, *output);
    canvas_fill(&canvas, writer.jobs.count, write_job, &writer);
    if (link->emitted)
        write_emitted_relocations(&canvas);
    canvas_fill(&canvas, 1, write_headers, &writer);
    write_build_id(&canvas);
    phase_done("write");
    commit_file(link->options->output, canvas.file);
}
