#include "target/device_calls.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/units.h"
#include "platform/platform.h"
#include "platform/stack.h"
#include "process/cleanup.h"
#include "process/watched_call.h"

#define HUNG_CLOSE_NS (NS_PER_S / 2)
#define USUAL_DISKS 32
#define USUAL_STACK_BYTES (64 * KIB)

/* What a call is asked, and what it answers. */
struct question {
    struct target target;
    const struct stat *node;
    int flags;
    enum usage_scope scope;
    int fd;
    struct usage usage;
};

static bool is_disk(const struct target *target)
{
    enum target_kind kind = target->facts.kind;
    return kind != TARGET_FILE && kind != TARGET_DIRECTORY && kind != TARGET_NULL;
}

static bool ask(struct question *question, bool (*run)(void *, struct error *), const char *purpose,
                bool *hung, struct error *error)
{
    struct watched_call call = {.name = question->target.facts.path,
                                .purpose = purpose,
                                .stall_ns = question->target.stall_ns,
                                .hung = hung,
                                .run = run,
                                .state = question,
                                .size = sizeof *question,
                                .fd = &question->fd};
    question->fd = -1;
    return is_disk(&question->target) ? watched_call(&call, error) : run(question, error);
}

bool target_kind_of(const char *path, const struct stat *node, enum target_kind *kind,
                    struct error *error)
{
    char instead[256] = "a socket or other special file";
    *kind = TARGET_UNKNOWN;
    if (S_ISREG(node->st_mode))
        *kind = TARGET_FILE;
    else if (S_ISDIR(node->st_mode))
        *kind = TARGET_DIRECTORY;
    else if (S_ISFIFO(node->st_mode))
        TEXT_COPY(instead, "a pipe");
    else if (node_is_device(node))
        *kind = platform_device_kind(node, instead, sizeof instead);
    return *kind != TARGET_UNKNOWN ||
           FAIL(error, ERROR_REFUSED,
                "refusing to open %s: it is %s; 'rawio info' lists the disks that can be tested",
                path, instead);
}

static bool describe(void *state, struct error *error)
{
    struct question *question = state;
    struct target_facts *facts = &question->target.facts;
    if (!target_kind_of(facts->path, question->node, &facts->kind, error))
        return false;
    question->fd = node_open(facts->path, O_RDONLY, question->node, error);
    if (question->fd < 0)
        return false;
    if (facts->kind != TARGET_NULL)
        return platform_describe_device(&question->fd, question->node, facts,
                                        &question->target.nvme_namespace, error);
    facts->logical_block = facts->physical_block = DATA_SECTOR;
    return true;
}

bool device_describe(struct target *target, const struct stat *node, struct error *error)
{
    struct question question = {.target = *target, .node = node};
    bool ok = ask(&question, describe, "to open and identify it", &target->hung, error);
    target->facts = question.target.facts;
    target->nvme_namespace = question.target.nvme_namespace;
    target->guard_fd = question.fd;
    return ok;
}

/* A stack has pointers, so it comes back from the child as JSON. */
struct stack_text {
    const struct target *target;
    size_t room, length;
    char json[];
};

static bool write_stack(void *state, struct error *error)
{
    struct stack_text *answer = state;
    struct layer top = {0};
    struct buffer json = {0};
    (void)error;
    platform_stack(answer->target->guard_fd, &answer->target->facts, &top);
    schema_write(&layer_schema, &top, &json);
    answer->length = json.length;
    text_copy(answer->json, answer->room, json.data);
    schema_free(&layer_schema, &top);
    buffer_free(&json);
    return true;
}

static bool read_stack(const struct stack_text *answer, struct layer *top, struct error *error)
{
    struct json *json = json_parse(answer->json, answer->length, NULL, error);
    bool ok = json && schema_read(&layer_schema, json, top, error);
    json_free(json);
    return ok;
}

static bool ask_stack(struct target *target, struct layer *top, struct error *error)
{
    struct watched_call call = {.name = target->facts.path,
                                .purpose = "to learn what lies under it",
                                .stall_ns = target->stall_ns,
                                .hung = &target->hung,
                                .run = write_stack};
    for (size_t room = USUAL_STACK_BYTES;;) {
        call.size = sizeof(struct stack_text) + room;
        struct stack_text *answer = call.state = memory_zeroed(1, call.size);
        answer->target = target;
        answer->room = room;
        bool ok = watched_call(&call, error), fits = answer->length < room;
        ok = ok && (!fits || read_stack(answer, top, error));
        room = answer->length + USUAL_STACK_BYTES;
        free(answer);
        if (!ok || fits)
            return ok;
    }
}

bool device_find_stack(struct target *target, struct error *error)
{
    struct layer top = {0};
    bool ok = true;
    if (is_disk(target))
        ok = ask_stack(target, &top, error);
    else if (target->facts.kind != TARGET_NULL)
        platform_stack(target->guard_fd, &target->facts, &top);
    if (ok && top.name[0]) {
        facts_take_from_stack(&target->facts, &top);
        target->facts.stack = schema_share(&layer_schema, &top);
    }
    schema_free(&layer_schema, &top);
    return ok;
}

static bool open_node(void *state, struct error *error)
{
    struct question *question = state;
    question->fd = node_open(question->target.facts.path, question->flags, question->node, error);
    return question->fd >= 0;
}

int device_open(const struct target *target, int flags, const struct stat *node, bool *hung,
                struct error *error)
{
    struct question question = {.target = *target, .node = node, .flags = flags};
    ask(&question, open_node, "to open it", hung, error);
    return question.fd;
}

static void ask_usage(struct target *target, struct question *question,
                      bool (*run)(void *, struct error *), struct usage *usage)
{
    struct error failure = {0};
    question->target = *target;
    question->usage = *usage;
    bool ok = ask(question, run, "to learn who uses it", &target->hung, &failure);
    *usage = question->usage;
    if (!ok)
        TEXT_COPY(usage->doubt, failure.message);
}

static bool find_user(void *state, struct error *error)
{
    struct question *question = state;
    (void)error;
    platform_find_user(question->node, question->target.guard_fd, question->scope,
                       &question->usage);
    return true;
}

void device_find_user(struct target *target, const struct stat *node, enum usage_scope scope,
                      struct usage *usage)
{
    ask_usage(target, &(struct question){.node = node, .scope = scope}, find_user, usage);
}

static bool claim(void *state, struct error *error)
{
    struct question *question = state;
    (void)error;
    question->fd =
        platform_claim(question->target.guard_fd, &question->target.facts, &question->usage);
    return true;
}

void device_claim(struct target *target, struct usage *usage)
{
    struct question question = {0};
    ask_usage(target, &question, claim, usage);
    target->claim_fd = question.fd;
}

static void close_descriptors(const struct target *target)
{
    /* guard_fd goes last: its lock tells other ranks that the writer is one of them. */
    const int descriptors[] = {target->fd, target->claim_fd, target->guard_fd};
    for (size_t i = 0; i < COUNT_OF(descriptors); i++)
        if (descriptors[i] > STDERR_FILENO)
            close(descriptors[i]);
}

static void close_last(const void *context, atomic_uint *steps)
{
    const struct target *target = context;
    (void)steps;
    /* Writes through the character node went past the block node's cache. */
    if (target->facts.kind == TARGET_NVME && target->writable)
        (void)posix_fadvise(target->guard_fd, 0, 0, POSIX_FADV_DONTNEED);
    close_descriptors(target);
}

/* Only the last close reaches a disk, to flush it, so another process is given that one. */
void device_close(const struct target *target)
{
    struct cleanup closer;
    if (is_disk(target) && target->guard_fd > STDERR_FILENO &&
        cleanup_start(&closer, close_last, target, &(struct error){0})) {
        close_descriptors(target);
        cleanup_release(&closer, target->hung ? HUNG_CLOSE_NS : target->stall_ns);
    } else if (!target->hung) {
        close_last(target, NULL);
    }
}

struct listing {
    size_t room, found;
    struct target_facts disks[];
};

static bool list(void *state, struct error *error)
{
    struct listing *listing = state;
    target_list disks = {0};
    bool ok = platform_list_disks(&disks, error);
    listing->found = disks.count;
    for (size_t i = 0; i < disks.count && i < listing->room; i++)
        listing->disks[i] = disks.items[i];
    free(disks.items);
    return ok;
}

bool target_list_disks(uint64_t stall_ns, target_list *disks, struct error *error)
{
    struct watched_call call = {
        .name = "a disk", .purpose = "to list the disks", .stall_ns = stall_ns, .run = list};
    for (size_t room = USUAL_DISKS;;) {
        call.size = sizeof(struct listing) + room * sizeof(struct target_facts);
        struct listing *listing = call.state = memory_zeroed(1, call.size);
        listing->room = room;
        bool ok = watched_call(&call, error), fits = listing->found <= room;
        for (size_t i = 0; fits && i < listing->found; i++)
            *LIST_ADD(*disks) = listing->disks[i];
        room = listing->found;
        free(listing);
        if (!ok || fits)
            return ok;
    }
}
