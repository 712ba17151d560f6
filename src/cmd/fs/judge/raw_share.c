#include "cmd/fs/judge/raw_share.h"

static bool is_usable(const struct result *row)
{
    return row->complete && row->kib_per_s > 0 &&
           (test_is_sequential(row->test) || (row->test == TEST_RR && row->iops > 0));
}

static double speed(const struct result *row)
{
    return row->test == TEST_RR ? row->iops : row->kib_per_s;
}

static bool choose_id(const struct document *raw, const struct target_facts *target,
                      const char *target_id, const char **id, struct error *error)
{
    const char *first = NULL, *other = NULL, *named = NULL, *same_disk = NULL;
    FOR_EACH (const struct result, row, raw->results) {
        if (!is_usable(row))
            continue;
        first = first ? first : row->id;
        other = text_equal(row->id, first) ? other : row->id;
        named = text_equal(row->id, target_id) ? row->id : named;
        if (*target->serial && text_equal(row->target.serial, target->serial))
            same_disk = row->id;
    }
    *id = named ? named : same_disk ? same_disk : first;
    if (!first)
        return FAIL(error, ERROR_USAGE,
                    "it holds no complete SR, SW or RR result; save one with rawio -o FILE.json");
    return named || same_disk || !other ||
           FAIL(error, ERROR_USAGE,
                "it holds several targets, such as %s and %s; say with -I which one %s is on",
                first, other, target->path);
}

bool fs_baseline_find(struct fs_baseline *baseline, const struct document *raw,
                      const struct target_facts *target, const char *target_id, struct error *error)
{
    const char *id;
    *baseline = (struct fs_baseline){0};
    if (!choose_id(raw, target, target_id, &id, error))
        return false;
    FOR_EACH (const struct result, row, raw->results)
        if (is_usable(row) && text_equal(row->id, id) &&
            (!baseline->of[row->test] || speed(row) > speed(baseline->of[row->test])))
            baseline->of[row->test] = row;
    return true;
}

void fs_baseline_note(const struct fs_baseline *baseline, const struct target_facts *target,
                      message_list *notes)
{
    const struct target_facts *disk = NULL;
    for (size_t i = 0; i < COUNT_OF(baseline->of); i++) {
        const struct result *row = baseline->of[i];
        if (!row)
            continue;
        disk = &row->target;
        FOR_EACH (const struct warning, warning, row->warnings)
            if (text_equal(warning->code, "cached") || text_equal(warning->code, "unwritten"))
                message_add(notes,
                            "the raw %s result of %s was marked %s, so a share of it may "
                            "be too low",
                            test_names[row->test], row->id, warning->code);
    }
    if (disk && *disk->serial && *target->serial && !text_equal(disk->serial, target->serial))
        message_add(notes, "%s is on the disk with serial %s, but the raw result is of %s",
                    target->path, target->serial, disk->serial);
}

static enum test counterpart(enum test test)
{
    if (test == TEST_SEEKS)
        return TEST_RR;
    return test == TEST_GETC || test == TEST_GET_BLOCK ? TEST_SR : TEST_SW;
}

void fs_baseline_apply(const struct fs_baseline *baseline, struct result *result)
{
    const struct result *row = baseline->of[counterpart(result->test)];
    const struct result *read = baseline->of[TEST_SR];
    bool both = result->test == TEST_REWRITE;
    struct fs_detail *fs = &result->fs;
    if (!row || !result->complete || fs_test_is_small_files(result->test) || (both && !read))
        return;
    /* A rewrite moves each byte twice and counts it once. */
    fs->raw_rate = both ? 1 / (1 / speed(read) + 1 / speed(row)) : speed(row);
    fs->raw_share_pct =
        100 * (result->test == TEST_SEEKS ? result->iops : result->kib_per_s) / fs->raw_rate;
    TEXT_COPY(fs->raw_test, both ? "SR+SW" : test_names[row->test]);
    TEXT_COPY(fs->raw_id, row->id);
}
