#include "cli/commands.h"

bool command_report(const struct request *request, const struct observer *observer,
                    struct document *document, struct error *error)
{
    (void)request, (void)observer, (void)document;
    return FAIL(error, ERROR_USAGE, "report is not built yet");
}
