/* Looking at a worker's counts while it goes on counting. */
#include "result/io_stats.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/random.h"
#include "check.h"

#define IOS 2000000

static struct io_stats seen;

static const struct op_stats *look_at(const struct io_stats *live)
{
    memset(&seen, 0, sizeof seen);
    io_stats_merge_live(&seen, live);
    return &seen.of[IO_READ];
}

static void an_io_is_not_seen_before_its_latency(void)
{
    static struct io_stats live;
    io_stats_count(&live, IO_READ, 1, 4096, 1000);
    live.of[IO_READ].ios++;
    CHECK_EQUAL(look_at(&live)->ios, 1);
    live.of[IO_READ].latency.buckets[histogram_bucket(5000)]++;
    CHECK_EQUAL(look_at(&live)->ios, 1);
    live.of[IO_READ].latency.max = 5000;
    CHECK_EQUAL(look_at(&live)->ios, 2);
}

static void looks_at_a_busy_worker_only_grow_and_end_exact(void)
{
    struct io_stats *live =
        mmap(NULL, sizeof *live, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);
    pid_t worker = live == MAP_FAILED ? -1 : fork();
    if (worker < 0)
        abort();
    if (worker == 0) {
        struct random random = random_stream(1, 0);
        for (uint64_t i = 1; i <= IOS; i++)
            io_stats_count(live, IO_READ, 1, 4096, 1 + random_below(&random, i));
        _exit(0);
    }
    bool sound = true;
    for (uint64_t before = 0; waitpid(worker, NULL, WNOHANG) == 0; before = seen.of[IO_READ].ios) {
        const struct op_stats *now = look_at(live);
        sound &= now->ios >= before && now->ios <= histogram_count(&now->latency);
    }
    CHECK(sound);
    CHECK_EQUAL(look_at(live)->ios, IOS);
    CHECK(memcmp(&seen, live, sizeof seen) == 0);
    munmap(live, sizeof *live);
}

int main(void)
{
    RUN(an_io_is_not_seen_before_its_latency);
    RUN(looks_at_a_busy_worker_only_grow_and_end_exact);
    return check_summary();
}
