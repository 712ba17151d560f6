#include "load/settings.h"

#include <string.h>

#include "base/units.h"
#include "load/cpu_list.h"

#define MOST_LIST_ITEMS 64
#define BILLION UINT64_C(1000000000)

/* Calls `add` for each item of a comma list. */
static bool each_item(option_parser *add, const struct option *option, const char *text, void *list,
                      struct error *error)
{
    for (unsigned count = 1;; count++, text++) {
        char item[RECORD_TEXT_LIMIT] = "";
        size_t length = strcspn(text, ",");
        if (count > MOST_LIST_ITEMS)
            return FAIL(error, ERROR_USAGE, "a list has at most %d items", MOST_LIST_ITEMS);
        if (length >= sizeof item)
            return FAIL(error, ERROR_USAGE, "'%.20s...' is too long", text);
        if (!add(option, memcpy(item, text, length), list, error))
            return false;
        if (!*(text += length))
            return true;
    }
}

static bool add_count(const struct option *option, const char *text, void *object,
                      struct error *error)
{
    return option_number(option, text, LIST_ADD(*(number_list *)object), error);
}

/* A list's first value is the load's own. */
static bool set_counts(const struct option *option, const char *text, struct load_spec *spec,
                       number_list *list, struct error *error)
{
    list->count = 0;
    if (!each_item(add_count, option, text, list, error))
        return false;
    member_set_number(option->member, spec, list->items[0]);
    return true;
}

static bool set_workers(const struct option *option, const char *text, void *object,
                        struct error *error)
{
    struct load_spec *spec = object;
    return set_counts(option, text, spec, &spec->axes.workers, error);
}

static bool set_depths(const struct option *option, const char *text, void *object,
                       struct error *error)
{
    struct load_spec *spec = object;
    return set_counts(option, text, spec, &spec->axes.depths, error);
}

static bool add_records(const struct option *option, const char *text, void *object,
                        struct error *error)
{
    struct load_spec *spec = object;
    bool ok = record_sizes_parse(text, LIST_ADD(spec->axes.records), error);
    (void)option;
    spec->records = spec->axes.records.items[0];
    return ok;
}

static bool set_records(const struct option *option, const char *text, void *object,
                        struct error *error)
{
    ((struct load_spec *)object)->axes.records.count = 0;
    return each_item(add_records, option, text, object, error);
}

static bool set_extent(const struct option *option, const char *text, void *object,
                       struct error *error)
{
    struct extent *extent = (void *)((char *)object + option->member.offset);
    *extent = (struct extent){0};
    if (!strchr(text, '%'))
        return option_number(option, text, &extent->bytes, error);
    if (!parse_percent(text, &extent->percent, error))
        return false;
    return (extent->percent <= 100 && (extent->percent > 0 || option->least == 0)) ||
           FAIL(error, ERROR_USAGE, "%s is not a share of the target", text);
}

static bool set_align(const struct option *option, const char *text, void *object,
                      struct error *error)
{
    struct load *load = &((struct load_spec *)object)->load;
    load->align = 0;
    load->align_record = text_equal(text, "record");
    return load->align_record || option_store(option, text, object, error);
}

static bool set_random_share(const struct option *option, const char *text, void *object,
                             struct error *error)
{
    struct load *load = &((struct load_spec *)object)->load;
    bool ok = option_store(option, text, object, error);
    load->sequential_pct = 100 - load->sequential_pct;
    return ok;
}

static bool set_skew(const struct option *option, const char *text, void *object,
                     struct error *error)
{
    static const char prefix[] = "zipf:";
    struct load *load = &((struct load_spec *)object)->load;
    load->zipf_theta = 0;
    load->skew[0] = '\0';
    if (text_starts_with(text, prefix))
        return option_store(option, text + strlen(prefix), object, error);
    TEXT_COPY(load->skew, text);
    return *text ? skew_parse(text, &(struct skew){0}, error)
                 : FAIL(error, ERROR_USAGE, "the value is empty");
}

static bool set_gap(const struct option *option, const char *text, void *object,
                    struct error *error)
{
    struct load *load = &((struct load_spec *)object)->load;
    load->gap = load->step_back = 0;
    return *text == '-' ? option_number(option, text + 1, &load->step_back, error)
                        : option_number(option, text, &load->gap, error);
}

static bool set_prefill(const struct option *option, const char *text, void *object,
                        struct error *error)
{
    (void)option, (void)text, (void)error;
    ((struct load_spec *)object)->fill = FILL_ALWAYS;
    return true;
}

static bool set_cpus(const struct option *option, const char *text, void *object,
                     struct error *error)
{
    return option_store(option, text, object, error) && cpu_list_check(text, error);
}

static bool set_io_priority(const struct option *option, const char *text, void *object,
                            struct error *error)
{
    enum { USUAL_LEVEL = 4 }; /* as ionice has it */
    struct load *load = &((struct load_spec *)object)->load;
    char name[16];
    const char *level = text + strcspn(text, ":");
    TEXT_FORMAT(name, "%.*s", (int)(level - text), text);
    int index = text_index(option->choices, name);
    bool has_levels = index == IO_CLASS_REALTIME || index == IO_CLASS_BEST_EFFORT;
    if (index < 0 || (*level && (!has_levels || level[1] < '0' || level[1] > '7' || level[2])))
        return FAIL(error, ERROR_USAGE,
                    "'%.40s' is no priority; use realtime or best-effort, with a level from :0 "
                    "(first) to :7 if you like, or idle or none",
                    text);
    load->io_class = (enum io_class)index;
    load->io_level = *level ? (uint32_t)(level[1] - '0') : has_levels ? USUAL_LEVEL : 0;
    return true;
}

static bool set_cgroup(const struct option *option, const char *text, void *object,
                       struct error *error)
{
    return cgroup_name_check(text, error) && option_store(option, text, object, error);
}

_Static_assert(WRITE_SYNC_DATA == 1, "--dsync is a flag, and a flag stores 1");

/* clang-format off */
#define OPTION(in_group, for_whom, spelt, of_kind, text) \
    .option.name = (spelt), .option.kind = (of_kind), .option.help = (text), \
    .option.group = (in_group), .option.scope = (for_whom)
#define LOAD(...) OPTION(GROUP_LOAD, FOR_LOADS, __VA_ARGS__)
#define SEVERAL(...) OPTION(GROUP_SEVERAL, FOR_LOADS, __VA_ARGS__)
#define MEASURING(...) OPTION(GROUP_MEASURING, FOR_LOADS, __VA_ARGS__)
#define PROMISE(...) OPTION(GROUP_MEASURING, FOR_NO_OTHERS, __VA_ARGS__)
#define WITHIN(from, to) .option.least = (from), .option.most = (to)
#define COMMON .option.is_common = true

const struct setting settings[] = {
#define PART(called, name, ...) \
    {.key = (called), .option.member = MEMBER(struct load_spec, load.name), .json = __VA_ARGS__},
#define SETTING(type, name, ...) PART(#name, name, __VA_ARGS__)
#define CHOICE(type, name, names, ...) SETTING(type, name, __VA_ARGS__, .option.choices = (names))
#define ASKED(type, name, ...) {.option.member = MEMBER(struct load_spec, name), __VA_ARGS__},
#define FITTED(type, name, ...) {.key = #name, .json = __VA_ARGS__},
#include "load/settings.inc"
};
/* clang-format on */
const size_t setting_count = COUNT_OF(settings);

struct load load_with_defaults(const struct load_spec *spec)
{
    struct load_spec whole = *spec;
    FOR_EACH_SETTING (setting)
        if (setting->usual && !member_is_set(setting->option.member, spec))
            member_set_number(setting->option.member, &whole, setting->usual);
    return whole.load;
}

const char *load_option_that(enum needs needs, const struct load_spec *spec)
{
    FOR_EACH_SETTING (setting)
        if (setting->needs == needs && member_is_set(setting->option.member, spec))
            return setting->option.name;
    return NULL;
}

void load_drop_what(enum needs needs, struct load_spec *spec)
{
    FOR_EACH_SETTING (setting)
        if (setting->needs == needs)
            memset((char *)spec + setting->option.member.offset, 0, setting->option.member.size);
}
