// The text of a report, composed in memory with stdio, so that it can be published whole.
//
// A document is a list of parts. Each is a stream of its own, so parallel tasks can each write one.
#pragma once

#include "vector.h"

#include <stdio.h>

typedef struct {
    FILE *stream;
    char *text;
    size_t size;
} DocumentPart;

// A zeroed document is empty.
typedef VECTOR(DocumentPart *) Document;

// Appends a part. Only one thread at a time may call this.
FILE *document_add_part(Document *document);

// Closes the streams, after which each part has its text. Returns the size of all.
size_t document_close(const Document *document);
