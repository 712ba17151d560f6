/* rawio's tables: the seven columns of 1999, and today's ten. */
#include "import/rawio_table.h"

#include <math.h>
#include <string.h>

#include "import/reader.h"
#include "result/metric.h"

#define CLASSIC_FIGURES 5
#define MOST_ID_WORDS 8

struct reader {
    struct paste *paste;
    size_t first_result; /* of this reader's, in the document */
    bool wide;           /* the last heading went on to IOPS, p50 and p99 */
    bool chosen;  /* the last heading was of --columns, whose figures could pass for the usual */
    size_t after; /* the word after the last heading or row; 0 before any */
    size_t footnotes;
};

static const char *word(const struct reader *reader, size_t at)
{
    return paste_word(reader->paste, at)->text;
}

static bool has_words(const struct reader *reader, size_t at, const char *const *words)
{
    for (size_t i = 0; words[i]; i++)
        if (!text_equal(word(reader, at + i), words[i]))
            return false;
    return true;
}

static int raw_test_at(const struct reader *reader, size_t at)
{
    int test = text_index(test_names, word(reader, at));
    return test >= 0 && !test_is_fs((enum test)test) ? test : -1;
}

static bool read_figure(const char *text, bool whole, struct figure *figure)
{
    *figure = (struct figure){NAN, 1};
    return text_equal(text, "-") || figure_parse(text, whole, figure);
}

/* That the percentages add up shows where an ID ends, even one that is a number. */
static bool read_figures(const struct reader *reader, size_t at, struct result *result)
{
    struct figure rate, user, sys, total, ios;
    if (!read_figure(word(reader, at), true, &rate) ||
        !read_figure(word(reader, at + 1), false, &user) ||
        !read_figure(word(reader, at + 2), false, &sys) ||
        !read_figure(word(reader, at + 3), false, &total) ||
        !read_figure(word(reader, at + 4), true, &ios) || ios.step < 1 ||
        fabs(user.value + sys.value - total.value) > 0.51 * (user.step + sys.step + total.step))
        return false;
    result->kib_per_s = rate.value;
    result->user_pct = user.value;
    result->sys_pct = sys.value;
    result->total_pct = total.value;
    result->ios = isnan(ios.value) ? 0 : (uint64_t)ios.value;
    return true;
}

static bool read_latency(const char *text, uint64_t *ns)
{
    *ns = 0;
    return text_equal(text, "-") || figure_parse_latency(text, ns);
}

static bool read_wide_figures(const struct reader *reader, size_t at, struct result *result)
{
    struct figure iops;
    uint64_t p50, p99;
    if (!read_figure(word(reader, at), true, &iops) || !read_latency(word(reader, at + 1), &p50) ||
        !read_latency(word(reader, at + 2), &p99))
        return false;
    result->iops = iops.value;
    result->latency_ns.p50 = p50;
    result->latency_ns.p99 = p99;
    return true;
}

/* Gives the word after the row whose figures start here, or 0 if they do not. */
static size_t read_row_from(const struct reader *reader, size_t at, struct result *result)
{
    struct figure extra;
    if (reader->chosen || !read_figures(reader, at, result))
        return 0;
    at += CLASSIC_FIGURES;
    if (read_wide_figures(reader, at, result))
        at += 3;
    else if (reader->wide)
        return 0;
    bool goes_on = paste_same_line(reader->paste, at - 1, at);
    if (goes_on && figure_parse(word(reader, at), true, &extra))
        return 0;
    result->complete = !(goes_on && text_equal(word(reader, at), "*"));
    return at + !result->complete;
}

static bool read_row(struct reader *reader, size_t at, enum test test)
{
    for (size_t figures = at + 2; figures <= at + 1 + MOST_ID_WORDS; figures++) {
        /* An ID of several words is not followed across lines, where the next row may be. */
        if (figures > at + 2 && (!paste_same_line(reader->paste, at, figures - 1) ||
                                 raw_test_at(reader, figures - 1) >= 0))
            break;
        struct result result;
        result_init(&result, test, "");
        size_t after = read_row_from(reader, figures, &result);
        if (after) {
            paste_join_words(reader->paste, at + 1, figures, result.id);
            paste_take_result(reader->paste, &result);
            reader->after = after;
            return true;
        }
    }
    return false;
}

/* Gives the word after the damaged row. */
static size_t name_if_damaged(struct reader *reader, size_t at)
{
    size_t figures = 0, end = at + 1;
    struct figure figure;
    for (; paste_same_line(reader->paste, at, end) && raw_test_at(reader, end) < 0; end++)
        figures += figure_parse(word(reader, end), true, &figure);
    bool due = reader->after > 0 && at == reader->after;
    if (!due || (figures == 0 && end < reader->paste->words.count))
        return at + 1;
    paste_leave_out(reader->paste, paste_word(reader->paste, at)->line,
                    "its %s row lacks a figure, or its %%User and %%Sys do not add up to %%Total",
                    word(reader, at));
    return reader->after = end;
}

/* Below a table: "Incomplete: RR da2", and "head~tail = the whole ID". */
static void read_footnote(struct reader *reader, size_t at)
{
    int test = text_equal(word(reader, at), "Incomplete:") ? raw_test_at(reader, at + 1) : -1;
    if (test < 0 && !(strchr(word(reader, at), '~') && text_equal(word(reader, at + 1), "=")))
        return;
    reader->paste->over_limit |= ++reader->footnotes > READ_MOST_ENTRIES;
    char id[ID_LIMIT];
    size_t end = at + 3;
    while (end < at + 2 + MOST_ID_WORDS && paste_same_line(reader->paste, at + 2, end))
        end++;
    paste_join_words(reader->paste, at + 2, end, id);
    struct document *document = reader->paste->document;
    for (size_t i = reader->first_result; i < document->results.count; i++) {
        struct result *result = &document->results.items[i];
        if (test < 0 && text_equal(result->id, word(reader, at)))
            TEXT_COPY(result->id, id);
        else if ((int)result->test == test && text_equal(result->id, id))
            result->complete = false;
    }
}

static bool is_figure_heading(const struct reader *reader, size_t at)
{
    for (enum metric_id id = 0; id < METRIC_COUNT; id++)
        if (text_equal(word(reader, at), metric_heading(id).text))
            return true;
    return false;
}

void read_own_tables(struct paste *paste)
{
    static const char *const heading[] = {"K/sec", "%User", "%Sys", "%Total", "I/Os", NULL};
    static const char *const wide_heading[] = {"IOPS", "p50", "p99", NULL};
    static const char *const cpu_headings[] = {"%User", "%Sys", "%Total", NULL};
    struct reader reader = {.paste = paste, .first_result = paste->document->results.count};
    for (size_t at = 0; at < paste->words.count && !paste->over_limit;) {
        int test = raw_test_at(&reader, at);
        if (has_words(&reader, at, heading)) {
            reader.wide = has_words(&reader, at + CLASSIC_FIGURES, wide_heading);
            size_t end = at + CLASSIC_FIGURES + (reader.wide ? 3 : 0);
            reader.chosen = (at > 0 && is_figure_heading(&reader, at - 1)) ||
                            (!reader.wide && is_figure_heading(&reader, end));
            at = reader.after = end;
        } else if (has_words(&reader, at, cpu_headings)) {
            reader.chosen = true;
            at++;
        } else if (test >= 0) {
            at = read_row(&reader, at, (enum test)test) ? reader.after
                                                        : name_if_damaged(&reader, at);
        } else {
            read_footnote(&reader, at++);
        }
    }
}
