#include "terminal/disk_files.h"

#include <ctype.h>
#include <string.h>

#define ID "%{id}"
#define SERIAL "%{serial}"

bool disk_files_named(const char *pattern)
{
    const char *name = text_base_name(pattern);
    return strstr(name, ID) || strstr(name, SERIAL);
}

bool disk_files_made_by(const char *command)
{
    return text_equal(command, "accept") || text_equal(command, "verify");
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

static void add_serial(struct buffer *name, const struct document *document,
                       const struct acceptance *disk)
{
    const char *serial = disk->target.kind == TARGET_FILE ? "" : disk->target.serial;
    bool shared = false;
    FOR_EACH (const struct acceptance, other, document->acceptance)
        shared |= other != disk && text_equal(other->target.serial, serial);
    add_plainly(name, serial);
    buffer_add(name, *serial && shared ? "-" : "");
    add_plainly(name, !*serial || shared ? disk->id : "");
}

void disk_file_name(const char *pattern, const struct document *document,
                    const struct acceptance *disk, struct buffer *name)
{
    const char *at = text_base_name(pattern);
    buffer_add_bytes(name, pattern, (size_t)(at - pattern));
    while (*at)
        if (text_starts_with(at, ID)) {
            add_plainly(name, disk->id);
            at += strlen(ID);
        } else if (text_starts_with(at, SERIAL)) {
            add_serial(name, document, disk);
            at += strlen(SERIAL);
        } else {
            buffer_add_bytes(name, at++, 1);
        }
}
