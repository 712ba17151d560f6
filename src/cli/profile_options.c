#include "cli/profile_options.h"

#include <string.h>
#include <sys/stat.h>

#include "load/profile.h"
#include "report/text/paragraphs.h"

#define LIST_INDENT 10
#define TAKEN_BY_ALL " -t -s --engine --cpus "

static bool takes(const struct profile *profile, const char *option)
{
    char word[64];
    TEXT_FORMAT(word, " %s ", option);
    return strstr(TAKEN_BY_ALL, word) || strstr(profile->takes, word);
}

static const char *refused_option(const struct profile *profile, struct arguments *arguments)
{
    FOR_EACH (const struct given_option, given, arguments->request.given)
        if (!takes(profile, given->name))
            return given->name;
    FOR_EACH_OPTION (known) {
        const struct option *option = known->option;
        if (option->needs_profile && option_help(known, arguments->command) &&
            member_is_set(option->member, option_object(known, arguments)) &&
            !takes(profile, option->name))
            return option->name;
    }
    return NULL;
}

static bool check_options(const struct profile *profile, struct arguments *arguments,
                          struct error *error)
{
    const struct request *request = &arguments->request;
    const char *name = request->profile, *refused = refused_option(profile, arguments);
    if (arguments->tests.count > 0 || arguments->load_count > 0)
        return FAIL(error, ERROR_USAGE,
                    "--profile %s has loads of its own; leave out the tests, --and and --then",
                    name);
    if (refused)
        return FAIL(error, ERROR_USAGE,
                    "%s does not apply to --profile %s; --profile list shows what each takes",
                    refused, name);
    return request->spec.load.sync_every <= 1 ||
           FAIL(error, ERROR_USAGE, "--profile %s commits each write, so --sync can only be 1",
                name);
}

/* A path that is not there is left for the opening to refuse. */
static bool check_directories(const struct request *request, struct error *error)
{
    struct stat status;
    FOR_EACH (const char *, path, request->targets)
        if (stat(*path, &status) == 0 && !S_ISDIR(status.st_mode))
            return FAIL(error, ERROR_USAGE,
                        "--profile %s writes a new file, so it needs a directory, and %s is none; "
                        "--profile journal times commits on a device",
                        request->profile, *path);
    return request->spec.size.percent == 0 ||
           FAIL(error, ERROR_USAGE, "--profile %s takes -s in bytes, such as -s 100m",
                request->profile);
}

static bool leave_out_writes(struct request *request, struct error *error)
{
    size_t kept = 0;
    FOR_EACH (const struct load_spec, spec, request->loads)
        if (!load_spec_writes(spec))
            request->loads.items[kept++] = *spec;
    request->loads.count = kept;
    request_note(request, "Under --read-only, the %s profile's loads that write are left out.",
                 request->profile);
    return kept > 0 ||
           FAIL(error, ERROR_USAGE, "--read-only forbids --profile %s, all of whose loads write",
                request->profile);
}

bool profile_options_finish(struct arguments *arguments, struct error *error)
{
    struct request *request = &arguments->request;
    uint64_t rounds = arguments->command->rounds ? arguments->command->rounds(request) : 0;
    const struct profile *profile = profile_named(request->profile);
    if (!profile) {
        error_set(error, ERROR_USAGE, 0, "--profile: '%s' is not one of ", request->profile);
        for (const char *const *name = profile_names; *name; name++)
            error_append(error, "%s%s", *name, name[1] ? ", " : "");
        return false;
    }
    if (!check_options(profile, arguments, error) ||
        (profile->needs_directory && !check_directories(request, error)))
        return false;
    struct load_spec asked = request->spec;
    if (request_preconditions(request))
        asked.fill = FILL_ALWAYS;
    if (!asked.load.time_ns && rounds == 0)
        asked.load.time_ns = profile->time_ns;
    profile->add_loads(&asked, rounds, &request->loads);
    /* No load may retrace the steps of another, whose blocks a cache may still hold. */
    for (size_t i = 0; i < request->loads.count; i++)
        request->loads.items[i].load.seed += i;
    return !request->read_only || leave_out_writes(request, error);
}

bool profile_list_is_asked(const struct request *request)
{
    return request->profile && text_equal(request->profile, "list");
}

void profile_list_write(struct buffer *out)
{
    for (size_t i = 0; i < PROFILE_COUNT; i++) {
        text_item(out, &(struct report_style){0}, TONE_PLAIN, profile_names[i], LIST_INDENT, "%s",
                  profiles[i].summary);
        if (*profiles[i].takes)
            text_paragraph(out, LIST_INDENT, "%s", profiles[i].takes + 1);
    }
    buffer_add(out, "\nEach takes the options shown below it. All take" TAKEN_BY_ALL "too.\n"
                    "rawio --profile NAME --dry-run TARGET shows its loads.\n");
}
