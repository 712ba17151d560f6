#include "phase/generators/pattern.h"
#include "base/units.h"
#include "check.h"

#define WORKERS 8
#define RECORDS 1003

static struct job sequential_job(enum stream stream, uint64_t count)
{
    return (struct job){.load.test = TEST_SR,
                        .load.mix.read_pct = 100,
                        .load.stream = stream,
                        .load.workers = WORKERS,
                        .record_min = 4096,
                        .record_max = 4096,
                        .offset = MIB,
                        .size = RECORDS * 4096 + 512,
                        .load.count = count};
}

/* The workers take turns at random, in batches of any size. Returns the number of I/Os. */
static uint64_t visit(const struct job *job, unsigned visits[RECORDS])
{
    _Atomic uint64_t cursor = 0;
    struct pattern patterns[WORKERS];
    struct random random = random_stream(1, 0);
    uint64_t total = 0;
    memset(visits, 0, RECORDS * sizeof *visits);
    for (unsigned i = 0; i < WORKERS; i++)
        pattern_init(&patterns[i], job, i, &cursor);
    for (int turn = 0; turn < 10000; turn++) {
        struct pattern *pattern = &patterns[random_below(&random, WORKERS)];
        for (unsigned n = pattern_claim(pattern, 1 + (unsigned)random_below(&random, 32)); n > 0;
             n--) {
            struct io io;
            pattern_next(pattern, &io);
            if (CHECK(io.offset >= MIB && io.offset % 4096 == 0 &&
                      (io.offset - MIB) / 4096 < RECORDS))
                visits[(io.offset - MIB) / 4096]++;
            total++;
        }
    }
    return total;
}

static void a_pass_touches_each_record_once(void)
{
    unsigned visits[RECORDS];
    for (enum stream stream = STREAM_SHARED; stream <= STREAM_SPLIT; stream++) {
        struct job job = sequential_job(stream, RECORDS);
        job.first_record = 5000;
        CHECK_EQUAL(visit(&job, visits), RECORDS);
        for (size_t i = 0; i < RECORDS; i++)
            CHECK_EQUAL(visits[i], 1);
    }
}

static void a_shared_stream_wraps_and_takes_up_where_it_is_told(void)
{
    unsigned visits[RECORDS];
    struct job job = sequential_job(STREAM_SHARED, 3 * RECORDS + 10);
    job.first_record = RECORDS + 100;
    CHECK_EQUAL(visit(&job, visits), job.load.count);
    for (size_t i = 0; i < RECORDS; i++)
        CHECK_EQUAL(visits[i], i >= 100 && i < 110 ? 4 : 3);
}

static void the_same_stream_gives_every_worker_the_same_records(void)
{
    unsigned visits[RECORDS];
    struct job job = sequential_job(STREAM_SAME, 800);
    CHECK_EQUAL(visit(&job, visits), 800);
    for (size_t i = 0; i < RECORDS; i++)
        CHECK_EQUAL(visits[i], i < 100 ? WORKERS : 0);
}

static void random_ios_stay_in_range_and_reach_both_ends(void)
{
    for (uint64_t seed = 0; seed < 300; seed++) {
        struct random random = random_stream(seed, 1);
        uint32_t align = 512U << random_below(&random, 4),
                 least = 512 * (1 + (uint32_t)random_below(&random, 16));
        struct job job = {.load.test = TEST_RR,
                          .load.mix.read_pct = 100,
                          .load.workers = 1,
                          .load.seed = seed,
                          .load.align = align,
                          .record_min = least,
                          .record_max = least + align * (uint32_t)random_below(&random, 4),
                          .offset = 512 * random_below(&random, 100)};
        job.size = job.record_max + 512 * random_below(&random, 64);
        struct pattern pattern;
        uint64_t lowest = UINT64_MAX, highest = 0;
        pattern_init(&pattern, &job, 0, NULL);
        for (int i = 0; i < 2000; i++) {
            struct io io;
            pattern_next(&pattern, &io);
            CHECK(io.op == IO_READ && io.length >= job.record_min && io.length <= job.record_max);
            lowest = min_u64(lowest, io.offset);
            highest = max_u64(highest, io.offset + io.length);
        }
        CHECK(lowest >= job.offset && lowest < job.offset + align);
        CHECK(highest <= job.offset + job.size && highest + align > job.offset + job.size);
    }
}

static void offsets_lengths_and_directions_are_uniform_and_independent(void)
{
    enum { DRAWS = 1280000 };
    static unsigned counts[10][8][2];
    struct job job = {.load.test = TEST_MX,
                      .load.mix.read_pct = 70,
                      .load.workers = 1,
                      .load.align = 4096,
                      .record_min = 4096,
                      .record_max = 32768,
                      .size = 20 * KIB * GIB};
    struct pattern pattern;
    pattern_init(&pattern, &job, 0, NULL);
    for (int i = 0; i < DRAWS; i++) {
        struct io io;
        pattern_next(&pattern, &io);
        counts[io.offset / (job.size / 10)][io.length / 4096 - 1][io.op]++;
    }
    for (size_t tenth = 0; tenth < 10; tenth++)
        for (size_t length = 0; length < 8; length++) {
            CHECK_NEAR(counts[tenth][length][IO_READ], DRAWS / 80.0 * 0.7, 0.06);
            CHECK_NEAR(counts[tenth][length][IO_WRITE], DRAWS / 80.0 * 0.3, 0.06);
        }
}

int main(void)
{
    RUN(a_pass_touches_each_record_once);
    RUN(a_shared_stream_wraps_and_takes_up_where_it_is_told);
    RUN(the_same_stream_gives_every_worker_the_same_records);
    RUN(random_ios_stay_in_range_and_reach_both_ends);
    RUN(offsets_lengths_and_directions_are_uniform_and_independent);
    return check_summary();
}
