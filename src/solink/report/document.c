#include "report/document.h"

#include "diag.h"

#include <stdio_ext.h>

FILE *document_add_part(Document *document) {
    DocumentPart *part = NEW(DocumentPart);
    part->stream = open_memstream(&part->text, &part->size);
    if (!part->stream)
        diag_fatal("out of memory");
    __fsetlocking(part->stream, FSETLOCKING_BYCALLER);
    PUSH(*document, part);
    return part->stream;
}

size_t document_close(const Document *document) {
    size_t size = 0;
    FOR_EACH (part, *document) {
        if (ferror((*part)->stream) || fclose((*part)->stream) != 0)
            diag_fatal("out of memory");
        size += (*part)->size;
    }
    return size;
}
