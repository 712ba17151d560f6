#include "compat/fio/input/fio_values.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/arith.h"
#include "compat/fio/input/fio_arithmetic.h"
#include "load/cpu_list.h"

#define LONGEST_NS (UINT64_C(366) * 86400 * NS_PER_S)

bool fio_parse_text(const struct fio_option *option, const char *text, const struct fio_job *job,
                    void *member, struct error *error)
{
    (void)job;
    *(const char **)member = text ? text : "";
    return option->value_is_optional || (text && *text) || FAIL(error, ERROR_USAGE, "it is empty");
}

/* Steps over one path, and the colons before it: as in fio, an empty path is none. */
static bool next_path(const char **at, struct buffer *path)
{
    *at += strspn(*at, ":");
    if (!**at)
        return false;
    for (; **at && **at != ':'; ++*at) {
        *at += (*at)[0] == '\\' && (*at)[1] == ':';
        if (path)
            buffer_add_bytes(path, *at, 1);
    }
    return true;
}

size_t fio_path_pick(const char *paths, uint64_t index, struct buffer *path)
{
    size_t count = 0;
    for (const char *at = paths; next_path(&at, NULL);)
        count++;
    for (size_t i = 0; path && count > 0 && i <= index % count; i++)
        next_path(&paths, i == index % count ? path : NULL);
    return count;
}

bool fio_parse_paths(const struct fio_option *option, const char *text, const struct fio_job *job,
                     void *member, struct error *error)
{
    return fio_parse_text(option, text, job, member, error) &&
           (fio_path_pick(text, 0, NULL) > 0 ||
            FAIL(error, ERROR_USAGE, "it names nothing; write a colon in a name as \\:"));
}

/* A file that would back the buffers, as in mmaphuge:FILE, is never made. */
bool fio_parse_memory(const struct fio_option *option, const char *text, const struct fio_job *job,
                      void *member, struct error *error)
{
    char kind[FIO_NAME_LIMIT];
    TEXT_FORMAT(kind, "%.*s", (int)strcspn(text, ":"), text);
    return fio_parse_choice(option, kind, job, member, error);
}

bool fio_parse_filename(const struct fio_option *option, const char *text,
                        const struct fio_job *job, void *member, struct error *error)
{
    if (text_equal(text, "-"))
        return FAIL(error, ERROR_USAGE, "not supported: a pipe is no storage");
    return fio_parse_paths(option, text, job, member, error);
}

bool fio_parse_bool(const struct fio_option *option, const char *text, const struct fio_job *job,
                    void *member, struct error *error)
{
    (void)option, (void)job;
    *(bool *)member = !text || text_equal(text, "1");
    return *(bool *)member || text_equal(text, "0") || FAIL(error, ERROR_USAGE, "use 0 or 1");
}

bool fio_parse_opposite(const struct fio_option *option, const char *text,
                        const struct fio_job *job, void *member, struct error *error)
{
    bool ok = fio_parse_bool(option, text, job, member, error);
    *(bool *)member = !*(bool *)member;
    return ok;
}

const struct fio_choice *fio_choice_named(const struct fio_choice *choices, const char *word)
{
    for (; choices && choices->word; choices++)
        if (text_equal(choices->word, word))
            return choices;
    return NULL;
}

bool fio_parse_choice(const struct fio_option *option, const char *text, const struct fio_job *job,
                      void *member, struct error *error)
{
    const struct fio_choice *choice = fio_choice_named(option->choices, text ? text : "1");
    (void)job;
    if (choice) {
        *(struct fio_choice *)member = *choice;
        return true;
    }
    error_set(error, ERROR_USAGE, 0, "use ");
    for (choice = option->choices; choice->word; choice++)
        error_append(error, "%s%s", choice->word,
                     !choice[1].word  ? ""
                     : choice[2].word ? ", "
                                      : " or ");
    if (option->why)
        error_prefix(error, "not supported: %s; ", option->why);
    return false;
}

bool fio_parse_choice_as_bool(const struct fio_option *option, const char *text,
                              const struct fio_job *job, void *member, struct error *error)
{
    struct fio_choice choice = {0};
    bool ok = fio_parse_choice(option, text, job, &choice, error);
    *(bool *)member = choice.value;
    return ok;
}

/* Decimal, or hexadecimal after 0x. Gives what follows it, or NULL. */
static const char *whole_number(const char *text, uint64_t *number)
{
    char *rest;
    if (!isdigit((unsigned char)*text))
        return NULL;
    errno = 0;
    *number = strtoull(text, &rest, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    return errno != 0 ? NULL : fio_is_bare_sum(text) ? "" : rest;
}

/* As in fio, k and kb are kb_base, and KiB is the other one of 1000 and 1024. 0: no unit. */
static uint64_t size_unit(const char *suffix, uint64_t kb_base)
{
    static const char letters[] = "kmgtp";
    if (!*suffix || strcasecmp(suffix, "b") == 0)
        return 1;
    const char *letter = strchr(letters, tolower((unsigned char)*suffix++));
    if (strcasecmp(suffix, "ib") == 0)
        kb_base = kb_base == 1000 ? 1024 : 1000;
    else if (*suffix && strcasecmp(suffix, "b") != 0 && strcasecmp(suffix, "i") != 0)
        return 0;
    uint64_t unit = letter ? kb_base : 0;
    for (; letter && letter > letters; letter--)
        unit *= kb_base;
    return unit;
}

static bool parse_amount(const char *text, const struct fio_job *job, uint64_t *number,
                         struct error *error)
{
    if (*text == '(')
        return fio_calculate_brackets(text, false, number, error);
    const char *suffix = whole_number(text, number);
    uint64_t unit = suffix ? size_unit(suffix, job->kb_base.value) : 0;
    if (unit == 0)
        return FAIL(error, ERROR_USAGE,
                    "'%.40s' is not a whole number, with or without k, m, g, t or p", text);
    if (*number > INT64_MAX / unit)
        return FAIL(error, ERROR_USAGE, "'%.40s' is too large", text);
    *number *= unit;
    return true;
}

bool fio_parse_number(const struct fio_option *option, const char *text, const struct fio_job *job,
                      void *member, struct error *error)
{
    uint64_t *number = member, most = option->most ? option->most : INT64_MAX;
    return parse_amount(text, job, number, error) &&
           ((*number >= option->least && *number <= most) ||
            FAIL(error, ERROR_USAGE, "it must be from %" PRIu64 " to %" PRIu64, option->least,
                 most));
}

bool fio_parse_up_to(uint64_t most, const char *text, const struct fio_job *job, uint64_t *number,
                     struct error *error)
{
    return fio_parse_number(&(struct fio_option){.most = most}, text, job, number, error);
}

bool fio_parse_rest_of_100(const struct fio_option *option, const char *text,
                           const struct fio_job *job, void *member, struct error *error)
{
    uint64_t pct;
    if (!fio_parse_number(option, text, job, &pct, error))
        return false;
    *(uint64_t *)member = 100 - pct;
    return true;
}

bool fio_parse_extent(const struct fio_option *option, const char *text, const struct fio_job *job,
                      void *member, struct error *error)
{
    struct extent *extent = member;
    uint64_t pct;
    const char *suffix = whole_number(text, &pct);
    *extent = (struct extent){0};
    if (suffix && text_equal(suffix, "z"))
        return FAIL(error, ERROR_USAGE, "not supported: rawio does not work in zones");
    if (!suffix || !text_equal(suffix, "%"))
        return parse_amount(text, job, &extent->bytes, error);
    extent->percent = (double)pct;
    return pct <= option->most ||
           FAIL(error, ERROR_USAGE, "it must be at most %" PRIu64 "%%", option->most);
}

static bool parse_time(const char *text, const char *usual_suffix, uint64_t *ns,
                       struct error *error)
{
    static const struct {
        const char *suffix;
        uint64_t ns;
    } units[] = {{"s", NS_PER_S},        {"sec", NS_PER_S},      {"ms", NS_PER_MS},
                 {"msec", NS_PER_MS},    {"us", NS_PER_US},      {"usec", NS_PER_US},
                 {"m", 60 * NS_PER_S},   {"min", 60 * NS_PER_S}, {"h", 3600 * NS_PER_S},
                 {"d", 86400 * NS_PER_S}};
    uint64_t count;
    if (*text == '(' && !fio_calculate_brackets(text, true, &count, error))
        return false;
    const char *suffix = *text == '(' ? "us" : whole_number(text, &count);
    for (size_t i = 0; suffix && i < COUNT_OF(units); i++)
        if (strcasecmp(*suffix ? suffix : usual_suffix, units[i].suffix) == 0) {
            *ns = count * units[i].ns;
            return count <= LONGEST_NS / units[i].ns ||
                   FAIL(error, ERROR_USAGE, "it must be at most 366 days");
        }
    return FAIL(error, ERROR_USAGE, "give one whole number of %s, ms, m, h or d",
                *usual_suffix == 's' ? "seconds, or of us" : "microseconds, or of s");
}

bool fio_parse_seconds(const struct fio_option *option, const char *text, const struct fio_job *job,
                       void *member, struct error *error)
{
    (void)option, (void)job;
    return parse_time(text, "s", member, error);
}

bool fio_parse_microseconds(const struct fio_option *option, const char *text,
                            const struct fio_job *job, void *member, struct error *error)
{
    (void)option, (void)job;
    return parse_time(text, "us", member, error);
}

bool fio_parse_cpus(const struct fio_option *option, const char *text, const struct fio_job *job,
                    void *member, struct error *error)
{
    return cpu_list_check(text, error) && fio_parse_text(option, text, job, member, error);
}

/* Copies the text up to one of the separators, and steps past it; to NULL after the last piece. */
static bool next_piece(const char **text, const char *separators, char piece[FIO_VALUE_LIMIT])
{
    if (!*text)
        return false;
    size_t length = 0;
    for (int brackets = 0;
         (*text)[length] && (brackets > 0 || !strchr(separators, (*text)[length])); length++)
        brackets += ((*text)[length] == '(') - ((*text)[length] == ')');
    text_format(piece, FIO_VALUE_LIMIT, "%.*s", (int)length, *text);
    *text = (*text)[length] ? *text + length + 1 : NULL;
    return true;
}

bool fio_parse_bounds(const struct fio_option *option, const char *text, const struct fio_job *job,
                      void *member, struct error *error)
{
    char piece[FIO_VALUE_LIMIT];
    uint64_t one, other;
    size_t length = text[0] == '(' ? strlen(text) : strcspn(text, "-:");
    TEXT_FORMAT(piece, "%.*s", (int)length, text);
    if (!fio_parse_number(option, piece, job, &one, error) ||
        !fio_parse_number(option, text[length] ? text + length + 1 : text, job, &other, error))
        return false;
    *(struct fio_bounds *)member = (struct fio_bounds){min_u64(one, other), max_u64(one, other)};
    return true;
}

/* [VALUE[:CENTER]]. `text` is NULL if there is neither. */
static bool parse_file_skew(const char *text, struct fio_service *service, struct error *error)
{
    char piece[FIO_VALUE_LIMIT];
    unsigned order = service->order.value;
    double value = order == SERVICE_ZIPF ? 1.1 : order == SERVICE_PARETO ? 0.2 : 0;
    service->center = order == SERVICE_NORMAL ? 0.5 : -1;
    if ((next_piece(&text, ":", piece) && !parse_decimal(piece, &value, error)) ||
        (text && !parse_decimal(text, &service->center, error)))
        return false;
    if (service->center > 1)
        return FAIL(error, ERROR_USAGE, "the center must be from 0 to 1");
    if (order == SERVICE_ZIPF && value > 100)
        return FAIL(error, ERROR_USAGE, "theta must be at most 100");
    if (order == SERVICE_PARETO && (value <= 0 || value >= 1))
        return FAIL(error, ERROR_USAGE, "the value must be between 0 and 1");
    if (order == SERVICE_NORMAL && value >= 100)
        return FAIL(error, ERROR_USAGE, "the deviation must be below 100");
    service->skew = order == SERVICE_ZIPF     ? value
                    : order == SERVICE_PARETO ? log(value) / log(1 - value)
                                              : fmin(value / 100, 0.5);
    return true;
}

bool fio_parse_service(const struct fio_option *option, const char *text, const struct fio_job *job,
                       void *member, struct error *error)
{
    struct fio_service *service = member;
    char order[FIO_NAME_LIMIT];
    size_t length = strcspn(text, ":");
    TEXT_FORMAT(order, "%.*s", (int)length, text);
    const char *rest = text[length] ? text + length + 1 : NULL;
    *service = (struct fio_service){.run = 1};
    if (!fio_parse_choice(option, order, job, &service->order, error))
        return false;
    return service->order.value >= SERVICE_ZIPF
               ? parse_file_skew(rest, service, error)
               : !rest || fio_parse_number(option, rest, job, &service->run, error);
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

bool fio_parse_percentiles(const struct fio_option *option, const char *text,
                           const struct fio_job *job, void *member, struct error *error)
{
    struct fio_percentiles *list = member;
    char piece[FIO_VALUE_LIMIT];
    (void)option, (void)job;
    *list = (struct fio_percentiles){0};
    while (next_piece(&text, ":", piece) && (*piece || text || list->count == 0)) {
        double pct;
        if (!parse_decimal(piece, &pct, error))
            return false;
        if (pct <= 0 || pct > 100 || list->count == FIO_MOST_PERCENTILES)
            return FAIL(error, ERROR_USAGE, "give up to %d numbers above 0 and up to 100",
                        FIO_MOST_PERCENTILES);
        list->pct[list->count++] = pct;
        const char *point = strchr(piece, '.');
        if (point)
            list->decimals = (unsigned)max_u64(list->decimals, min_u64(6, strlen(point + 1)));
    }
    qsort(list->pct, list->count, sizeof *list->pct, by_value);
    return true;
}

static bool parse_range(const struct fio_option *option, const char *text,
                        const struct fio_job *job, void *member, struct error *error)
{
    char piece[FIO_VALUE_LIMIT], one[FIO_VALUE_LIMIT], other[FIO_VALUE_LIMIT];
    uint64_t first, last;
    if (!next_piece(&text, "-:", piece) || !text)
        return FAIL(error, ERROR_USAGE, "give a range, such as 4k-64k");
    /* Of a list as for bssplit, fio takes the first two sizes. */
    next_piece(&(const char *){piece}, "/", one);
    next_piece(&text, "/:", other);
    if (!fio_parse_number(option, one, job, &first, error) ||
        !fio_parse_number(option, other, job, &last, error))
        return false;
    *(struct record_sizes *)member =
        (struct record_sizes){.min = min_u64(first, last), .max = max_u64(first, last)};
    return true;
}

static void drop_blank_shares(struct record_sizes *sizes)
{
    size_t count = sizes->count;
    sizes->count = 0;
    for (size_t i = 0; i < count; i++)
        if (sizes->shares[i].pct > 0)
            sizes->shares[sizes->count++] = sizes->shares[i];
}

/* Sizes with no share divide what is left. With none of those, the largest share gets it. */
static bool complete_shares(struct record_sizes *sizes, struct error *error)
{
    double left = 100, blanks = 0;
    for (size_t i = 0; i < sizes->count; i++)
        left -= sizes->shares[i].pct;
    if (left < 0)
        return FAIL(error, ERROR_USAGE, "the shares add up to more than 100");
    if (left == 0)
        drop_blank_shares(sizes);
    struct record_share *largest = sizes->shares, *end = sizes->shares + sizes->count;
    for (struct record_share *share = sizes->shares; share < end; share++) {
        blanks += share->pct == 0;
        largest = share->pct >= largest->pct ? share : largest;
        sizes->min = sizes->min ? min_u64(sizes->min, share->bytes) : share->bytes;
        sizes->max = max_u64(sizes->max, share->bytes);
    }
    for (struct record_share *share = sizes->shares; share < end; share++)
        share->pct = share->pct == 0 ? left / blanks : share->pct;
    largest->pct += blanks == 0 ? left : 0;
    sizes->count = sizes->min == sizes->max ? 0 : sizes->count;
    return true;
}

static bool parse_split(const struct fio_option *option, const char *text,
                        const struct fio_job *job, void *member, struct error *error)
{
    struct record_sizes *sizes = member;
    char piece[FIO_VALUE_LIMIT];
    *sizes = (struct record_sizes){0};
    while (next_piece(&text, ":", piece) && (*piece || text)) {
        struct record_share share = {0};
        uint64_t pct = 0;
        char *slash = strchr(piece, '/');
        if (slash)
            *slash++ = '\0';
        if (!fio_parse_number(option, piece, job, &share.bytes, error) ||
            (slash && *slash && !parse_amount(slash, job, &pct, error)))
            return false;
        if (sizes->count == MOST_RECORD_SHARES)
            return FAIL(error, ERROR_USAGE, "give at most %d sizes", MOST_RECORD_SHARES);
        share.pct = (double)pct;
        sizes->shares[sizes->count++] = share;
    }
    return complete_shares(sizes, error);
}

struct per_direction {
    fio_parser *parse;
    size_t size;
};

static bool parse_directions(struct per_direction kind, const struct fio_option *option,
                             const char *text, const struct fio_job *job, void *member,
                             struct error *error)
{
    char piece[FIO_VALUE_LIMIT] = "";
    if (!text[strspn(text, ",")])
        return FAIL(error, ERROR_USAGE, "it is empty");
    for (size_t i = 0; i < FIO_DIRECTIONS; i++) {
        void *own = (char *)member + i * kind.size;
        next_piece(&text, ",", piece);
        if (*piece && !kind.parse(option, piece, job, own, error))
            return false;
    }
    return !text || FAIL(error, ERROR_USAGE, "give at most three values: READ,WRITE,TRIM");
}

bool fio_parse_numbers(const struct fio_option *option, const char *text, const struct fio_job *job,
                       void *member, struct error *error)
{
    struct per_direction kind = {fio_parse_number, sizeof(uint64_t)};
    return parse_directions(kind, option, text, job, member, error);
}

bool fio_parse_ranges(const struct fio_option *option, const char *text, const struct fio_job *job,
                      void *member, struct error *error)
{
    struct per_direction kind = {parse_range, sizeof(struct record_sizes)};
    return parse_directions(kind, option, text, job, member, error);
}

bool fio_parse_splits(const struct fio_option *option, const char *text, const struct fio_job *job,
                      void *member, struct error *error)
{
    struct per_direction kind = {parse_split, sizeof(struct record_sizes)};
    return parse_directions(kind, option, text, job, member, error);
}
