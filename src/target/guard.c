#include "target/guard.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/terms.h"
#include "base/text.h"
#include "base/units.h"
#include "platform/lock.h"
#include "process/interrupt.h"
#include "target/areas.h"
#include "target/contents.h"
#include "target/device_calls.h"

static bool refuse_usage(struct target *target, const struct usage *usage, struct error *error)
{
    TEXT_COPY(target->facts.in_use, usage->user);
    if (usage->user[0])
        return FAIL(error, ERROR_REFUSED,
                    "refusing to write to %s: it is in use (%s); end that use first, since "
                    "%s does not override it",
                    target->facts.path, usage->user, term(TERM_OVERWRITE));
    return FAIL(error, ERROR_REFUSED,
                "refusing to write to %s: it may be in use (%s); that check must pass, even with "
                "%s",
                target->facts.path, usage->doubt, term(TERM_OVERWRITE));
}

static void find_user(struct target *target, enum usage_scope scope, struct usage *usage)
{
    struct stat node;
    if (fstat(target->guard_fd, &node) != 0)
        usage_doubt(usage, errno, "its device number");
    else
        device_find_user(target, &node, scope, usage);
    /* Some users can be seen only before the device is held open, and then ranks look like them. */
    if (target->facts.in_use[0] && scope != USAGE_OUTSIDE)
        usage_found(usage, "%s", target->facts.in_use);
}

void guard_note_user(struct target *target, enum usage_scope scope)
{
    struct usage usage = {0};
    find_user(target, scope, &usage);
    if (!usage.user[0] && usage.doubt[0] && scope != USAGE_SYSTEM)
        TEXT_FORMAT(target->facts.in_use, "not known: %.480s", usage.doubt);
    else
        TEXT_COPY(target->facts.in_use, usage.user);
}

static bool check_labels(const struct target *target, struct error *error)
{
    const struct target_facts *facts = &target->facts;
    uint64_t last = 0;
    for (size_t i = 0; i < COUNT_OF(facts->label_ends); i++)
        if (target->offset < facts->label_ends[i] &&
            target->offset + target->size > facts->label_ends[i] - facts->logical_block)
            last = max_u64(last, facts->label_ends[i]);
    return last == 0 ||
           FAIL(error, ERROR_REFUSED,
                "refusing to write to %s: the range holds the disklabel of a disk under it, which "
                "the kernel protects; start at %s %" PRIu64
                ", or use partitions that start after their disks' labels",
                facts->path, term(TERM_OFFSET),
                round_up(last, max_u64(8 * KIB, facts->stripe_chunk)));
}

static bool is_scripts_file(const struct target *target, const struct target_access *access)
{
    return access->script && target->facts.kind == TARGET_FILE;
}

/* Whoever lengthens or removes a file needs all of it. */
bool guard_shares_target(const struct target *target, const struct target_access *access)
{
    return access->slices > 0 || (is_scripts_file(target, access) && !access->any_size &&
                                  target->size < target->facts.size_bytes);
}

bool guard_before_opening(struct target *target, const struct target_access *access,
                          struct error *error)
{
    const struct target_facts *facts = &target->facts;
    if (facts->read_only)
        return FAIL(error, ERROR_REFUSED,
                    "cannot write to %s: it is read-only; the read tests -RR and -SR still work",
                    facts->path);
    if (text_equal(facts->zoned, "host-managed"))
        return FAIL(error, ERROR_REFUSED,
                    "refusing to write to %s: it is a host-managed zoned disk, whose zones take "
                    "writes only in order; the read tests -RR and -SR still work",
                    facts->path);
    if (!check_labels(target, error))
        return false;
    struct usage usage;
    unsigned tries = 0;
    bool shared = guard_shares_target(target, access);
    do {
        usage = (struct usage){.spares_callers = is_scripts_file(target, access),
                               .trusts_lease = access->one_of_many};
        find_user(target, shared ? USAGE_OUTSIDE : USAGE_ALL, &usage);
    } while (usage.transient && usage_retry(&tries));
    TEXT_COPY(target->caller, usage.caller);
    if (usage_is_free(&usage) && shared)
        lock_mark_rank(target->guard_fd, &usage);
    return usage_is_free(&usage) || refuse_usage(target, &usage, error);
}

static bool has_serial(const struct target_facts *facts)
{
    return facts->serial[0] && facts->kind != TARGET_FILE;
}

static bool serial_is_named(const struct target_facts *facts, const struct target_access *access)
{
    if (access->overwrite_serials && has_serial(facts))
        FOR_EACH (const char *const, serial, *access->overwrite_serials)
            if (text_equal(*serial, facts->serial))
                return true;
    return has_serial(facts) && consent_names_serial(access->script, facts->serial);
}

static bool path_is_named(const struct target *target, const struct target_access *access)
{
    struct stat node;
    return fstat(target->fd, &node) == 0 && consent_names_node(access->script, &node);
}

static bool user_agrees(const struct target *target, const struct target_access *access,
                        const char *reason)
{
    const struct target_facts *facts = &target->facts;
    if (access->dry_run || !access->observer || !access->observer->ask)
        return false;
    char question[ERROR_MESSAGE_MAX], answer[PATH_LIMIT + 2] = "";
    const char *name = text_base_name(facts->path);
    TEXT_FORMAT(question, "%s (%s", facts->path, size_label(facts->size_bytes).text);
    if (facts->model[0] && facts->kind != TARGET_FILE)
        TEXT_APPEND(question, ", %s", facts->model);
    if (has_serial(facts))
        TEXT_APPEND(question, ", serial %s", facts->serial);
    TEXT_APPEND(question, "): %s. To destroy what is on it, type its name (%s):", reason, name);
    if (!access->observer->ask(question, answer, sizeof answer))
        return false;
    return text_equal(answer, name) || text_equal(answer, facts->path);
}

static bool refuse_contents(const struct target_facts *facts, const struct target_access *access,
                            const char *reason, struct error *error)
{
    bool by_serial = has_serial(facts) && !facts->serial_shared_with[0];
    error_set(error, ERROR_REFUSED, 0, "refusing to write to %s: %s", facts->path, reason);
    if (access->overwrite_serials && access->overwrite_serials->count > 0)
        error_append(error,
                     has_serial(facts) ? ", and its serial is not one that %s names"
                                       : ", and it has no serial for %s=SERIAL to match",
                     term(TERM_OVERWRITE));
    error_append(error, "; to destroy what is on it, add %s%s%s", term(TERM_OVERWRITE),
                 by_serial ? "=" : "", by_serial ? facts->serial : "");
    /* The variable holds for a whole script, and a serial would give up the other partitions. */
    bool partition = facts->stack && facts->stack->kind == LAYER_PARTITION;
    consent_advise(access->script, by_serial && !partition ? facts->serial : NULL, facts->path,
                   error);
    return false;
}

bool guard_judge(struct target *target, const struct target_access *access,
                 const struct contents *contents, struct error *error)
{
    struct target_facts *facts = &target->facts;
    if (target->given_up || (!contents->foreign && !contents->unreadable))
        return true;
    char reason[sizeof facts->contents + 64];
    contents_describe(contents, facts);
    TEXT_FORMAT(reason, contents->foreign ? "it holds data (%s)" : "it could not be checked (%s)",
                facts->contents);
    if (target->caller[0]) {
        struct usage usage = {0};
        usage_found(&usage, "%s, and %s", target->caller, reason);
        return refuse_usage(target, &usage, error);
    }
    target->given_up = user_agrees(target, access, reason);
    return target->given_up ||
           (interrupt_check(error) && refuse_contents(facts, access, reason, error));
}

static bool judge_contents(struct target *target, const struct target_access *access,
                           struct error *error)
{
    const struct target_facts *facts = &target->facts;
    bool named = serial_is_named(facts, access);
    struct contents contents;
    if (named && facts->serial_shared_with[0])
        return FAIL(error, ERROR_REFUSED,
                    "refusing to write to %s: %s=%s also fits %s, so it does not say "
                    "which disk is meant; detach the other, or check the name and use a plain "
                    "%s",
                    facts->path, term(TERM_OVERWRITE), facts->serial, facts->serial_shared_with,
                    term(TERM_OVERWRITE));
    target->given_up =
        !target->caller[0] && (named || access->overwrite || path_is_named(target, access));
    /* A dry run still looks, to say what would be lost. */
    if (target->given_up && !access->dry_run)
        return true;
    return contents_survey(target, access, &contents, error) &&
           guard_judge(target, access, &contents, error);
}

static uint64_t bytes_in(span_list ranges)
{
    struct area area = {0};
    area_add_union(&area, ranges);
    free(area.stretches.items);
    return area.bytes;
}

uint64_t guard_reading_ns(const struct target *target, uint64_t bytes)
{
    double seconds = target->read_rate > 0 ? ceil((double)bytes / target->read_rate) : 1;
    return (uint64_t)fmin(seconds, UINT32_MAX) * NS_PER_S;
}

bool guard_has_more_to_read(const struct target *target)
{
    return !target->given_up && !target->all_read && !target->scratch &&
           target->facts.kind != TARGET_NULL;
}

bool guard_read_first(struct target *target, const struct target_access *access, span_list ranges,
                      message_list *plan, struct error *error)
{
    if (ranges.count == 0 || !guard_has_more_to_read(target))
        return true;
    char text[PATH_LIMIT + 256];
    uint64_t bytes = bytes_in(ranges);
    struct contents contents;
    TEXT_FORMAT(text,
                "%s: %s %s to make sure that it holds no data, which adds about %s; %s "
                "or %s samples saves that.",
                target->facts.path, access->dry_run ? "would first read" : "first reading",
                size_label(bytes).text, duration_label(guard_reading_ns(target, bytes)).text,
                term(TERM_OVERWRITE), term(TERM_GUARD));
    if (access->dry_run) {
        message_add(plan, "%s", text);
        return true;
    }
    observer_note(access->observer, "%s", text);
    if (!contents_read_all(target, access, ranges, &contents, error) ||
        !guard_judge(target, access, &contents, error))
        return false;
    if (!target->given_up && bytes >= target->size)
        TEXT_COPY(target->facts.contents_limit, "the range was read in full");
    return true;
}

static void claim(struct target *target, const struct target_access *access, struct usage *usage)
{
    if (target->facts.kind != TARGET_FILE)
        device_claim(target, usage);
    /* Only one can hold the claim, so ranks make do with having seen it free. */
    if (target->claim_fd >= 0 && access->slices > 0) {
        close(target->claim_fd);
        target->claim_fd = -1;
    }
}

static void lock(const struct target *target, const struct target_access *access,
                 struct usage *usage)
{
    bool sliced = guard_shares_target(target, access);
    unsigned tries = 0;
    do {
        *usage = (struct usage){0};
        lock_range(target->fd, target->writable, sliced ? target->offset : 0,
                   sliced ? target->size : 0, usage);
    } while (usage->transient && usage_retry(&tries));
}

bool guard_after_opening(struct target *target, const struct target_access *access,
                         struct error *error)
{
    struct usage usage = {0};
    claim(target, access, &usage);
    if (usage_is_free(&usage))
        lock(target, access, &usage);
    return usage_is_free(&usage) ? judge_contents(target, access, error)
                                 : refuse_usage(target, &usage, error);
}

bool guard_after_resuming(struct target *target, const struct target_access *access, bool changed,
                          struct error *error)
{
    struct usage usage;
    lock(target, access, &usage);
    if (!usage_is_free(&usage))
        return refuse_usage(target, &usage, error);
    if (!changed && !target->caller[0])
        return true;
    span_list whole = {&(struct span){target->offset, target->size}, 1};
    return judge_contents(target, access, error) &&
           (access->dry_run || access->guard == GUARD_SAMPLES ||
            guard_read_first(target, access, access->parts.count ? access->parts : whole, NULL,
                             error));
}
