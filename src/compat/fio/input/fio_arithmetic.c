#include "compat/fio/input/fio_arithmetic.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "compat/fio/input/fio_values.h"

#define MOST_NESTING 32

/* Whatever cannot be read is NAN, and so is all that is worked out from it. */
struct sum {
    const char *at;
    bool is_time;
    unsigned nesting;
};

struct unit {
    const char *suffix;
    double factor;
};

static const struct unit size_units[] = {
    {"", 1},        {"b", 1},      {"k", 0x1p10}, {"kb", 0x1p10}, {"kib", 1e3},  {"m", 0x1p20},
    {"mb", 0x1p20}, {"mib", 1e6},  {"g", 0x1p30}, {"gb", 0x1p30}, {"gib", 1e9},  {"t", 0x1p40},
    {"tb", 0x1p40}, {"tib", 1e12}, {"p", 0x1p50}, {"pb", 0x1p50}, {"pib", 1e15}, {0}};
static const struct unit time_units[] = {{"", 1},       {"us", 1},   {"usec", 1},  {"ms", 1e3},
                                         {"msec", 1e3}, {"s", 1e6},  {"sec", 1e6}, {"m", 6e7},
                                         {"min", 6e7},  {"h", 36e8}, {"d", 864e8}, {0}};

static char take(struct sum *sum, const char *signs)
{
    sum->at += strspn(sum->at, " \t");
    if (!*sum->at || !strchr(signs, *sum->at))
        return '\0';
    return *sum->at++;
}

static double number(struct sum *sum)
{
    char *suffix;
    size_t length = 0;
    if (!isdigit((unsigned char)*sum->at))
        return NAN;
    double value = strtod(sum->at, &suffix);
    while (isalpha((unsigned char)suffix[length]))
        length++;
    sum->at = suffix + length;
    for (const struct unit *unit = sum->is_time ? time_units : size_units; unit->suffix; unit++)
        if (strlen(unit->suffix) == length && strncasecmp(suffix, unit->suffix, length) == 0)
            return value * unit->factor;
    return NAN;
}

static double terms(struct sum *sum);

static double bracket(struct sum *sum)
{
    if (!take(sum, "("))
        return number(sum);
    double value = terms(sum);
    return take(sum, ")") ? value : NAN;
}

static double power(struct sum *sum)
{
    if (sum->nesting == MOST_NESTING)
        return NAN;
    sum->nesting++;
    double value = take(sum, "-") ? -power(sum) : bracket(sum);
    if (take(sum, "^")) {
        double exponent = power(sum);
        value = isfinite(value) && isfinite(exponent) ? pow(value, exponent) : NAN;
    }
    sum->nesting--;
    return value;
}

static double factors(struct sum *sum)
{
    double value = power(sum);
    for (char sign; (sign = take(sum, "*/%"));) {
        double next = power(sum);
        value = sign == '*'   ? value * next
                : next == 0   ? NAN
                : sign == '/' ? value / next
                              : fmod(value, next);
    }
    return value;
}

static double terms(struct sum *sum)
{
    double value = factors(sum);
    for (char sign; (sign = take(sum, "+-"));)
        value += sign == '+' ? factors(sum) : -factors(sum);
    return value;
}

static bool is_amount(double value)
{
    return value >= 0 && value <= 0x1p53;
}

bool fio_calculate(struct buffer *value)
{
    struct sum sum = {.at = buffer_text(value)};
    /* A unit that follows a keyword is the option's to read, and a range is no difference. */
    bool has_units = sum.at[strspn(sum.at, "0123456789+-*/%^(). \t")];
    double result = terms(&sum);
    if (has_units || *sum.at || !is_amount(result))
        return false;
    value->length = 0;
    buffer_format(value, "%" PRIu64, (uint64_t)result);
    return true;
}

bool fio_calculate_brackets(const char *text, bool is_time, uint64_t *result, struct error *error)
{
    struct sum sum = {.at = text, .is_time = is_time};
    double value = bracket(&sum);
    if (*sum.at || !is_amount(value))
        return FAIL(error, ERROR_USAGE,
                    "the brackets must hold a sum that comes to from 0 to 2^53");
    *result = (uint64_t)value;
    return true;
}

/* NAN for anything else. With a minus after the first number, it could be a range. */
static double bare_sum(const char *text)
{
    struct sum sum = {.at = text};
    size_t digits = strspn(text, "0123456789");
    char sign = text[digits + strspn(text + digits, " \t")];
    double value = digits > 0 && sign && strchr("+*/", sign) ? terms(&sum) : NAN;
    return *sum.at ? NAN : value;
}

bool fio_is_bare_sum(const char *text)
{
    return is_amount(bare_sum(text));
}

static void note_bare_sums(const fio_settings *settings, message_list *notes)
{
    FOR_EACH (const struct fio_setting, setting, *settings) {
        fio_parser *parse = setting->option->parse;
        if (parse == fio_parse_text || parse == fio_parse_filename || parse == fio_parse_splits)
            continue;
        for (const char *at = setting->value; at; at = *at ? at + 1 : NULL) {
            char piece[FIO_VALUE_LIMIT];
            size_t length = strcspn(at, ",");
            TEXT_FORMAT(piece, "%.*s", (int)length, at);
            uint64_t first = strtoull(piece, NULL, 10);
            if (fio_is_bare_sum(piece) && bare_sum(piece) != (double)first)
                message_add(notes,
                            "%s: %.100s is %" PRIu64 ", as in fio. For the sum, write (%.100s).",
                            setting->name, piece, first, piece);
            at += length;
        }
    }
}

void fio_note_bare_sums(const struct fio_job_set *set, message_list *notes)
{
    note_bare_sums(&set->globals, notes);
    FOR_EACH (const struct fio_job, job, set->jobs)
        note_bare_sums(&job->settings, notes);
}
