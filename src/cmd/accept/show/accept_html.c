/* A disk's verdict and the evidence for it. */
#include <inttypes.h>
#include <stdlib.h>

#include "cmd/accept/show/accept_tables.h"
#include "report/html/html.h"

static const char *verdict_meaning(const struct acceptance *disk)
{
    if (disk->verdict == VERDICT_PASS)
        return disk->mode == ACCEPT_VERIFY
                   ? "Every byte of the range was read back as it had been written."
                   : "Every byte of the range was written, read back and found right.";
    if (disk->verdict == VERDICT_NO_FAULT_FOUND)
        return "Nothing was wrong in what was checked. This is less than a pass.";
    return disk->verdict == VERDICT_FAIL ? "" : "The run did not finish, so this is no pass.";
}

static void write_verdict(struct buffer *out, const struct acceptance *disk)
{
    html_verdict(out, disk->verdict, verdict_meaning(disk), &disk->reasons,
                 disk->verdict == VERDICT_FAIL ? &(remark_list){0} : &disk->blind_spots);
    if (*disk->earlier_result)
        html(out,
             "<p class='callout strong'><b>Earlier result</b> The run finished at %s, and "
             "this command did not test the disk again.</p>\n",
             disk->earlier_result);
    FOR_EACH (const struct remark, incident, disk->incidents)
        html_callout(out, TONE_WARN, "Incident", incident->message);
    FOR_EACH (const struct warning, warning, disk->warnings)
        html_callout(out, TONE_WARN, warning->code, warning->message);
    if (*disk->resume_command)
        html(out, "<p class='callout strong'><b>To go on</b> <code>%s</code></p>\n",
             disk->resume_command);
    if (disk->needs_consent)
        html(out, "<p class='callout warn'><b>Consent</b> %s " CONSENT_ADVICE "</p>\n", disk->id);
}

static void write_extent(struct buffer *out, const struct acceptance *disk)
{
    static const char *const modes[] = {"full", "quick, by sampling", "read-only surface scan",
                                        "verification of an earlier run's data"};
    char text[128];
    TEXT_COPY(text, modes[disk->mode]);
    if (disk->passes > 1)
        TEXT_APPEND(text, ", %" PRIu32 " passes", disk->passes);
    if (disk->resumed)
        TEXT_APPEND(text, ", resumed after an interruption");
    html(out, "<div><h3>The test</h3><dl>");
    html_fact(out, "Kind", text);
    html_size_fact(out, "Range", disk->size_bytes);
    if (disk->offset > 0)
        html_size_fact(out, "From offset", disk->offset);
    html_size_fact(out, "Written", disk->bytes_written);
    html_size_fact(out, disk->mode == ACCEPT_READ_ONLY ? "Read" : "Verified", disk->bytes_verified);
    if (disk->usable_bytes != disk->size_bytes)
        html_size_fact(out, "Usable", disk->usable_bytes);
    if (disk->counterfeit.kind != COUNTERFEIT_NONE) {
        html_size_fact(out, "Real size", disk->counterfeit.real_bytes);
        html_fact(out, "Counterfeit", counterfeit_meaning(disk->counterfeit.kind));
    }
    html_fact(out, "Write speed",
              disk->write_kib_per_s > 0 ? speed_label(disk->write_kib_per_s).text : "");
    html_fact(out, "Read speed",
              disk->read_kib_per_s > 0 ? speed_label(disk->read_kib_per_s).text : "");
    html_fact(out, "Time", disk->seconds > 0 ? seconds_label(disk->seconds).text : "");
    html_fact(out, "Worst I/O", disk->worst_ns ? latency_label((double)disk->worst_ns).text : "");
    html_fact(out, "First fault", first_fault_label(disk).text);
    html_fact(out, "Left", finish_meaning(disk->left_holding));
    describe_liveness(disk, text, sizeof text);
    if (!disk->finished)
        html(out, "<dt>Done</dt><dd>%s%%, %s</dd>",
             figure_label(disk->progress_pct, UNIT_PERCENT).text, text);
    html(out, "</dl></div>\n");
}

static void write_smart(struct buffer *out, const struct acceptance *disk)
{
    html(out, "<div><h3>What the disk says of itself</h3>");
    struct table table = smart_table(disk);
    html_table(out, &table);
    const struct smart *missing =
        disk->smart_before.available ? &disk->smart_after : &disk->smart_before;
    if (!missing->available)
        html(out, "<p class=lead>No %sSMART reading%s%s</p>",
             disk->smart_before.available ? "second " : "", *missing->absence ? ": " : ".",
             missing->absence);
    if (disk->peak_temperature_c > 0)
        html(out, "<p class=lead>Peak temperature: %s &deg;C.</p>",
             figure_label(disk->peak_temperature_c, UNIT_COUNT).text);
    html(out, "</div>\n");
}

static void write_smartctl_output(struct buffer *out, const char *which,
                                  const struct buffer *output)
{
    if (output->length == 0)
        return;
    html(out, "<details><summary>smartctl's %s output</summary><pre>", which);
    for (const char *at = output->data; *at; at += *at == '\n') {
        struct buffer line = {0};
        for (; *at && *at != '\n'; at++)
            buffer_add_bytes(&line, *at == '\t' ? " " : at, 1);
        html(out, "%s\n", buffer_text(&line));
        buffer_free(&line);
    }
    html(out, "</pre></details>\n");
}

static void write_disk(struct buffer *out, const struct acceptance *disk)
{
    html(out, "<section class=disk><h2>%s <small>%s</small></h2>\n", disk->id, disk->target.model);
    write_verdict(out, disk);
    html(out, "<div class=figures><div><h3>The disk</h3>");
    html_identity(out, &disk->target);
    html(out, "</div>");
    write_extent(out, disk);
    html(out, "</div>\n");
    html_disk_map(out, disk);
    html_faults(out, &disk->target, "Faults", &disk->faults);
    html_faults(out, &disk->target, "Weak sectors", &disk->weak_sectors);
    if (disk->unlisted_bytes > 0)
        html(out,
             "<p class='callout bad'>%s more is faulty, in too many places to list or map.</p>",
             size_label(disk->unlisted_bytes).text);
    if (*disk->bad_blocks)
        html(out, "<p class=lead>%s</p>", disk->bad_blocks);
    html_faults(out, &disk->target, "Wrong after an interruption, and right once rewritten",
                &disk->rewritten);
    html(out, "<div class=figures>");
    write_smart(out, disk);
    if (disk->read_latency.count > 0) {
        struct table table = read_latency_table(disk);
        html(out, "<div><h3>Reads by latency</h3>");
        html_table(out, &table);
        html(out, "</div>");
    }
    if (disk->phases.count > 0) {
        struct table table = phase_table(disk);
        html(out, "<div><h3>Phases</h3>");
        html_table(out, &table);
        html(out, "</div>");
    }
    html(out, "</div>");
    write_smartctl_output(out, "first", &disk->smart.first_output);
    write_smartctl_output(out, "last", &disk->smart.last_output);
    html(out, "</section>\n");
}

void html_acceptance(const struct document *document, struct buffer *out)
{
    disk_row_list rows = disks_worst_first(document);
    if (rows.count > 1) {
        char heading[160];
        struct table table = summary_table(&rows, true);
        summary_heading(document, heading, sizeof heading);
        html_table_section(out, heading, &table);
    }
    FOR_EACH (const struct disk_row, row, rows)
        write_disk(out, row->disk);
    free(rows.items);
}
