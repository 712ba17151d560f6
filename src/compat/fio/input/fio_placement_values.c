#include "compat/fio/input/fio_placement_values.h"

#include <string.h>

#include "compat/fio/input/fio_values.h"
#include "load/cpu_list.h"

bool fio_parse_nice(const struct fio_option *option, const char *text, const struct fio_job *job,
                    void *member, struct error *error)
{
    bool negative = *text == '-';
    uint64_t step;
    (void)option;
    if (!fio_parse_up_to(negative ? 20 : 19, text + (negative || *text == '+'), job, &step, error))
        return FAIL(error, ERROR_USAGE, "it must be a whole number from -20 to 19");
    *(int *)member = negative ? -(int)step : (int)step;
    return true;
}

bool fio_parse_cgroup(const struct fio_option *option, const char *text, const struct fio_job *job,
                      void *member, struct error *error)
{
    return fio_parse_text(option, text, job, member, error) && cgroup_name_check(text, error);
}

bool fio_parse_nodes(const struct fio_option *option, const char *text, const struct fio_job *job,
                     void *member, struct error *error)
{
    (void)option, (void)job;
    *(const char **)member = text;
    if (strlen(text) >= sizeof(nodes_text))
        return FAIL(error, ERROR_USAGE, "a list of nodes has at most %zu characters",
                    sizeof(nodes_text) - 1);
    return text_equal(text, "all") || cpu_list_check(text, error) ||
           FAIL(error, ERROR_USAGE, "%sgive all, or nodes below %d as in 0,2-3",
                *text == '!' || *text == '+' ? "not supported: " : "", MOST_CPUS);
}

bool fio_parse_memory_policy(const struct fio_option *option, const char *text,
                             const struct fio_job *job, void *member, struct error *error)
{
    struct fio_memory_policy *policy = member;
    char mode[FIO_NAME_LIMIT];
    size_t length = strcspn(text, ":");
    const char *nodes = text[length] ? text + length + 1 : NULL;
    TEXT_FORMAT(mode, "%.*s", (int)length, text);
    policy->nodes = NULL;
    if (!fio_parse_choice(option, mode, job, &policy->mode, error))
        return false;
    if (policy->mode.value == MEMORY_DEFAULT || policy->mode.value == MEMORY_LOCAL)
        return !nodes || FAIL(error, ERROR_USAGE, "%s takes no nodes", mode);
    if (policy->mode.value == MEMORY_PREFER && (!nodes || nodes[strspn(nodes, DIGITS)]))
        return FAIL(error, ERROR_USAGE, "prefer takes one node, as in prefer:0");
    if (policy->mode.value == MEMORY_BIND && !nodes)
        return FAIL(error, ERROR_USAGE, "bind needs nodes, as in bind:0-1");
    return fio_parse_nodes(option, nodes ? nodes : "all", job, (void *)&policy->nodes, error);
}

static bool parse_share(char *text, const struct fio_job *job, struct priority_share *share,
                        struct error *error)
{
    enum { BYTES, PCT, CLASS, LEVEL, FIELDS };
    static const uint64_t most[FIELDS] = {MOST_RECORD, 100, IO_CLASS_IDLE, LOWEST_PRIORITY_LEVEL};
    uint64_t fields[FIELDS] = {0};
    unsigned count = 0;
    for (; text && *text && count < FIELDS; count++)
        if (!fio_parse_up_to(most[count], strsep(&text, "/"), job, &fields[count], error))
            return false;
    if (count == LEVEL || (text && *text) || fields[BYTES] == 0)
        return FAIL(error, ERROR_USAGE, "write each share as SIZE/PCT or SIZE/PCT/CLASS/LEVEL");
    share->bytes = (uint32_t)fields[BYTES];
    share->pct = (uint32_t)fields[PCT];
    if (count == FIELDS)
        share->priority =
            priority_of(fields[CLASS] ? fields[CLASS] : IO_CLASS_BEST_EFFORT, fields[LEVEL]);
    return true;
}

static bool add_share(struct priority_shares *shares, struct priority_share share,
                      struct error *error)
{
    uint32_t pct = share.pct;
    for (unsigned i = 0; i < shares->count; i++)
        if (shares->items[i].op == share.op && shares->items[i].bytes == share.bytes)
            pct += shares->items[i].pct;
    if (pct > 100)
        return FAIL(error, ERROR_USAGE, "the shares of %s add up to more than 100",
                    size_label(share.bytes).text);
    if (shares->count == MOST_PRIORITY_SHARES)
        return FAIL(error, ERROR_USAGE, "give at most %d shares, for reads and writes together",
                    MOST_PRIORITY_SHARES);
    shares->items[shares->count++] = share;
    return true;
}

bool fio_parse_priority_splits(const struct fio_option *option, const char *text,
                               const struct fio_job *job, void *member, struct error *error)
{
    struct priority_shares *shares = member;
    (void)option;
    *shares = (struct priority_shares){0};
    for (enum io_op op = IO_READ; op < DRAWN_OPS; op++) {
        char list[FIO_VALUE_LIMIT], *rest = list;
        size_t length = strcspn(text, ",");
        TEXT_FORMAT(list, "%.*s", (int)length, text);
        while (rest && *rest) {
            struct priority_share share = {.op = op};
            if (!parse_share(strsep(&rest, ":"), job, &share, error) ||
                (share.pct > 0 && !add_share(shares, share, error)))
                return false;
        }
        text += text[length] ? length + 1 : 0;
    }
    return true;
}
