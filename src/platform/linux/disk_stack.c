#include "platform/linux/disk_stack.h"

#ifdef __linux__
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static void add_with_members(const struct sysfs *device, uint64_t members, disk_stack *stack)
{
    struct sysfs disk = sysfs_whole_disk(device), below = sysfs_child(&disk, "slaves");
    entry_list names = {0};
    directory_entries(below.path, &names);
    *LIST_ADD(*stack) = (struct stacked_disk){disk, members, names.count == 0};
    FOR_EACH (const struct entry_name, name, names) {
        struct sysfs member = sysfs_child(&below, name->text);
        add_with_members(&member, members * names.count, stack);
    }
    free(names.items);
}

disk_stack disk_stack_under(const struct sysfs *device)
{
    disk_stack stack = {0};
    add_with_members(device, 1, &stack);
    return stack;
}

static const char *md_activity(const struct sysfs *disk)
{
    static const char *const actions[][2] = {{"recover", "rebuilding"},
                                             {"resync", "resyncing"},
                                             {"reshape", "being reshaped"},
                                             {"check", "being checked"},
                                             {"repair", "being repaired"}};
    char action[16];
    SYSFS_TEXT(disk, "md/sync_action", action);
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        if (text_equal(action, actions[i][0]))
            return actions[i][1];
    return NULL;
}

static void describe_md(const struct sysfs *disk, char text[ARRAY_STATE_SIZE])
{
    char path[PATH_LIMIT], progress[64], *slash;
    const char *activity = md_activity(disk);
    uint64_t missing = sysfs_number(disk, "md/degraded");
    if (!activity && missing == 0)
        return;
    sysfs_node_path(disk, path, sizeof path);
    text_format(text, ARRAY_STATE_SIZE, "%s is", text_base_name(path));
    if (missing > 0)
        text_append(text, ARRAY_STATE_SIZE,
                    " degraded, without %" PRIu64 " of its %" PRIu64 " members%s", missing,
                    sysfs_number(disk, "md/raid_disks"), activity ? ", and is" : "");
    if (activity)
        text_append(text, ARRAY_STATE_SIZE, " %s", activity);
    /* "1024 / 65536", or a word. */
    SYSFS_TEXT(disk, "md/sync_completed", progress);
    uint64_t done = strtoull(progress, &slash, 10);
    uint64_t all = text_starts_with(slash, " /") ? strtoull(slash + 2, NULL, 10) : 0;
    if (activity && all > 0)
        text_append(text, ARRAY_STATE_SIZE, " (%" PRIu64 "%% done)", 100 * done / all);
}

void disk_stack_array_state(const struct sysfs *device, char text[ARRAY_STATE_SIZE])
{
    disk_stack stack = disk_stack_under(device);
    text[0] = '\0';
    for (size_t i = 0; i < stack.count && !text[0]; i++)
        describe_md(&stack.items[i].disk, text);
    free(stack.items);
}
#endif
