#include "cli/commands.h"
#include "cli/load.h"
#include "report/read_merge.h"

bool command_report(const struct request *request, const struct observer *observer,
                    struct document *document, struct error *error)
{
    (void)observer;
    if (request->targets.count == 0)
        return FAIL(error, ERROR_USAGE, "report needs a file of saved results, or - for a pipe");
    struct document all = {0};
    for (size_t i = 0; i < request->targets.count; i++) {
        struct document one = {0};
        if (!load_document(request->targets.items[i], &one, error)) {
            document_free(&all);
            return false;
        }
        document_merge(&all, &one);
    }
    document_free(document);
    *document = all;
    return true;
}
