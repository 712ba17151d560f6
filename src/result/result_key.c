#include "result/result_key.h"

#include <math.h>
#include <string.h>

struct label mix_label(struct mix mix)
{
    _Static_assert(MIX_OPS == 3, "the label must tell any two mixes apart");
    if (mix.trim_pct > 0)
        return (struct label){"trim, then write"};
    struct label label;
    TEXT_FORMAT(label.text, "%u%% reads", mix_pct(mix, IO_READ));
    return label;
}

struct result_key result_key(const struct result *result)
{
    struct result_key key = {.test = result->test, .total = result->total};
    TEXT_COPY(key.load, result->load);
    /* A pasted table has no job, so its mix's shares are not known. */
    if (result->test == TEST_MX &&
        (result->job.load.workers || mix_pct(result->job.load.mix, IO_READ)))
        TEXT_COPY(key.variant, mix_label(result->job.load.mix).text);
    else if (fs_test_is_per_char(result->test) && result->fs.per_char != FS_PER_CHAR_NONE)
        TEXT_COPY(key.variant, fs_per_char_names[result->fs.per_char]);
    return key;
}

struct result_key result_point_key(const struct result *result)
{
    struct result_key key = result_key(result);
    if (result->job.load.workers && !test_is_fs(result->test))
        TEXT_APPEND(key.variant, "%s%s", *key.variant ? ", " : "", load_label(&result->job).text);
    return key;
}

int result_key_order(struct result_key a, struct result_key b)
{
    int order = (int)a.test - (int)b.test;
    order = order ? order : strcmp(a.load, b.load);
    order = order ? order : strcmp(a.variant, b.variant);
    return order ? order : a.total - b.total;
}

struct result_title result_key_title(struct result_key key)
{
    const char *const parts[] = {key.load, key.variant, key.total ? "total" : ""};
    struct result_title title;
    bool opened = false;
    TEXT_COPY(title.text, test_names[key.test]);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (*parts[i]) {
            TEXT_APPEND(title.text, "%s%s", opened ? ", " : " (", parts[i]);
            opened = true;
        }
    if (opened)
        TEXT_APPEND(title.text, ")");
    return title;
}

bool targets_share_disk(const struct target_facts *a, const struct target_facts *b)
{
    return *a->serial && text_equal(a->serial, b->serial) && text_equal(a->model, b->model) &&
           !*a->serial_shared_with && !*b->serial_shared_with;
}

bool targets_share_volume(const struct target_facts *a, const struct target_facts *b)
{
    const char *ours = strstr(a->stable_path, "-part"), *theirs = strstr(b->stable_path, "-part");
    return targets_share_disk(a, b) && a->size_bytes == b->size_bytes &&
           (!ours || !theirs || text_equal(ours, theirs));
}

bool results_ran_together(const struct result *a, const struct result *b)
{
    if (a->phase == 0 || a->phase != b->phase || a->rank.index != b->rank.index ||
        a->rank.summed != b->rank.summed || !text_equal(a->host.name, b->host.name))
        return false;
    const struct result *earlier = a->started_unix_us < b->started_unix_us ? a : b;
    double apart = fabs((double)a->started_unix_us - (double)b->started_unix_us) / 1e6;
    return apart <= earlier->seconds;
}
