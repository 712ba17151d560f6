#include "target/consent.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "platform/node.h"

/* For what callers put before the message. */
#define PREFIX_ROOM 128

static size_t *serial_entry(struct consent *consent, const char *serial)
{
    return string_map_at(&consent->named, "serial %s", serial);
}

static void add_name(struct consent *consent, const char *name)
{
    struct stat node;
    if (name[0] != '/')
        *serial_entry(consent, name) = 1;
    else if (stat(name, &node) == 0)
        *node_entry(&consent->named, &node) = 1;
}

struct consent *consent_from_environment(void)
{
    struct consent *consent = memory_zeroed(1, sizeof *consent);
    const char *list = getenv(CONSENT_VARIABLE);
    consent->list = list ? list : "";
    for (const char *at = consent->list; *at; at += *at == ',') {
        struct buffer name = {0};
        for (; *at && *at != ','; at++) {
            at += at[0] == '\\' && (at[1] == ',' || at[1] == '\\');
            buffer_add_bytes(&name, at, 1);
        }
        add_name(consent, buffer_text(&name));
        buffer_free(&name);
    }
    return consent;
}

void consent_free(struct consent *consent)
{
    if (consent) {
        string_map_free(&consent->named);
        string_map_free(&consent->made);
    }
    free(consent);
}

bool consent_names_node(struct consent *consent, const struct stat *node)
{
    return consent && consent->named.count > 0 && *node_entry(&consent->named, node);
}

bool consent_names_serial(struct consent *consent, const char *serial)
{
    return consent && *serial_entry(consent, serial);
}

void consent_add_made(struct consent *consent, const struct stat *node)
{
    if (consent)
        *node_entry(&consent->made, node) = 1;
}

bool consent_has_made(struct consent *consent, const struct stat *node)
{
    return consent && consent->made.count > 0 && *node_entry(&consent->made, node);
}

void consent_advise(const struct consent *consent, const char *serial, const char *path,
                    struct error *error)
{
    char *real = consent ? realpath(path, NULL) : NULL;
    if (!real)
        return;
    struct buffer list = {0}, line = {0};
    buffer_format(&list, "%s%s", consent->list, *consent->list ? "," : "");
    for (const char *at = serial && *serial != '/' ? serial : real; *at; at++)
        buffer_format(&list, "%s%c", *at == ',' || *at == '\\' ? "\\" : "", *at);
    buffer_add(&line,
               ", or before a script that cannot be edited run: export " CONSENT_VARIABLE "=");
    buffer_add_shell_word(&line, list.data);
    /* A line that was cut short could name another file. */
    if (strlen(error->message) + line.length + PREFIX_ROOM < sizeof error->message)
        error_append(error, "%s", line.data);
    else
        error_append(error, ", or add its full path to " CONSENT_VARIABLE);
    buffer_free(&list);
    buffer_free(&line);
    free(real);
}
