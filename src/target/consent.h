/* Consent from the environment, for a script that cannot be edited. It names each disk or file. */
#ifndef RAWIO_TARGET_CONSENT_H
#define RAWIO_TARGET_CONSENT_H

#include <sys/stat.h>

#include "base/error.h"
#include "base/string_map.h"

#define CONSENT_VARIABLE "RAWIO_OVERWRITE"

struct consent {
    const char *list; /* as it was set */
    struct string_map named;
    struct string_map made; /* for node_entry(): the files that this run has made */
};

/* Commas part the names. One that starts with a slash is a path, and any other is a serial. */
struct consent *consent_from_environment(void);
void consent_free(struct consent *consent);

/* These take NULL for none. A path names the node that it led to at the start, by any name. */
bool consent_names_node(struct consent *consent, const struct stat *node);
bool consent_names_serial(struct consent *consent, const char *serial);
void consent_add_made(struct consent *consent, const struct stat *node);
bool consent_has_made(struct consent *consent, const struct stat *node);

/* Ends the message with the shell's line that adds the serial, or if that is NULL the path. */
void consent_advise(const struct consent *consent, const char *serial, const char *path,
                    struct error *error);

#endif
