/* rawio's CSV of results, by its headings, so that columns may have been moved or removed. */
#include "import/rawio_csv.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/arith.h"
#include "base/schema_field.h"
#include "import/cells.h"
#include "result/metric.h"

#define MOST_LINE_BREAKS 16 /* within the quoted cells of one row */

struct reader {
    struct paste *paste;
    struct cells headings, cells;
    char delimiter;
    char decimal_mark;
    char cause[256];
};

/* Headings are a prefix and the key of a member, as in JSON. */
struct part {
    const char *prefix;
    const char *keys;
    const struct schema *schema;
    size_t offset;
};

static const struct part parts[] = {
    {"", " test id load total complete engine workers depth device_requests ", &result_schema, 0},
    {"",
     " record_min record_max read_pct stream offset size cached rate sync_every records "
     "write_records align align_record sequential_pct zipf_theta passes compressible_pct "
     "write_sync arrivals skew run_length gap step_back ",
     &job_schema, offsetof(struct result, job)},
    {"fs_", NULL, &fs_detail_schema, offsetof(struct result, fs)},
    {"target_", NULL, &target_facts_schema, offsetof(struct result, target)},
};

static const char *cell_under(const struct reader *reader, const char *prefix, const char *key)
{
    for (size_t i = 0; i < reader->headings.filled; i++)
        if (strncasecmp(cells_at(&reader->headings, i), prefix, strlen(prefix)) == 0 &&
            strcasecmp(cells_at(&reader->headings, i) + strlen(prefix), key) == 0)
            return cells_at(&reader->cells, i);
    return NULL;
}

static bool read_headings(struct reader *reader, const char *line)
{
    if (!strstr(line, "kib_per_s") && !strstr(line, "KIB_PER_S") && !strstr(line, "Kib_Per_S"))
        return false;
    for (const char *delimiter = CELL_DELIMITERS; *delimiter; delimiter++) {
        cells_split(&reader->headings, line, *delimiter);
        reader->delimiter = *delimiter;
        if (cell_under(reader, "", "test") && cell_under(reader, "", "id") &&
            cell_under(reader, "", "kib_per_s"))
            return true;
    }
    reader->delimiter = '\0';
    return false;
}

/* Some figure in a row has other than three decimals, and settles what 1,234 means. */
static char find_decimal_mark(const struct reader *reader)
{
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        const char *text = cell_under(reader, "", metrics[i].key);
        struct figure figure;
        if (text && !strpbrk(text, "Ee") && figure_parse(text, false, &figure) && figure.step < 1)
            return text[strlen(text) - 1 - (size_t)lround(-log10(figure.step))];
    }
    return reader->delimiter == ',' ? '.' : '\0';
}

static bool parse_number(const struct reader *reader, const char *text, double *number)
{
    struct figure figure;
    if (figure_parse(text, false, &figure)) {
        *number = figure.value;
        return true;
    }
    char plain[ID_LIMIT] = "", *rest;
    if (strlen(text) >= sizeof plain)
        return false;
    for (size_t length = 0; *text; text++)
        if (*text == reader->decimal_mark)
            plain[length++] = '.';
        else if (!strchr(".,", *text) || strspn(text + 1, DIGITS) != 3)
            plain[length++] = *text;
    *number = strtod(plain, &rest);
    return reader->decimal_mark && isdigit((unsigned char)plain[0]) && !*rest && *number < 0x1p63;
}

static bool bad_value(struct reader *reader, const char *key, const char *text)
{
    TEXT_FORMAT(reader->cause, "'%.40s' cannot be its %s", text, key);
    if (strlen(text) > 40)
        TEXT_FORMAT(reader->cause, "'%.40s...', of %zu bytes, cannot be its %s", text, strlen(text),
                    key);
    return false;
}

static bool read_metrics(struct reader *reader, struct result *result)
{
    for (enum metric_id id = 0; id < METRIC_MIB_PER_S; id++) {
        /* A spread or a cliff would be redrawn wrongly from the part of it that CSV holds. */
        if (id >= METRIC_SPREAD_MEAN && id <= METRIC_CLIFF_AFTER)
            continue;
        const struct metric *metric = &metrics[id];
        const char *text = cell_under(reader, "", metric->key);
        void *member = (char *)result + metric->offset;
        double number;
        if (!text || !*text)
            continue;
        if (!parse_number(reader, text, &number) || (metric->whole && number != floor(number)))
            return bad_value(reader, metric->key, text);
        if (metric->whole)
            *(uint64_t *)member = (uint64_t)number;
        else
            *(double *)member = number;
    }
    return true;
}

static bool read_member(const struct reader *reader, const struct field *field, const char *text,
                        void *object)
{
    char key[ID_LIMIT], string[PATH_LIMIT];
    TEXT_COPY(key, field->key);
    /* The writer puts ' before text that a spreadsheet would run as a formula. */
    text += text[0] == '\'' && text[1] && strchr("=+-@", text[1]);
    if (!TEXT_COPY(string, text) || (field->type == FIELD_TEXT && strlen(text) >= field->size))
        return false;
    struct json value = {.key = key, .string = string, .type = JSON_STRING};
    if (field->type == FIELD_BOOL) {
        value.whole = strcasecmp(text, "true") == 0;
        value.type = value.whole || strcasecmp(text, "false") == 0 ? JSON_BOOL : JSON_STRING;
    } else if (field->type != FIELD_TEXT && parse_number(reader, text, &value.number)) {
        value.type = JSON_NUMBER;
        value.whole = (uint64_t)value.number;
        value.is_whole = value.number == floor(value.number);
    }
    struct error ignored = {0};
    return schema_read(&(struct schema){field, 1, 0},
                       &(struct json){.type = JSON_OBJECT, .first = &value}, object, &ignored);
}

static bool read_part(struct reader *reader, const struct part *part, struct result *result)
{
    FOR_EACH_FIELD (field, part->schema) {
        char spaced[ID_LIMIT];
        TEXT_FORMAT(spaced, " %s ", field->key);
        const char *text = cell_under(reader, part->prefix, field->key);
        if (text && *text && (!part->keys || strstr(part->keys, spaced)) &&
            !read_member(reader, field, text, (char *)result + part->offset))
            return bad_value(reader, field->key, text);
    }
    return true;
}

static void read_warnings(const char *codes, struct result *result)
{
    for (size_t length; codes && (length = strcspn(codes, " ")) > 0;) {
        struct warning warning;
        TEXT_FORMAT(warning.code, "%.*s", (int)length, codes);
        warning_add(&result->warnings, warning.code, "The CSV kept only this warning's code.");
        codes += length + strspn(codes + length, " ");
    }
}

/* A spreadsheet may trim empty cells off the end, but these two are never empty. */
static bool is_cut_off(const struct reader *reader)
{
    for (size_t i = reader->cells.filled; i < reader->headings.filled; i++)
        if (text_equal(cells_at(&reader->headings, i), "run_complete") ||
            text_equal(cells_at(&reader->headings, i), "total"))
            return true;
    return false;
}

static bool read_row(struct reader *reader, struct result *result)
{
    if (reader->cells.unclosed) {
        TEXT_COPY(reader->cause, "a quotation mark in it is never closed");
        return false;
    }
    if (reader->cells.filled > reader->headings.filled || is_cut_off(reader)) {
        TEXT_FORMAT(reader->cause, "it has %zu fields under %zu headings", reader->cells.filled,
                    reader->headings.filled);
        return false;
    }
    reader->decimal_mark = find_decimal_mark(reader);
    result->complete = true;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (!read_part(reader, &parts[i], result))
            return false;
    if (result->job.record_max > 0) {
        result->job.load.test = result->test;
        result->job.load.workers = result->workers;
        result->job.load.depth = result->depth;
    }
    const char *host = cell_under(reader, "", "host");
    const char *complete = cell_under(reader, "", "run_complete");
    TEXT_COPY(result->host.name, host ? host : "");
    reader->paste->document->complete &= !complete || strcasecmp(complete, "false") != 0;
    read_warnings(cell_under(reader, "", "warnings"), result);
    return read_metrics(reader, result);
}

/* Gives the number of lines in the row: one, unless a later line closes a quoted cell. */
static size_t split_row(struct reader *reader, size_t first)
{
    char *const *lines = reader->paste->lines.items + first;
    size_t count = 0,
           most = (size_t)min_u64(reader->paste->lines.count - first, MOST_LINE_BREAKS + 1);
    struct buffer row = {0};
    do {
        buffer_format(&row, "%s%s", count > 0 ? "\n" : "", lines[count]);
        cells_split(&reader->cells, buffer_text(&row), reader->delimiter);
    } while (++count < most && reader->cells.unclosed);
    buffer_free(&row);
    if (count == 1 || (!reader->cells.unclosed && reader->cells.filled <= reader->headings.filled))
        return count;
    cells_split(&reader->cells, lines[0], reader->delimiter);
    return 1;
}

static void read_line(struct reader *reader, size_t index)
{
    char *line = reader->paste->lines.items[index];
    if (read_headings(reader, line) || !reader->delimiter ||
        (!strchr(line, reader->delimiter) && *line != '"'))
        return;
    size_t lines = split_row(reader, index);
    const char *test = cell_under(reader, "", "test");
    bool named = text_index(test_names, test) >= 0;
    if (!named && 4 * reader->cells.filled < 3 * reader->headings.filled)
        return;
    struct result result;
    result_init(&result, TEST_RR, "");
    if (named ? read_row(reader, &result) : bad_value(reader, "test", test))
        paste_take_result(reader->paste, &result);
    else
        paste_leave_out(reader->paste, index + 1, "%s", reader->cause);
    result_free(&result);
    for (size_t i = 0; i < lines; i++)
        *reader->paste->lines.items[index + i] = '\0';
}

void read_own_csv(struct paste *paste)
{
    struct reader reader = {.paste = paste};
    for (size_t line = 0; line < paste->lines.count && !paste->over_limit; line++)
        read_line(&reader, line);
    cells_free(&reader.headings);
    cells_free(&reader.cells);
}
