#include "compat/fio/input/fio_order_values.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/arith.h"
#include "compat/fio/input/fio_values.h"

bool fio_parse_rw(const struct fio_option *option, const char *text, const struct fio_job *job,
                  void *member, struct error *error)
{
    struct fio_mode *mode = member;
    struct fio_choice choice;
    char word[FIO_NAME_LIMIT];
    size_t length = strcspn(text, ":");
    TEXT_FORMAT(word, "%.*s", (int)length, text);
    if (!fio_parse_choice(option, word, job, &choice, error))
        return false;
    *mode = (struct fio_mode){.word = choice.word, .value = choice.value};
    if (!text[length])
        return true;
    text += length + 1;
    if (choice.value >= FIO_RANDREAD)
        return fio_parse_number(&(struct fio_option){.least = 1, .most = MOST_RUN_LENGTH}, text,
                                job, &mode->run_length, error);
    return *text == '-' ? fio_parse_up_to(MOST_GAP, text + 1, job, &mode->step_back, error)
                        : fio_parse_up_to(MOST_GAP, text, job, &mode->gap, error);
}

struct zone_list {
    unsigned count;
    struct zone {
        uint64_t io_pct, size;
    } items[MOST_SKEW_REGIONS];
};

static bool parse_zones(char *text, bool in_bytes, const struct fio_job *job,
                        struct zone_list *zones, struct error *error)
{
    for (char *size; (size = strsep(&text, ":")) && (*size || text);) {
        if (zones->count == MOST_SKEW_REGIONS)
            return FAIL(error, ERROR_USAGE, "give at most %d zones", MOST_SKEW_REGIONS);
        struct zone *zone = &zones->items[zones->count++];
        if (!fio_parse_up_to(100, strsep(&size, "/"), job, &zone->io_pct, error) ||
            (size && *size && !fio_parse_up_to(in_bytes ? 0 : 100, size, job, &zone->size, error)))
            return false;
    }
    return true;
}

/* Zones with no size divide what is left of the range, in whole percent. */
static bool zones_as_skew(char *text, bool in_bytes, const struct fio_job *job, skew_text skew,
                          struct error *error)
{
    struct zone_list zones = {0};
    uint64_t left = 100, blanks = 0;
    if (!parse_zones(text, in_bytes, job, &zones, error))
        return false;
    FOR_EACH (const struct zone, zone, zones) {
        left -= min_u64(left, zone->size);
        blanks += zone->size == 0;
    }
    struct buffer whole = {0};
    buffer_add(&whole, "regions");
    FOR_EACH (const struct zone, zone, zones)
        buffer_format(&whole, ":%" PRIu64 "/%" PRIu64 "%s", zone->io_pct,
                      zone->size || in_bytes ? zone->size : left / max_u64(1, blanks),
                      in_bytes ? "" : "%");
    bool ok = skew_parse(buffer_text(&whole), &(struct skew){0}, error);
    text_copy(skew, sizeof(skew_text), buffer_text(&whole));
    buffer_free(&whole);
    return ok;
}

/* fio adds an even spread of that width, up to half the range, to a bell of a twelfth of it. */
static double normal_deviation_pct(double width_pct)
{
    return sqrt(pow(100.0 / 12, 2) + pow(fmin(width_pct, 50), 2) / 12);
}

static bool parse_law(const char *law, const char *text, struct fio_distribution *distribution,
                      struct error *error)
{
    bool zipf = text_equal(law, "zipf"), pareto = text_equal(law, "pareto");
    double number = zipf ? 1.1 : pareto ? 0.2 : 0;
    if (text && strchr(text, ':'))
        return FAIL(error, ERROR_USAGE, "not supported: the popular blocks have no centre");
    if (text && !parse_decimal(text, &number, error))
        return false;
    if (zipf) {
        distribution->zipf_theta = number;
        return true;
    }
    if (pareto)
        TEXT_FORMAT(distribution->skew, "pareto:%.6f", number);
    else
        TEXT_FORMAT(distribution->skew, "normal:%.2f%%", normal_deviation_pct(number));
    return skew_parse(distribution->skew, &(struct skew){0}, error);
}

bool fio_parse_distribution(const struct fio_option *option, const char *text,
                            const struct fio_job *job, void *member, struct error *error)
{
    struct fio_distribution *distribution = member;
    struct fio_choice kind;
    char copy[FIO_VALUE_LIMIT], *rest = copy;
    *distribution = (struct fio_distribution){0};
    if (strchr(text, ','))
        return FAIL(error, ERROR_USAGE, "not supported: all directions have one distribution");
    TEXT_COPY(copy, text);
    if (!fio_parse_choice(option, strsep(&rest, ":"), job, &kind, error))
        return false;
    if (text_equal(kind.word, "random"))
        return !rest || FAIL(error, ERROR_USAGE, "random takes no number");
    if (!text_starts_with(kind.word, "zoned"))
        return parse_law(kind.word, rest, distribution, error);
    return rest && *rest ? zones_as_skew(rest, text_equal(kind.word, "zoned_abs"), job,
                                         distribution->skew, error)
                         : FAIL(error, ERROR_USAGE, "list the zones, as in zoned:80/5:20/95");
}
