#include "layout.h"

#include "diag.h"
#include "header.h"
#include "index.h"
#include "text_map.h"

#include <sys/stat.h>

enum { NAME_FIELD_SIZE = sizeof((ArchiveHeader *)0)->name };

static const char padding[] = "\n\n\n\n\n\n\n";

// The members and the table of their long names, each laid out from offset 0. The index that precedes a BSD
// member has a size divisible by 8, so the alignment found here holds in the archive.
typedef struct {
    const ArchivePlan *plan;
    Layout members, long_names;
    TextMap seen;          // the offset of a long name, plus one; for Darwin, the next date for a name
    const char *last_path; // thin archives
    uint64_t last_link_offset;
} Body;

static uint64_t add_long_name(Body *body, const char *name) {
    uint64_t offset = body->long_names.size;
    if (body->plan->follows_llvm) {
        uint32_t *earlier = text_map_entry(&body->seen, str_of(name));
        if (*earlier != 0)
            return *earlier - 1;
        *earlier = (uint32_t)offset + 1;
    }
    Str end = body->plan->format.dialect == ARCHIVE_COFF ? STR("\0") : STR("/\n");
    if (strchr(name, '\n'))
        diag_fatal("%s: cannot store a long name that holds a line break: %s", body->plan->path, name);
    add_piece(&body->long_names, name, strlen(name));
    add_piece(&body->long_names, end.data, end.size);
    return offset;
}

// Neighbours in a thin archive that were reached by one path share its link.
static char *put_link(Body *body, const Member *member, char *field) {
    if (!body->last_path || !text_equal(body->last_path, member->path))
        body->last_link_offset = add_long_name(body, member->link);
    body->last_path = member->path;
    *field = '/';
    char *end = put_decimal(field + 1, body->last_link_offset);
    if (member->offset == 0)
        return end;
    *end = ':';
    return put_decimal(end + 1, member->offset);
}

static char *put_name(Body *body, const Member *member, char *field) {
    size_t size = strlen(member->name);
    if (size != 0 && size < NAME_FIELD_SIZE && !memchr(member->name, '/', size))
        return stpcpy(mempcpy(field, member->name, size), "/");
    *field = '/';
    return put_decimal(field + 1, add_long_name(body, member->name));
}

// llvm-ar stores no file type, and resets the stamps of old members too.
static Stamp stamp_of(const ArchivePlan *plan, const Member *member) {
    if (!plan->follows_llvm)
        return member->stamp;
    if (!plan->uses_real_stamps)
        return deterministic_stamp();
    return make_stamp(STAMP_NUMBER(member, date, 10), (unsigned)STAMP_NUMBER(member, user, 10),
                      (unsigned)STAMP_NUMBER(member, group, 10), STAMP_NUMBER(member, mode, 8) & ALLPERMS);
}

static void add_gnu_header(Body *body, const Member *member) {
    char field[64];
    size_t size = (size_t)((body->plan->is_thin ? put_link : put_name)(body, member, field) - field);
    if (size > NAME_FIELD_SIZE)
        diag_fatal("%s: the place of %s does not fit in a header", body->plan->path, member_label(member));
    if (body->plan->is_thin && member->has_stray_slash && size < NAME_FIELD_SIZE) {
        memset(field + size, ' ', NAME_FIELD_SIZE - size);
        size = NAME_FIELD_SIZE;
        field[size - 1] = '/';
    }
    add_header(&body->members, (Str){field, size}, stamp_of(body->plan, member), member->contents.size);
}

static void mark_namesakes(Body *body) {
    TextMap counts = {0};
    FOR_EACH (member, body->plan->members)
        if (++*text_map_entry(&counts, str_of((*member)->name)) == 2)
            *text_map_entry(&body->seen, str_of((*member)->name)) = 1;
}

// Apple's debugger tells members of one name apart by their dates, so in place of zero those count from 1.
static Stamp bsd_stamp(Body *body, const Member *member) {
    uint32_t *date = text_map_entry(&body->seen, str_of(member->name));
    return *date != 0 ? make_stamp((*date)++, 0, 0, 0644) : stamp_of(body->plan, member);
}

static void add_member(Body *body, const Member *member) {
    Layout *layout = &body->members;
    uint64_t size = member->contents.size, alignment = body->plan->format.dialect == ARCHIVE_DARWIN ? 8 : 2;
    if (has_bsd_names(body->plan->format))
        add_bsd_header(layout, str_of(member->name), bsd_stamp(body, member),
                       alignment == 8 ? align_up(size, 8) : size);
    else
        add_gnu_header(body, member);
    if (body->plan->is_thin || size == 0)
        return;
    add_piece(layout, member->contents.data, size);
    layout->pieces.items[layout->pieces.count - 1].is_mapped = member->is_mapped;
    add_piece(layout, padding, align_up(size, alignment) - size);
}

static void append_layout(Layout *layout, const Layout *part) {
    size_t count = layout->pieces.count, capacity = count + part->pieces.count;
    layout->pieces.items = arena_copy(layout->pieces.items, count * sizeof(Piece), capacity * sizeof(Piece));
    layout->pieces.capacity = capacity;
    FOR_EACH (piece, part->pieces)
        PUSH(layout->pieces, (Piece){layout->size + piece->offset, piece->bytes, piece->is_mapped});
    layout->size += part->size;
}

Layout lay_out_archive(const ArchivePlan *plan) {
    Body body = {.plan = plan};
    if (plan->format.dialect == ARCHIVE_DARWIN && !plan->uses_real_stamps)
        mark_namesakes(&body);
    uint64_t *offsets = NEW_ARRAY(uint64_t, plan->members.count);
    for (size_t i = 0; i < plan->members.count; i++) {
        offsets[i] = body.members.size;
        add_member(&body, plan->members.items[i]);
    }
    add_piece(&body.long_names, padding, body.long_names.size % 2);

    Layout layout = {0};
    add_piece(&layout, plan->is_thin ? ARCHIVE_THIN_MAGIC : ARCHIVE_MAGIC, ARCHIVE_MAGIC_SIZE);
    uint64_t names_size = body.long_names.size;
    if (plan->has_index)
        add_index(&layout, plan, (MemberPlaces){offsets, names_size ? sizeof(ArchiveHeader) + names_size : 0});
    if (names_size != 0) {
        Stamp blank;
        add_header(&layout, STR("//"), *(Stamp *)memset(&blank, ' ', sizeof blank), names_size);
        append_layout(&layout, &body.long_names);
    }
    append_layout(&layout, &body.members);
    return layout;
}
