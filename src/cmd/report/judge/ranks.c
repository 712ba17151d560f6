/* Finds the results that belong in one sum. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/report/judge/sum.h"

static bool did_work(const struct result *result)
{
    return result->seconds > 0 && result->seconds < 1e9 && result->started_unix_us > 0;
}

/* A rank may run a test more than once: its nth run of it goes with the others' nth. */
struct entry {
    struct result *result;
    size_t turn;
    uint64_t group_start_us;
};

#define ORDER_BY(a, b) \
    if ((a) != (b))    \
    return (a) < (b) ? -1 : 1

static int by_key(const struct result *a, const struct result *b)
{
    return result_key_order(result_key(a), result_key(b));
}

/* Targets that ran together have one key and one start, so their IDs give them their turns. */
static int by_place(const struct result *a, const struct result *b)
{
    ORDER_BY(a->phase, b->phase);
    return a->phase ? strcmp(a->id, b->id) : 0;
}

static int by_rank_then_time(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    ORDER_BY(by_key(a->result, b->result), 0);
    ORDER_BY(a->result->rank.index, b->result->rank.index);
    ORDER_BY(by_place(a->result, b->result), 0);
    ORDER_BY(a->result->started_unix_us, b->result->started_unix_us);
    return 0;
}

static int by_group(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    ORDER_BY(a->group_start_us, b->group_start_us);
    ORDER_BY(by_key(a->result, b->result), 0);
    ORDER_BY(a->turn, b->turn);
    ORDER_BY(a->result->rank.index, b->result->rank.index);
    return 0;
}

static size_t group_size(const struct entry *entries, size_t count)
{
    size_t size = 1;
    while (size < count && by_key(entries->result, entries[size].result) == 0 &&
           entries->turn == entries[size].turn)
        size++;
    return size;
}

static bool sort_into_groups(struct entry *entries, size_t count, struct error *error)
{
    qsort(entries, count, sizeof *entries, by_rank_then_time);
    for (size_t i = 1; i < count; i++) {
        const struct result *before = entries[i - 1].result, *result = entries[i].result;
        if (by_key(before, result) != 0 || before->rank.index != result->rank.index)
            continue;
        if (by_place(before, result) == 0 &&
            (double)(result->started_unix_us - before->started_unix_us) <=
                before->seconds * 1e6 / 2)
            return FAIL(error, ERROR_USAGE, "cannot sum: rank %" PRIu32 "'s %s is given twice",
                        result->rank.index, result_key_title(result_key(result)).text);
        entries[i].turn = entries[i - 1].turn + 1;
    }
    qsort(entries, count, sizeof *entries, by_group);
    for (size_t at = 0, size; at < count; at += size) {
        size = group_size(entries + at, count - at);
        for (size_t i = at; i < at + size; i++)
            entries[i].group_start_us = entries[at].result->started_unix_us;
    }
    qsort(entries, count, sizeof *entries, by_group);
    return true;
}

static bool check_ranks(const struct document *document, struct error *error)
{
    bool any_work = false;
    FOR_EACH (const struct result, result, document->results) {
        uint32_t count = document->results.items->rank.count;
        if (result->rank.summed)
            return FAIL(error, ERROR_USAGE, "cannot sum a sum; give the ranks' own files");
        if (result->rank.count != count || result->rank.index >= count)
            return FAIL(error, ERROR_USAGE,
                        "cannot sum rank %" PRIu32 " of %" PRIu32 " with a run of %" PRIu32
                        " ranks; give the files of one run",
                        result->rank.index, result->rank.count, count);
        if (result->complete && !did_work(result))
            return FAIL(error, ERROR_USAGE,
                        "cannot sum %s %s: nothing says when it ran; give rawio's JSON",
                        result_key_title(result_key(result)).text, result->id);
        any_work |= did_work(result);
    }
    return any_work || FAIL(error, ERROR_USAGE, "cannot sum: the files hold no results");
}

static void label_with_rank(struct result *result)
{
    struct buffer label = {0};
    buffer_format(&label, "%" PRIu32 ":%s", result->rank.index, result->id);
    TEXT_COPY(result->id, label.data);
    buffer_free(&label);
}

static void add_group(struct document *summed, const struct entry *entries, size_t count)
{
    size_t at = summed->results.count;
    (void)LIST_ADD(summed->results);
    for (size_t i = 0; i < count; i++) {
        label_with_rank(entries[i].result);
        document_take_result(summed, entries[i].result);
    }
    summed->results.items[at] = sum_of(summed->results.items + at + 1, count);
}

static bool check_sums(struct document *document, struct error *error)
{
    FOR_EACH (const struct result, sum, document->results)
        if (sum->rank.summed && !sum->complete) {
            document->complete = false;
            return FAIL(error, ERROR_FAILED, "the sum of %s is incomplete: %s",
                        result_key_title(result_key(sum)).text,
                        warning_find(&sum->warnings, "missing-rank") ? "a rank is missing"
                        : warning_find(&sum->warnings, "no-overlap") ? "the ranks did not overlap"
                                                                     : "a rank was cut short");
        }
    return true;
}

bool sum_ranks(struct document *document, struct error *error)
{
    if (!check_ranks(document, error))
        return false;
    LIST(struct entry) entries = {0};
    FOR_EACH (struct result, result, document->results)
        if (did_work(result))
            LIST_ADD(entries)->result = result;
    bool ok = entries.items && sort_into_groups(entries.items, entries.count, error);
    struct document summed = {0};
    for (size_t at = 0, size; ok && at < entries.count; at += size) {
        size = group_size(entries.items + at, entries.count - at);
        add_group(&summed, entries.items + at, size);
    }
    free(entries.items);
    if (!ok)
        return false;
    FOR_EACH (struct result, result, document->results)
        result_free(result);
    document->results.count = 0;
    FOR_EACH (struct result, result, summed.results)
        document_take_result(document, result);
    document_free(&summed);
    return check_sums(document, error);
}
