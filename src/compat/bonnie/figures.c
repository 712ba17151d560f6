#include "compat/bonnie/figures.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "result/metric.h"

#define TIMEABLE_SECONDS 0.5
#define USUAL_CHUNK 8192

void bonnie_safe_label(const char *label, char *safe, size_t size)
{
    size_t used = 0;
    while (*label) {
        const char *start = label;
        uint32_t code = utf8_next(&label);
        bool harmful = code == REPLACEMENT_CHARACTER || code_point_steers(code) ||
                       (code < 0x80 && strchr(used == 0 ? ",\"'<>&=+-@" : ",\"'<>&", (int)code));
        size_t length = harmful ? 1 : (size_t)(label - start);
        if (used + length >= size)
            break;
        memcpy(safe + used, harmful ? "_" : start, length);
        used += length;
    }
    safe[used] = '\0';
}

/* The originals cut off a fraction rather than round it. */
static struct label whole(double value, const char *unit)
{
    struct label label;
    TEXT_FORMAT(label.text, "%.0f%s", floor(value), unit);
    return label;
}

static struct label tenths(double value, const char *unit)
{
    struct label label;
    TEXT_FORMAT(label.text, "%.1f%s", value, unit);
    return label;
}

static struct label scaled(double kib)
{
    double mib = kib / 1024;
    return kib < 10000   ? whole(kib, "k")
           : mib < 99.95 ? tenths(mib, "m")
           : mib < 1000  ? whole(mib, "m")
                         : tenths(mib / 1024, "g");
}

static struct label worst_latency(double ns)
{
    return ns < 1e8    ? whole(ns / 1e3, "us")
           : ns < 1e11 ? whole(ns / 1e6, "ms")
                       : whole(ns / 1e9, "s");
}

static struct bonnie_figures figures_of(enum bonnie_dialect dialect, const struct result *result)
{
    double rate = metric_value(result, metric_of_speed(result));
    struct bonnie_figures figures = {
        .rate = whole(rate, ""),
        .short_rate = whole(rate, ""),
        .cpu = dialect == BONNIE ? tenths(result->total_pct, "") : whole(result->total_pct, ""),
        .latency = worst_latency((double)result->latency_ns.max),
    };
    if (result->test == TEST_SEEKS) {
        if (rate < 999.95 || dialect == BONNIE)
            figures.short_rate = tenths(rate, "");
        figures.rate = dialect == BONNIEPP_1_98 ? figures.short_rate : tenths(rate, "");
    } else if (dialect == BONNIEPP_1_98 && !fs_test_is_small_files(result->test)) {
        figures.short_rate = scaled(rate);
    }
    if (dialect != BONNIE && result->seconds < TIMEABLE_SECONDS) {
        figures.rate = figures.short_rate = (struct label){"+++++"};
        figures.cpu = (struct label){"+++"};
    }
    return figures;
}

struct bonnie_figures bonnie_figures(const struct bonnie_run *run, enum test test)
{
    FOR_EACH (const struct result, result, run->document->results)
        if (result->test == test)
            return figures_of(run->dialect, result);
    return (struct bonnie_figures){0};
}

static struct label number_if(bool wanted, uint64_t number, const char *unit)
{
    struct label label = {""};
    if (wanted)
        TEXT_FORMAT(label.text, "%" PRIu64 "%s", number, unit);
    return label;
}

static struct label in_thousands(bool wanted, uint64_t number, const char *unit, const char *larger)
{
    return number % 1024 ? number_if(wanted, number, unit)
                         : number_if(wanted, number / 1024, larger);
}

struct bonnie_settings bonnie_settings(const struct bonnie_run *run)
{
    const struct fs_detail *load = run->load;
    bool big = load->file_bytes > 0, small = load->files > 0;
    struct bonnie_settings settings = {
        .size = in_thousands(big, load->file_bytes / MIB, "M", "G"),
        .chunk = in_thousands(big && load->chunk_bytes != USUAL_CHUNK, load->chunk_bytes, "", "k"),
        .seeks = number_if(big, load->seeks, ""),
        .seekers = number_if(big, load->seekers, ""),
        .files = number_if(small, load->files / 1024, ""),
        .max = number_if(small && load->file_max_bytes > 0, load->file_max_bytes, ""),
        .min = number_if(small && load->file_min_bytes > 0, load->file_min_bytes, ""),
        .directories = number_if(small && load->directories > 1, load->directories, ""),
    };
    if (small && load->file_kind != FS_REGULAR_FILES)
        TEXT_COPY(settings.max.text, load->file_kind == FS_HARD_LINKS ? "link" : "symlink");
    return settings;
}

static void add_if_any(struct buffer *out, const char *separator, const char *text)
{
    if (*text)
        buffer_format(out, "%s%s", separator, text);
}

void bonnie_add_size(const struct bonnie_settings *settings, struct buffer *out)
{
    buffer_add(out, settings->size.text);
    add_if_any(out, ":", settings->chunk.text);
}

void bonnie_add_files(const struct bonnie_settings *settings, struct buffer *out)
{
    const char *max = settings->max.text;
    buffer_add(out, settings->files.text);
    add_if_any(out, ":", max);
    add_if_any(out, ":",
               *max >= '1' && *max <= '9' && !*settings->min.text ? "0" : settings->min.text);
    add_if_any(out, "/", settings->directories.text);
}
