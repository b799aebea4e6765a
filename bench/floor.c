// Usage: floor OUTPUT SIZE INPUT...
//
// The least that a linker or an archiver could do: it reads every input, and fills a new file of SIZE bytes. Each
// input goes straight into its share of the output's mapping, as far as it fits.
#include "parallel.h"
#include "response_file.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    TextList inputs;
    uint64_t *starts; // of each input, were they laid end to end; one more entry holds the total
    uint8_t *output;
    uint64_t output_size;
} Job;

static void measure_input(void *context, size_t index) {
    Job *job = context;
    struct stat status;
    if (stat(job->inputs.items[index], &status) != 0)
        err(1, "%s", job->inputs.items[index]);
    job->starts[index + 1] = (uint64_t)status.st_size;
}

static uint64_t share_start(const Job *job, size_t index) {
    return (uint64_t)((unsigned __int128)job->starts[index] * job->output_size / job->starts[job->inputs.count]);
}

static void copy_input(void *context, size_t index) {
    const Job *job = context;
    uint8_t *share = job->output + share_start(job, index), rest[64 * KIB];
    size_t size = share_start(job, index + 1) - share_start(job, index);
    int file = open(job->inputs.items[index], O_RDONLY);
    ssize_t filled = read(file, share, size);
    if (filled < 0)
        err(1, "%s", job->inputs.items[index]);
    memset(share + filled, 1, size - (size_t)filled);
    while (read(file, rest, sizeof rest) > 0)
        continue;
    close(file);
}

int main(int argc, char **argv) {
    Job job = {0};
    if (argc < 4 || expand_response_files((const char *const *)argv + 3, (size_t)argc - 3, &job.inputs, NULL))
        errx(1, "usage: floor OUTPUT SIZE INPUT...");
    if (job.inputs.count > 1)
        parallel_start();
    job.starts = NEW_ARRAY(uint64_t, job.inputs.count + 1);
    parallel_for(job.inputs.count, measure_input, &job);
    for (size_t i = 0; i < job.inputs.count; i++)
        job.starts[i + 1] += job.starts[i];

    job.output_size = strtoull(argv[2], NULL, 10);
    int file = open(argv[1], O_RDWR | O_CREAT | O_EXCL, 0666);
    if (file < 0 || fallocate(file, 0, 0, (off_t)job.output_size) != 0)
        err(1, "%s", argv[1]);
    job.output = mmap(NULL, job.output_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (job.output == MAP_FAILED)
        err(1, "%s", argv[1]);
    madvise(job.output, job.output_size, MADV_HUGEPAGE);
    parallel_for(job.inputs.count, copy_input, &job);
    return 0;
}
