#include "report/inspect/inspect.h"

#include "diag.h"
#include "report/inspect/findings.h"

enum { JSON_VERSION = 1 };

typedef VECTOR(Findings) FindingsList;

static FindingsList examine_inputs(const Options *options) {
    FindingsList list = {0};
    FOR_EACH (input, options->inputs.list) {
        if (!input->name)
            continue;
        Findings findings;
        Error error = input->kind == INPUT_PATH ? examine_file(options, input->name, &findings)
                                                : "--inspect takes the paths of files, not -l or -T";
        if (error)
            diag_error("%s: %s", input->name, error);
        else
            PUSH(list, findings);
    }
    return list;
}

static void print_json(const FindingsList *list) {
    Json json = {.stream = stdout};
    json_begin_object(&json, NULL);
    json_number(&json, "version", JSON_VERSION);
    json_begin_array(&json, "files");
    FOR_EACH (findings, *list)
        write_findings(&json, findings);
    json_end_array(&json);
    json_end_object(&json);
}

void inspect_files(const Options *options) {
    FindingsList list = examine_inputs(options);
    if (options->inspect.json) {
        print_json(&list);
        return;
    }
    FOR_EACH (findings, list) {
        if (findings != list.items)
            putchar('\n');
        print_findings(options, findings);
    }
}
