#include "load/record_sizes.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/arith.h"
#include "base/text.h"
#include "base/units.h"

/* Thirds, typed as 33.33, add up. */
#define SHARE_SLACK_PCT 0.02

static bool parse_record(const char *text, uint64_t *bytes, struct error *error)
{
    if (!parse_size(text, bytes, error))
        return false;
    if (*bytes == 0)
        return FAIL(error, ERROR_USAGE, "%s is too small; the least is %s", text,
                    size_label(1).text);
    return *bytes <= MOST_RECORD || FAIL(error, ERROR_USAGE, "%s is too large; the most is %s",
                                         text, size_label(MOST_RECORD).text);
}

static bool parse_range(char *text, struct record_sizes *sizes, struct error *error)
{
    char *dash = text[0] ? strchr(text + 1, '-') : NULL;
    if (dash)
        *dash = '\0';
    return parse_record(text, &sizes->min, error) &&
           parse_record(dash ? dash + 1 : text, &sizes->max, error) &&
           (sizes->min <= sizes->max ||
            FAIL(error, ERROR_USAGE, "in %s-%s, MIN is larger than MAX", text, dash + 1));
}

static bool parse_share(char *text, struct record_share *share, struct error *error)
{
    char *slash = strchr(text, '/');
    if (!slash)
        return FAIL(error, ERROR_USAGE, "'%s' has no share; write sizes as in 4k/70:64k/30", text);
    *slash = '\0';
    return parse_record(text, &share->bytes, error) &&
           parse_decimal(slash + 1, &share->pct, error) &&
           (share->pct > 0 || FAIL(error, ERROR_USAGE, "%s has a share of 0; leave it out", text));
}

static bool parse_shares(char *text, struct record_sizes *sizes, struct error *error)
{
    double total = 0;
    sizes->min = MOST_RECORD;
    for (char *item; (item = strsep(&text, ":"));) {
        if (sizes->count == MOST_RECORD_SHARES)
            return FAIL(error, ERROR_USAGE, "at most %d sizes can have shares", MOST_RECORD_SHARES);
        struct record_share *share = &sizes->shares[sizes->count++];
        if (!parse_share(item, share, error))
            return false;
        total += share->pct;
        sizes->min = min_u64(sizes->min, share->bytes);
        sizes->max = max_u64(sizes->max, share->bytes);
    }
    return fabs(total - 100) <= SHARE_SLACK_PCT ||
           FAIL(error, ERROR_USAGE, "the shares add up to %g, not 100", total);
}

bool record_sizes_parse(const char *text, struct record_sizes *sizes, struct error *error)
{
    char copy[RECORD_TEXT_LIMIT];
    *sizes = (struct record_sizes){0};
    if (!TEXT_COPY(copy, text))
        return FAIL(error, ERROR_USAGE, "'%.20s...' is too long", text);
    return strpbrk(copy, "/:") ? parse_shares(copy, sizes, error) : parse_range(copy, sizes, error);
}

static struct label short_size(uint64_t bytes)
{
    struct label label;
    unsigned shift = bytes == 0 ? 0 : bytes % MIB == 0 ? 20 : bytes % KIB == 0 ? 10 : 0;
    TEXT_FORMAT(label.text, "%" PRIu64 "%s", bytes >> shift, shift == 20 ? "m" : shift ? "k" : "");
    return label;
}

void record_sizes_format(const struct record_sizes *sizes, char text[RECORD_TEXT_LIMIT])
{
    text[0] = '\0';
    for (unsigned i = 0; i < sizes->count; i++)
        text_append(text, RECORD_TEXT_LIMIT, "%s%s/%.10g", i ? ":" : "",
                    short_size(sizes->shares[i].bytes).text, sizes->shares[i].pct);
    if (sizes->count > 0)
        return;
    if (sizes->min != sizes->max)
        text_format(text, RECORD_TEXT_LIMIT, "%s-", short_size(sizes->min).text);
    text_append(text, RECORD_TEXT_LIMIT, "%s", short_size(sizes->max).text);
}

double record_sizes_mean(const struct record_sizes *sizes)
{
    double mean = sizes->count ? 0 : (double)(sizes->min + sizes->max) / 2;
    for (unsigned i = 0; i < sizes->count; i++)
        mean += (double)sizes->shares[i].bytes * sizes->shares[i].pct / 100;
    return mean;
}

uint64_t record_sizes_divisor(const struct record_sizes *sizes)
{
    uint64_t divisor = common_divisor(sizes->min, sizes->max);
    for (unsigned i = 0; i < sizes->count; i++)
        divisor = common_divisor(divisor, sizes->shares[i].bytes);
    return divisor;
}
