// Merging: of equal strings or constants in SHF_MERGE sections, the output keeps the first.
//
// A merged section stays a member of its output section, and shrinks to the pieces that it was the first to have. So
// layout need not know of merging, and the order of the output does not depend on the threads.
#pragma once

#include "scan/sections.h"

// For each 64 bytes of input, a bit on the last byte of each piece. Counting bits maps an offset to its piece.
typedef struct PACKED {
    uint64_t ends;
    uint32_t pieces_before;
} PieceBlock;

typedef struct MergedSection {
    InputSection *section;
    struct MergePool *pool;
    PieceBlock *blocks;
    uint32_t *numbers; // by piece: the same for equal pieces; PIECE_IS_KEPT marks the first
    uint64_t *shifts;  // by piece: its address less its offset in the input
    uint32_t input_size;
    uint32_t piece_count;
    uint32_t first_piece; // among all those of its pool
} MergedSection;

typedef struct Merges {
    VECTOR(MergedSection) sections;
} Merges;

// Sets the sizes of the live merged sections.
Merges *merge_sections(const Link *link);

// Once sections have addresses, gives the pieces theirs.
void locate_pieces(const Merges *merges);

void write_merged_section(const MergedSection *merged, uint8_t *output);

// Equal for two offsets if and only if they reach the same byte of equal pieces, within one pool.
typedef struct {
    uint32_t number;
    uint64_t from_end;
} PiecePlace;

PiecePlace merged_piece_at(const MergedSection *merged, uint64_t offset);

// The baseline x86-64 has no instruction for this, and the compiler's fallback is a call.
static inline uint32_t count_bits(uint64_t bits) {
    bits -= bits >> 1 & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
    return (uint32_t)(((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}

// An offset outside the section counts from the nearest piece.
static inline uint64_t offset_inside(const MergedSection *merged, uint64_t offset) {
    return LIKELY(offset < merged->input_size) ? offset : (int64_t)offset < 0 ? 0 : merged->input_size - 1;
}

static inline uint32_t piece_index(const MergedSection *merged, uint64_t offset) {
    uint64_t inside = offset_inside(merged, offset);
    const PieceBlock *block = &merged->blocks[inside / 64];
    return block->pieces_before + count_bits(block->ends & (((uint64_t)1 << inside % 64) - 1));
}

static inline const uint64_t *piece_shift(const MergedSection *merged, uint64_t offset) {
    return &merged->shifts[piece_index(merged, offset)];
}

static inline uint64_t merged_address(const MergedSection *merged, uint64_t offset) {
    return offset + *piece_shift(merged, offset);
}
