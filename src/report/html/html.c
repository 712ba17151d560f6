#include "report/html/html.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#define LONGEST_OPTION 24
#define MOST_UNFOLDED 3 /* warnings of one kind; their rows are flagged in any case */

static void add_escaped(struct buffer *out, const char *text)
{
    struct buffer visible = {0};
    buffer_add_visible(&visible, text);
    for (const char *at = buffer_text(&visible); *at; at++)
        if (strchr("&<>\"'", *at))
            buffer_format(out, "&#%d;", *at);
        else
            buffer_add_bytes(out, at, 1);
    buffer_free(&visible);
}

static void add_coordinate(struct buffer *out, double value)
{
    buffer_format(out, "%g", round(fmin(fmax(value, -9999), 9999) * 100) / 100);
}

void html(struct buffer *out, const char *markup, ...)
{
    va_list arguments;
    va_start(arguments, markup);
    for (const char *at; (at = strchr(markup, '%')); markup = at + (at[1] == 'z' ? 3 : 2)) {
        buffer_add_bytes(out, markup, (size_t)(at - markup));
        if (at[1] == 's')
            add_escaped(out, va_arg(arguments, const char *));
        else if (at[1] == 'f')
            add_coordinate(out, va_arg(arguments, double));
        else if (at[1] == 'z')
            buffer_format(out, "%zu", va_arg(arguments, size_t));
        else
            buffer_add(out, "%");
    }
    buffer_add(out, markup);
    va_end(arguments);
}

const char *html_tone(enum tone tone)
{
    static const char *const classes[] = {"plain", "strong", "faint", "good", "warn", "bad"};
    return classes[tone];
}

/* A browser would break "--steady" after a hyphen. */
static void add_prose(struct buffer *out, const char *text)
{
    struct buffer word = {0};
    while (*text) {
        size_t length = *text == ' ' ? 1 : strcspn(text, " ");
        word.length = 0;
        buffer_add_bytes(&word, text, length);
        if (*text == '-' && length <= LONGEST_OPTION)
            html(out, "<span class=option>%s</span>", word.data);
        else
            add_escaped(out, word.data);
        text += length;
    }
    buffer_free(&word);
}

void html_callout(struct buffer *out, enum tone tone, const char *label, const char *text)
{
    html(out, "<p class='callout %s'><b>%s</b> ", html_tone(tone), label);
    add_prose(out, text);
    html(out, "</p>\n");
}

static void write_cell(struct buffer *out, const struct cell *cell, char kind, bool heading)
{
    const char *element = heading ? "th" : "td";
    html(out, "<%s class='%s", element, kind == 'r' ? "r" : kind == 'l' ? "l" : "t");
    if (cell->tone != TONE_PLAIN)
        html(out, " %s", html_tone(cell->tone));
    html(out, "'>%s</%s>", cell->text.data, element);
}

void html_table(struct buffer *out, struct table *table)
{
    size_t columns = strlen(table->layout), rows = table->cells.count / columns;
    for (size_t row = 0; rows > 1 && row < rows; row++) {
        const struct cell *cells = &table->cells.items[row * columns];
        if (row == 0)
            html(out, "<div class=scroll><table><thead>");
        buffer_add(out, row > 1 && cells->starts_group ? "<tr class=group>" : "<tr>");
        for (size_t i = 0; i < columns; i++)
            write_cell(out, &cells[i], table->layout[i], row == 0);
        buffer_add(out, row == 0 ? "</tr></thead>\n" : "</tr>\n");
        if (row + 1 == rows)
            html(out, "</table></div>\n");
    }
    table_free(table);
}

void html_table_section(struct buffer *out, const char *heading, struct table *table)
{
    if (table_has_rows(table)) {
        html(out, "<section><h2>%s</h2>", heading);
        html_table(out, table);
        html(out, "</section>\n");
    }
    table_free(table);
}

static void write_facts(struct buffer *out, fact_list *facts)
{
    FOR_EACH (const struct fact, fact, *facts) {
        if (fact->text.length == 0)
            continue;
        if (fact->tone == TONE_PLAIN)
            html(out, "<dt>%s</dt><dd>", fact->label);
        else
            html(out, "<dt class=%s>%s</dt><dd>", html_tone(fact->tone), fact->label);
        html(out, fact->is_code ? "<code>%s</code>" : "%s", fact->text.data);
        if (fact->exact_bytes > 0)
            buffer_format(out, " <small>%" PRIu64 " bytes</small>", fact->exact_bytes);
        html(out, "</dd>\n");
    }
    facts_free(facts);
}

void html_facts(struct buffer *out, fact_list *facts)
{
    html(out, "<dl>");
    write_facts(out, facts);
    html(out, "</dl>\n");
}

void html_details(struct buffer *out, detail_list *details, const row_list *all)
{
    fact_list facts = {0};
    struct buffer folded = {0};
    struct string_map kinds = {0};
    details_name_rows(details, all);
    FOR_EACH (const struct detail, detail, *details) {
        if (detail->tone == TONE_STRONG)
            buffer_add(&fact_begin(&facts, detail->label)->text, detail->sentence.data);
        else if (detail->tone == TONE_WARN &&
                 ++*string_map_at(&kinds, "%s", detail->label) > MOST_UNFOLDED)
            html_callout(&folded, detail->tone, detail->label, detail->sentence.data);
        else
            html_callout(out, detail->tone, detail->label, detail->sentence.data);
    }
    if (folded.length > 0)
        buffer_format(out,
                      "<details><summary class=lead>The evidence for the other flagged "
                      "rows</summary>%s</details>\n",
                      folded.data);
    if (facts.count > 0) {
        html(out, "<dl class=lead>");
        write_facts(out, &facts);
        html(out, "</dl>\n");
    }
    buffer_free(&folded);
    string_map_free(&kinds);
    details_free(details);
}

void html_cautions(struct buffer *out, const row_list *rows)
{
    detail_list details = {0};
    details_on_warnings(&details, rows);
    details_on_figures(&details, rows);
    html_details(out, &details, rows);
}

void html_jobs(struct buffer *out, const row_list *rows)
{
    detail_list jobs = {0};
    details_on_jobs(&jobs, rows, false);
    details_name_rows(&jobs, rows);
    FOR_EACH (const struct detail, job, jobs) {
        html(out, "<p class=lead>%s</p>\n",
             job->rows.count == rows->count ? job->text.data : job->sentence.data);
    }
    details_free(&jobs);
}

void html_flags(struct buffer *out, const struct result *row)
{
    if (!row->complete)
        html(out, " <span class='flag bad'>incomplete</span>");
    FOR_EACH (const struct promise, promise, row->promises)
        if (!promise->kept)
            html(out, " <span class='flag bad' title='%s'>%s %s</span>", promise->message,
                 promise->unclear ? "unclear" : "missed", promise->name);
    if (row->cliff.before_kib_per_s > 0)
        html(out, " <span class='flag warn'>cliff</span>");
    FOR_EACH (const struct warning, warning, row->warnings)
        html(out, " <span class='flag warn' title='%s'>%s</span>", warning->message, warning->code);
}

void html_test_heading(struct buffer *out, const struct result *row)
{
    struct result_key key = row_group_key(row);
    bool in_order = row->test == TEST_MX && job_is_sequential(&row->job);
    html(out, "<h2>%s%s%s%s%s", in_order ? "sequential mix" : test_title(row->test),
         *key.variant ? ", " : "", key.variant, *key.load ? ": " : "", key.load);
    html(out, " <small>%s</small></h2>\n", test_names[row->test]);
}
