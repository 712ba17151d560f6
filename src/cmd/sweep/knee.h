/* One curve of a sweep, and its knee: the least load that reaches 90% of the peak. */
#ifndef RAWIO_CMD_SWEEP_KNEE_H
#define RAWIO_CMD_SWEEP_KNEE_H

#include "base/units.h"
#include "result/document.h"
#include "result/result_key.h"

#define KNEE_SHARE 0.9

/* What grows along the curve. Where the record size varies too, each size is a curve of its own. */
enum sweep_axis { AXIS_RECORD, AXIS_WORKERS, AXIS_DEPTH, AXIS_IN_FLIGHT /* workers x depth */ };

extern const char *const sweep_axis_names[];

struct knee {
    enum test test;
    struct mix mix;
    char load[LOAD_NAME_LIMIT];
    char id[ID_LIMIT];
    enum sweep_axis axis;
    uint32_t workers;
    uint32_t depth;
    uint32_t record_min;
    uint32_t record_max;
    double kib_per_s;
    double iops;
    uint64_t p99_ns;
    double peak_kib_per_s;
    bool still_rising; /* the knee is the greatest load tried, so the real one may lie beyond */
    char sentence[512];
};

extern const struct schema knee_schema;

SECTION_ITEMS(struct knee, knee_list, knees_of, knee_section)

struct result_key knee_key(const struct knee *knee);

/* Whether the result is a point of the knee's curve; and whether it is the knee itself. */
bool knee_curve_has(const struct knee *knee, const struct result *result);
bool knee_is_at(const struct knee *knee, const struct result *result);

/* The result's position on the axis: mean bytes in a record, or a count. */
double sweep_load(enum sweep_axis axis, const struct result *result);

#endif
