#include "report/csv.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/schema_field.h"
#include "model/metric.h"
#include "report/tables/verify_details.h"

#define MOST_FAULTS_IN_A_CELL 200 /* a spreadsheet's cell holds 32767 characters */

enum part { PART_RESULTS, PART_DISKS, PART_CUTS, PART_TARGETS, PART_PLAN, PARTS };

/* The code that writes a row writes the header too, so the two cannot differ. */
struct csv {
    struct buffer *out;
    const struct document *document;
    const char *part; /* a prefix for the headings */
    bool header;
    bool blank;
    bool in_line;
};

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

/* Returns whether the value is wanted. */
static bool start_cell(struct csv *csv, const char *prefix, const char *name)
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
    if (start_cell(csv, "", name))
        add_text(csv->out, text);
}

static void number_cell(struct csv *csv, const char *name, double value)
{
    if (start_cell(csv, "", name))
        buffer_add_number(csv->out, value);
}

static void truth_cell(struct csv *csv, const char *name, bool applies, bool value)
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

/* A column for each of the keys, which spaces divide. What JSON leaves out is empty here. */
static void member_cells(struct csv *csv, const char *prefix, const struct schema *schema,
                         const void *object, const char *keys)
{
    bool known = object && !schema_is_empty(schema, object);
    for (size_t length; (length = strcspn(keys, " ")) > 0; keys += length + (keys[length] == ' '))
        FOR_EACH_FIELD (field, schema) {
            if (strlen(field->key) != length || strncmp(field->key, keys, length) != 0)
                continue;
            if (!start_cell(csv, prefix, field->key) || !known)
                break;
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

static void warnings_cell(struct csv *csv, const warning_list *warnings)
{
    struct buffer codes = {0};
    FOR_EACH (const struct warning, warning, *warnings)
        buffer_format(&codes, "%s ", warning->code);
    list_cell(csv, "warnings", &codes);
}

static void identity_cells(struct csv *csv, const struct target_facts *target)
{
    member_cells(csv, "target_", &target_facts_schema, target,
                 "path size_bytes model serial firmware write_cache");
}

static void run_cells(struct csv *csv, const struct host_facts *host)
{
    text_cell(csv, "host", *host->name ? host->name : csv->document->host.name);
    text_cell(csv, "started", csv->document->started);
    truth_cell(csv, "run_complete", true, csv->document->complete);
}

static void promise_cells(struct csv *csv, const struct result *result)
{
    struct buffer kept = {0}, missed = {0};
    FOR_EACH (const struct promise, promise, result->promises)
        buffer_format(promise->kept ? &kept : &missed, "%s ", promise->name);
    list_cell(csv, "promises_kept", &kept);
    list_cell(csv, "promises_missed", &missed);
}

static const struct comparison *comparison_of(const struct csv *csv, const struct result *result)
{
    const struct comparison *found = NULL;
    FOR_EACH (const struct comparison, comparison, csv->document->comparisons)
        if (comparison_has_row(comparison, comparison->id, result))
            found = comparison;
    return found;
}

static void estimate_cells(struct csv *csv, const char *name, const struct estimate *estimate)
{
    bool known = estimate && estimate->ratio > 0;
    if (start_cell(csv, name, "_ratio") && known)
        buffer_add_number(csv->out, estimate->ratio);
    if (start_cell(csv, name, "_low") && known)
        buffer_add_number(csv->out, estimate->low);
    if (start_cell(csv, name, "_high") && known)
        buffer_add_number(csv->out, estimate->high);
}

static void comparison_cells(struct csv *csv, const struct result *result)
{
    const struct comparison *found = comparison_of(csv, result);
    member_cells(csv, "", &comparison_schema, found,
                 "baseline ratio low high verdict basis confidence rounds_needed");
    estimate_cells(csv, "p99", found ? &found->p99 : NULL);
    estimate_cells(csv, "cpu_per_io", found ? &found->cpu_per_io : NULL);
}

static void knee_cell(struct csv *csv, const struct result *result)
{
    bool on_curve = false, at_knee = false;
    FOR_EACH (const struct knee, knee, csv->document->knees) {
        on_curve |= knee_curve_has(knee, result);
        at_knee |= knee_is_at(knee, result);
    }
    truth_cell(csv, "knee", on_curve, at_knee);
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
    member_cells(csv, "answer_", &answer_schema, found, "verdict");
    list_cell(csv, "answer", &sentences);
}

static void limit_cells(struct csv *csv, const struct result *result)
{
    const struct limit *found = NULL;
    FOR_EACH (const struct limit, limit, csv->document->limits)
        if (text_equal(limit->id, result->id) &&
            result_keys_equal(limit_key(limit), result_key(result)))
            found = limit;
    member_cells(csv, "limit_", &limit_schema, found, "max_p99_ns met iops high_iops cpu_bound");
}

static void result_cells(struct csv *csv, const struct result *result)
{
    text_cell(csv, "test", test_names[result->test]);
    text_cell(csv, "id", result->id);
    for (enum metric_id id = 0; id <= METRIC_CLIFF_AFTER; id++)
        number_cell(csv, metrics[id].key, metric_value(result, id));
    truth_cell(csv, "complete", true, result->complete);
    warnings_cell(csv, &result->warnings);
    member_cells(csv, "", &result_schema, result, "engine workers depth");
    member_cells(csv, "", &job_schema, test_is_fs(result->test) ? NULL : &result->job,
                 "record_min record_max read_pct stream offset size cached rate sync_every seed");
    number_cell(csv, "runs", result->spread.runs > 0 ? (double)result->spread.runs : NAN);
    truth_cell(csv, "steady", result->steady.rounds > 0, result->steady.met);
    promise_cells(csv, result);
    comparison_cells(csv, result);
    knee_cell(csv, result);
    member_cells(csv, "fs_", &fs_detail_schema, &result->fs,
                 "program version run too_fast file_bytes chunk_bytes per_char files "
                 "raw_share_pct");
    number_cell(csv, "rank", result->rank.count > 0 ? (double)result->rank.index : NAN);
    identity_cells(csv, &result->target);
    run_cells(csv, &result->host);
    answer_cells(csv, result);
    limit_cells(csv, result);
}

static void fault_cells(struct csv *csv, const fault_list *faults, uint64_t unlisted_bytes)
{
    struct buffer list = {0};
    double bytes = (double)unlisted_bytes;
    for (size_t i = 0; i < faults->count; i++) {
        const struct fault *fault = &faults->items[i];
        bytes += (double)fault->length;
        if (i < MOST_FAULTS_IN_A_CELL)
            buffer_format(&list, "%s:%" PRIu64 "+%" PRIu64 " ", fault_kind_names[fault->kind],
                          fault->offset, fault->length);
    }
    buffer_add(&list, faults->count > MOST_FAULTS_IN_A_CELL ? "... " : "");
    number_cell(csv, "fault_ranges", (double)faults->count);
    number_cell(csv, "fault_bytes", bytes);
    list_cell(csv, "faults", &list);
}

static void verify_cells(struct csv *csv, const struct result *result)
{
    const struct verification *verify = &result->verify;
    bool blank = csv->blank;
    csv->blank |= !result_is_verified(result);
    member_cells(csv, "verify_", &verification_schema, verify,
                 "complete checked_bytes unchecked_bytes delayed_ios");
    number_cell(csv, "read_back_bytes", (double)verify->read_back.bytes);
    number_cell(csv, "read_back_seconds", verify->read_back.seconds);
    fault_cells(csv, &result->faults, verify->unlisted_bytes);
    csv->blank = blank;
}

/* These come after every other part, so that no column of an earlier release moves. */
static void later_result_cells(struct csv *csv, const struct result *result)
{
    const struct comparison *found = comparison_of(csv, result);
    for (enum metric_id id = METRIC_CLIFF_AFTER + 1; id < METRIC_MIB_PER_S; id++)
        number_cell(csv, metrics[id].key, metric_value(result, id));
    estimate_cells(csv, "read_p99", found ? &found->read_p99 : NULL);
    estimate_cells(csv, "write_p99", found ? &found->write_p99 : NULL);
    member_cells(csv, "", &job_schema, test_is_fs(result->test) ? NULL : &result->job,
                 "records write_records align align_record sequential_pct zipf_theta passes "
                 "compressible_pct write_sync arrivals");
    verify_cells(csv, result);
    member_cells(csv, "", &result_schema, result, "phase overlap_seconds total load");
}

static void speed_cells(struct csv *csv, const struct acceptance *disk)
{
    static const char *const prefixes[] = {"rr_", "sr_", "rw_", "sw_"};
    static const enum metric_id figures[] = {METRIC_KIB_PER_S, METRIC_IOPS, METRIC_P99};
    for (enum test test = TEST_RR; test <= TEST_SW; test++) {
        const struct result *found = NULL;
        FOR_EACH (const struct result, result, csv->document->results)
            if (result->test == test && text_equal(result->id, disk->id) &&
                text_equal(result->target.serial, disk->target.serial))
                found = result;
        for (size_t i = 0; i < COUNT_OF(figures); i++)
            if (start_cell(csv, prefixes[test], metrics[figures[i]].key) && found)
                buffer_add_number(csv->out, metric_value(found, figures[i]));
    }
}

static void reasons_cell(struct csv *csv, const remark_list *remarks)
{
    struct buffer reasons = {0};
    FOR_EACH (const struct remark, reason, *remarks)
        buffer_format(&reasons, "%s ", reason->message);
    list_cell(csv, "reasons", &reasons);
}

static void acceptance_cells(struct csv *csv, const struct acceptance *disk)
{
    static const char smart_keys[] = "health reallocated pending uncorrectable media_errors "
                                     "crc_errors power_on_hours wear_pct temperature_c";
    member_cells(csv, "", &acceptance_schema, disk,
                 "id verdict mode resumed finished offset size_bytes usable_bytes bytes_written "
                 "bytes_verified passes seconds write_kib_per_s read_kib_per_s peak_temperature_c");
    reasons_cell(csv, &disk->reasons);
    warnings_cell(csv, &disk->warnings);
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only member_cells() allows null */
    fault_cells(csv, &disk->faults, disk->unlisted_bytes);
    member_cells(csv, "counterfeit_", &counterfeit_schema, &disk->counterfeit, "kind real_bytes");
    speed_cells(csv, disk);
    member_cells(csv, "before_", &smart_schema,
                 disk->smart_before.available ? &disk->smart_before : NULL, smart_keys);
    member_cells(csv, "after_", &smart_schema,
                 disk->smart_after.available ? &disk->smart_after : NULL, smart_keys);
    identity_cells(csv, &disk->target);
    run_cells(csv, &csv->document->host);
}

static void durability_cells(struct csv *csv, const struct durability *disk)
{
    member_cells(csv, "", &durability_schema, disk,
                 "id verdict acknowledged lost checked receipts oldest_lost_writes "
                 "oldest_lost_seconds torn untorn_bytes garbled_bytes at_rest_bytes "
                 "at_rest_damaged_bytes run_started offset size_bytes record_bytes workers dsync");
    reasons_cell(csv, &disk->reasons);
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only member_cells() allows null */
    fault_cells(csv, &disk->faults, disk->unlisted_bytes);
    identity_cells(csv, &disk->target);
    run_cells(csv, &csv->document->host);
    member_cells(csv, "", &durability_schema, disk, "damaged_receipt_bytes");
    warnings_cell(csv, &disk->warnings);
}

static void target_cells(struct csv *csv, const struct target_facts *target)
{
    member_cells(csv, "", &target_facts_schema, target,
                 "path stable_path kind size_bytes logical_block physical_block max_transfer "
                 "read_only rotational model serial firmware wwid write_cache zoned file_system "
                 "memory contents in_use");
}

/* A null item gives the headings, or blanks. */
static void part_cells(struct csv *csv, enum part part, const size_t *item)
{
    const struct document *document = csv->document;
    csv->blank = !item;
    if (part == PART_RESULTS)
        result_cells(csv, item ? &document->results.items[*item] : &(struct result){0});
    else if (part == PART_DISKS)
        acceptance_cells(csv, item ? &document->acceptance.items[*item] : &(struct acceptance){0});
    else if (part == PART_CUTS)
        durability_cells(csv, item ? &document->durability.items[*item] : &(struct durability){0});
    else if (part == PART_TARGETS)
        target_cells(csv, item ? &document->targets.items[*item] : &(struct target_facts){0});
    else
        text_cell(csv, "plan", item ? document->plan.items[*item].message : "");
}

/* Files of different kinds, reported together, get their columns side by side. */
static void write_line(struct csv *csv, const bool *wanted, enum part filled, size_t item)
{
    static const char *const prefixes[PARTS] = {"", "disk_", "cut_", "info_", ""};
    for (enum part part = 0; part < PARTS; part++) {
        csv->part = csv->in_line ? prefixes[part] : "";
        if (wanted[part])
            part_cells(csv, part, part == filled ? &item : NULL);
    }
    csv->part = "";
    csv->blank = filled != PART_RESULTS;
    if (wanted[PART_RESULTS])
        later_result_cells(csv,
                           csv->blank ? &(struct result){0} : &csv->document->results.items[item]);
    end_line(csv);
}

void csv_write(const struct document *document, struct buffer *out)
{
    const char *command = document->command;
    bool accepts = text_equal(command, "accept") || text_equal(command, "verify");
    size_t counts[PARTS] = {accepts ? 0 : document->results.count, document->acceptance.count,
                            document->durability.count, document->targets.count,
                            document->plan.count};
    bool wanted[PARTS], any = false;
    for (enum part part = 0; part < PARTS; part++)
        any |= wanted[part] = counts[part] > 0;
    if (!any)
        wanted[accepts                           ? PART_DISKS
               : text_equal(command, "powercut") ? PART_CUTS
               : text_equal(command, "info")     ? PART_TARGETS
                                                 : PART_RESULTS] = true;
    struct csv csv = {.out = out, .document = document, .header = true};
    write_line(&csv, wanted, PARTS, 0);
    for (enum part part = 0; part < PARTS; part++)
        for (size_t item = 0; item < counts[part]; item++)
            write_line(&csv, wanted, part, item);
}

void csv_write_object(const struct schema *schema, const void *object, struct buffer *out)
{
    struct csv csv = {.out = out, .part = "", .header = !object};
    FOR_EACH_FIELD (field, schema)
        if (start_cell(&csv, "", field->key))
            add_member(out, field, (const char *)object + field->offset);
    end_line(&csv);
}
