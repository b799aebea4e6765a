// Where every byte of a new archive comes from. Nothing is copied or written here.
#pragma once

#include "member.h"

typedef struct {
    const char *path; // for messages
    Format format;
    bool is_thin;
    bool has_index; // if so, the members have been scanned
    bool uses_real_stamps;
    bool follows_llvm; // equal long names are stored once, and old members lose their stamps unless those are real
    Members members;
} ArchivePlan;

typedef struct {
    uint64_t offset;
    Bytes bytes;
    bool is_mapped;
} Piece;

// The pieces are in order, and leave no gap.
typedef struct {
    VECTOR(Piece) pieces;
    uint64_t size;
} Layout;

// Exits if the format cannot hold the members.
Layout lay_out_archive(const ArchivePlan *plan);
