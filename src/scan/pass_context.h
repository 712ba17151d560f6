/* A pass in its worker, and the steps of one I/O: preparing it, sending it and checking it. */
#ifndef RAWIO_SCAN_PASS_CONTEXT_H
#define RAWIO_SCAN_PASS_CONTEXT_H

#include "engine/engine.h"
#include "scan/pass.h"

struct pass_context {
    const struct pass *pass;
    const struct target *target;
    struct worker *worker;
    struct engine *engine;
    struct error *error;
    struct span unproven;   /* blocks that failed since the disk last showed life */
    uint64_t failed_streak; /* bytes that failed since the pass last moved any */
    struct io evidence;     /* the last I/O of the pass's own that failed */
    bool abandoned;         /* some piece was left unfinished */
};

/* Aims an I/O slot at a span, and fills or spoils its buffer. */
void pass_prepare(const struct pass_context *scan, struct io *io, enum io_op op, struct span span);

/* Checks or inspects what an I/O has moved. */
void pass_inspect(struct pass_context *scan, const struct io *io);

/* As faults_add(), with the time. */
uint64_t pass_list(fault_array *faults, struct fault fault);

/* As io_fail(), with the I/O's own file. */
bool pass_fail(const struct pass_context *scan, struct io io);

/* Calls the engine. Negative, with the error set, if the engine itself broke. */
int pass_exchange(const struct pass_context *scan, struct io *io, uint64_t wait_ns,
                  struct io **done);

#endif
