#include "cli/values.h"

#include <inttypes.h>
#include <string.h>

#include "base/units.h"
#include "model/cpu_list.h"

#define MOST_LIST_ITEMS 64
#define ITEM_LIMIT 64

static void *field_of(const struct option *option, struct request *request)
{
    return (char *)request + option->field;
}

static struct label count_label(uint64_t count)
{
    struct label label;
    TEXT_FORMAT(label.text, "%" PRIu64, count);
    return label;
}

static bool within(const struct option *option, const char *text, uint64_t value,
                   struct label (*label)(uint64_t), struct error *error)
{
    if (value < option->least)
        return FAIL(error, ERROR_USAGE, "%s is too small; the least is %s", text,
                    label(option->least).text);
    if (option->most && value > option->most)
        return FAIL(error, ERROR_USAGE, "%s is too large; the most is %s", text,
                    label(option->most).text);
    return true;
}

bool set_flag(const struct option *option, const char *text, struct request *request,
              struct error *error)
{
    (void)text, (void)error;
    return *(bool *)field_of(option, request) = true;
}

bool set_count(const struct option *option, const char *text, struct request *request,
               struct error *error)
{
    uint64_t *count = field_of(option, request);
    return parse_count(text, count, error) && within(option, text, *count, count_label, error);
}

bool set_size(const struct option *option, const char *text, struct request *request,
              struct error *error)
{
    uint64_t *bytes = field_of(option, request);
    return parse_size(text, bytes, error) && within(option, text, *bytes, size_label, error);
}

bool set_duration(const struct option *option, const char *text, struct request *request,
                  struct error *error)
{
    uint64_t *ns = field_of(option, request);
    return parse_duration(text, ns, error) && within(option, text, *ns, duration_label, error);
}

/* A number that may end in %. */
static bool parse_percent(const char *text, double *percent, struct error *error)
{
    char digits[ITEM_LIMIT];
    size_t length = strlen(text);
    if (length < 2 || text[length - 1] != '%' || !TEXT_COPY(digits, text))
        return parse_decimal(text, percent, error);
    digits[length - 1] = '\0';
    return parse_decimal(digits, percent, error);
}

/* A `least` of 1 means any number that is not next to nothing. */
bool set_decimal(const struct option *option, const char *text, struct request *request,
                 struct error *error)
{
    double *number = field_of(option, request);
    if (!(text_equal(option->value, "PCT") ? parse_percent : parse_decimal)(text, number, error))
        return false;
    if (option->least && *number < 0.001)
        return FAIL(error, ERROR_USAGE, "%s is too small; the least is 0.001", text);
    return *number <= (double)option->most ||
           FAIL(error, ERROR_USAGE, "%s is too large; the most is %" PRIu64, text, option->most);
}

bool set_choice(const struct option *option, const char *text, struct request *request,
                struct error *error)
{
    int index = text_index(option->choices, text);
    if (index >= 0) {
        *(unsigned *)field_of(option, request) = (unsigned)index;
        return true;
    }
    error_set(error, ERROR_USAGE, 0, "'%s' is not one of ", text);
    for (const char *const *choice = option->choices; *choice; choice++)
        error_append(error, "%s%s", *choice, choice[1] ? ", " : "");
    return false;
}

static bool check_string(const struct option *option, const char *text, struct error *error)
{
    if (!*text)
        return FAIL(error, ERROR_USAGE, "the value is empty");
    return strlen(text) <= option->most ||
           FAIL(error, ERROR_USAGE, "the value is longer than %" PRIu64 " bytes", option->most);
}

bool set_string(const struct option *option, const char *text, struct request *request,
                struct error *error)
{
    *(const char **)field_of(option, request) = text;
    return check_string(option, text, error);
}

bool add_string(const struct option *option, const char *text, struct request *request,
                struct error *error)
{
    string_list *list = field_of(option, request);
    *LIST_ADD(*list) = text;
    return check_string(option, text, error);
}

bool set_extent(const struct option *option, const char *text, struct request *request,
                struct error *error)
{
    struct extent *extent = field_of(option, request);
    *extent = (struct extent){0};
    if (!strchr(text, '%'))
        return parse_size(text, &extent->bytes, error) &&
               within(option, text, extent->bytes, size_label, error);
    if (!parse_percent(text, &extent->percent, error))
        return false;
    return (extent->percent <= 100 && (extent->percent > 0 || option->least == 0)) ||
           FAIL(error, ERROR_USAGE, "%s is not a share of the target", text);
}

/* Calls `add` for each item of a comma list. */
static bool each_item(option_parser *add, const struct option *option, const char *text,
                      struct request *request, struct error *error)
{
    for (unsigned count = 1;; count++, text++) {
        char item[ITEM_LIMIT] = "";
        size_t length = strcspn(text, ",");
        if (count > MOST_LIST_ITEMS)
            return FAIL(error, ERROR_USAGE, "a list has at most %d items", MOST_LIST_ITEMS);
        if (length >= sizeof item)
            return FAIL(error, ERROR_USAGE, "'%.20s...' is too long", text);
        if (!add(option, memcpy(item, text, length), request, error))
            return false;
        if (!*(text += length))
            return true;
    }
}

static bool add_count(const struct option *option, const char *text, struct request *request,
                      struct error *error)
{
    number_list *list = field_of(option, request);
    uint64_t *count = LIST_ADD(*list);
    return parse_count(text, count, error) && within(option, text, *count, count_label, error);
}

bool set_counts(const struct option *option, const char *text, struct request *request,
                struct error *error)
{
    ((number_list *)field_of(option, request))->count = 0;
    return each_item(add_count, option, text, request, error);
}

static bool add_record(const struct option *option, const char *text, struct request *request,
                       struct error *error)
{
    struct record_range *range = LIST_ADD(request->records);
    char least[ITEM_LIMIT];
    TEXT_COPY(least, text);
    char *dash = least[0] ? strchr(least + 1, '-') : NULL;
    const char *most = dash ? dash + 1 : least;
    if (dash)
        *dash = '\0';
    return parse_size(least, &range->min, error) && parse_size(most, &range->max, error) &&
           within(option, least, range->min, size_label, error) &&
           within(option, most, range->max, size_label, error) &&
           (range->min <= range->max ||
            FAIL(error, ERROR_USAGE, "in %s, MIN is larger than MAX", text));
}

bool set_records(const struct option *option, const char *text, struct request *request,
                 struct error *error)
{
    request->records.count = 0;
    return each_item(add_record, option, text, request, error);
}

bool set_seed(const struct option *option, const char *text, struct request *request,
              struct error *error)
{
    request->seed_given = true;
    return set_count(option, text, request, error);
}

bool set_cpus(const struct option *option, const char *text, struct request *request,
              struct error *error)
{
    return set_string(option, text, request, error) && cpu_list_check(text, error);
}

/* An empty serial is an error: from an unset shell variable it must not mean "any disk". */
bool set_overwrite(const struct option *option, const char *text, struct request *request,
                   struct error *error)
{
    request->overwrite |= !text;
    return !text || add_string(option, text, request, error);
}

struct test_choice option_test(enum test test)
{
    return (struct test_choice){test, test == TEST_RR || test == TEST_SR ? 100 : 0};
}

/* Adds the tests from `least` to `most`. */
bool add_test(const struct option *option, const char *text, struct request *request,
              struct error *error)
{
    (void)text, (void)error;
    for (uint64_t test = option->least; test <= option->most; test++)
        *LIST_ADD(request->tests) = option_test((enum test)test);
    return true;
}

bool add_mix(const struct option *option, const char *text, struct request *request,
             struct error *error)
{
    double percent;
    (void)option;
    if (!parse_percent(text, &percent, error) || percent > 100 || percent != (uint32_t)percent)
        return FAIL(error, ERROR_USAGE, "'%s' is not a whole percentage from 0 to 100", text);
    *LIST_ADD(request->tests) = (struct test_choice){TEST_MX, (uint32_t)percent};
    return true;
}
