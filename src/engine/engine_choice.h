/* Which engine a job gets, and opening it in a worker. */
#ifndef RAWIO_ENGINE_ENGINE_CHOICE_H
#define RAWIO_ENGINE_ENGINE_CHOICE_H

#include "engine/engine.h"
#include "process/worker_pool.h"
#include "target/target.h"

/*
 * Tries engines, with no I/O, until one takes the job's depth, and sets job->load.engine. Only
 * `auto` may fall back, and job->fallback says why. Also refuses buffers that would not fit in
 * memory.
 */
bool engines_choose(struct job *job, const struct target *target, struct error *error);

uint64_t engines_buffer_bytes(const struct job *job); /* of all its workers */

/* `who` is plural, as in "8 workers". */
bool engines_check_memory(uint64_t bytes, const char *who, struct error *error);

/* In a worker: maps job->load.depth buffers of job->record_max bytes and gives one to each I/O
 * slot. */
struct engine *engines_open(const struct job *job, const struct target *target, struct io *io_slots,
                            struct error *error);
void engines_close(struct engine *engine);

/* Moves the calling worker to its processor, if the job has --cpus. */
bool engines_pin(const struct job *job, unsigned worker, struct error *error);

/* Before engines_choose(): makes a depth that cannot be kept a warning, and not a refusal. */
void engines_explain_depth(struct job *job, const struct target *target);

/* The part of that which needs no target: trims are never queued. */
void engines_explain_trims(struct job *job);

/* After that: the same for polling by plain calls, or on a file with no polled queue under it. */
void engines_explain_polling(struct job *job, const struct target_facts *facts);

#endif
