#include "cmd/accept/judge/history_pairing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/string_map.h"
#include "cmd/accept/judge/history_changes.h"

#define SECONDS_PER_DAY 86400.0
#define MOST_NAMED 12

/* One acceptance of one report. */
struct entry {
    const struct acceptance *run;
    size_t file;
    const char *date;
    double time; /* in seconds; a fraction keeps reports of the same second in their order */
    char smart_serial[96];
    size_t disk; /* from 1, once it is paired */
};

struct disk {
    LIST(const struct entry *) entries; /* in time order */
    bool by_id;
};

struct pairing {
    const struct saved_reports *reports;
    struct document *document;
    LIST(struct entry) entries;
    LIST(struct disk) disks;
};

/* In the order in which they are tried. A bridge may give its own serial; SMART gives the disk's.
 */
enum likeness { SAME_SERIAL, SAME_SMART_SERIAL, SAME_ID, LIKENESSES };

static void find_smart_serial(struct entry *entry)
{
    static const char label[] = "\nSerial Number:";
    const char *at = strcasestr(buffer_text(&entry->run->smart.first_output), label);
    if (!at)
        return;
    at += strlen(label);
    at += strspn(at, " \t");
    TEXT_FORMAT(entry->smart_serial, "%.*s", (int)strcspn(at, "\r\n"), at);
    if (*entry->smart_serial == '[') /* as in [No Information Found] */
        *entry->smart_serial = '\0';
}

static bool add_entry(struct pairing *pairing, size_t file, const struct acceptance *run,
                      struct error *error)
{
    const struct saved_reports *reports = pairing->reports;
    struct entry *entry = LIST_ADD(pairing->entries);
    struct tm parts = {0};
    *entry = (struct entry){.run = run, .file = file, .date = run->earlier_result};
    if (!*entry->date)
        entry->date = reports->files[file].started;
    if (!strptime(entry->date, "%Y-%m-%dT%H:%M:%SZ", &parts))
        return FAIL(error, ERROR_USAGE,
                    "%s does not say when it was made, so it has no place in time",
                    reports->paths[file]);
    entry->time = (double)timegm(&parts) + (double)file / (double)reports->count;
    find_smart_serial(entry);
    return true;
}

static int by_time(const void *a, const void *b)
{
    const struct entry *first = a, *second = b;
    if (first->time != second->time)
        return first->time < second->time ? -1 : 1;
    return (first->run > second->run) - (first->run < second->run);
}

/* A file's serial is that of the disk that it lies on. */
static const char *serial_of(const struct entry *entry, enum likeness likeness)
{
    const struct target_facts *target = &entry->run->target;
    if (target->kind == TARGET_FILE)
        return "";
    return likeness == SAME_SMART_SERIAL ? entry->smart_serial : target->serial;
}

static bool differ(const char *a, const char *b)
{
    return *a && *b && !text_equal(a, b);
}

/* A dead disk may have no size. */
static bool sizes_differ(const struct entry *a, const struct entry *b)
{
    uint64_t ours = a->run->target.size_bytes, theirs = b->run->target.size_bytes;
    return ours && theirs && ours != theirs;
}

static bool has_own_serial(const struct pairing *pairing, const struct entry *entry,
                           enum likeness likeness)
{
    const char *serial = serial_of(entry, likeness);
    if (!*serial || (likeness == SAME_SERIAL && *entry->run->target.serial_shared_with))
        return false;
    FOR_EACH (const struct entry, other, pairing->entries)
        if (other != entry && other->file == entry->file && !sizes_differ(other, entry) &&
            text_equal(serial_of(other, likeness), serial))
            return false;
    return true;
}

static bool are_alike(const struct pairing *pairing, const struct entry *a, const struct entry *b,
                      enum likeness likeness)
{
    if (sizes_differ(a, b) ||
        differ(serial_of(a, SAME_SMART_SERIAL), serial_of(b, SAME_SMART_SERIAL)))
        return false;
    if (likeness == SAME_ID)
        return text_equal(a->run->id, b->run->id) &&
               !differ(serial_of(a, SAME_SERIAL), serial_of(b, SAME_SERIAL));
    return text_equal(serial_of(a, likeness), serial_of(b, likeness)) &&
           has_own_serial(pairing, a, likeness) && has_own_serial(pairing, b, likeness);
}

static const struct entry *last_of(const struct disk *disk)
{
    return disk->entries.items[disk->entries.count - 1];
}

static bool fits(const struct pairing *pairing, const struct disk *disk, const struct entry *entry,
                 enum likeness likeness)
{
    bool alike = false;
    FOR_EACH (const struct entry *const, earlier, disk->entries) {
        if ((*earlier)->file == entry->file)
            return false;
        alike = alike || are_alike(pairing, *earlier, entry, likeness);
    }
    return alike && (likeness != SAME_ID || are_alike(pairing, last_of(disk), entry, likeness));
}

static bool is_copy(const struct entry *a, const struct entry *b)
{
    if (!text_equal(a->date, b->date))
        return false;
    struct buffer ours = {0}, theirs = {0};
    schema_write(&acceptance_schema, a->run, &ours);
    schema_write(&acceptance_schema, b->run, &theirs);
    bool same = text_equal(ours.data, theirs.data);
    buffer_free(&ours);
    buffer_free(&theirs);
    return same;
}

static void join(struct pairing *pairing, struct disk *disk, struct entry *entry)
{
    const char *const *paths = pairing->reports->paths;
    entry->disk = (size_t)(disk - pairing->disks.items) + 1;
    FOR_EACH (const struct entry *const, earlier, disk->entries)
        if (is_copy(*earlier, entry)) {
            message_add_once(&pairing->document->notes, "%s repeats a run from %s; it counts once",
                             paths[entry->file], paths[(*earlier)->file]);
            return;
        }
    *LIST_ADD(disk->entries) = entry;
}

/* The entries from `first` to `end` are of one report and one time. */
static void pair_report(struct pairing *pairing, struct entry *first, struct entry *end)
{
    for (enum likeness likeness = 0; likeness < LIKENESSES; likeness++)
        for (struct entry *entry = first; entry < end; entry++)
            for (size_t i = pairing->disks.count; !entry->disk && i-- > 0;)
                if (fits(pairing, &pairing->disks.items[i], entry, likeness)) {
                    pairing->disks.items[i].by_id |= likeness == SAME_ID;
                    join(pairing, &pairing->disks.items[i], entry);
                }
    for (struct entry *entry = first; entry < end; entry++)
        if (!entry->disk)
            join(pairing, LIST_ADD(pairing->disks), entry);
}

static bool pair_all(struct pairing *pairing, struct error *error)
{
    for (size_t file = 0; file < pairing->reports->count; file++)
        FOR_EACH (const struct acceptance, run, acceptances_of(&pairing->reports->files[file]))
            if (!add_entry(pairing, file, run, error))
                return false;
    struct entry *entries = pairing->entries.items;
    size_t count = pairing->entries.count;
    if (!entries)
        return FAIL(error, ERROR_USAGE, "these reports hold no acceptance");
    qsort(entries, count, sizeof *entries, by_time);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && entries[end].time == entries[first].time)
            end++;
        pair_report(pairing, entries + first, entries + end);
    }
    return true;
}

/*
 * A shelf may be saved as a report for each disk, over days. So its latest round is taken to begin
 * halfway between the last two readings of the disk that was read again last.
 */
static double latest_round_start(const struct pairing *pairing)
{
    const struct entry *before = pairing->entries.items, *after = NULL;
    FOR_EACH (const struct disk, disk, pairing->disks)
        if (disk->entries.count > 1 && (!after || last_of(disk)->time > after->time)) {
            before = disk->entries.items[disk->entries.count - 2];
            after = last_of(disk);
        }
    if (!after) {
        /* Not the last entry, which may be a copy that does not count. */
        after = before;
        FOR_EACH (const struct disk, disk, pairing->disks)
            after = last_of(disk)->time > after->time ? last_of(disk) : after;
        message_add(&pairing->document->notes,
                    "no disk has two readings here; to compare the disks' speeds, add --by id");
    }
    return (before->time + after->time) / 2;
}

static void describe(const struct pairing *pairing, const struct disk *disk, double round_start,
                     struct history *history)
{
    LIST(const struct acceptance *) runs = {0};
    *history = (struct history){.trend = TREND_NO_WORSE};
    FOR_EACH (const struct entry *const, at, disk->entries) {
        const struct entry *entry = *at;
        struct reading *reading = LIST_ADD(history->readings);
        reading_take(reading, entry->run);
        TEXT_COPY(reading->file, pairing->reports->paths[entry->file]);
        TEXT_COPY(reading->time, entry->date);
        reading->days =
            (floor(entry->time) - floor(disk->entries.items[0]->time)) / SECONDS_PER_DAY;
        *LIST_ADD(runs) = entry->run;
    }
    const struct entry *last = last_of(disk);
    history_judge(history, runs.items);
    free(runs.items);
    history->paired_by_id = disk->by_id && runs.count > 1;
    schema_copy(&target_facts_schema, &history->target, &last->run->target);
    if (has_own_serial(pairing, last, SAME_SMART_SERIAL))
        TEXT_COPY(history->target.serial, last->smart_serial);
    if (last->time < round_start)
        change_add(history, "presence", TREND_MISSING, "It is in no report after %.10s.",
                   last->date);
    else if (runs.count == 1)
        change_add(history, "presence", TREND_NEW,
                   "It is in no report before %.10s. Its verdict is %s.", last->date,
                   verdict_names[last->run->verdict]);
}

/* A disk that is still there keeps its ID, though a missing one once had it. */
static void add_histories(const struct pairing *pairing)
{
    size_t count = pairing->disks.count;
    struct history *all = memory_zeroed(count, sizeof *all);
    struct string_map bearers = {0};
    double round_start = latest_round_start(pairing);
    for (size_t i = pairing->entries.count; i-- > 0;) {
        const struct entry *entry = &pairing->entries.items[i];
        struct history *history = &all[entry->disk - 1];
        if (history->readings.count > 0)
            continue;
        describe(pairing, &pairing->disks.items[entry->disk - 1], round_start, history);
        size_t bearer = ++*string_map_at(&bearers, "%s", entry->run->id);
        TEXT_COPY(history->id, entry->run->id);
        if (bearer > 1)
            TEXT_FORMAT(history->id, "%.100s#%zu", entry->run->id, bearer);
    }
    for (enum trend trend = 0; trend < TRENDS; trend++)
        for (size_t i = 0; i < count; i++)
            if (all[i].trend == trend)
                *(struct history *)document_add(pairing->document, &history_section) = all[i];
    string_map_free(&bearers);
    free(all);
}

static size_t name_disks(const struct document *document, enum trend trend, struct buffer *names)
{
    size_t count = 0;
    FOR_EACH (const struct history, history, histories_of(document))
        if (history->trend == trend && count++ < MOST_NAMED)
            buffer_format(names, "%s%.64s", count > 1 ? ", " : "", history->id);
    if (count > MOST_NAMED)
        buffer_format(names, " and %zu more", count - MOST_NAMED);
    return count;
}

/* A check that passes must have been able to fail. */
static bool check_none_worse(const struct document *document, struct error *error)
{
    struct buffer names = {0};
    bool compared = false, ok;
    FOR_EACH (const struct history, history, histories_of(document))
        compared |= history->readings.count > 1;
    if (name_disks(document, TREND_WORSE, &names))
        ok = FAIL(error, ERROR_VERDICT, "worse than before: %s", names.data);
    else if (name_disks(document, TREND_UNCLEAR, &names))
        ok = FAIL_UNDECIDED(error, ERROR_USAGE,
                            "--fail-if-worse cannot pass %s: the readings leave it open",
                            names.data);
    else if (name_disks(document, TREND_MISSING, &names))
        ok = FAIL_UNDECIDED(error, ERROR_USAGE,
                            "--fail-if-worse cannot pass %s: missing from the latest reports; if "
                            "that is as it should be, leave out the reports from before",
                            names.data);
    else
        ok = compared ||
             FAIL_UNDECIDED(error, ERROR_USAGE,
                            "--fail-if-worse could never fail: no disk has two readings");
    buffer_free(&names);
    return ok;
}

bool histories_compare(const struct saved_reports *reports, struct document *document,
                       struct error *error)
{
    struct pairing pairing = {.reports = reports, .document = document};
    bool ok = pair_all(&pairing, error);
    if (ok)
        add_histories(&pairing);
    FOR_EACH (struct disk, disk, pairing.disks)
        free(disk->entries.items);
    free(pairing.disks.items);
    free(pairing.entries.items);
    return ok && (!reports->fail_if_worse || check_none_worse(document, error));
}
