/* A frame's checksum, whose bytes depend on the frame's size. */
#include "framer.h"

/* An end of a Python slice, as a place in `size` bytes. */
HOT Py_ssize_t resolved(Py_ssize_t end, Py_ssize_t size)
{
    return end < 0 ? Py_MAX(0, size + end) : Py_MIN(end, size);
}

/* Adds what `run` has of the bytes `span`. */
HOT void add_run(Coverage *coverage, CoveredRun run, CoveredRun span)
{
    run.start = Py_MAX(run.start, span.start);
    run.stop = Py_MIN(run.stop, span.stop);
    if (run.start < run.stop)
        coverage->runs[coverage->run_count++] = run;
}

uint64_t frame_checksum(const FrameChecksum *checksum, const uint8_t *frame, Py_ssize_t size, Py_ssize_t footer_size)
{
    Py_ssize_t holder_start = checksum->is_in_footer ? size - footer_size : 0;
    if (checksum->is_in_footer)
        size = holder_start + checksum->holder_size;
    CoveredRun span = {resolved(checksum->start, size), resolved(checksum->stop, size), 0xFF};
    CoveredRun runs[MOST_HOLDER_RUNS + 1];
    Coverage coverage = checksum->coverage;
    coverage.runs = runs;
    coverage.run_count = 0;
    if (checksum->is_in_footer)
        add_run(&coverage, (CoveredRun){0, holder_start, 0xFF}, span);
    for (Py_ssize_t i = 0; i < checksum->coverage.run_count; i++) {
        CoveredRun run = checksum->coverage.runs[i];
        add_run(&coverage, (CoveredRun){holder_start + run.start, holder_start + run.stop, run.keep}, span);
    }
    if (!checksum->is_in_footer)
        add_run(&coverage, (CoveredRun){checksum->holder_size, size, 0xFF}, span);
    return coverage_compute(&coverage, frame);
}

Verdict verify_checksum(const Window *window, Candidate *frame, const FrameChecksum *checksum, Py_ssize_t size)
{
    const uint8_t *data = window->data + frame->start;
    frame->summed += Py_MAX(0, resolved(checksum->stop, size) - resolved(checksum->start, size));
    uint64_t stored = ref_raw(&checksum->ref, checksum->is_in_footer ? data + size - frame->footer_size : data);
    return frame_checksum(checksum, data, size, frame->footer_size) == stored ? GOOD : BAD;
}
