/* fs's own options. */
#ifndef RAWIO_CMD_FS_OPTIONS_H
#define RAWIO_CMD_FS_OPTIONS_H

#include "session/request.h"

enum per_char { PER_CHAR_STDIO, PER_CHAR_SYSCALL };

struct fs_options {
    const char *raw_result;
    const char *files; /* as Bonnie++'s -n, but counted in files: NUM[:MAX[:MIN[:DIRS]]] */
    enum per_char per_char;
};

static inline const struct fs_options *fs_options_of(const struct request *request)
{
    return request->options;
}

#endif
