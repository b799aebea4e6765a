// xar. The first byte chooses the command, and the rest is an archive, or one member to put into an archive.
#include "sandbox.h"

#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const commands[] = {
        "xar s input",
        "xar --symbols input",
        "xar --symbols --json input",
        "xar tvO input",
        "xar p input",
        "xar r input object.o",
        "xar d input x.o",
        "xar qcsL new.a input",
        "xar qcL --strip-debug new.a input",
        "xar qcL --exports=exports.map new.a input object.o",
        "xar rc --strip-debug --exports=exports.map new.a input",
        "xar rcs new.a input",
        "xar rcT new.a input",
    };
    if (size == 0)
        return 0;
    sandbox_put_file("input", (Bytes){data + 1, size - 1});
    unlink("new.a");
    sandbox_run(commands[data[0] % COUNT_OF(commands)]);
    return 0;
}
