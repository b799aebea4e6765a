#include "header.h"

#include "diag.h"

#define LARGEST_SIZE 9999999999

void add_piece(Layout *layout, const void *data, size_t size) {
    if (size != 0)
        PUSH(layout->pieces, (Piece){.offset = layout->size, .bytes = {data, size}});
    layout->size += size;
}

char *put_decimal(char *place, uint64_t number) {
    if (number >= 10)
        place = put_decimal(place, number / 10);
    *place = (char)('0' + number % 10);
    return place + 1;
}

void add_header(Layout *layout, Str name, Stamp stamp, uint64_t size) {
    if (size > LARGEST_SIZE)
        diag_fatal("a member of an archive must be smaller than 10,000,000,000 bytes");
    ArchiveHeader *header = memset(NEW(ArchiveHeader), ' ', sizeof *header);
    memcpy(header->name, name.data, name.size);
    memcpy((char *)header + offsetof(ArchiveHeader, date), &stamp, sizeof stamp);
    put_decimal(header->size, size);
    memcpy(header->end, ARCHIVE_HEADER_END, sizeof header->end);
    add_piece(layout, header, sizeof *header);
}

// NULs after the name align the contents to 8 bytes, as Apple's linker wants.
void add_bsd_header(Layout *layout, Str name, Stamp stamp, uint64_t size) {
    uint64_t start = layout->size + sizeof(ArchiveHeader), name_size = align_up(start + name.size, 8) - start;
    char field[32] = ARCHIVE_BSD_NAME;
    put_decimal(field + strlen(field), name_size);
    add_header(layout, str_of(field), stamp, name_size + size);
    add_piece(layout, arena_copy(name.data, name.size, name_size), name_size);
}
