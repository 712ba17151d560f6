#include "cli/commands.h"

bool command_compare(const struct request *request, const struct observer *observer,
                     struct document *document, struct error *error)
{
    (void)request, (void)observer, (void)document;
    return FAIL(error, ERROR_USAGE, "compare is not built yet");
}

bool command_sweep(const struct request *request, const struct observer *observer,
                   struct document *document, struct error *error)
{
    (void)request, (void)observer, (void)document;
    return FAIL(error, ERROR_USAGE, "sweep is not built yet");
}
