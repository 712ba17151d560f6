#include "analysis/job_difference.h"

#include <inttypes.h>
#include <string.h>

#include "base/schema_field.h"
#include "load/settings.h"

enum relevance {
    ALWAYS,
    NEVER,
    IF_KNOWN, /* 0 and an empty text differ from nothing */
    IF_SMALL_FILES,
    IF_SMALL_FILES_KNOWN,
    IF_BIG_FILE_KNOWN,
    IF_SEEKS_KNOWN
};

/* A member with no rule always counts, and goes by its key. */
struct rule {
    const char *keys; /* divided by spaces */
    const char *name;
    enum relevance relevance;
    struct label (*label)(uint64_t);
};

static const struct rule fs_rules[] = {
    {"version run too_fast per_char passes raw_share_pct raw_rate raw_test raw_id",
     .relevance = NEVER},
    {"program", "program", IF_KNOWN, NULL},
    {"per_char_bytes", "characters", IF_KNOWN, size_label},
    {"direct", .name = "direct I/O"},
    {"synced", .name = "syncing"},
    {"files", "files", IF_SMALL_FILES_KNOWN, NULL},
    {"file_kind", "kind", IF_SMALL_FILES, NULL},
    {"file_max_bytes", "largest file", IF_SMALL_FILES, size_label},
    {"file_min_bytes", "smallest file", IF_SMALL_FILES, size_label},
    {"directories", "directories", IF_SMALL_FILES_KNOWN, NULL},
    {"file_bytes", "file size", IF_BIG_FILE_KNOWN, size_label},
    {"chunk_bytes", "chunk", IF_BIG_FILE_KNOWN, size_label},
    {"seeks", "seeks", IF_SEEKS_KNOWN, NULL},
    {"seekers", "seekers", IF_SEEKS_KNOWN, NULL},
    {0},
};

static const struct field pool_fields[] = {
    FIELD(struct result, workers, 0),
    FIELD(struct result, depth, 0),
    FIELD(struct result, engine, 0),
};
static const struct schema pool_schema = SCHEMA(struct result, pool_fields);
static const struct rule pool_rules[] = {
    {"workers", "workers", IF_KNOWN, NULL},
    {"depth", "depth", IF_KNOWN, NULL},
    {"engine", "engine", IF_KNOWN, NULL},
    {0},
};

/* How long a job runs, where, and by what way its I/Os go: the disk is asked for the same. */
static const char same_work_keys[] =
    "time_ns count passes each_once loops delay_ns ends_phase warmup_ns offset prefill tolerated "
    "engine pages poll cpus numa_cpu_nodes numa_mem_policy numa_mem_nodes nice io_class io_level "
    "priority_shares cgroup cgroup_weight program per_char_bytes files directories file_bytes "
    "seeks until_full";

static bool are_slices(const struct result *a, const struct result *b)
{
    return a->rank.sliced && b->rank.sliced && a->rank.index != b->rank.index;
}

static bool is_relevant(enum relevance relevance, const struct result *a, bool known)
{
    bool small = fs_test_is_small_files(a->test);
    const bool answers[] = {
        [ALWAYS] = true,
        [NEVER] = false,
        [IF_KNOWN] = known,
        [IF_SMALL_FILES] = small,
        [IF_SMALL_FILES_KNOWN] = small && known,
        [IF_BIG_FILE_KNOWN] = !small && known,
        [IF_SEEKS_KNOWN] = a->test == TEST_SEEKS && known,
    };
    return answers[relevance];
}

static bool is_among(const char *key, const char *keys)
{
    for (const char *at = keys; *at; at += strcspn(at, " "), at += *at == ' ')
        if (text_starts_with(at, key) && strcspn(at, " ") == strlen(key))
            return true;
    return false;
}

static struct rule rule_for(const struct rule *rules, const char *key)
{
    for (; rules->keys; rules++)
        if (is_among(key, rules->keys))
            return *rules;
    return (struct rule){key, key, ALWAYS, NULL};
}

static struct buffer value_text(const struct field *field, struct rule rule, const void *member)
{
    struct buffer text = {0};
    if (rule.label && field->type == FIELD_U32)
        buffer_add(&text, rule.label(*(const uint32_t *)member).text);
    else if (rule.label)
        buffer_add(&text, rule.label(*(const uint64_t *)member).text);
    else if (field->type == FIELD_BOOL)
        buffer_add(&text, *(const bool *)member ? "on" : "off");
    else if (field->type == FIELD_TEXT && field_is_empty(field, member))
        buffer_add(&text, "none");
    else
        field_add_text(field, member, &text);
    return text;
}

static void check_text(struct job_difference *found, const char *key, const char *what,
                       const char *a, const char *b)
{
    if (text_equal(a, b))
        return;
    TEXT_APPEND(found->text, "%s%s %s against %s", *found->text ? ", " : "", what, a, b);
    if (!is_among(key, same_work_keys))
        TEXT_APPEND(found->of_work, "%s%s %s against %s", *found->of_work ? ", " : "", what, a, b);
}

static void check_member(struct job_difference *found, const struct field *field, struct rule rule,
                         const void *a, const void *b)
{
    const char *ours = (const char *)a + field->offset, *theirs = (const char *)b + field->offset;
    if (memcmp(ours, theirs, field->size) == 0)
        return;
    struct buffer first = value_text(field, rule, ours);
    struct buffer second = value_text(field, rule, theirs);
    check_text(found, field->key, rule.name, buffer_text(&first), buffer_text(&second));
    buffer_free(&first);
    buffer_free(&second);
}

/* Of the struct that lies `offset` into each result. */
static void check_members(struct job_difference *found, const struct result *a,
                          const struct result *b, const struct schema *schema, size_t offset,
                          const struct rule *rules)
{
    const char *ours = (const char *)a + offset, *theirs = (const char *)b + offset;
    FOR_EACH_FIELD (field, schema) {
        struct rule rule = rule_for(rules, field->key);
        if (is_relevant(rule.relevance, a,
                        !field_is_empty(field, ours + field->offset) &&
                            !field_is_empty(field, theirs + field->offset)))
            check_member(found, field, rule, ours, theirs);
    }
}

static void check_settings(struct job_difference *found, const struct result *a,
                           const struct result *b)
{
    const bool counts[] = {
        [DIFFERS_ALWAYS] = true,
        [DIFFERS_NEVER] = false,
        [DIFFERS_IF_RANDOM] = !test_is_sequential(a->test),
        [DIFFERS_IF_SEQUENTIAL] = test_is_sequential(a->test) || job_is_sequential(&a->job),
        [DIFFERS_IF_SAME_RANGE] = a->job.size == b->job.size && !are_slices(a, b),
    };
    const struct field *next = job_schema.fields; /* made from the same rows */
    FOR_EACH_SETTING (setting) {
        const struct option *option = &setting->option;
        const struct field *field = setting->key ? next++ : NULL;
        struct rule rule = {.name = setting->called ? setting->called
                                    : option->name  ? option->name
                                                    : setting->key,
                            .label = option->kind == VALUE_SIZE       ? size_label
                                     : option->kind == VALUE_DURATION ? duration_label
                                                                      : NULL};
        if (field && counts[setting->differs])
            check_member(found, field, rule, &a->job, &b->job);
    }
}

struct job_difference job_difference(const struct result *a, const struct result *b)
{
    struct job_difference found = {.text = ""};
    check_members(&found, a, b, &pool_schema, 0, pool_rules);
    if (test_is_fs(a->test)) {
        check_members(&found, a, b, &fs_detail_schema, offsetof(struct result, fs), fs_rules);
        return found;
    }
    found.unknown = !result_has_whole_job(a) || !result_has_whole_job(b);
    if (!found.unknown || (a->job.record_max && b->job.record_max))
        check_text(&found, "records", "record", job_records_label(&a->job).text,
                   job_records_label(&b->job).text);
    if (!found.unknown) {
        check_settings(&found, a, b);
        found.sizes_differ = a->job.size != b->job.size && !are_slices(a, b);
    }
    return found;
}

/* In bytes, if rounding would make it look like the other. */
static struct label size_beside(uint64_t bytes, uint64_t other)
{
    struct label label = size_label(bytes);
    if (text_equal(label.text, size_label(other).text))
        TEXT_FORMAT(label.text, "%" PRIu64 " bytes", bytes);
    return label;
}

bool note_differences(message_list *notes, const struct result *a, const char *a_name,
                      const struct result *b, const char *b_name)
{
    struct job_difference found = job_difference(a, b);
    if (found.sizes_differ)
        message_add_once(notes,
                         "sizes differ: %s was tested over %s and %s over %s; a smaller range has "
                         "shorter seeks and fits a cache better, and -s makes them equal",
                         a_name, size_beside(a->job.size, b->job.size).text, b_name,
                         size_beside(b->job.size, a->job.size).text);
    if (found.unknown)
        message_add_once(notes, "a pasted table or another program's report does not say all about "
                                "its jobs, so they may differ");
    if (*found.text)
        message_add_once(notes, "the jobs of %s and %s differ: %s", a_name, b_name, found.text);
    return *found.text != '\0';
}
