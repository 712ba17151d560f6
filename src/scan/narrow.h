/* Narrows a failed or slow piece to its sectors, and tells bad blocks from a dead disk. */
#ifndef RAWIO_SCAN_NARROW_H
#define RAWIO_SCAN_NARROW_H

#include "scan/pass_context.h"

/* These need the engine idle, and return false if the pass cannot go on. */
bool pass_narrow_error(struct pass_context *scan, struct io *io);
bool pass_narrow_delay(struct pass_context *scan, struct io *io, uint64_t latency_ns);
bool pass_flush(struct pass_context *scan, struct io *io);

#endif
