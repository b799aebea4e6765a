#include "report/missing_library.h"

#include "diag.h"

void report_missing_library(const TextList *folders, const InputSpec *spec, const char *origin) {
    const char *looked = "";
    FOR_EACH (folder, *folders)
        looked = arena_format("%s\n    %s", looked, *folder);
    diag_error("cannot find -l%s%s\n  looked in:%s", spec->name, origin, looked);
}
