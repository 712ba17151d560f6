#include "report/tables/row_names.h"

#include <inttypes.h>
#include <stdlib.h>

#define MOST_NAMED 8
#define MOST_POINTS_NAMED 2
#define SHORT_ENOUGH (sizeof "RR, SR" - 1)

struct name {
    char text[ID_LIMIT + LOAD_NAME_LIMIT + 80];
};

typedef LIST(struct name) name_list;

static struct name name_of(const struct result *row, enum naming naming)
{
    const struct job *job = &row->job;
    struct name name;
    TEXT_COPY(name.text, naming == BY_ID ? row->id
                         : *row->load    ? row->load
                                         : test_names[row->test]);
    /* A test's name alone stands for its rows without their total. */
    if (naming == BY_TEST ? row->total : naming >= BY_TEST_AND_ID && naming <= BY_POINT)
        TEXT_APPEND(name.text, " %s", row->id);
    if (job->load.workers == 0 || test_is_fs(row->test))
        return name;
    if ((naming == BY_MIX || naming == BY_POINT) && row->test == TEST_MX)
        TEXT_APPEND(name.text, " --mix %" PRIu32, mix_pct(job->load.mix, IO_READ));
    if (naming == BY_POINT)
        TEXT_APPEND(name.text, " %s", load_label(job).text);
    else if (naming == BY_DEPTH)
        TEXT_APPEND(name.text, " -q %" PRIu32, job->load.depth);
    else if (naming == BY_WORKERS)
        TEXT_APPEND(name.text, " -p %" PRIu32, job->load.workers);
    else if (naming == BY_RECORD)
        TEXT_APPEND(name.text, " -c %s", record_label(job->record_min, job->record_max).text);
    return name;
}

static struct string_map count_names(const row_list *rows, enum naming naming)
{
    struct string_map counts = {0};
    FOR_EACH_ROW (row, *rows)
        ++*string_map_at(&counts, "%s", name_of(row, naming).text);
    return counts;
}

struct row_namer row_namer_for(const row_list *all)
{
    struct row_namer namer = {.all = all};
    for (enum naming naming = 0; naming < NAMINGS; naming++)
        namer.counts[naming] = count_names(all, naming);
    return namer;
}

void row_namer_free(struct row_namer *namer)
{
    for (enum naming naming = 0; naming < NAMINGS; naming++)
        string_map_free(&namer->counts[naming]);
}

/* Adds each of the rows' names once, and returns whether those take in no other rows. */
static bool list_names(struct row_namer *namer, const row_list *rows, enum naming naming,
                       name_list *names)
{
    struct string_map seen = {0};
    size_t covered = 0;
    FOR_EACH_ROW (row, *rows) {
        struct name name = name_of(row, naming);
        if ((*string_map_at(&seen, "%s", name.text))++ > 0)
            continue;
        covered += *string_map_at(&namer->counts[naming], "%s", name.text);
        *LIST_ADD(*names) = name;
    }
    string_map_free(&seen);
    return covered == rows->count;
}

static void add_names(const name_list *names, size_t most, struct buffer *out)
{
    for (size_t i = 0; i < names->count && i < most; i++)
        buffer_format(out, "%s%s", i > 0 ? ", " : "", names->items[i].text);
    if (names->count > most)
        buffer_format(out, " and %zu more", names->count - most);
}

/* Returns the naming that was used. */
static enum naming list_plainest(struct row_namer *namer, const row_list *rows, name_list *names)
{
    enum naming naming = 0;
    for (; !list_names(namer, rows, naming, names) && naming < BY_POINT; naming++)
        names->count = 0;
    return naming;
}

void name_rows(struct row_namer *namer, const row_list *rows, struct buffer *out)
{
    name_list names = {0};
    bool points = list_plainest(namer, rows, &names) == BY_POINT;
    add_names(&names, points ? MOST_POINTS_NAMED : MOST_NAMED, out);
    free(names.items);
}

/* Frees `text`, which replaces `best` if it is shorter. */
static void keep_shorter(struct buffer *best, struct buffer *text)
{
    if (best->length == 0 || text->length < best->length) {
        buffer_free(best);
        buffer_add(best, buffer_text(text));
    }
    buffer_free(text);
}

static void try_each_naming(struct row_namer *namer, const row_list *rows, const char *before,
                            size_t room, struct buffer *best)
{
    for (enum naming naming = 0; naming < NAMINGS; naming++) {
        bool fits = best->length > 0 && best->length <= room;
        if (fits && (naming > BY_POINT || best->length <= SHORT_ENOUGH))
            return;
        name_list names = {0};
        struct buffer text = {0};
        if (list_names(namer, rows, naming, &names)) {
            buffer_add(&text, before);
            add_names(&names, SIZE_MAX, &text);
            keep_shorter(best, &text);
        }
        free(names.items);
    }
}

/* "RR, SR on a, b" */
static void try_tests_on_targets(struct row_namer *namer, const row_list *rows, struct buffer *best)
{
    name_list tests = {0}, ids = {0}, pairs = {0};
    list_names(namer, rows, BY_TEST, &tests);
    list_names(namer, rows, BY_ID, &ids);
    if (list_names(namer, rows, BY_TEST_AND_ID, &pairs) && pairs.count == tests.count * ids.count) {
        struct buffer text = {0};
        add_names(&tests, SIZE_MAX, &text);
        buffer_add(&text, " on ");
        add_names(&ids, SIZE_MAX, &text);
        keep_shorter(best, &text);
    }
    free(tests.items);
    free(ids.items);
    free(pairs.items);
}

static void try_all_but(struct row_namer *namer, const row_list *rows, struct buffer *best)
{
    struct string_map named = {0};
    row_list others = {0};
    FOR_EACH_ROW (row, *rows)
        *string_map_at(&named, "%p", (const void *)row) = 1;
    FOR_EACH_ROW (row, *namer->all)
        if (*string_map_at(&named, "%p", (const void *)row) == 0)
            *LIST_ADD(others) = row;
    try_each_naming(namer, &others, "all but ", 0, best);
    string_map_free(&named);
    free(others.items);
}

/* As many names as there is room for, or else only the number of rows. */
static void name_some(struct row_namer *namer, const row_list *rows, size_t room,
                      struct buffer *best)
{
    name_list names = {0};
    struct buffer text = {0};
    list_plainest(namer, rows, &names);
    for (size_t most = MOST_NAMED; most > 0 && (best->length == 0 || best->length > room); most--) {
        add_names(&names, most, &text);
        keep_shorter(best, &text);
    }
    if (best->length > room && rows->count > 1) {
        buffer_format(&text, "%zu of %zu tests", rows->count, namer->all->count);
        keep_shorter(best, &text);
    }
    free(names.items);
}

void name_rows_within(struct row_namer *namer, const row_list *rows, size_t room,
                      struct buffer *out)
{
    struct buffer best = {0}, all = {0};
    try_each_naming(namer, rows, "", room, &best);
    if (rows->count == namer->all->count && rows->count > 1) {
        buffer_add(&all, "all tests");
        keep_shorter(&best, &all);
    } else if (rows->count > 1) {
        try_tests_on_targets(namer, rows, &best);
        if (best.length > room && rows->count > namer->all->count / 2)
            try_all_but(namer, rows, &best);
    }
    name_some(namer, rows, room, &best);
    buffer_add(out, buffer_text(&best));
    buffer_free(&best);
}
