#include "report/reports.h"

#include "diag.h"
#include "report/cross_reference.h"
#include "report/dependency_file.h"
#include "report/interface/interface.h"
#include "report/map.h"
#include "report/report_paths.h"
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
    uint64_t offset = 0;
    FOR_EACH (part, *document) {
        output_file_put(report.file, offset, (Bytes){(const uint8_t *)(*part)->text, (*part)->size});
        offset += (*part)->size;
    }
    PUSH(*reports, report);
}

// A file that says the same keeps its date, so that a build need not relink what depends on it.
static void stage_interface(StagedReports *reports, const char *path, const Interface *interface) {
    struct stat status;
    Interface old;
    bool exists = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    if (exists && !interface_read(path, &old) && interfaces_equal(&old, interface))
        return;
    if (exists && !may_hold_interface(path))
        diag_fatal("--interface would overwrite %s, which is not an interface file" DIAG_FIX
                   "name another file; to choose the exports, use --version-script",
                   path);
    Document document = {0};
    interface_write(interface, &document);
    stage(reports, path, &document);
}

StagedReports stage_reports(const Link *link) {
    const ReportOptions *options = &link->options->report;
    StagedReports reports = {0};
    if (options->interface || options->checked_interface) {
        Interface interface = interface_of_link(link);
        if (options->checked_interface)
            interface_check(link, &interface, options->checked_interface);
        if (options->interface)
            stage_interface(&reports, options->interface, &interface);
    }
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
    check_report_paths(link);
    diag_checkpoint();
    phase_done("reports");
    return reports;
}

void publish_reports(const StagedReports *reports) {
    FOR_EACH (report, *reports) {
        Error error = output_file_commit(report->file);
        if (error)
            diag_fatal("cannot write %s: %s", report->path, error);
    }
}
