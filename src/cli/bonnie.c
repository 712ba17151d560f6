#include "cli/commands.h"

bool command_bonnie(const struct request *request, const struct observer *observer,
                    struct document *document, struct error *error)
{
    (void)request, (void)observer, (void)document;
    return FAIL(error, ERROR_USAGE, "bonnie is not built yet");
}

bool command_bonniepp(const struct request *request, const struct observer *observer,
                      struct document *document, struct error *error)
{
    (void)request, (void)observer, (void)document;
    return FAIL(error, ERROR_USAGE, "bonniepp is not built yet");
}
