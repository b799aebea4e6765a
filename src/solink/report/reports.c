#include "report/reports.h"

#include "diag.h"
#include "report/cross_reference.h"
#include "report/dependency_file.h"
#include "report/map.h"
#include "report/timing.h"

static void stage(StagedReports *reports, const char *path, const Document *document) {
    size_t size = document_close(document);
    if (text_equal(path, "-")) {
        FOR_EACH (part, *document)
            fwrite((*part)->text, 1, (*part)->size, stdout);
        return;
    }
    StagedReport report = {path};
    Error error = output_file_create(path, size, 0666, &report.file);
    if (error)
        diag_fatal("cannot create %s: %s", path, error);
    uint8_t *end = report.file.data;
    FOR_EACH (part, *document)
        end = mempcpy(end, (*part)->text, (*part)->size);
    PUSH(*reports, report);
}

StagedReports stage_reports(const Link *link) {
    const ReportOptions *options = &link->options->report;
    StagedReports reports = {0};
    if (options->map || options->cross_reference) {
        Document map = {0};
        if (options->map)
            write_map(link, &map);
        if (options->cross_reference)
            write_cross_reference(link, &map);
        stage(&reports, options->map ? options->map : "-", &map);
    }
    if (options->dependency_file) {
        Document rule = {0};
        write_dependency_file(link, document_add_part(&rule));
        stage(&reports, options->dependency_file, &rule);
    }
    diag_checkpoint();
    phase_done("reports");
    return reports;
}

void publish_reports(const StagedReports *reports) {
    FOR_EACH (report, *reports) {
        Error error = output_file_commit(&report->file);
        if (error)
            diag_fatal("cannot write %s: %s", report->path, error);
    }
}
