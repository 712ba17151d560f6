#include "cmd/accept/show/history_view.h"

#include <math.h>
#include <stdlib.h>

#include "report/html/html.h"
#include "report/tables/verdict_table.h"
#include "report/text/sections.h"

#define TEXT_READINGS 3
#define PAGE_READINGS 8
#define BY_ID_NOTE "No serial of its own is known, so its readings were paired by ID."

static enum tone trend_tone(enum trend trend)
{
    static const enum tone tones[TRENDS] = {TONE_BAD, TONE_WARN, TONE_WARN, TONE_STRONG, TONE_GOOD};
    return tones[trend];
}

static enum tone change_tone(const struct change *change)
{
    return change->trend == TREND_NO_WORSE ? TONE_STRONG : trend_tone(change->trend);
}

static const char *change_label(const struct change *change)
{
    return change->trend == TREND_NO_WORSE ? "note" : trend_names[change->trend];
}

/* "12 disks over time: 2 worse, 10 no-worse" */
static struct buffer heading_of(const struct document *document)
{
    struct buffer heading = {0};
    size_t counts[TRENDS] = {0}, all = histories_of(document).count;
    FOR_EACH (const struct history, history, histories_of(document))
        counts[history->trend]++;
    buffer_format(&heading, "%zu disk%s over time", all, all == 1 ? "" : "s");
    const char *separator = ":";
    for (enum trend trend = 0; trend < TRENDS; trend++)
        if (counts[trend] > 0) {
            buffer_format(&heading, "%s %zu %s", separator, counts[trend],
                          trend == TREND_NO_WORSE ? "no worse" : trend_names[trend]);
            separator = ",";
        }
    return heading;
}

static const char *or_dash(const char *text)
{
    return *text ? text : "-";
}

static struct table overview(const struct document *document, bool wide)
{
    struct table table = {.layout = "ilirll"};
    table_headings(&table, "ID", "Trend", "Serial", "Runs", "Latest", "Verdict", NULL);
    if (wide)
        table_column(&table, 't', "Model");
    FOR_EACH (const struct history, history, histories_of(document)) {
        size_t count = history->readings.count;
        const struct reading *last =
            count > 0 ? &history->readings.items[count - 1] : &(struct reading){0};
        table_cell(&table, "%s", history->id);
        table_cell(&table, "%s", trend_names[history->trend]);
        table_tone(&table, trend_tone(history->trend));
        table_cell(&table, "%s", or_dash(history->target.serial));
        table_cell(&table, "%zu", count);
        table_cell(&table, "%.10s", last->time);
        table_cell(&table, "%s", verdict_names[last->verdict]);
        table_tone(&table, verdict_tone(last->verdict));
        if (wide)
            table_cell(&table, "%s", or_dash(history->target.model));
    }
    return table;
}

bool counter_is_shown(const struct counter *counter, const struct history *history)
{
    bool shown = false;
    FOR_EACH (const struct reading, reading, history->readings) {
        const struct smart *smart = &reading->smart;
        double value = counter_value(counter, reading);
        bool repeats =
            text_equal(counter->key, "uncorrectable") &&
            (value == smart->reported_uncorrectable || value == smart->offline_uncorrectable ||
             value == smart->flash_uncorrectable);
        shown |= !repeats && (counter->kind > COUNTER_PATH_ERRORS ? !isnan(value) : value > 0);
    }
    return shown;
}

typedef LIST(const struct reading *) reading_list;

static void add_counter_row(struct table *table, const struct counter *counter,
                            const reading_list *shown)
{
    table_cell(table, "%s", counter->title);
    FOR_EACH (const struct reading *const, at, *shown)
        if (isnan(counter_value(counter, *at)))
            table_cell(table, "-");
        else
            table_cell(table, "%.0f", counter_value(counter, *at));
}

#define ADD_ROW(title, text)                              \
    do {                                                  \
        table_cell(&table, title);                        \
        FOR_EACH (const struct reading *const, at, shown) \
            table_cell(&table, "%s", text);               \
    } while (0)

/* A column for the first reading, and for as many of the latest as there is room for. */
static struct table readings_table(const struct history *history, size_t most)
{
    struct table table = {0};
    reading_list shown = {0};
    table_column(&table, 't', "");
    for (size_t i = 0; i < history->readings.count; i++)
        if (i == 0 || history->readings.count - i < most) {
            struct label date;
            *LIST_ADD(shown) = &history->readings.items[i];
            TEXT_FORMAT(date.text, "%.10s", history->readings.items[i].time);
            table_column(&table, 'r', date.text);
        }
    ADD_ROW("Verdict", verdict_names[(*at)->verdict]);
    ADD_ROW("Mode", accept_mode_names[(*at)->mode]);
    ADD_ROW("Faulty", (*at)->fault_bytes ? size_label((*at)->fault_bytes).text : "0");
    ADD_ROW("Weak", (*at)->weak_bytes ? size_label((*at)->weak_bytes).text : "0");
    ADD_ROW("Read", (*at)->read_kib_per_s > 0 ? speed_label((*at)->read_kib_per_s).text : "-");
    ADD_ROW("Write", (*at)->write_kib_per_s > 0 ? speed_label((*at)->write_kib_per_s).text : "-");
    FOR_EACH_COUNTER (counter)
        if (counter_is_shown(counter, history))
            add_counter_row(&table, counter, &shown);
    free(shown.items);
    return table;
}

static void text_history(const struct history *history, const struct report_style *style,
                         struct buffer *out)
{
    const struct target_facts *target = &history->target;
    text_heading(out, style, "%s%s%s%s%s", history->id, *target->model ? ", " : "", target->model,
                 *target->serial ? ", serial " : "", target->serial);
    FOR_EACH (const struct change, change, history->changes)
        text_item(out, style, change_tone(change), change_label(change), LABEL_COLUMNS, "%s",
                  change->message);
    if (!style->verbose && history->trend > TREND_UNCLEAR)
        return;
    text_next_table(readings_table(history, TEXT_READINGS), style, out);
    const fault_list *lists[] = {&history->new_faults, &history->new_weak_sectors};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (lists[i]->count > 0) {
            text_heading(out, style, "New %s of %s", i ? "weak sectors" : "faults", history->id);
            text_faults(target, lists[i], style, out);
        }
}

static void text_histories(const struct document *document, const struct report_style *style,
                           struct buffer *out)
{
    if (histories_of(document).count == 0)
        return;
    struct buffer heading = heading_of(document), by_id = {0};
    struct table table = overview(document, false);
    text_heading(out, style, "%s", heading.data);
    text_table(&table, style, out);
    FOR_EACH (const struct history, history, histories_of(document)) {
        if (style->verbose || history->changes.count > 0)
            text_history(history, style, out);
        if (history->paired_by_id)
            PHRASE(&by_id, "%s", history->id);
    }
    if (by_id.length > 0) {
        text_gap(out);
        text_paragraph(out, 0, "Paired by ID, for want of a serial of their own: %s.", by_id.data);
    }
    buffer_free(&by_id);
    buffer_free(&heading);
}

static void html_history(const struct history *history, struct buffer *out)
{
    const struct target_facts *target = &history->target;
    html(out, "<section class=disk><h2>%s <small>%s %s</small></h2>\n", history->id, target->model,
         target->serial);
    FOR_EACH (const struct change, change, history->changes)
        html_callout(out, change_tone(change), change_label(change), change->message);
    if (history->paired_by_id)
        html_callout(out, TONE_STRONG, "note", BY_ID_NOTE);
    struct table table = readings_table(history, PAGE_READINGS);
    html_table(out, &table);
    html_history_charts(out, history);
    html_faults(out, target, "New faults", &history->new_faults);
    html_faults(out, target, "New weak sectors", &history->new_weak_sectors);
    html(out, "</section>\n");
}

static void html_histories(const struct document *document, struct buffer *out)
{
    if (histories_of(document).count == 0)
        return;
    struct buffer heading = heading_of(document);
    struct table table = overview(document, true);
    html_table_section(out, heading.data, &table);
    buffer_free(&heading);
    FOR_EACH (const struct history, history, histories_of(document))
        html_history(history, out);
}

/* The CSV has a line for each reading. */
static size_t line_count(const struct document *document)
{
    size_t count = 0;
    FOR_EACH (const struct history, history, histories_of(document))
        count += history->readings.count;
    return count;
}

static void line_cells(struct csv *csv, const size_t *index)
{
    const struct history *history = index ? histories_of(csv->document).items : NULL;
    size_t at = index ? *index : 0;
    for (; history && at >= history->readings.count; history++)
        at -= history->readings.count;
    const struct reading *reading = history ? &history->readings.items[at] : NULL;
    csv_member_cells(csv, "", &history_schema, history, "id trend");
    csv_member_cells(csv, "", &target_facts_schema, history ? &history->target : NULL,
                     "model serial");
    csv_member_cells(
        csv, "", &reading_schema, reading,
        "file time verdict mode fault_bytes weak_bytes read_kib_per_s write_kib_per_s");
    FOR_EACH_COUNTER (counter)
        if (csv_start_cell(csv, "", counter->key) && reading)
            buffer_add_number(csv->out, counter_value(counter, reading));
}

const struct view history_view = {
    .section = &history_section,
    .text = text_histories,
    .html = html_histories,
    .in_classic = true,
    .leads = true,
    .line_count = line_count,
    .line_cells = line_cells,
    .prefix = "history_",
};
