#include <stdlib.h>

#include "cli/commands.h"
#include "cli/load.h"
#include "report/read.h"
#include "report/read_merge.h"
#include "report/sum.h"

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

/* Hosts that were started without a launcher are ranked in the order of their files. */
static void rank_by_file(struct document *documents, size_t count)
{
    for (size_t i = 0; i < count; i++)
        FOR_EACH (struct result, result, documents[i].results)
            if (result->rank.count == 0) {
                result->rank.index = (uint32_t)i;
                result->rank.count = (uint32_t)count;
            }
}

bool command_report(const struct request *request, const struct observer *observer,
                    struct document *document, struct error *error)
{
    (void)observer;
    size_t count = request->targets.count;
    if (count == 0)
        return FAIL(error, ERROR_USAGE, "report needs a file of saved results, or - for a pipe");
    struct document *documents = memory_zeroed(count, sizeof *documents);
    bool ok = load_all(&request->targets, documents, error);
    if (ok) {
        if (request->sum)
            rank_by_file(documents, count);
        else
            documents_tell_apart(documents, request->targets.items, count);
        document_free(document);
    }
    for (size_t i = 0; i < count; i++) {
        if (ok)
            document_merge(document, &documents[i]);
        document_free(&documents[i]);
    }
    free(documents);
    return ok && (!request->sum || sum_ranks(document, error));
}
