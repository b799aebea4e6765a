// The records of the ar format, in its GNU, BSD, Darwin and COFF dialects.
#pragma once

#include "base.h"

#define ARCHIVE_MAGIC "!<arch>\n"
#define ARCHIVE_THIN_MAGIC "!<thin>\n"
#define ARCHIVE_MAGIC_SIZE 8
#define ARCHIVE_HEADER_END "`\n"
#define ARCHIVE_BSD_NAME "#1/" // then the size of the name, which precedes the contents

// Every field is text, padded with spaces. The mode is octal and the other numbers are decimal.
typedef struct {
    char name[16], date[12], user[6], group[6], mode[8], size[10], end[2];
} ArchiveHeader;

typedef enum {
    ARCHIVE_GNU,    // a big-endian index in "/", and long names in "//"
    ARCHIVE_BSD,    // a little-endian index in "__.SYMDEF", and long names before the contents
    ARCHIVE_DARWIN, // BSD, with the size of each member rounded up to 8; only the members tell the two apart
    ARCHIVE_COFF,   // GNU, with a second, sorted index, and long names that end in a NUL
} ArchiveFormat;
