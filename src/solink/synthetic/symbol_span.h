// Symbol tables are planned by counting what each object adds, and summing the counts.
#pragma once

#include "elf_writer.h"

// A number of symbols and of bytes for their names: first one object's own, then where its own start.
typedef struct {
    uint32_t symbols;
    uint64_t name_bytes;
} SymbolSpan;

static inline void span_add(SymbolSpan *span, Str name) {
    span->symbols++;
    span->name_bytes += elf_string_size(name);
}

// Turns `count` counts into starts, of which the first is `next`. The entry after them gets their end.
static inline SymbolSpan turn_into_starts(SymbolSpan *spans, size_t count, SymbolSpan next) {
    for (size_t i = 0; i < count; i++) {
        SymbolSpan own = spans[i];
        spans[i] = next;
        next = (SymbolSpan){next.symbols + own.symbols, next.name_bytes + own.name_bytes};
    }
    return spans[count] = next;
}
