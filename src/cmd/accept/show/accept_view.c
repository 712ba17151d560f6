/* An acceptance's line of CSV, and its parts in the other formats. */
#include "cmd/accept/show/accept_tables.h"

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
            if (csv_start_cell(csv, prefixes[test], metrics[figures[i]].key) && found)
                buffer_add_number(csv->out, metric_value(found, figures[i]));
    }
}

static void acceptance_cells(struct csv *csv, const struct acceptance *disk)
{
    static const char smart_keys[] = "health reallocated pending uncorrectable media_errors "
                                     "crc_errors power_on_hours wear_pct temperature_c";
    csv_member_cells(
        csv, "", &acceptance_schema, disk,
        "id verdict mode resumed finished offset size_bytes usable_bytes bytes_written "
        "bytes_verified passes seconds write_kib_per_s read_kib_per_s peak_temperature_c");
    csv_reasons_cell(csv, &disk->reasons);
    csv_warnings_cell(csv, &disk->warnings);
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only csv_member_cells() allows null */
    csv_fault_cells(csv, &disk->faults, disk->unlisted_bytes);
    csv_member_cells(csv, "counterfeit_", &counterfeit_schema, &disk->counterfeit,
                     "kind real_bytes");
    speed_cells(csv, disk);
    csv_member_cells(csv, "before_", &smart_schema,
                     disk->smart_before.available ? &disk->smart_before : NULL, smart_keys);
    csv_member_cells(csv, "after_", &smart_schema,
                     disk->smart_after.available ? &disk->smart_after : NULL, smart_keys);
    csv_identity_cells(csv, &disk->target);
    csv_run_cells(csv, &csv->document->host);
    csv_member_cells(csv, "", &acceptance_schema, disk, "note");
}

static size_t line_count(const struct document *document)
{
    return acceptances_of(document).count;
}

static void line_cells(struct csv *csv, const size_t *index)
{
    acceptance_cells(csv, index ? &acceptances_of(csv->document).items[*index]
                                : &(struct acceptance){0});
}

const struct view accept_view = {
    .command = "accept",
    .title = "Disk acceptance",
    .section = &acceptance_section,
    .text = text_accept,
    .html = html_acceptance,
    .leads = true,
    .line_count = line_count,
    .line_cells = line_cells,
    .prefix = "disk_",
};

/* Its disks are shown as accept's. */
const struct view verify_view = {
    .command = "verify",
    .title = "Disk verification",
    .section = &acceptance_section,
    .leads = true,
    .line_cells = line_cells,
    .prefix = "disk_",
};
