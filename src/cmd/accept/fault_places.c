#include "cmd/accept/fault_places.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/clock.h"
#include "cmd/accept/file_search.h"
#include "platform/mounts.h"
#include "platform/node.h"
#include "platform/stack.h"
#include "process/process.h"
#include "process/watched_call.h"
#include "target/signature.h"

#define MOST_VOLUMES 64
#define MOST_REMARKS 64

/* What the watched process is given, and what it finds. */
struct places {
    const struct acceptance *acceptance;
    const struct target *target;
    uint64_t deadline;
    struct volume_hit volumes[MOST_VOLUMES]; /* the first of the acceptance's */
    bool mounted[MOST_VOLUMES];              /* its first fault lies under a mounted file system */
    size_t volume_count;
    struct remark remarks[MOST_REMARKS];
    size_t remark_count;
    struct files_hit files;
};

static bool overlaps(const struct fault *fault, uint64_t offset, uint64_t size)
{
    return fault_is_damage(fault) && fault->offset < offset + size && fault_end(fault) > offset;
}

static const struct fault *first_fault_in(const struct acceptance *acceptance,
                                          const struct volume_hit *volume)
{
    FOR_EACH (const struct fault, fault, acceptance->faults)
        if (overlaps(fault, volume->offset, volume->size_bytes))
            return fault;
    return NULL;
}

static void add_volume(struct acceptance *acceptance, const char *path, struct span span)
{
    struct volume_hit volume = {.offset = span.offset, .size_bytes = span.length};
    TEXT_COPY(volume.path, path);
    if (first_fault_in(acceptance, &volume))
        *LIST_ADD(acceptance->volumes) = volume;
}

static int by_start(const void *a, const void *b)
{
    const struct partition_facts *first = a, *second = b;
    return (first->span.offset > second->span.offset) - (first->span.offset < second->span.offset);
}

static void find_volumes(struct acceptance *acceptance, const struct target *target)
{
    partition_list partitions = platform_partitions(target->guard_fd);
    const struct layer *top = target->facts.stack;
    bool is_partition = target->facts.kind != TARGET_FILE && top && top->kind == LAYER_PARTITION;
    size_t outside = 0;
    if (partitions.count > 0)
        qsort(partitions.items, partitions.count, sizeof *partitions.items, by_start);
    else
        add_volume(acceptance, target->facts.path, (struct span){0, target->facts.size_bytes});
    FOR_EACH (const struct partition_facts, partition, partitions)
        add_volume(acceptance, partition->path, partition->span);
    FOR_EACH (struct fault, fault, acceptance->faults) {
        TEXT_COPY(fault->partition, is_partition ? top->name : "");
        FOR_EACH (const struct partition_facts, partition, partitions)
            if (!*fault->partition &&
                overlaps(fault, partition->span.offset, partition->span.length))
                TEXT_COPY(fault->partition, text_base_name(partition->path));
        outside += partitions.count > 0 && !*fault->partition && fault_is_damage(fault);
    }
    if (outside > 0)
        remark_add(&acceptance->hit, "%zu fault%s outside every partition.", outside,
                   outside == 1 ? " lies" : "s lie");
    free(partitions.items);
}

/* Gives how many bytes it has read: all of the span, or none. */
static size_t read_span(const struct places *places, unsigned char *into, uint64_t at, uint64_t end)
{
    size_t length = (size_t)(end - at);
    return pread(places->target->guard_fd, into, length, (off_t)at) == (ssize_t)length ? length : 0;
}

/* Reads both ends, since RAID may keep its record at the far one, and keeps clear of the faults. */
static void name_contents(const struct places *places, struct volume_hit *volume)
{
    uint64_t block = places->target->facts.logical_block;
    uint64_t size = round_down(volume->size_bytes, block), reach = min_u64(size, SIGNATURE_REACH);
    uint64_t start = volume->offset, end = start + size;
    uint64_t head_to = start + reach, tail_from = end - reach;
    FOR_EACH (const struct fault, fault, places->acceptance->faults)
        if (overlaps(fault, start, size)) {
            head_to = min_u64(head_to, max_u64(round_down(fault->offset, block), start));
            tail_from = max_u64(tail_from, min_u64(round_up(fault_end(fault), block), end));
        }
    unsigned char *room = process_map_shared(2 * (size_t)SIGNATURE_REACH, &(struct error){0});
    if (!room)
        return;
    struct disk_ends ends = {size, room, room + SIGNATURE_REACH,
                             read_span(places, room, start, head_to),
                             read_span(places, room + SIGNATURE_REACH, tail_from, end)};
    const char *name = signature_name(&ends);
    TEXT_COPY(volume->holds, name ? name : "");
    volume->ext_block_bytes = signature_ext_block(&ends);
    process_unmap(room, 2 * (size_t)SIGNATURE_REACH);
}

/* A command whose paths are too long for a sentence gets a word in their place. */
struct shell_word {
    char text[120];
};

static struct shell_word shell_word(const char *path, const char *instead)
{
    struct shell_word word;
    struct buffer quoted = {0};
    buffer_add_shell_word(&quoted, path);
    if (!TEXT_COPY(word.text, buffer_text(&quoted)))
        TEXT_COPY(word.text, instead);
    buffer_free(&quoted);
    return word;
}

static void say_how_to_find(const struct mounted *mount, struct remark *remark)
{
    struct shell_word directory = shell_word(mount->directory, "DIRECTORY");
    if (text_equal(mount->type, "btrfs"))
        TEXT_APPEND(remark->message,
                    " This names them in the kernel's log: btrfs scrub start -Br %s",
                    directory.text);
    else
        TEXT_APPEND(remark->message,
                    " This names those that cannot be read: find %s -xdev -type f -exec cat {} + "
                    ">/dev/null",
                    directory.text);
}

static void search_mount(struct places *places, const struct mounted *mount,
                         const struct fault_mapping *mapping, struct remark *remark)
{
    struct file_search search = {&mapping->pieces, places->deadline, &places->files, 0, false};
    if (mount->maps_files && mapping->pieces.count > 0)
        file_search_run(&search, mount->directory);
    TEXT_FORMAT(remark->message, "%.80s (%s): ", mount->directory, mount->type);
    if (search.files > 0)
        TEXT_APPEND(remark->message, "%zu file%s on the faults. ", search.files,
                    search.files == 1 ? " lies" : "s lie");
    if (search.files > 0 && mapping->has_copy)
        TEXT_APPEND(remark->message, "%s has other members to read that data from. ",
                    mapping->has_copy->name);
    if (!mount->maps_files)
        TEXT_APPEND(remark->message, "rawio cannot tell where this file system keeps its files.");
    else if (mapping->unknown)
        TEXT_APPEND(remark->message, "rawio cannot follow the layout of %s to the files.",
                    mapping->unknown->name);
    else if (search.unfinished)
        TEXT_APPEND(remark->message, "Not every file could be examined.");
    else
        TEXT_APPEND(remark->message, "%s free space, or in the file system's own records.",
                    search.files > 0 ? "Any other fault there lies in"
                                     : "The faults lie in no file, but in");
    if (!mount->maps_files || mapping->unknown || search.unfinished)
        say_how_to_find(mount, remark);
}

/* Whether the stack has the target, or a partition of it, where the volume lies. */
static bool lies_on(const struct layer *top, const char *number, const struct volume_hit *volume)
{
    layer_list layers = stack_layers(top);
    bool found = false;
    FOR_EACH (const struct stack_entry, entry, layers)
        if (text_equal(entry->layer->number, number))
            found |= volume->offset == 0 || !entry->parent ||
                     entry->parent->kind != LAYER_PARTITION ||
                     entry->layer->offset_bytes == volume->offset;
    free(layers.items);
    return found;
}

static void examine_mount(struct places *places, const struct mounted *mount)
{
    const char *number = places->target->facts.stack->number;
    struct layer top = {0};
    int fd = platform_open_untouched(AT_FDCWD, mount->directory);
    if (fd < 0)
        return;
    platform_stack(fd, &(struct target_facts){.kind = TARGET_DIRECTORY}, &top);
    close(fd);
    struct fault_mapping mapping = faults_map(&top, number, &places->acceptance->faults);
    if ((mapping.pieces.count > 0 || mapping.unknown) && places->remark_count < MOST_REMARKS) {
        search_mount(places, mount, &mapping, &places->remarks[places->remark_count++]);
        for (size_t i = 0; i < places->volume_count; i++)
            places->mounted[i] |= lies_on(&top, number, &places->volumes[i]);
    }
    free(mapping.pieces.items);
    schema_free(&layer_schema, &top);
}

static bool look(void *state, struct error *error)
{
    struct places *places = state;
    const struct target_facts *facts = &places->target->facts;
    (void)error;
    /* Through the cache, a read beside a fault would fail with the page that they share. */
    (void)node_go_direct(places->target->guard_fd);
    for (size_t i = 0; i < places->volume_count; i++)
        name_contents(places, &places->volumes[i]);
    if (facts->kind == TARGET_FILE || !facts->stack || !*facts->stack->number)
        return true;
    mount_list mounts = platform_mounts();
    FOR_EACH (const struct mounted, mount, mounts)
        examine_mount(places, mount);
    free(mounts.items);
    return true;
}

static void tell_of_unmounted(struct acceptance *acceptance, const struct volume_hit *volume)
{
    struct shell_word path = shell_word(volume->path, "DEVICE");
    uint64_t first = max_u64(first_fault_in(acceptance, volume)->offset, volume->offset);
    if (volume->ext_block_bytes)
        remark_add(&acceptance->hit,
                   "%.80s (%s) is not mounted, so its files are not known. Mount it read-only and "
                   "scan again, or ask debugfs %s: icheck %" PRIu64
                   " gives the inode at the first fault, and ncheck INODE its name.",
                   volume->path, volume->holds, path.text,
                   (first - volume->offset) / volume->ext_block_bytes);
    else if (strstr(volume->holds, "partition table") || strstr(volume->holds, "disklabel"))
        remark_add(&acceptance->hit,
                   "%.80s has a %s, but the system shows rawio no partitions. This lists them, in "
                   "sectors: %s %s",
                   volume->path, volume->holds, PARTITION_LISTER, path.text);
    else if (*volume->holds)
        remark_add(&acceptance->hit,
                   "%.80s (%s): rawio sees no mounted file system on the faults, so it names no "
                   "file. Once one is mounted, this names those that cannot be read: find "
                   "DIRECTORY -xdev -type f -exec cat {} + >/dev/null",
                   volume->path, volume->holds);
    else
        remark_add(&acceptance->hit,
                   "%.80s holds nothing that rawio could recognise, so it names no file. This may "
                   "tell more: file -s %s",
                   volume->path, path.text);
}

static void take_findings(struct acceptance *acceptance, const struct places *places)
{
    for (size_t i = 0; i < places->remark_count; i++)
        *LIST_ADD(acceptance->hit) = places->remarks[i];
    for (size_t i = 0; i < places->volume_count; i++) {
        acceptance->volumes.items[i] = places->volumes[i];
        if (!places->mounted[i])
            tell_of_unmounted(acceptance, &places->volumes[i]);
    }
    for (size_t i = 0; i < places->files.count; i++) {
        struct fault *fault = &acceptance->faults.items[places->files.items[i].fault];
        buffer_add(&LIST_ADD(fault->files)->path, places->files.items[i].path);
    }
}

static void look_closer(struct acceptance *acceptance, struct target *target)
{
    struct places *places = memory_zeroed(1, sizeof *places);
    struct error error = {0};
    places->acceptance = acceptance;
    places->target = target;
    places->deadline = clock_now() + target->stall_ns;
    FOR_EACH (const struct volume_hit, volume, acceptance->volumes)
        if (places->volume_count < MOST_VOLUMES)
            places->volumes[places->volume_count++] = *volume;
    struct watched_call call = {.name = target->facts.path,
                                .purpose = "to find what its faults hit",
                                .stall_ns = target->stall_ns,
                                .hung = &target->hung,
                                .run = look,
                                .state = places,
                                .size = sizeof *places};
    if (watched_call(&call, &error))
        take_findings(acceptance, places);
    else
        remark_add(&acceptance->hit, "The files are not known: %.300s.", error.message);
    free(places);
}

void fault_places_find(struct acceptance *acceptance, struct target *target)
{
    if (acceptance->mode != ACCEPT_READ_ONLY || acceptance->faults.count == 0 || !target)
        return;
    find_volumes(acceptance, target);
    /* A disk that hung or died, or a user who interrupted, is kept waiting no longer. */
    if (acceptance->volumes.count > 0 && acceptance->finished && !target->hung)
        look_closer(acceptance, target);
}
