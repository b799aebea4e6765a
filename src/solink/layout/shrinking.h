// Relaxation that removes bytes: the target cuts short what a nearer address makes needless.
//
// Nothing is rewritten here. A section gets a map of its cuts, through which every offset in it passes from then on,
// and the target chooses the instructions when it relocates them, by how many of their bytes are left.
//
// There is one pass, on the addresses of a first layout. Cuts bring things closer, except that alignment may keep one
// of two places where it was. The target allows for that, so no cut is ever undone.
#pragma once

#include "layout/layout.h"
#include "scan/merge.h"

// For each 64 bytes of input, a bit on each byte that is cut.
typedef struct {
    uint64_t bits;
    uint64_t cut_before;
} CutBlock;

typedef struct Cuts {
    uint64_t input_size;
    CutBlock blocks[];
} Cuts;

// What the target works with, for one section.
typedef struct Cutter {
    const Link *link;
    uint64_t code_drift; // how much the distance between two places in the read-only code can grow
    uint64_t data_drift; // and in the data that stays writable
    InputSection *section;
    uint64_t cut_size; // so far
    uint64_t end;      // of the last cut
} Cutter;

// Returns whether any section has shrunk, after which the layout must be repeated. It acts only the first time.
bool shrink_code(const Link *link, Layout *layout);

// Cuts must lie within the section, and come in its order.
void cut(Cutter *cutter, uint64_t offset, uint64_t size);
void undo_cuts(Cutter *cutter);

// Whether the drifts hold for this output section.
bool is_steady_code(const Link *link, uint32_t output);
bool is_steady_data(const Link *link, uint32_t output);

void copy_uncut_bytes(const InputSection *section, uint8_t *output);

// Where a byte of the input goes. An offset outside the section counts from the nearer end.
static inline uint64_t shrunk_offset(const Cuts *cuts, uint64_t offset) {
    uint64_t inside = LIKELY(offset <= cuts->input_size) ? offset : (int64_t)offset < 0 ? 0 : cuts->input_size;
    const CutBlock *block = &cuts->blocks[inside / 64];
    return offset - block->cut_before - count_bits(block->bits & (((uint64_t)1 << inside % 64) - 1));
}

// How many of `size` bytes at `offset` are left.
static inline uint64_t shrunk_size(const Cuts *cuts, uint64_t offset, uint64_t size) {
    return shrunk_offset(cuts, offset + size) - shrunk_offset(cuts, offset);
}
