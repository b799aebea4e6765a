#include "synthetic/notes.h"

#include "output/build_id.h"
#include "resolve/resolution.h"
#include "synthetic/generated.h"

#define STAMP "Linker: solink " PROJECT_VERSION

uint8_t *write_note_header(uint8_t *note, const char owner[4], uint32_t type, size_t size) {
    store32(note, 4);
    store32(note + 4, size);
    store32(note + 8, type);
    memcpy(note + 12, owner, 4);
    return note + GNU_NOTE_HEADER_SIZE;
}

static const char *interpreter(const Link *link) {
    const Options *options = link->options;
    if (!link->resolution->is_dynamic || options->kind == OUTPUT_SHARED || options->dynamic.no_interpreter)
        return NULL;
    return options->dynamic.interpreter ? options->dynamic.interpreter : link->target->interpreter;
}

static uint64_t interpreter_size(const Link *link) {
    return interpreter(link) ? strlen(interpreter(link)) + 1 : 0;
}

static void write_interpreter(const Link *link, uint8_t *contents) {
    memcpy(contents, interpreter(link), interpreter_size(link));
}

static uint64_t build_id_note_size(const Link *link) {
    size_t size = build_id_size(link->options);
    return size ? GNU_NOTE_HEADER_SIZE + align_up(size, 4) : 0;
}

// The id itself comes last, since it is a digest of all else.
static void write_build_id_note(const Link *link, uint8_t *contents) {
    write_note_header(contents, "GNU", NT_GNU_BUILD_ID, build_id_size(link->options));
}

static uint64_t package_note_size(const Link *link) {
    const char *json = link->options->package_metadata;
    return json && *json ? GNU_NOTE_HEADER_SIZE + align_up(strlen(json) + 1, 4) : 0;
}

static void write_package_note(const Link *link, uint8_t *contents) {
    const char *json = link->options->package_metadata;
    memcpy(write_note_header(contents, "FDO", NT_FDO_PACKAGING_METADATA, align_up(strlen(json) + 1, 4)), json,
           strlen(json) + 1);
}

static uint64_t comment_size(const Link *link) {
    (void)link;
    return sizeof STAMP;
}

static void write_comment(const Link *link, uint8_t *contents) {
    memcpy(contents, STAMP, comment_size(link));
}

const Generator interpreter_generator = {interpreter_size, write_interpreter};
const Generator build_id_note_generator = {build_id_note_size, write_build_id_note};
const Generator package_note_generator = {package_note_size, write_package_note};
const Generator comment_generator = {comment_size, write_comment};
