#include "phase/generators/file_turns.h"

#include <stdlib.h>

#include "base/arith.h"

void file_turns_init(struct file_turns *turns, const struct job *job, struct random random)
{
    uint32_t files = (uint32_t)job_file_count(job);
    uint32_t most_open = job->load.file_service == SERVICE_SEQUENTIAL ? 1 : job->load.open_files;
    *turns = (struct file_turns){.left = memory_zeroed(files, sizeof *turns->left),
                                 .open = memory_zeroed(files, sizeof *turns->open),
                                 .files = files,
                                 .most_open = most_open && most_open < files ? most_open : files,
                                 .run = (uint32_t)max_u64(1, job->load.file_run),
                                 .at_random = job->load.file_service == SERVICE_RANDOM,
                                 .random = random,
                                 .waiting = files};
}

void file_turns_free(struct file_turns *turns)
{
    free(turns->left);
    free(turns->open);
}

static void open_another(struct file_turns *turns)
{
    if (turns->waiting < turns->files)
        turns->open[turns->open_count++] = turns->waiting++;
}

void file_turns_begin_pass(struct file_turns *turns)
{
    turns->open_count = turns->passed = turns->kept = turns->waiting = turns->run_left = 0;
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

bool file_turns_next(struct file_turns *turns, uint32_t *file)
{
    if (turns->run_left == 0 || turns->left[turns->current] == 0) {
        if (!(turns->at_random ? pick_at_random(turns) : pick_in_order(turns)))
            return false;
        turns->run_left = turns->run;
    }
    turns->run_left--;
    turns->left[ *file = turns->current]--;
    return true;
}
