#include "compat/fio/output/fio_idleness.h"

#include <math.h>
#include <stdlib.h>

#include "base/arith.h"

/* Fewer ticks of a processor than this give no share worth the name. */
#define LEAST_TICKS 10

bool fio_idleness_start(struct fio_idleness *idleness, struct error *error)
{
    if (!idleness->asked || idle_read(&idleness->before, error))
        return true;
    error_prefix(error, "--idle-prof: not supported: ");
    return false;
}

void fio_idleness_sample(struct fio_idleness *idleness)
{
    if (idleness->asked && idleness->first.count == 0)
        idle_read(&idleness->first, &(struct error){0});
    if (idleness->asked)
        idle_read(&idleness->last, &(struct error){0});
}

static struct processor_ticks since(const processor_tick_list *start, struct processor_ticks now)
{
    FOR_EACH (const struct processor_ticks, then, *start)
        if (then->number == now.number)
            return (struct processor_ticks){now.number, now.idle - min_u64(now.idle, then->idle),
                                            now.all - min_u64(now.all, then->all)};
    return (struct processor_ticks){0};
}

double fio_idleness_pct(const struct fio_idleness *idleness, const struct processor_ticks *one)
{
    double idle = 0, all = 0;
    FOR_EACH (const struct processor_ticks, now, idleness->last) {
        if (one && one != now)
            continue;
        struct processor_ticks ticks = since(&idleness->first, *now);
        if (ticks.all < LEAST_TICKS)
            ticks = since(&idleness->before, *now);
        idle += (double)ticks.idle;
        all += (double)ticks.all;
    }
    return all > 0 ? fmin(100, 100 * idle / all) : 0;
}

void fio_idleness_free(struct fio_idleness *idleness)
{
    free(idleness->before.items);
    free(idleness->first.items);
    free(idleness->last.items);
}
