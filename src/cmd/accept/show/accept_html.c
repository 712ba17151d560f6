/* A disk's verdict and the evidence for it. */
#include <stdlib.h>

#include "cmd/accept/show/accept_tables.h"
#include "cmd/accept/show/fault_places_view.h"
#include "report/html/html.h"

static const char *verdict_meaning(const struct acceptance *disk)
{
    if (disk->verdict == VERDICT_PASS)
        return disk->mode == ACCEPT_VERIFY
                   ? "Every byte of the range was read back as it had been written."
                   : "Every byte of the range was written, read back and found right.";
    if (disk->verdict == VERDICT_NO_FAULT_FOUND)
        return "Nothing was wrong in what was checked. This is less than a pass.";
    return disk->verdict == VERDICT_FAIL ? "" : "Not all was checked, so this is no pass.";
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

static void write_smart(struct buffer *out, const struct acceptance *disk)
{
    html(out, "<div><h3>What the disk says of itself</h3>");
    struct table table = smart_table(disk);
    html_table(out, &table);
    if (!disk->smart_after.available)
        html(out, "<p class=lead>No second SMART reading%s%s</p>",
             *disk->smart_after.absence ? ": " : ".", disk->smart_after.absence);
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
    html(out, "</div><div><h3>The test</h3>");
    fact_list facts = {0};
    facts_add_acceptance(&facts, disk);
    html_facts(out, &facts);
    html(out, "</div></div>\n");
    html_disk_map(out, disk);
    html_faults(out, &disk->target, "Faults", &disk->faults);
    html_fault_places(out, disk);
    html_faults(out, &disk->target, "Weak sectors", &disk->weak_sectors);
    if (disk->unlisted_bytes > 0)
        html(out,
             "<p class='callout bad'>%s more is faulty, in too many places to list or map.</p>",
             size_label(disk->unlisted_bytes).text);
    html_faults(out, &disk->target, "Wrong after an interruption, and right once rewritten",
                &disk->rewritten);
    html(out, "<div class=figures>");
    if (disk->smart_before.available || disk->smart_after.available)
        write_smart(out, disk);
    if (disk->read_latency.count > 0) {
        struct table table = read_latency_table(disk);
        html(out, "<div><h3>Reads by latency</h3>");
        html_table(out, &table);
        html(out, "</div>");
    }
    if (disk->steps.count > 0) {
        struct table table = step_table(disk);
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
        if (*summary_note(document))
            html_callout(out, TONE_STRONG, "Note", summary_note(document));
        html_table_section(out, heading, &table);
    }
    FOR_EACH (const struct disk_row, row, rows)
        write_disk(out, row->disk);
    free(rows.items);
}
