#include "load/job.h"

#include <errno.h>
#include <stdlib.h>

#include "load/settings.h"

const char *const test_names[] = {
    "RR",       "SR",        "RW",         "SW",       "MX",        "RT",    "ST",
    "putc",     "put_block", "rewrite",    "getc",     "get_block", "seeks", "seq_create",
    "seq_stat", "seq_del",   "ran_create", "ran_stat", "ran_del",   NULL,
};
const char *const engine_names[] = {"auto", "sync", "uring", "aio", "nvme", "null", NULL};
const char *const stream_names[] = {"shared", "split", "same", NULL};
const char *const end_scope_names[] = {"group", "started", "all", NULL};
const char *const arrivals_names[] = {"even", "poisson", NULL};
const char *const advice_names[] = {"none", "random", "sequential", "no-reuse", NULL};
const char *const pages_names[] = {"auto", "ordinary", "huge", NULL};
const char *const memory_policy_names[] = {"default",    "prefer", "bind",
                                           "interleave", "local",  NULL};
const char *const file_service_names[] = {"auto", "roundrobin", "sequential", "random",
                                          "zipf", "pareto",     "normal",     NULL};
const char *const write_sync_names[] = {"none", "dsync", "sync", NULL};

const char *test_title(enum test test)
{
    static const char *const titles[TEST_COUNT] = {
        "random read",   "sequential read",   "random write",       "sequential write",
        "random mix",    "random trim",       "sequential trim",    "per-character write",
        "block write",   "rewrite",           "per-character read", "block read",
        "random seeks",  "sequential create", "sequential stat",    "sequential delete",
        "random create", "random stat",       "random delete",
    };
    return titles[test];
}

struct record_sizes job_record_sizes(const struct job *job, enum io_op op)
{
    const char *text = op == IO_WRITE && job->write_records[0] ? job->write_records : job->records;
    struct record_sizes sizes;
    if (text[0] && record_sizes_parse(text, &sizes, &(struct error){0}))
        return sizes;
    return (struct record_sizes){.min = job->record_min, .max = job->record_max};
}

struct skew job_skew(const struct job *job)
{
    struct skew skew;
    bool ok = skew_parse(job->load.skew, &skew, &(struct error){0});
    return ok ? skew : (struct skew){0};
}

struct data_pattern job_data_pattern(const struct job *job)
{
    struct data_pattern pattern = data_pattern_of(job->load.data_pattern);
    bool in_step = job_is_sequential(job) || job->load.each_once ||
                   (job->load.align_to_range && job->load.align % job->record_max == 0);
    if (pattern.length > 0 && job->record_min == job->record_max && in_step &&
        job_gap(job) % job->record_max == 0) {
        pattern.origin = job->offset;
        pattern.record = job->record_max;
    }
    return pattern;
}

static bool tolerates(const struct load *load, enum io_op op, int code)
{
    const char *list = op == IO_READ ? load->read_errors : load->write_errors;
    if (!(load->tolerated & 1U << op))
        return false;
    if (!*list)
        return code == EIO || code == EILSEQ;
    for (char *rest; *list; list = rest + (*rest != '\0'))
        if (strtol(list, &rest, 10) == code)
            return true;
    return false;
}

bool job_tolerates(const struct job *job, const struct io *io)
{
    return tolerates(&job->load, io->op, io->result <= IO_DEVICE_STATUS ? EIO : -io->result);
}

bool load_may_fill_up(const struct load *load)
{
    return load->until_full || tolerates(load, IO_WRITE, ENOSPC);
}

#define FIRST(first, ...) first

static const struct field job_fields[] = {
#define SETTING(type, member, ...) \
    FIELD_AS(#member, struct job, load.member, FIRST(__VA_ARGS__, 0)),
#define CHOICE(type, member, names, ...) \
    ANY_FIELD(#member, struct job, load.member, FIELD_ENUM, FIRST(__VA_ARGS__, 0), names, NULL),
#define PART(key, member, ...) FIELD_AS(key, struct job, load.member, FIRST(__VA_ARGS__, 0)),
#define FITTED(type, member, ...) FIELD(struct job, member, FIRST(__VA_ARGS__, 0)),
#include "load/settings.inc"
};
_Static_assert(MIX_OPS == 3, "settings.inc needs a key for each operation's share");
const struct schema job_schema = SCHEMA(struct job, job_fields);

int load_order(const struct job *a, const struct job *b)
{
    const uint64_t keys[][2] = {
        {(uint64_t)a->record_min + a->record_max, (uint64_t)b->record_min + b->record_max},
        {a->record_max, b->record_max},
        {(uint64_t)a->load.workers * a->load.depth, (uint64_t)b->load.workers * b->load.depth},
        {a->load.workers, b->load.workers},
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

static void append_size(struct label *label, uint32_t bytes)
{
    if (bytes && bytes % MIB == 0)
        TEXT_APPEND(label->text, "%um", (unsigned)(bytes / MIB));
    else if (bytes && bytes % KIB == 0)
        TEXT_APPEND(label->text, "%uk", (unsigned)(bytes / KIB));
    else
        TEXT_APPEND(label->text, "%u", bytes);
}

struct label record_label(uint32_t min, uint32_t max)
{
    struct label label = {""};
    if (min != max) {
        append_size(&label, min);
        TEXT_APPEND(label.text, "-");
    }
    append_size(&label, max);
    return label;
}

struct records_label job_records_label(const struct job *job)
{
    struct records_label label;
    TEXT_COPY(label.text,
              *job->records ? job->records : record_label(job->record_min, job->record_max).text);
    return label;
}

struct label load_label(const struct job *job)
{
    struct label label;
    TEXT_FORMAT(label.text, "-c %s -p %u -q %u",
                record_label(job->record_min, job->record_max).text, job->load.workers,
                job->load.depth);
    return label;
}
