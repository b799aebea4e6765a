#include "readers.h"

#include "archive_reader.h"

static const char *unreadable_kind(Bytes bytes) {
    if (archive_has_magic(bytes))
        return "an archive (the L modifier adds its members instead)";
    if (bytes_start_with(bytes, STR("<bigaf>\n")))
        return "an AIX archive";
    if (bytes_start_with(bytes, STR("\x01\xdf")) || bytes_start_with(bytes, STR("\x01\xf7")))
        return "an XCOFF object";
    if (bytes_start_with(bytes, STR("\x03\xf0\0")))
        return "a GOFF object";
    // A Java class has the first magic too, and then a version of at least 45.
    if ((bytes_start_with(bytes, STR("\xca\xfe\xba\xbe\0\0\0")) && bytes.size > 7 && bytes.data[7] < 45) ||
        bytes_start_with(bytes, STR("\xca\xfe\xba\xbf")))
        return "a universal Mach-O file";
    return NULL;
}

Error read_object_symbols(Bytes bytes, ObjectSymbols *symbols) {
    if (elf_has_magic(bytes))
        return read_elf_symbols(bytes, symbols);
    if (is_bitcode(bytes))
        return read_bitcode_symbols(bytes, symbols);
    if (is_macho(bytes))
        return read_macho_symbols(bytes, symbols);
    if (is_wasm(bytes))
        return read_wasm_symbols(bytes, symbols);
    if (is_coff(bytes))
        return read_coff_symbols(bytes, symbols);
    symbols->unreadable = unreadable_kind(bytes);
    return NULL;
}
