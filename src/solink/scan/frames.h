// .eh_frame: a list of records that say how to unwind. An FDE describes one function, and points back to a CIE that
// holds what many functions share. The output keeps the FDEs of live functions, and one copy of each CIE that they use.
#pragma once

#include "resolve/bindings.h"

enum { FRAME_DROPPED = UINT32_MAX };

typedef struct {
    const InputSection *function; // of an FDE; NULL for a CIE, or if the function is discarded
    uint32_t offset, size;
    uint32_t first_relocation, relocation_count;
    uint32_t cie;           // its place in `cies`; a CIE has its own
    uint32_t output_offset; // within the section, or FRAME_DROPPED
} FrameRecord;

typedef struct FrameCie {
    const InputSection *section;
    const FrameRecord *record;
    const struct FrameCie *kept; // the first equal one; NULL if no live FDE uses this one
} FrameCie;

typedef struct FrameSection {
    InputSection *section;
    FrameRecord *items;
    uint32_t count;
    VECTOR(FrameCie) cies;
    bool has_terminator;
    uint32_t live_fde_count;
} FrameSection;

typedef struct Frames {
    VECTOR(FrameSection) sections;
    size_t live_fde_count;
    bool has_terminator;
} Frames;

// Cuts each .eh_frame into records.
Frames *split_frames(const Link *link);

// Once liveness is final: chooses the records to keep, and sets the sections' sizes.
void trim_frames(const Link *link, Frames *frames);

// Where a byte of a kept record goes within its section.
uint64_t frame_output_offset(const FrameSection *frames, uint64_t offset);

// Once sections have addresses: copies the kept records, and points each FDE at its CIE.
void copy_frames(const FrameSection *frames, uint8_t *output);
