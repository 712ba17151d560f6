#include "cmd/accept/smart/smartctl.h"

#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "process/command.h"

#define SMARTCTL_LIMIT_NS (30 * NS_PER_S)

/* Of smartctl's exit status: a bad command line, no device, or a command that the disk refused. */
#define COMMAND_FAILED_BITS 7

static bool is_nvme(const struct target_facts *target, const char *node)
{
    char *resolved = realpath(node, NULL);
    bool named = text_starts_with(text_base_name(resolved ? resolved : node), "nvme");
    free(resolved);
    return named || target->kind == TARGET_NVME;
}

/* A drive keeps its self-tests for all namespaces together, and 7.4 must be told to ask so. */
static const char *device_type(const struct target_facts *target, const char *node,
                               const char *device)
{
    if (text_equal(device, "nvme") || (!*device && is_nvme(target, node)))
        return "nvme,0xffffffff";
    return *device ? device : "auto";
}

static bool run_smartctl(const struct target_facts *target, const char *device, const char *request,
                         struct buffer *output, struct error *error)
{
    if (target->kind == TARGET_FILE)
        return FAIL(error, ERROR_FAILED, "a file has none");
    char path[PATH_LIMIT + 2];
    const char *node = target->controller[0] ? target->controller : target->path;
    TEXT_FORMAT(path, "%s%s", node[0] == '-' ? "./" : "", node);
    const char *type = device_type(target, node, device);
    const char *const argv[] = {"smartctl", "--json=o", request, "-d", type, path, NULL};
    return command_capture(argv, SMARTCTL_LIMIT_NS, output, error);
}

static struct json *parse(const char *text, size_t length)
{
    return json_parse(text, length, NULL, &(struct error){0});
}

struct smartctl_answer smartctl_parse(const char *text, size_t length)
{
    struct json *root = parse(text, length);
    struct smartctl_answer answer = {.reading = smart_from_json(root),
                                     .self_tests = self_test_log_read(root)};
    for (const struct json *line = json_first(root, "smartctl.output"); line; line = line->next)
        buffer_format(&answer.output, "%s\n", line->type == JSON_STRING ? line->string : "");
    if (answer.output.length == 0)
        buffer_add_bytes(&answer.output, text, length);
    json_free(root);
    return answer;
}

/* An option of its own, since smartctl before 7.4 refuses a whole command line that has it. */
static void add_farm_log(const struct target_facts *target, const char *device,
                         struct smartctl_answer *answer)
{
    struct buffer output = {0};
    if (run_smartctl(target, device, "--log=farm", &output, &(struct error){0})) {
        struct json *root = parse(buffer_text(&output), output.length);
        answer->reading.farm_hours = smart_farm_hours(root);
        json_free(root);
    }
    buffer_free(&output);
}

static bool is_seagate(const char *output)
{
    return strstr(output, "Seagate") || strstr(output, "SEAGATE") || strstr(output, "FARM");
}

struct smartctl_answer smartctl_read(const struct target_facts *target, const char *device,
                                     bool with_farm_log)
{
    struct buffer output = {0};
    struct error error = {0};
    struct smartctl_answer answer =
        run_smartctl(target, device, "--all", &output, &error)
            ? smartctl_parse(buffer_text(&output), output.length)
            : (struct smartctl_answer){.reading = smart_absent(error.message)};
    if (with_farm_log && answer.reading.available && is_seagate(buffer_text(&output)))
        add_farm_log(target, device, &answer);
    buffer_free(&output);
    return answer;
}

bool smartctl_start_self_test(const struct target_facts *target, const char *device,
                              enum self_test_kind kind, struct error *error)
{
    char request[32], cause[400] = "the disk refused it";
    struct buffer output = {0};
    TEXT_FORMAT(request, "--test=%s", self_test_kind_names[kind]);
    bool ok = run_smartctl(target, device, request, &output, error);
    struct json *root = parse(buffer_text(&output), output.length);
    const struct json *status = json_path(root, "smartctl.exit_status");
    smart_add_complaint(root, cause, sizeof cause);
    ok = ok && ((status && status->is_whole && !(status->whole & COMMAND_FAILED_BITS)) ||
                FAIL(error, ERROR_FAILED, "%s", cause));
    json_free(root);
    buffer_free(&output);
    return ok;
}
