#include "list.h"

#include "diag.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>

static void print_mode(FILE *stream, uint64_t mode) {
    static const unsigned special_bits[] = {S_ISUID, S_ISGID, S_ISVTX};
    for (int i = 0; i < 3; i++) {
        uint64_t bits = mode >> 3 * (2 - i);
        const char *execute = !(mode & special_bits[i]) ? "-x" : special_bits[i] == S_ISVTX ? "Tt" : "Ss";
        fprintf(stream, "%c%c%c", bits & 4 ? 'r' : '-', bits & 2 ? 'w' : '-', execute[bits & 1]);
    }
}

static void print_details(FILE *stream, const Member *member) {
    time_t date = (time_t)STAMP_NUMBER(member, date, 10);
    struct tm parts;
    char text[64] = "";
    if (localtime_r(&date, &parts))
        strftime(text, sizeof text, "%b %e %H:%M %Y", &parts);
    print_mode(stream, STAMP_NUMBER(member, mode, 8));
    fprintf(stream, " %" PRIu64 "/%" PRIu64 " %6zu %s ", STAMP_NUMBER(member, user, 10),
            STAMP_NUMBER(member, group, 10), member->contents.size, text);
}

void list_members(FILE *stream, const Options *options, Members members) {
    FOR_EACH (next, members) {
        const Member *member = *next;
        if (options->is_verbose)
            print_details(stream, member);
        fputs(member->name, stream);
        if (options->shows_offsets && member->offset != 0)
            fprintf(stream, " 0x%" PRIx64, member->offset + member->header_size);
        fputc('\n', stream);
    }
}

void print_members(const Options *options, Members members) {
    load_members(members);
    FOR_EACH (member, members) {
        if (options->is_verbose)
            printf("\n<%s>\n\n", (*member)->name);
        // A lost page raises no signal if it is the kernel that reads it. Other failures are reported at the end.
        Bytes contents = (*member)->contents;
        if (fwrite(contents.data, 1, contents.size, stdout) != contents.size && errno == EFAULT)
            diag_fatal("%s: the file shrank while it was being read", (*member)->path);
    }
}
