#include "cmd/fs/names.h"

#include "base/random.h"

#define COUNTER_DIGITS 10
#define DIRECTORY_DIGITS 5
#define MOST_LETTERS 12

struct file_set file_set_of(const struct fs_plan *plan, enum test test, unsigned worker)
{
    bool at_random = test >= TEST_RAN_CREATE;
    return (struct file_set){
        .load = &plan->load,
        .count = fs_plan_share(plan, plan->load.files, worker),
        .key = random_stream(~plan->seed, 2 * worker + at_random).state,
        .counter_last = at_random,
    };
}

/* By hand, since snprintf() would be a good part of a cached stat's time. */
static char *put_number(char *at, uint64_t number, int digits)
{
    for (int i = digits - 1; i >= 0; i--)
        *at++ = "0123456789abcdef"[number >> 4 * i & 15];
    return at;
}

static char *put_letters(char *at, struct random *random)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    for (uint64_t left = random_below(random, MOST_LETTERS + 1); left > 0; left--)
        *at++ = letters[random_below(random, sizeof letters - 1)];
    return at;
}

void file_set_get(const struct file_set *set, uint64_t number, struct small_file *file)
{
    const struct fs_detail *load = set->load;
    struct random random = random_stream(set->key, number);
    char *at = file->path;
    file->directory = 0;
    if (load->directories > 1) {
        file->directory = (uint32_t)(number * load->directories / set->count);
        at = put_number(at, file->directory, DIRECTORY_DIGITS);
        *at++ = '/';
    }
    file->name_at = (size_t)(at - file->path);
    if (set->counter_last)
        at = put_number(put_letters(at, &random), number, COUNTER_DIGITS);
    else
        at = put_letters(put_number(at, number, COUNTER_DIGITS), &random);
    *at = '\0';
    file->size = load->file_min_bytes +
                 random_below(&random, load->file_max_bytes - load->file_min_bytes + 1);
}

uint64_t file_set_first(const struct file_set *set, uint32_t directory)
{
    uint64_t directories = set->load->directories;
    return (directory * set->count + directories - 1) / directories;
}

struct label file_set_directory(const struct file_set *set, uint32_t directory)
{
    struct label name = {"."};
    if (set->load->directories > 1)
        put_number(name.text, directory, DIRECTORY_DIGITS);
    return name;
}
