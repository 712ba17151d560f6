#include "cli/commands.h"

bool command_accept(const struct request *request, const struct observer *observer,
                    struct document *document, struct error *error)
{
    (void)request, (void)observer, (void)document;
    return FAIL(error, ERROR_USAGE, "accept is not built yet");
}

bool command_verify(const struct request *request, const struct observer *observer,
                    struct document *document, struct error *error)
{
    (void)request, (void)observer, (void)document;
    return FAIL(error, ERROR_USAGE, "verify is not built yet");
}
