#include "base/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "base/text.h"

struct unit {
    const char *name;
    uint64_t scale;
};

/* The length of the unsigned decimal number that starts the text. */
static size_t number_length(const char *text)
{
    size_t whole = strspn(text, DIGITS);
    size_t fraction = text[whole] == '.' ? strspn(text + whole + 1, DIGITS) : 0;
    return fraction > 0 ? whole + 1 + fraction : whole;
}

/* The whole part is exact; only the fraction goes through floating point. */
static bool scale_number(const char *text, uint64_t scale, uint64_t *value, struct error *error)
{
    uint64_t whole = 0;
    const char *at = text;
    bool overflow = false;
    for (; *at >= '0' && *at <= '9'; at++)
        overflow |= __builtin_mul_overflow(whole, 10, &whole) ||
                    __builtin_add_overflow(whole, (unsigned)(*at - '0'), &whole);
    double fraction = 0, divisor = 1;
    if (*at == '.')
        for (at++; *at >= '0' && *at <= '9' && divisor < 1e18; at++) {
            fraction = fraction * 10 + (*at - '0');
            divisor *= 10;
        }
    overflow |=
        __builtin_mul_overflow(whole, scale, value) ||
        __builtin_add_overflow(*value, (uint64_t)(fraction * (double)scale / divisor), value);
    if (overflow || *value > INT64_MAX)
        return FAIL(error, ERROR_USAGE, "'%s' is too large", text);
    return true;
}

bool parse_count(const char *text, uint64_t *count, struct error *error)
{
    if (!*text || text[strspn(text, DIGITS)])
        return FAIL(error, ERROR_USAGE, "'%s' is not a whole number", text);
    return scale_number(text, 1, count, error);
}

bool parse_decimal(const char *text, double *number, struct error *error)
{
    if (!*text || text[number_length(text)])
        return FAIL(error, ERROR_USAGE, "'%s' is not a number", text);
    *number = strtod(text, NULL);
    return *number < 1e18 || FAIL(error, ERROR_USAGE, "'%s' is too large", text);
}

static uint64_t size_scale(const char *suffix)
{
    static const char letters[] = "kmgtpe";
    if (!*suffix || strcasecmp(suffix, "b") == 0)
        return 1;
    const char *letter = *suffix >= 'A' ? strchr(letters, *suffix | 0x20) : NULL;
    const char *rest = suffix + 1;
    if (!letter || (*rest && strcasecmp(rest, "b") != 0 && strcasecmp(rest, "ib") != 0))
        return 0;
    return KIB << 10 * (letter - letters);
}

bool parse_size(const char *text, uint64_t *bytes, struct error *error)
{
    size_t length = number_length(text);
    uint64_t scale = size_scale(text + length);
    if (length == 0 || scale == 0 || (scale == 1 && strchr(text, '.')))
        return FAIL(error, ERROR_USAGE, "'%s' is not a size; write it like 4096, 4k or 1.5g", text);
    return scale_number(text, scale, bytes, error);
}

bool parse_iops(const char *text, double *iops, struct error *error)
{
    size_t length = number_length(text);
    const char *suffix = text + length;
    double scale = !*suffix                       ? 1
                   : strcasecmp(suffix, "k") == 0 ? 1e3
                   : strcasecmp(suffix, "m") == 0 ? 1e6
                                                  : 0;
    if (length == 0 || scale == 0)
        return FAIL(error, ERROR_USAGE, "'%s' is not a number; write it like 500 or 16k", text);
    /* Rounded, so that 1.1k is 1100 and not a hair more. */
    *iops = scale > 1 ? round(strtod(text, NULL) * scale * 1e3) / 1e3 : strtod(text, NULL);
    return *iops < 1e18 || FAIL(error, ERROR_USAGE, "'%s' is too large", text);
}

bool parse_byte_rate(const char *text, uint64_t *bytes, struct error *error)
{
    char size[64];
    size_t length = strlen(text);
    if (length < 3 || !text_equal(text + length - 2, "/s") || !TEXT_COPY(size, text))
        return parse_size(text, bytes, error);
    size[length - 2] = '\0';
    /* A network's 125Mb/s is an eighth of a disk's 125MB/s. */
    if (size[length - 3] == 'b' && length > 4 && strchr("KMGT", size[length - 4]))
        return FAIL(error, ERROR_USAGE, "'%s' looks like bits; give bytes, as in 125MB/s", text);
    return parse_size(size, bytes, error);
}

bool parse_duration(const char *text, uint64_t *ns, struct error *error)
{
    static const struct unit units[] = {
        {"ns", 1},
        {"us", NS_PER_US},
        {"ms", NS_PER_MS},
        {"", NS_PER_S},
        {"s", NS_PER_S},
        {"m", 60 * NS_PER_S},
        {"min", 60 * NS_PER_S},
        {"h", 3600 * NS_PER_S},
        {"d", 86400 * NS_PER_S},
    };
    size_t length = number_length(text);
    for (size_t i = 0; length > 0 && i < COUNT_OF(units); i++)
        if (text_equal(text + length, units[i].name))
            return scale_number(text, units[i].scale, ns, error);
    return FAIL(error, ERROR_USAGE, "'%s' is not a time; write it like 500ms, 10s, 2m or 1h", text);
}

static int decimals_for_three_figures(double value)
{
    return value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
}

static struct label binary_label(double bytes, const char *suffix)
{
    static const char *const names[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    while (bytes >= 1024 && unit + 1 < COUNT_OF(names)) {
        bytes /= 1024;
        unit++;
    }
    struct label label;
    TEXT_FORMAT(label.text, "%.*f %s%s",
                bytes == floor(bytes) ? 0 : decimals_for_three_figures(bytes), bytes, names[unit],
                suffix);
    return label;
}

struct label size_label(uint64_t bytes)
{
    return binary_label((double)bytes, "");
}

struct label rate_label(double bytes_per_s)
{
    return binary_label(bytes_per_s, "/s");
}

struct label latency_label(double ns)
{
    static const char *const names[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    while (ns >= 999.5 && unit + 1 < COUNT_OF(names)) {
        ns /= 1000;
        unit++;
    }
    struct label label;
    TEXT_FORMAT(label.text, "%.*f%s", unit ? decimals_for_three_figures(ns) : 0, ns, names[unit]);
    return label;
}

struct label duration_label(uint64_t ns)
{
    struct label label;
    uint64_t seconds = (ns + NS_PER_S / 2) / NS_PER_S;
    if (ns < NS_PER_S - NS_PER_MS)
        TEXT_FORMAT(label.text, "%.3g ms", (double)ns / 1e6);
    else if (seconds < 60)
        TEXT_FORMAT(label.text, "%.3g s", seconds_from_ns(ns));
    else {
        bool hours = seconds >= 3600;
        uint64_t small = hours ? seconds / 60 : seconds;
        TEXT_FORMAT(label.text, "%" PRIu64 " %s", small / 60, hours ? "h" : "min");
        if (small % 60 != 0)
            TEXT_APPEND(label.text, " %" PRIu64 " %s", small % 60, hours ? "min" : "s");
    }
    return label;
}

struct label date_label(uint64_t unix_seconds)
{
    struct label label = {"unknown"};
    time_t when = (time_t)unix_seconds;
    struct tm parts;
    if (gmtime_r(&when, &parts))
        strftime(label.text, sizeof label.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return label;
}

bool parse_percent(const char *text, double *percent, struct error *error)
{
    char digits[64];
    size_t length = strlen(text);
    if (length < 2 || text[length - 1] != '%' || !TEXT_COPY(digits, text))
        return parse_decimal(text, percent, error);
    digits[length - 1] = '\0';
    return parse_decimal(digits, percent, error);
}
