#include "platform/freebsd/geom_calls.h"

#ifdef __FreeBSD__
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include <geom/geom_ctl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "platform/bsd.h"

/* No header has these. */
enum { FLAG_UNIFORM = 0x02, FLAG_MIRROR = 0x04, USUAL_OFFSET = 16 * DEV_BSIZE };

int geom_read_table(struct geom_table *table)
{
    struct buffer text = {0};
    int code = bsd_sysctl_text(GEOM_TABLE, &text);
    *table = geom_table_parse(buffer_text(&text));
    buffer_free(&text);
    return code;
}

static struct gctl_req_arg parameter(const char *name, int flags, const void *value, size_t size)
{
    return (struct gctl_req_arg){.nlen = (unsigned)strlen(name) + 1,
                                 .name = (char *)(uintptr_t)name,
                                 .flag = flags,
                                 .len = (int)size,
                                 .value = (void *)(uintptr_t)value};
}

/* The line is its name, interleave, flags and members. Returns an errno. */
static int list_ccd(int unit, char *line, size_t size)
{
    enum { TEXT = GCTL_PARAM_RD | GCTL_PARAM_ASCII };
    char refusal[128] = "";
    struct gctl_req_arg parameters[] = {
        parameter("class", TEXT, "CCD", sizeof "CCD"),
        parameter("verb", TEXT, "list", sizeof "list"),
        parameter("unit", GCTL_PARAM_RD, &unit, sizeof unit),
        parameter("output", GCTL_PARAM_WR | TEXT, line, size),
    };
    struct gctl_req request = {.version = GCTL_VERSION,
                               .narg = COUNT_OF(parameters),
                               .arg = parameters,
                               .lerror = sizeof refusal,
                               .error = refusal};
    int fd = open("/dev/" PATH_GEOM_CTL, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    int code = ioctl(fd, GEOM_CTL, &request) != 0 ? errno : refusal[0] || !line[0] ? ENXIO : 0;
    close(fd);
    return code;
}

/* Only its size tells whether it leaves the start of each member alone. */
static void lay_out(struct layer *ccd, uint64_t chunk_bytes, unsigned long flags)
{
    bool mirrored = flags & FLAG_MIRROR;
    uint64_t used = 0;
    ccd->chunk_bytes = chunk_bytes;
    TEXT_COPY(ccd->layout, flags & FLAG_UNIFORM ? CCD_UNIFORM : "");
    bsd_lay_out_ccd(ccd, mirrored);
    FOR_EACH (const struct layer, member, ccd->members)
        used += member->used_bytes;
    if (used >> mirrored == ccd->size_bytes)
        return;
    FOR_EACH (struct layer, member, ccd->members)
        member->offset_bytes = USUAL_OFFSET;
    bsd_lay_out_ccd(ccd, mirrored);
}

void geom_describe_ccd(struct layer *ccd)
{
    size_t size = (ccd->members.count + 1) * (GEOM_NAME_SIZE + sizeof " /dev/");
    char *line = memory_zeroed(size, 1), *at;
    int code = list_ccd((int)strtol(ccd->name + strcspn(ccd->name, DIGITS), NULL, 10), line, size);
    uint64_t chunk = strtoull(line + strcspn(line, "\t"), &at, 10) * DEV_BSIZE;
    if (code != 0)
        TEXT_FORMAT(ccd->unseen, "its interleave: %s", strerror(code));
    else
        lay_out(ccd, chunk, strtoul(at, NULL, 10));
    free(line);
}
#endif
