/* rawio info: lists the disks, or looks at each target. */
#include "cmd/command.h"
#include "cmd/info/show/info_view.h"
#include "process/interrupt.h"
#include "target/target.h"

static bool command_info(const struct request *request, const struct observer *observer,
                         struct document *document, struct error *error)
{
    (void)observer;
    if (request->targets.count == 0)
        return target_list_disks(request_stall_ns(request), &document->targets, error);
    bool ok = true;
    /* One target that cannot be read does not hide the others. */
    FOR_EACH (const char *const, path, request->targets) {
        struct target_facts facts;
        struct error failure = {0};
        if (target_inspect(*path, request_stall_ns(request), &facts, &failure)) {
            *LIST_ADD(document->targets) = facts;
            continue;
        }
        if (!ok)
            message_add(&document->errors, "%s", error->message);
        *error = failure;
        ok = false;
        if (interrupt_pending())
            break;
    }
    return ok;
}

static bool lists_disks(const struct request *request)
{
    (void)request;
    return true;
}

static const struct option_use uses[] = {
    {.name = "--stall"},
    {0},
};

const struct command info_command = {
    .name = "info",
    .operands = "[TARGET...]",
    .summary = "what is on a disk, and is it in use?",
    .examples = "  rawio info\n"
                "  rawio info /dev/sdb\n",
    .run = command_info,
    .views = {&info_view},
    .uses = uses,
    .needs_no_operand = lists_disks,
};
