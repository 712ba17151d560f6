#include "phase/generators/file_turns.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"

#define RANKS_IN_FILE 1024 /* as in fio, so that one theta favours the same files */
#define NORMAL_TERMS 12

static void init_skew(struct file_turns *turns, const struct load *load)
{
    turns->skewed = load;
    turns->in_pass = memory_zeroed(turns->files, sizeof *turns->in_pass);
    if (load->file_service == SERVICE_ZIPF)
        zipf_init(turns->zipf = memory_zeroed(1, sizeof *turns->zipf),
                  (uint64_t)turns->files * RANKS_IN_FILE, load->file_skew);
}

void file_turns_init(struct file_turns *turns, const struct job *job, struct random random)
{
    uint32_t files = (uint32_t)job_file_count(job);
    uint32_t most_open = job->load.file_service == SERVICE_SEQUENTIAL ? 1 : job->load.open_files;
    *turns = (struct file_turns){.left = memory_zeroed(files, sizeof *turns->left),
                                 .open = memory_zeroed(files, sizeof *turns->open),
                                 .files = files,
                                 .most_open = most_open && most_open < files ? most_open : files,
                                 .run = (uint32_t)max_u64(1, job->load.file_run),
                                 .at_random = job->load.file_service >= SERVICE_RANDOM,
                                 .random = random,
                                 .waiting = files};
    if (job->load.file_service >= SERVICE_ZIPF)
        init_skew(turns, &job->load);
}

void file_turns_free(struct file_turns *turns)
{
    free(turns->left);
    free(turns->open);
    free(turns->in_pass);
    free(turns->zipf);
}

static void open_another(struct file_turns *turns)
{
    if (turns->waiting < turns->files)
        turns->open[turns->open_count++] = turns->waiting++;
}

void file_turns_begin_pass(struct file_turns *turns)
{
    turns->open_count = turns->passed = turns->kept = turns->waiting = turns->run_left = 0;
    if (turns->skewed)
        memcpy(turns->in_pass, turns->left, turns->files * sizeof *turns->left);
    while (turns->open_count < turns->most_open)
        open_another(turns);
}

/* A file that is done drops out at its next turn, and the list closes up as the round goes by. */
static bool pick_in_order(struct file_turns *turns)
{
    while (turns->open_count > 0) {
        if (turns->passed == turns->open_count) {
            turns->open_count = turns->kept;
            turns->passed = turns->kept = 0;
        } else if (turns->left[turns->current = turns->open[turns->passed++]] > 0) {
            turns->open[turns->kept++] = turns->current;
            return true;
        } else {
            open_another(turns);
        }
    }
    return false;
}

static bool pick_at_random(struct file_turns *turns)
{
    while (turns->open_count > 0) {
        uint32_t *picked =
            &turns->open[(random_next(&turns->random) >> 32) * turns->open_count >> 32];
        if (turns->left[turns->current = *picked] > 0)
            return true;
        *picked = turns->open[--turns->open_count];
        open_another(turns);
    }
    return false;
}

/* From the peak, as a share of all the files. */
static double draw_distance(struct file_turns *turns)
{
    const struct load *load = turns->skewed;
    if (load->file_service == SERVICE_ZIPF)
        return ((double)zipf_next(turns->zipf, &turns->random) - 0.5) / (double)turns->zipf->count;
    if (load->file_service == SERVICE_PARETO)
        return pow(random_fraction(random_next(&turns->random)), load->file_skew);
    double distance = (random_fraction(random_next(&turns->random)) - 0.5) * load->file_skew;
    for (unsigned i = 0; i < NORMAL_TERMS; i++)
        distance += (random_fraction(random_next(&turns->random)) - 0.5) / NORMAL_TERMS;
    return distance;
}

/* A file with no room for a record gives its turns to the next. */
static bool pick_skewed(struct file_turns *turns)
{
    if (turns->open_count == 0)
        return false;
    double place = 1 + turns->skewed->file_center + draw_distance(turns);
    uint32_t file = (uint32_t)(place * turns->files) % turns->files;
    while (turns->in_pass[file] == 0)
        file = (file + 1) % turns->files;
    if (turns->left[turns->current = file] == 0)
        turns->left[file] = turns->in_pass[file];
    return true;
}

bool file_turns_next(struct file_turns *turns, uint32_t *file)
{
    if (turns->run_left == 0 || turns->left[turns->current] == 0) {
        if (!(!turns->at_random ? pick_in_order(turns)
              : turns->skewed   ? pick_skewed(turns)
                                : pick_at_random(turns)))
            return false;
        turns->run_left = turns->run;
    }
    turns->run_left--;
    turns->left[ *file = turns->current]--;
    return true;
}
