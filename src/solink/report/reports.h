// The files that accompany the output: the map, the dependency file and the interface.
//
// They are made before the output and get their names after it, so a link that fails anywhere changes none of them.
#pragma once

#include "link.h"
#include "output_file.h"

typedef struct {
    const char *path;
    OutputFile *file;
} StagedReport;

typedef VECTOR(StagedReport) StagedReports;

// Needs the addresses. What is meant for standard output is printed at once.
StagedReports stage_reports(const Link *link);

void publish_reports(const StagedReports *reports);
