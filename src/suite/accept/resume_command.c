#include "suite/accept/resume_command.h"

#include <inttypes.h>

#include "suite/accept/store.h"

void resume_options(const struct ledger *ledger, const struct request *request, struct buffer *out)
{
    buffer_add(out, ledger->mode == ACCEPT_READ_ONLY ? "rawio accept --read-only" : "rawio accept");
    if (request->state_directory) {
        char directory[PATH_LIMIT];
        absolute_path(request->state_directory, directory);
        buffer_add(out, " --state ");
        buffer_add_shell_word(out, directory);
    }
    if (ledger->range.offset > 0)
        buffer_format(out, " --offset %" PRIu64, ledger->range.offset);
    if (ledger->target.size_bytes - span_end(ledger->range) >= ledger->target.logical_block)
        buffer_format(out, " -s %" PRIu64, ledger->range.length);
}

void resume_target(const struct ledger *ledger, struct buffer *out)
{
    const struct target_facts *facts = &ledger->target;
    buffer_add(out, " ");
    buffer_add_shell_word(out, facts->stable_path[0] ? facts->stable_path : facts->path);
}
