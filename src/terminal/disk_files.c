#include "terminal/disk_files.h"

#include <ctype.h>
#include <string.h>

#include "report/view.h"

#define ID "%{id}"
#define SERIAL "%{serial}"

bool disk_files_named(const char *pattern)
{
    const char *name = text_base_name(pattern);
    return strstr(name, ID) || strstr(name, SERIAL);
}

bool disk_files_made_by(const char *command)
{
    const struct section *section = view_of_command(command)->section;
    return section && section->file_for_each;
}

/* A disk chooses its own serial, so it must not choose the directory. */
static void add_plainly(struct buffer *name, const char *text)
{
    for (; *text; text++)
        if (isalnum((unsigned char)*text) || strchr("-_.#+", *text))
            buffer_add_bytes(name, text, 1);
        else
            buffer_format(name, "%%%02X", (unsigned char)*text);
}

static void add_serial(struct buffer *name, const disk_name_list *disks,
                       const struct disk_name *disk)
{
    const char *serial = disk->target->kind == TARGET_FILE ? "" : disk->target->serial;
    bool shared = false;
    FOR_EACH (const struct disk_name, other, *disks)
        shared |= other != disk && text_equal(other->target->serial, serial);
    add_plainly(name, serial);
    buffer_add(name, *serial && shared ? "-" : "");
    add_plainly(name, !*serial || shared ? disk->id : "");
}

void disk_file_name(const char *pattern, const disk_name_list *disks, const struct disk_name *disk,
                    struct buffer *name)
{
    const char *at = text_base_name(pattern);
    buffer_add_bytes(name, pattern, (size_t)(at - pattern));
    while (*at)
        if (text_starts_with(at, ID)) {
            add_plainly(name, disk->id);
            at += strlen(ID);
        } else if (text_starts_with(at, SERIAL)) {
            add_serial(name, disks, disk);
            at += strlen(SERIAL);
        } else {
            buffer_add_bytes(name, at++, 1);
        }
}
