/* rawio report: saved results, read and put together in one document. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/command.h"
#include "cmd/report/judge/sum.h"
#include "cmd/report/show/sum_view.h"
#include "import/import.h"
#include "import/merge.h"
#include "import/saved_results.h"
#include "result/document_part.h"

struct report_options {
    bool sum;
    string_list only;
};

static bool load_all(const string_list *paths, struct document *documents, struct error *error)
{
    size_t results = 0;
    for (size_t i = 0; i < paths->count; i++) {
        if (!load_document(paths->items[i], &documents[i], error))
            return false;
        results += documents[i].results.count;
        if (results > READ_MOST_RESULTS)
            return FAIL(error, ERROR_USAGE, "with %s the files have more than %d results",
                        paths->items[i], READ_MOST_RESULTS);
    }
    return true;
}

static bool same_unranked_run(const struct document *a, const struct document *b)
{
    if (a->results.count == 0 || b->results.count == 0)
        return false;
    const struct result *one = a->results.items, *other = b->results.items;
    return one->rank.count == 0 && other->rank.count == 0 && one->started_unix_us > 0 &&
           one->started_unix_us == other->started_unix_us && one->seconds == other->seconds &&
           text_equal(one->id, other->id) && text_equal(a->host.name, b->host.name);
}

/* Hosts that were started without a launcher are ranked in the order of their files. */
static bool rank_by_file(const string_list *paths, struct document *documents, struct error *error)
{
    for (size_t i = 0; i < paths->count; i++) {
        for (size_t later = i + 1; later < paths->count; later++)
            if (same_unranked_run(&documents[i], &documents[later]))
                return FAIL(error, ERROR_USAGE, "cannot sum: %s and %s hold the same run",
                            paths->items[i], paths->items[later]);
        FOR_EACH (struct result, result, documents[i].results)
            if (result->rank.count == 0) {
                result->rank.index = (uint32_t)i;
                result->rank.count = (uint32_t)paths->count;
            }
    }
    return true;
}

/* Adds `id` if --only names it, with or without the file's name that tells it apart. */
static bool choose(const char *wanted, const char *id, string_list *chosen)
{
    if (!text_starts_with(id, wanted) || !strchr("@", id[strlen(wanted)]))
        return false;
    if (chosen->count == 0 || !text_equal(chosen->items[chosen->count - 1], id))
        *LIST_ADD(*chosen) = id;
    return true;
}

static bool choose_all(const char *wanted, const struct document *document, string_list *chosen)
{
    bool found = false;
    FOR_EACH (const struct target_facts, target, document->targets)
        found |= choose(wanted, text_base_name(target->path), chosen);
    FOR_EACH (const struct result, row, document->results)
        found |= choose(wanted, row->id, chosen);
    disk_name_list disks = document_disks(document);
    FOR_EACH (const struct disk_name, disk, disks)
        found |= choose(wanted, disk->id, chosen);
    free(disks.items);
    return found;
}

/* Whether the name stands by itself in the text: sda is not in sdaa. */
static bool mentions(const char *text, const char *name)
{
    for (const char *at = *name ? strstr(text, name) : NULL; at; at = strstr(at + 1, name))
        if ((at == text || !isalnum((unsigned char)at[-1])) &&
            !isalnum((unsigned char)at[strlen(name)]))
            return true;
    return false;
}

/* Releases up to 1.1.0 stored no ID with a message, which instead names its disk. */
static void supply_ids(const struct document *document, const message_list *messages)
{
    disk_name_list disks = document_disks(document);
    FOR_EACH (struct message, message, *messages) {
        const char *text = message->message, *id = "";
        size_t named = 0;
        FOR_EACH (const struct disk_name, disk, disks)
            if (mentions(text, disk->target->path) ||
                (text_starts_with(text, disk->id) && strchr(": ", text[strlen(disk->id)]))) {
                id = disk->id;
                named++;
            }
        if (named == 1 && !message->id[0])
            TEXT_COPY(message->id, id);
    }
    free(disks.items);
}

static bool keep_only(const string_list *wanted, struct document *document, struct error *error)
{
    string_list chosen = {0};
    bool ok = true;
    FOR_EACH (const char *const, id, *wanted)
        ok = ok &&
             (choose_all(*id, document, &chosen) ||
              FAIL(error, ERROR_USAGE, "--only: nothing in these results has the ID '%s'", *id));
    if (ok) {
        struct document part;
        document_parts(document, chosen.items, chosen.count, &part);
        document_free(document);
        *document = part;
    }
    free(chosen.items);
    return ok;
}

static bool command_report(const struct request *request, const struct observer *observer,
                           struct document *document, struct error *error)
{
    const struct report_options *options = request->options;
    (void)observer;
    size_t count = request->targets.count;
    if (count == 0)
        return FAIL(error, ERROR_USAGE, "report needs a file of saved results, or - for a pipe");
    struct document *documents = memory_zeroed(count, sizeof *documents), merged = {0};
    bool ok = load_all(&request->targets, documents, error) &&
              (!options->sum || rank_by_file(&request->targets, documents, error));
    for (size_t i = 0; ok && options->only.count > 0 && i < count; i++) {
        supply_ids(&documents[i], &documents[i].errors);
        supply_ids(&documents[i], &documents[i].notes);
    }
    if (ok && !options->sum)
        documents_tell_apart(documents, request->targets.items, count);
    for (size_t i = 0; i < count; i++) {
        if (ok)
            document_merge(&merged, &documents[i]);
        document_free(&documents[i]);
    }
    free(documents);
    bool summed = ok && (!options->sum || sum_ranks(&merged, error));
    if (summed && options->only.count > 0)
        summed = keep_only(&options->only, &merged, error);
    /* An incomplete sum is still shown; what could not be summed at all is not. */
    if (summed || (ok && error->class != ERROR_USAGE)) {
        document_free(document);
        document_merge(document, &merged);
    }
    document_free(&merged);
    return summed;
}

/* clang-format off */
#define AT(name) MEMBER(struct report_options, name)
static const struct option options[] = {
    {"--sum", .help = "add up one run's results from several hosts", AT(sum), .group = GROUP_HOSTS},
    {"--only", .kind = VALUE_TEXT, "show only that target's part; may be repeated", AT(only),
     .most = ID_LIMIT - 1, .placeholder = "ID", .group = GROUP_OUTPUT},
    {0},
};
/* clang-format on */

static const struct option_use uses[] = {
    {.name = "--columns"},
    {0},
};

const struct command report_command = {
    .name = "report",
    .operands = "FILE...",
    .summary = "show saved results, in any format",
    .examples = "  rawio report before.json after.json -o page.html\n",
    .run = command_report,
    .views = {&sum_view},
    .operand_kind = OPERAND_SAVED_RESULT,
    .uses = uses,
    .options = options,
    .options_size = sizeof(struct report_options),
};
