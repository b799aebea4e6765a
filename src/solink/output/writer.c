#include "output/writer.h"

#include "diag.h"
#include "output/build_id.h"
#include "output/section_writer.h"
#include "output_file.h"
#include "parallel.h"
#include "relocatable/emitted.h"
#include "report/timing.h"
#include "synthetic/generated.h"
#include "synthetic/notes.h"

// A piece fits the cache, where it is hashed as soon as it is written. In a large file, a task takes the pieces of one
// huge page, so that no thread waits while another has the kernel clear it.
#define PIECE_SIZE (128 * KIB)
#define HUGE_PAGE (2 * MIB)
#define LARGE_FILE (32 * MIB)

// A range of the file. If it has members, they fill it; otherwise generators or the headers do.
typedef struct {
    uint64_t begin, end;
    const OutputSection *section;
    Members members;
} Piece;

typedef struct {
    uint32_t output;   // whose generator to call; OUT_NONE for pieces
    size_t begin, end; // the generator's task, or the pieces
} Job;

typedef struct {
    const Link *link;
    uint8_t *file;
    VECTOR(Piece) member_pieces, other_pieces;
    Digest *digests; // of the first, then of the second; NULL if none are wanted
    VECTOR(Job) jobs;
} Writer;

static uint64_t file_offset(const OutputSection *section, const InputSection *member) {
    return section->header.offset + (member->address - section->header.address);
}

// The first member that starts at or after `offset`.
static size_t member_from(const OutputSection *section, Members all, size_t low, uint64_t offset) {
    for (size_t high = all.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (file_offset(section, all.items[middle]) < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void cut_members(Writer *writer, const OutputSection *section) {
    Members all = section->compressed.count ? section->compressed : section->members;
    for (size_t first = 0, next; first < all.count; first = next) {
        uint64_t begin = file_offset(section, all.items[first]);
        next = member_from(section, all, first, align_up(begin + 1, PIECE_SIZE));
        uint64_t end =
            next < all.count ? file_offset(section, all.items[next]) : section->header.offset + section->header.size;
        PUSH(writer->member_pieces, (Piece){begin, end, section, {all.items + first, next - first}});
    }
}

static void cut_others(Writer *writer, uint64_t begin, uint64_t end) {
    for (; begin < end; begin += PIECE_SIZE)
        PUSH(writer->other_pieces, (Piece){begin, min_u64(begin + PIECE_SIZE, end), NULL, {0}});
}

static void cut_file(Writer *writer) {
    const Layout *layout = writer->link->layout;
    FOR_EACH (output, layout->order)
        if (layout->outputs[*output].is_present && layout->outputs[*output].header.type != SHT_NOBITS)
            cut_members(writer, &layout->outputs[*output]);
    uint64_t covered = 0;
    FOR_EACH (piece, writer->member_pieces) {
        cut_others(writer, covered, piece->begin);
        covered = piece->end;
    }
    cut_others(writer, covered, layout->file_size);
}

// The generators come first, since some of their tasks are long.
static void list_jobs(Writer *writer) {
    const Link *link = writer->link;
    for (uint32_t output = 0; output < STANDARD_OUTPUT_COUNT; output++) {
        const Generator *generator = generator_of(output);
        if (link->layout->outputs[output].generated_size == 0 || !generator->write)
            continue;
        for (size_t task = 0, count = generator->task_count ? generator->task_count(link) : 1; task < count; task++)
            PUSH(writer->jobs, (Job){output, task, task + 1});
    }
    uint64_t span = link->layout->file_size >= LARGE_FILE ? HUGE_PAGE : PIECE_SIZE;
    const Piece *pieces = writer->member_pieces.items;
    for (size_t first = 0, next = 0; first < writer->member_pieces.count; first = next) {
        while (next < writer->member_pieces.count && pieces[next].begin / span == pieces[first].begin / span)
            next++;
        PUSH(writer->jobs, (Job){OUT_NONE, first, next});
    }
}

static void hash_piece(const Writer *writer, const Piece *piece, size_t number) {
    if (writer->digests)
        build_id_hash_piece(writer->link->options, (Bytes){writer->file + piece->begin, piece->end - piece->begin},
                            &writer->digests[number]);
}

static void write_task(void *context, size_t index) {
    const Writer *writer = context;
    const Link *link = writer->link;
    Job job = writer->jobs.items[index];
    if (job.output != OUT_NONE) {
        generator_of(job.output)
            ->write(link, writer->file + link->layout->outputs[job.output].header.offset, job.begin);
        return;
    }
    for (size_t i = job.begin; i < job.end; i++) {
        const Piece *piece = &writer->member_pieces.items[i];
        const ElfSection *header = &piece->section->header;
        write_members(link, piece->members, writer->file + piece->begin,
                      header->flags & SHF_EXECINSTR ? link->target->code_fill : 0,
                      header->address + (piece->end - header->offset));
        hash_piece(writer, piece, i);
    }
}

static void hash_task(void *context, size_t index) {
    const Writer *writer = context;
    hash_piece(writer, &writer->other_pieces.items[index], writer->member_pieces.count + index);
}

static void fill(void *context, uint8_t *file) {
    Writer *writer = context;
    writer->file = file;
    const Link *link = writer->link;
    cut_file(writer);
    list_jobs(writer);
    size_t piece_count = writer->member_pieces.count + writer->other_pieces.count;
    if (build_id_hashes_contents(link->options))
        writer->digests = NEW_ARRAY(Digest, piece_count);
    parallel_for(writer->jobs.count, write_task, writer);
    if (link->emitted)
        write_emitted_relocations(link, file);
    elf_image_write_headers(&link->layout->image, writer->file);
    phase_done("write");

    if (writer->digests)
        parallel_for(writer->other_pieces.count, hash_task, writer);
    if (link->layout->outputs[OUT_BUILD_ID].generated_size != 0)
        build_id_write(link->options, writer->digests, piece_count,
                       writer->file + link->layout->outputs[OUT_BUILD_ID].header.offset + GNU_NOTE_HEADER_SIZE);
    phase_done("build id");
}

void write_file(const char *path, uint64_t size, mode_t mode, FileFiller *filler, void *context) {
    OutputFile file;
    Error error = output_file_create(path, size, mode, &file);
    if (error)
        diag_fatal("cannot create %s: %s", path, error);
    phase_done("create");
    filler(context, file.data);
    diag_checkpoint();

    error = output_file_commit(&file);
    if (error)
        diag_fatal("cannot write %s: %s", path, error);
    phase_done("commit");
}

void write_output(const Link *link) {
    write_file(link->options->output, link->layout->file_size, 0777, fill, &(Writer){.link = link});
}
