#include "engine/engine.h"

struct engine *engine_open(enum engine_kind kind, const struct engine_setup *setup,
                           struct error *error)
{
    switch (kind) {
    case ENGINE_SYNC:
        return sync_open(setup, error);
    case ENGINE_NULL:
        return null_open(setup);
#if defined(__linux__)
    case ENGINE_URING:
        return uring_open(setup, error);
    case ENGINE_NVME:
        return nvme_open(setup, error);
#endif
#if defined(__linux__) || defined(__FreeBSD__)
    case ENGINE_AIO:
        return aio_open(setup, error);
#endif
    default:
        error_set(error, ERROR_REFUSED, 0, "this system has no %s engine", engine_names[kind]);
        return NULL;
    }
}

bool engine_exists(enum engine_kind kind)
{
#if defined(__linux__)
    return kind != ENGINE_AUTO;
#elif defined(__FreeBSD__)
    return kind == ENGINE_SYNC || kind == ENGINE_NULL || kind == ENGINE_AIO;
#else
    return kind == ENGINE_SYNC || kind == ENGINE_NULL;
#endif
}
