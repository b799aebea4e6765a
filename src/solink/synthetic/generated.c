#include "synthetic/generated.h"

#define GENERATORS(X)                          \
    X(OUT_INTERP, interpreter)                 \
    X(OUT_PROPERTY_NOTE, property_note)        \
    X(OUT_BUILD_ID, build_id_note)             \
    X(OUT_PACKAGE_NOTE, package_note)          \
    X(OUT_HASH, sysv_hash)                     \
    X(OUT_GNU_HASH, gnu_hash)                  \
    X(OUT_DYNSYM, dynamic_symbols)             \
    X(OUT_DYNSTR, dynamic_strings)             \
    X(OUT_VERSYM, symbol_versions)             \
    X(OUT_VERDEF, version_definitions)         \
    X(OUT_VERNEED, version_needs)              \
    X(OUT_RELA_DYN, dynamic_relocations)       \
    X(OUT_RELA_PLT, plt_relocations)           \
    X(OUT_RELR, packed_relocations)            \
    X(OUT_EH_FRAME_HDR, frame_header)          \
    X(OUT_PLT, plt)                            \
    X(OUT_DYNAMIC, dynamic_section)            \
    X(OUT_GOT, got)                            \
    X(OUT_GOT_PLT, got_plt)                    \
    X(OUT_COMMENT, comment)                    \
    X(OUT_ATTRIBUTES, attributes)              \
    X(OUT_SYMTAB, symbol_table)                \
    X(OUT_SYMTAB_SHNDX, large_section_indexes) \
    X(OUT_STRTAB, symbol_names)

#define DECLARE(output, name) extern const Generator name##_generator;
#define REGISTER(output, name) [output] = &name##_generator,

GENERATORS(DECLARE)

const Generator *generator_of(uint32_t output) {
    static const Generator *const generators[STANDARD_OUTPUT_COUNT] = {GENERATORS(REGISTER)};
    return output < STANDARD_OUTPUT_COUNT ? generators[output] : NULL;
}
