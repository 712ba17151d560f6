#include "load/skew.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"

/* Thirds, typed as 33.33, add up. */
#define SHARE_SLACK_PCT 0.02

static bool add_region(char *text, struct region_end *end, struct error *error)
{
    char *size = strchr(text, '/');
    double io_pct, range_pct = 0;
    uint64_t bytes = 0;
    if (!size)
        return FAIL(error, ERROR_USAGE, "'%s' has no size; write it as in regions:80/5%%:20/95%%",
                    text);
    *size++ = '\0';
    if (!parse_percent(text, &io_pct, error) ||
        !(strchr(size, '%') ? parse_percent(size, &range_pct, error)
                            : parse_size(size, &bytes, error)))
        return false;
    if (io_pct > 0 && range_pct == 0 && bytes == 0)
        return FAIL(error, ERROR_USAGE, "an empty region cannot take %g%% of the I/Os", io_pct);
    end->io_pct += io_pct;
    end->range_pct += range_pct;
    end->bytes += bytes;
    return (end->range_pct <= 100 + SHARE_SLACK_PCT && end->bytes <= INT64_MAX) ||
           FAIL(error, ERROR_USAGE, "the regions add up to more than the range");
}

static bool parse_regions(char *text, struct skew *skew, struct error *error)
{
    struct region_end end = {0};
    for (char *item; (item = strsep(&text, ":"));) {
        if (skew->count == MOST_SKEW_REGIONS)
            return FAIL(error, ERROR_USAGE, "there can be at most %d regions", MOST_SKEW_REGIONS);
        if (!add_region(item, &end, error))
            return false;
        skew->ends[skew->count++] = end;
    }
    return fabs(end.io_pct - 100) <= SHARE_SLACK_PCT ||
           FAIL(error, ERROR_USAGE, "the shares of the I/Os add up to %g, not 100", end.io_pct);
}

static bool parse_pareto(const char *text, struct skew *skew, struct error *error)
{
    return parse_decimal(text, &skew->spread, error) &&
           ((skew->spread > 0 && skew->spread < 1) ||
            FAIL(error, ERROR_USAGE, "give a share between 0 and 1, as in pareto:0.2"));
}

static bool parse_normal(const char *text, struct skew *skew, struct error *error)
{
    if (!parse_percent(text, &skew->spread, error))
        return false;
    skew->spread /= 100;
    return (skew->spread > 0 && skew->spread <= 1) ||
           FAIL(error, ERROR_USAGE, "give a deviation above 0 and up to 100%%, as in normal:10%%");
}

bool skew_parse(const char *text, struct skew *skew, struct error *error)
{
    static const char *const kinds[] = {"", "regions", "pareto", "normal", NULL};
    skew_text copy;
    char *rest = copy;
    *skew = (struct skew){0};
    if (!*text)
        return true;
    if (!TEXT_COPY(copy, text))
        return FAIL(error, ERROR_USAGE, "'%.20s...' is too long", text);
    int kind = text_index(kinds, strsep(&rest, ":"));
    if (kind <= 0 || !rest)
        return FAIL(error, ERROR_USAGE,
                    "'%s' is no skew; write it as in zipf:1.2, pareto:0.2, normal:10%% or "
                    "regions:80/5%%:20/95%%",
                    text);
    skew->kind = (enum skew_kind)kind;
    return kind == SKEW_REGIONS  ? parse_regions(rest, skew, error)
           : kind == SKEW_PARETO ? parse_pareto(rest, skew, error)
                                 : parse_normal(rest, skew, error);
}

static uint64_t end_in(struct region_end end, uint64_t size)
{
    return end.bytes +
           (end.range_pct < 100 ? (uint64_t)((double)size * end.range_pct / 100) : size);
}

struct span skew_region(const struct skew *skew, unsigned region, uint64_t size)
{
    uint64_t start = region ? end_in(skew->ends[region - 1], size) : 0;
    return (struct span){start, end_in(skew->ends[region], size) - start};
}
