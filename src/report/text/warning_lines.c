#include "report/text/warning_lines.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/terms.h"
#include "report/tables/row_names.h"
#include "report/tables/warning_kinds.h"
#include "report/text/paragraphs.h"

#define LABEL "warning:"

/* The warnings of one cause. */
struct line {
    const struct warning_kind *kind;
    const struct warning *first;
    bool in_full;
    double least, most;  /* of their figures */
    const char *subject; /* empty unless they agree */
    row_list rows;
    size_t number; /* in the order that they were met */
};

struct lines {
    struct line *items;
    size_t count;
    struct string_map numbers; /* from 1 */
};

static bool has_verdict(const struct document *document, const struct result *row)
{
    bool judged = row->promises.count > 0;
    FOR_EACH (const struct answer, answer, document->answers)
        judged |= answer->verdict != ANSWER_MEASURED && text_equal(answer->id, row->id);
    return judged;
}

/* Any warning may bear on a verdict, so a row that has one keeps them all. */
static unsigned effects_left_out(const struct document *document, const struct result *row)
{
    return has_verdict(document, row) ? 0 : warnings_explain(row);
}

static void add_to_line(struct lines *lines, const struct result *row, struct shown_warning shown,
                        bool verbose)
{
    const struct warning_kind *kind = shown.kind;
    bool in_full = verbose || !kind->text;
    size_t *number =
        string_map_at(&lines->numbers, "%zu\n%s\n%s\n%s",
                      in_full ? 0 : (size_t)(kind - warning_kinds), shown.warning->code,
                      !in_full && strstr(kind->text, "{detail}") ? shown.warning->detail : "",
                      in_full                       ? shown.warning->message
                      : strstr(kind->text, "{who}") ? shown.subject
                                                    : "");
    if (*number == 0 || !lines->items) {
        *number = lines->count + 1;
        *LIST_ADD(*lines) = (struct line){kind,         shown.warning, in_full, shown.figure,
                                          shown.figure, shown.subject, {0},     *number};
    }
    struct line *line = &lines->items[*number - 1];
    line->least = fmin(line->least, shown.figure);
    line->most = fmax(line->most, shown.figure);
    if (!text_equal(line->subject, shown.subject))
        line->subject = "";
    /* A file may give a row one code twice. */
    if (line->rows.count == 0 || line->rows.items[line->rows.count - 1] != row)
        *LIST_ADD(line->rows) = row;
}

static bool has_other_cause(const struct lines *lines, const struct warning_kind *kind)
{
    FOR_EACH (const struct line, line, *lines)
        if (line->kind != kind && line->kind->folds && text_equal(line->kind->code, kind->code))
            return true;
    return false;
}

/* `apart` is NULL, or the lines that they make if no causes are folded. */
static struct lines gather(const struct document *document, const row_list *rows, bool verbose,
                           const struct lines *apart)
{
    struct lines lines = {0};
    FOR_EACH_ROW (row, *rows) {
        unsigned left_out = verbose ? 0 : effects_left_out(document, row);
        FOR_EACH (const struct warning, warning, row->warnings) {
            struct shown_warning shown = warning_shown(row, warning);
            if (shown.kind->is & left_out)
                continue;
            if (apart && !verbose && shown.kind->folds && has_other_cause(apart, shown.kind))
                shown.kind = warning_kind_general(shown.kind);
            add_to_line(&lines, row, shown, verbose);
        }
    }
    return lines;
}

static void lines_free(struct lines *lines)
{
    FOR_EACH (struct line, line, *lines)
        free(line->rows.items);
    free(lines->items);
    string_map_free(&lines->numbers);
}

static int by_severity(const void *one, const void *other)
{
    const struct line *a = one, *b = other;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

/* "40%", "2.47-40.1 ms", "900 ms to 1.20 s" */
static void add_figures(const struct line *line, struct buffer *out)
{
    struct label least = line->kind->unit(line->least), most = line->kind->unit(line->most);
    size_t digits = strspn(least.text, DIGITS ".");
    if (text_equal(least.text, most.text))
        buffer_add(out, most.text);
    else if (text_equal(least.text + digits, most.text + strspn(most.text, DIGITS ".")))
        buffer_format(out, "%.*s-%s", (int)digits, least.text, most.text);
    else
        buffer_format(out, "%s to %s", least.text, most.text);
}

static void add_term(const char *own, struct buffer *out)
{
    for (enum term each = 0; each < TERMS; each++)
        if (text_equal(own_terms[each], own))
            buffer_add(out, term(each));
}

static struct buffer filled_in(const char *text, const struct line *line)
{
    struct buffer out = {0};
    while (*text) {
        size_t length = strcspn(text, "{");
        buffer_add_bytes(&out, text, length);
        text += length;
        if (!*text)
            break;
        struct label name;
        length = strcspn(++text, "}");
        TEXT_FORMAT(name.text, "%.*s", (int)length, text);
        text += length + 1;
        if (text_equal(name.text, "n"))
            add_figures(line, &out);
        else if (text_equal(name.text, "who"))
            buffer_add(&out, line->subject);
        else if (text_equal(name.text, "detail"))
            buffer_add(&out, line->first->detail);
        else
            add_term(name.text, &out);
    }
    return out;
}

static size_t room_after(const char *text)
{
    size_t width = strlen(LABEL " ") + text_width(text);
    return width < TEXT_COLUMNS ? TEXT_COLUMNS - width : 0;
}

static void add_ending(const struct line *line, struct buffer *text)
{
    bool ended = false;
    for (size_t i = 0; i < WARNING_ENDINGS && line->kind->endings[i] && !ended; i++) {
        struct buffer ending = filled_in(line->kind->endings[i], line);
        ended =
            ending.length > 0 && strlen("; ") + text_width(ending.data) <= room_after(text->data);
        if (ended)
            buffer_format(text, "; %s", ending.data);
        buffer_free(&ending);
    }
}

static void say_briefly(const struct line *line, struct row_namer *namer, struct buffer *text)
{
    struct buffer cause = filled_in(line->kind->text, line);
    size_t room = room_after(text->data), needed = strlen(": ") + text_width(cause.data);
    name_rows_within(namer, &line->rows, room > needed ? room - needed : 0, text);
    buffer_format(text, ": %s", cause.data);
    add_ending(line, text);
    buffer_free(&cause);
}

static void write_line(const struct line *line, struct row_namer *namer,
                       const struct report_style *style, struct buffer *out)
{
    struct buffer text = {0};
    buffer_format(&text, "[%s] ", line->first->code);
    if (line->in_full) {
        name_rows(namer, &line->rows, &text);
        buffer_format(&text, ": %s", warning_evidence(line->first));
    } else {
        say_briefly(line, namer, &text);
    }
    text_item(out, style, TONE_WARN, LABEL, 2, "%s", text.data);
    buffer_free(&text);
}

void text_warnings(const struct document *document, const struct report_style *style,
                   struct buffer *out)
{
    row_list rows = rows_by_test(document, ROWS_ALL);
    struct lines apart = gather(document, &rows, style->verbose, NULL);
    struct lines lines = gather(document, &rows, style->verbose, &apart);
    if (lines.count > 0) {
        struct row_namer namer = row_namer_for(&rows);
        qsort(lines.items, lines.count, sizeof *lines.items, by_severity);
        FOR_EACH (const struct line, line, lines)
            write_line(line, &namer, style, out);
        row_namer_free(&namer);
    }
    lines_free(&apart);
    lines_free(&lines);
    free(rows.items);
}
