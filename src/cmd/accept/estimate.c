#include "cmd/accept/estimate.h"

#include <math.h>

#include "base/units.h"
#include "cmd/accept/disk/passes.h"
#include "cmd/accept/disk/sharing.h"
#include "cmd/accept/options.h"
#include "cmd/accept/progress.h"

#define READING_NS (250 * NS_PER_MS)
#define MOST_SECONDS 1e9

/* From the middle, where a hard disk has about its mean speed. 0 if a read fails. */
static double read_speed(struct disk_run *disk)
{
    struct span range = disk->state->range;
    uint64_t skipped = round_down(range.length / 2, disk->record);
    struct span rest = {range.offset + skipped, range.length - skipped};
    struct pass pass =
        disk_pass(disk, PASS_READ, layout_whole(rest, disk->record), (struct data_stamp){0});
    pass.faults = &disk->shared->scratch;
    pass.most_faults = 1;
    pass.max_latency_ns = 0;
    pass.time_ns = READING_NS;
    if (!pass_run(&pass, &disk->target, &(struct error){0}) || pass.faults->count > 0)
        return 0;
    return (double)pass.counts->transfer.bytes / seconds_from_ns(pass.counts->transfer.ns + 1);
}

static struct label time_label(double seconds)
{
    return duration_label((uint64_t)fmin(ceil(seconds), MOST_SECONDS) * NS_PER_S);
}

static double estimate_disk(struct disk_run *disk, message_list *plan)
{
    double speed = read_speed(disk);
    if (speed == 0) {
        message_add(plan, "%s: its time is not known, since a read failed.", disk->path);
        return NAN;
    }
    disk_show(disk, false);
    double seconds = accept_seconds_due(disk, speed);
    bool tests_itself = accept_options_of(disk->request)->self_test || disk->state->smart.self_test;
    message_add(plan, "%s: would take about %s%s. It reads at %s%s.", disk->path,
                time_label(seconds).text, tests_itself ? ", besides its self-tests" : "",
                rate_label(speed).text,
                state_writes(disk->state) ? ", and takes longer if it writes more slowly" : "");
    return seconds;
}

void estimate_times(const disk_list *disks, message_list *plan)
{
    double longest = NAN;
    FOR_EACH (struct disk_run, disk, *disks)
        if (disk->open)
            longest = fmax(longest, estimate_disk(disk, plan));
    if (disks->count > 1 && !isnan(longest))
        message_add(plan,
                    "The disks run at once, so all would take about %s, or longer on a link "
                    "that they share.",
                    time_label(longest).text);
}
