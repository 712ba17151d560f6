/* Finishes each I/O at once and moves nothing, so that only rawio's own work is left to measure. */
#include "engine/engine.h"

#include <stdlib.h>

#include "base/memory.h"

static int null_exchange(struct engine *engine, struct io *const *batch, unsigned count,
                         uint64_t wait_ns, struct io **done)
{
    (void)engine, (void)wait_ns;
    for (unsigned i = 0; i < count; i++) {
        struct io *io = done[i] = batch[i];
        io->result = (int32_t)io->length;
    }
    return (int)count;
}

static void null_close(struct engine *engine)
{
    free(engine);
}

struct engine *null_open(const struct engine_setup *setup)
{
    struct engine *engine = memory_zeroed(1, sizeof *engine);
    *engine = (struct engine){.exchange = null_exchange, .close = null_close, .setup = *setup};
    return engine;
}
