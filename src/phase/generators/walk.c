#include "phase/generators/walk.h"

#include <math.h>

void walk_init(struct walk *walk, const struct job *job, struct random random)
{
    *walk = (struct walk){
        .job = job,
        .random = random,
        .follow_below = job_follow_below(job),
        .skew = job_skew(job),
    };
}

/* Where a stream that goes back enters the range. */
static uint64_t top_place(const struct job *job, uint32_t length, uint64_t size)
{
    uint64_t kept_free = max_u64(length, job->load.steps_from_end ? job->load.step_back : 0);
    return round_down(size - min_u64(size, kept_free),
                      common_divisor(job->record_min, job->load.step_back));
}

static uint64_t after_gap(const struct job *job, uint32_t length, struct span range,
                          struct span last)
{
    uint64_t back = job->load.step_back, next = span_end(last) + job->load.gap;
    bool goes_back = back > (last.length ? last.length : length);
    if (last.length > 0 && next >= back && next - back + length <= range.length)
        return next - back;
    if (!goes_back)
        return 0;
    if (last.length > 0 || !job->load.steps_from_end)
        return top_place(job, length, range.length);
    /* fio's first step is from the range's length, which it takes for a place in the file. */
    if (range.offset == 0 || range.offset == range.length)
        return 0;
    bool has_room = range.offset + back <= range.length;
    return top_place(job, length, range.length - (has_room ? range.offset : 0));
}

/* Never 0, since its last bit is set. */
static double draw_fraction(struct random *random)
{
    return random_fraction(random_next(random) | 1U << 11);
}

static uint64_t in_region(struct walk *walk, const struct skew *skew, uint64_t step,
                          uint64_t places, uint64_t size)
{
    double pct = draw_fraction(&walk->random) * skew->ends[skew->count - 1].io_pct;
    unsigned picked = 0;
    while (picked + 1 < skew->count && pct >= skew->ends[picked].io_pct)
        picked++;
    struct span region = skew_region(skew, picked, size);
    uint64_t first = min_u64(region.offset / step, places - 1);
    uint64_t end = clamp_u64(span_end(region) / step, first + 1, places);
    return (first + random_below(&walk->random, end - first)) * step;
}

/* From 0 to 1. */
static double draw_rank(struct random *random, const struct skew *skew)
{
    if (skew->kind == SKEW_PARETO)
        return pow(draw_fraction(random), log(skew->spread) / log1p(-skew->spread));
    for (;;) {
        double radius = sqrt(-2 * log(draw_fraction(random)));
        double rank = 0.5 + skew->spread * radius * cos(2 * M_PI * draw_fraction(random));
        if (rank >= 0 && rank <= 1)
            return rank;
    }
}

/* As under Zipf's law, popular blocks are scattered, and the same in every run. */
static uint64_t by_rank(struct walk *walk, const struct skew *skew, uint64_t blocks)
{
    if (walk->ranks.count != blocks)
        scatter_init(&walk->ranks, blocks, random_stream(0, 0));
    uint64_t rank = (uint64_t)(draw_rank(&walk->random, skew) * (double)blocks);
    return scatter_map(&walk->ranks, min_u64(rank, blocks - 1));
}

static uint64_t skewed(struct walk *walk, const struct io *io, struct span range)
{
    const struct job *job = walk->job;
    const struct skew *skew = &walk->skew;
    bool in_regions = skew->kind == SKEW_REGIONS;
    uint64_t length = in_regions ? io->length : min_u64(job->record_max, range.length);
    uint64_t align = job->load.align_record ? length : job->load.align;
    uint64_t lead = job->load.align_to_range ? 0 : round_up(range.offset, align) - range.offset;
    lead = lead + length <= range.length ? lead : 0;
    uint64_t room = range.length - lead - length;
    if (in_regions)
        return lead + in_region(walk, skew, align, room / align + 1, range.length);
    uint64_t block = round_up(job->record_min, align);
    return lead + by_rank(walk, skew, room / block + 1) * block;
}

uint64_t walk_next(struct walk *walk, const struct io *io, struct span range, uint64_t drawn,
                   struct span last)
{
    const struct load *load = &walk->job->load;
    if (job_gap(walk->job))
        return after_gap(walk->job, io->length, range, last);
    bool in_run = walk->run_left > 0;
    walk->run_left = in_run ? walk->run_left - 1 : load->run_length - (load->run_length > 0);
    if (in_run || (uint16_t)random_next(&walk->random) < walk->follow_below) {
        uint64_t next = in_run && load->run_in_place ? last.offset : span_end(last);
        if (next + io->length <= range.length)
            return next;
    }
    if (walk->skew.kind)
        return skewed(walk, io, range);
    return load->any_length ? round_down(drawn, load->align) : drawn;
}
