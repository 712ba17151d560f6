#include "report/csv.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/schema_field.h"
#include "report/tables/rows.h"
#include "report/view.h"
#include "result/metric.h"

#define MOST_FAULTS_IN_A_CELL 200 /* a spreadsheet's cell holds 32767 characters */

static bool looks_like_formula(const char *text)
{
    static const uint32_t signs[] = {'=', '+', '-', '@', 0xff1d, 0xff0b, 0xff0d, 0xff20};
    text += strspn(text, " ");
    uint32_t first = utf8_next(&text);
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (first == signs[i])
            return true;
    return false;
}

bool csv_start_cell(struct csv *csv, const char *prefix, const char *name)
{
    buffer_add(csv->out, csv->in_line ? "," : "");
    csv->in_line = true;
    if (csv->header)
        buffer_format(csv->out, "%s%s%s", csv->part, prefix, name);
    return !csv->header && !csv->blank;
}

static void end_line(struct csv *csv)
{
    buffer_add(csv->out, "\r\n");
    csv->in_line = csv->header = false;
}

static void add_text(struct buffer *out, const char *text)
{
    struct buffer safe = {0};
    buffer_add(&safe, looks_like_formula(text) ? "'" : "");
    buffer_add_visible(&safe, text);
    const char *quote = strpbrk(safe.data, "\",; ") ? "\"" : "";
    buffer_add(out, quote);
    for (const char *at = safe.data; *at; at++)
        buffer_add_bytes(out, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1);
    buffer_add(out, quote);
    buffer_free(&safe);
}

static void text_cell(struct csv *csv, const char *name, const char *text)
{
    if (csv_start_cell(csv, "", name))
        add_text(csv->out, text);
}

static void number_cell(struct csv *csv, const char *name, double value)
{
    if (csv_start_cell(csv, "", name))
        buffer_add_number(csv->out, value);
}

void csv_truth_cell(struct csv *csv, const char *name, bool applies, bool value)
{
    text_cell(csv, name, !applies ? "" : value ? "true" : "false");
}

static void add_member(struct buffer *out, const struct field *field, const void *member)
{
    if (field->type == FIELD_TEXT)
        add_text(out, member);
    else
        field_add_text(field, member, out);
}

/* A key that the schema lacks would drop a column, and move those after it. */
static const struct field *field_named(const struct schema *schema, const char *key, size_t length)
{
    FOR_EACH_FIELD (field, schema)
        if (strncmp(field->key, key, length) == 0 && !field->key[length])
            return field;
    abort();
}

void csv_member_cells(struct csv *csv, const char *prefix, const struct schema *schema,
                      const void *object, const char *keys)
{
    bool known = object && !schema_is_empty(schema, object);
    for (size_t length; (length = strcspn(keys, " ")) > 0; keys += length + (keys[length] == ' ')) {
        const struct field *field = field_named(schema, keys, length);
        if (!csv_start_cell(csv, prefix, field->key) || !known)
            continue;
        const void *member = (const char *)object + field->offset;
        if (field->type == FIELD_BOOL || !(field->flags & FIELD_OPTIONAL) ||
            !field_is_empty(field, member))
            add_member(csv->out, field, member);
    }
}

/* Takes the list, in which each item is followed by a space. */
static void list_cell(struct csv *csv, const char *name, struct buffer *list)
{
    if (list->length > 0)
        list->data[--list->length] = '\0';
    text_cell(csv, name, buffer_text(list));
    buffer_free(list);
}

void csv_warnings_cell(struct csv *csv, const warning_list *warnings)
{
    struct buffer codes = {0};
    FOR_EACH (const struct warning, warning, *warnings)
        buffer_format(&codes, "%s ", warning->code);
    list_cell(csv, "warnings", &codes);
}

void csv_identity_cells(struct csv *csv, const struct target_facts *target)
{
    csv_member_cells(csv, "target_", &target_facts_schema, target,
                     "path size_bytes model serial firmware write_cache");
}

void csv_run_cells(struct csv *csv, const struct host_facts *host)
{
    text_cell(csv, "host", *host->name ? host->name : csv->document->host.name);
    text_cell(csv, "started", csv->document->started);
    csv_truth_cell(csv, "run_complete", true, csv->document->complete);
}

void csv_reasons_cell(struct csv *csv, const remark_list *remarks)
{
    struct buffer reasons = {0};
    FOR_EACH (const struct remark, reason, *remarks)
        buffer_format(&reasons, "%s ", reason->message);
    list_cell(csv, "reasons", &reasons);
}

void csv_fault_cells(struct csv *csv, const fault_list *faults, uint64_t unlisted_bytes)
{
    struct buffer list = {0};
    double bytes = (double)unlisted_bytes;
    for (size_t i = 0; i < faults->count; i++) {
        const struct fault *fault = &faults->items[i];
        bytes += (double)fault->length;
        if (i < MOST_FAULTS_IN_A_CELL)
            buffer_format(&list, "%s:%" PRIu64 "+%" PRIu64 "%s%s ", fault_kind_names[fault->kind],
                          fault->offset, fault->length, fault->file.length ? "@" : "",
                          buffer_text(&fault->file));
    }
    buffer_add(&list, faults->count > MOST_FAULTS_IN_A_CELL ? "... " : "");
    number_cell(csv, "fault_ranges", (double)faults->count);
    number_cell(csv, "fault_bytes", bytes);
    list_cell(csv, "faults", &list);
}

static void promise_cells(struct csv *csv, const struct result *result)
{
    struct buffer kept = {0}, missed = {0};
    FOR_EACH (const struct promise, promise, result->promises)
        buffer_format(promise->kept ? &kept : &missed, "%s ", promise->name);
    list_cell(csv, "promises_kept", &kept);
    list_cell(csv, "promises_missed", &missed);
}

static void answer_cells(struct csv *csv, const struct result *result)
{
    const struct answer *found = NULL;
    struct buffer sentences = {0};
    FOR_EACH (const struct answer, answer, csv->document->answers)
        if (text_equal(answer->id, result->id))
            found = answer;
    for (size_t i = 0; found && i < found->sentences.count; i++)
        buffer_format(&sentences, "%s ", found->sentences.items[i].message);
    text_cell(csv, "profile", found ? found->profile : "");
    csv_member_cells(csv, "answer_", &answer_schema, found, "verdict");
    list_cell(csv, "answer", &sentences);
}

static void view_cells(struct csv *csv, const struct result *result, enum csv_stretch stretch)
{
    FOR_EACH_VIEW (view)
        if (view->result_cells)
            view->result_cells(csv, result, stretch);
}

static void result_cells(struct csv *csv, const struct result *result)
{
    text_cell(csv, "test", test_names[result->test]);
    text_cell(csv, "id", result->id);
    for (enum metric_id id = 0; id <= METRIC_CLIFF_AFTER; id++)
        number_cell(csv, metrics[id].key, metric_value(result, id));
    csv_truth_cell(csv, "complete", true, result->complete);
    csv_warnings_cell(csv, &result->warnings);
    csv_member_cells(csv, "", &result_schema, result, "engine workers depth");
    csv_member_cells(
        csv, "", &job_schema, test_is_fs(result->test) ? NULL : &result->job,
        "record_min record_max read_pct stream offset size cached rate sync_every seed");
    number_cell(csv, "runs", result->spread.runs > 0 ? (double)result->spread.runs : NAN);
    csv_truth_cell(csv, "steady", result->steady.rounds > 0, result->steady.met);
    promise_cells(csv, result);
    view_cells(csv, result, CSV_AFTER_PROMISES);
    csv_member_cells(csv, "fs_", &fs_detail_schema, &result->fs,
                     "program version run too_fast file_bytes chunk_bytes per_char files "
                     "raw_share_pct");
    number_cell(csv, "rank", result->rank.count > 0 ? (double)result->rank.index : NAN);
    csv_identity_cells(csv, &result->target);
    csv_run_cells(csv, &result->host);
    answer_cells(csv, result);
    view_cells(csv, result, CSV_AFTER_ANSWER);
}

static void verify_cells(struct csv *csv, const struct result *result)
{
    const struct verification *verify = &result->verify;
    bool blank = csv->blank;
    csv->blank |= !result_is_verified(result);
    csv_member_cells(csv, "verify_", &verification_schema, verify,
                     "complete checked_bytes unchecked_bytes delayed_ios");
    number_cell(csv, "read_back_bytes", (double)verify->read_back.bytes);
    number_cell(csv, "read_back_seconds", verify->read_back.seconds);
    csv_fault_cells(csv, &result->faults, verify->unlisted_bytes);
    csv->blank = blank;
}

/* These come after every other part, so that no column of an earlier release moves. */
static void later_result_cells(struct csv *csv, const struct result *result)
{
    for (enum metric_id id = METRIC_CLIFF_AFTER + 1; id < METRIC_MIB_PER_S; id++)
        number_cell(csv, metrics[id].key, metric_value(result, id));
    view_cells(csv, result, CSV_AFTER_FIGURES);
    csv_member_cells(csv, "", &job_schema, test_is_fs(result->test) ? NULL : &result->job,
                     "records write_records align align_record sequential_pct zipf_theta passes "
                     "compressible_pct write_sync arrivals");
    verify_cells(csv, result);
    csv_member_cells(csv, "", &result_schema, result,
                     "phase overlap_seconds total load device_requests");
    for (enum metric_id id = METRIC_TRIM; id < METRIC_TRIM + OP_METRICS; id++)
        number_cell(csv, metrics[id].key, metric_value(result, id));
    csv_member_cells(csv, "", &job_schema, test_is_fs(result->test) ? NULL : &result->job,
                     "skew run_length gap step_back");
}

static size_t result_count(const struct document *document)
{
    return view_of_command(document->command)->leads ? 0 : document->results.count;
}

static void result_line(struct csv *csv, const size_t *index)
{
    result_cells(csv, index ? &csv->document->results.items[*index] : &(struct result){0});
}

static size_t plan_count(const struct document *document)
{
    return document->plan.count;
}

static void plan_line(struct csv *csv, const size_t *index)
{
    text_cell(csv, "plan", index ? csv->document->plan.items[*index].message : "");
}

static const struct view result_lines = {
    .line_count = result_count, .line_cells = result_line, .prefix = ""};
static const struct view plan_lines = {
    .line_count = plan_count, .line_cells = plan_line, .prefix = ""};

typedef LIST(const struct view *) view_list;

/* Files of different kinds, reported together, get their columns side by side. */
static void write_line(struct csv *csv, const view_list *parts, const struct view *filled,
                       size_t index)
{
    FOR_EACH (const struct view *, part, *parts) {
        csv->part = csv->in_line ? (*part)->prefix : "";
        csv->blank = !filled || *part != filled;
        (*part)->line_cells(csv, csv->blank ? NULL : &index);
    }
    csv->part = "";
    csv->blank = filled != &result_lines;
    if (parts->items[0] == &result_lines)
        later_result_cells(csv,
                           csv->blank ? &(struct result){0} : &csv->document->results.items[index]);
    end_line(csv);
}

static void add_part(view_list *parts, const struct view *view, const struct document *document)
{
    if (view->line_count && view->line_count(document) > 0)
        *LIST_ADD(*parts) = view;
}

void csv_write(const struct document *document, struct buffer *out)
{
    const struct view *own = view_of_command(document->command);
    view_list parts = {0};
    add_part(&parts, &result_lines, document);
    FOR_EACH_VIEW (view)
        add_part(&parts, view, document);
    add_part(&parts, &plan_lines, document);
    if (parts.count == 0)
        *LIST_ADD(parts) = own->line_cells ? own : &result_lines;
    struct csv csv = {.out = out, .document = document, .header = true};
    write_line(&csv, &parts, NULL, 0);
    FOR_EACH (const struct view *, part, parts)
        for (size_t index = 0; (*part)->line_count && index < (*part)->line_count(document);
             index++)
            write_line(&csv, &parts, *part, index);
    free(parts.items);
}

void csv_write_object(const struct schema *schema, const void *object, struct buffer *out)
{
    struct csv csv = {.out = out, .part = "", .header = !object};
    FOR_EACH_FIELD (field, schema)
        if (csv_start_cell(&csv, "", field->key))
            add_member(out, field, (const char *)object + field->offset);
    end_line(&csv);
}
