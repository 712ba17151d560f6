/* A worker's descriptors for a job with several files, of which only some may be open at once. */
#ifndef RAWIO_ENGINE_OPEN_FILES_H
#define RAWIO_ENGINE_OPEN_FILES_H

#include "engine/engine.h"

/* Gives the setup a descriptor for as many as the job and the system allow, and -1 for the rest. */
bool open_files_begin(const struct job *job, struct engine_setup *setup, struct error *error);

/*
 * For a setup with `fds_change`: an engine that opens each I/O's file, closing another, and then
 * passes the I/O on. If it cannot, it breaks down and says why in `error`.
 */
struct engine *open_files_wrap(const struct job *job, struct engine *inner, struct error *error);

/* Any engine's descriptor for the file, good until the next call. -1 if it cannot be opened. */
int open_files_fd(struct engine *engine, unsigned file);

#endif
