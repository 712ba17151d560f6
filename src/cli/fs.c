#include "cli/commands.h"

bool command_fs(const struct request *request, const struct observer *observer,
                struct document *document, struct error *error)
{
    (void)request, (void)observer, (void)document;
    return FAIL(error, ERROR_USAGE, "fs is not built yet");
}
