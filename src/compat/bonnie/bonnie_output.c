/* Column for column as the originals print, since scripts cut their output up. */
#include "compat/bonnie/bonnie_output.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/units.h"
#include "report/text/paragraphs.h"
#include "result/metric.h"

#define TIMEABLE_SECONDS 0.5
#define USUAL_CHUNK 8192
#define STUB_COLUMNS 19
#define USUAL_SEEKS "8192"

/* All empty for a test that was skipped. */
struct bonnie_figures {
    struct label rate;       /* in KiB or operations a second */
    struct label short_rate; /* for a table's five columns */
    struct label cpu;
    struct label latency;
};

/* Each is empty where there is no such setting, or it is the default. */
struct bonnie_settings {
    struct label size, chunk, seeks, seekers;
    struct label files, max, min, directories;
};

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

static struct bonnie_figures bonnie_figures(const struct bonnie_run *run, enum test test)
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

static struct bonnie_settings bonnie_settings(const struct bonnie_run *run)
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

/* "16G:32k" */
static void bonnie_add_size(const struct bonnie_settings *settings, struct buffer *out)
{
    buffer_add(out, settings->size.text);
    add_if_any(out, ":", settings->chunk.text);
}

/* "98:819200:512000/1000" */
static void bonnie_add_files(const struct bonnie_settings *settings, struct buffer *out)
{
    const char *max = settings->max.text;
    buffer_add(out, settings->files.text);
    add_if_any(out, ":", max);
    add_if_any(out, ":",
               *max >= '1' && *max <= '9' && !*settings->min.text ? "0" : settings->min.text);
    add_if_any(out, "/", settings->directories.text);
}

/* The label, cut or padded to so many columns. */
static void add_label(const struct bonnie_run *run, size_t columns, struct buffer *out)
{
    size_t start = out->length;
    buffer_add_bytes(out, run->label, text_fitting(run->label, columns));
    buffer_add_repeated(out, " ", columns - text_width(buffer_text(out) + start));
}

static void add_rates(const struct bonnie_run *run, enum test first, struct buffer *out)
{
    for (enum test test = first; test < first + 6; test++) {
        struct bonnie_figures figures = bonnie_figures(run, test);
        buffer_format(out, " %5s %*s", figures.short_rate.text, run->dialect == BONNIE ? 4 : 3,
                      figures.cpu.text);
    }
    buffer_add(out, "\n");
    if (run->dialect != BONNIEPP_1_98)
        return;
    buffer_format(out, "%-17s", "Latency");
    for (enum test test = first; test < first + 6; test++)
        buffer_format(out, " %9s", bonnie_figures(run, test).latency.text);
    buffer_add(out, "\n");
}

static void add_original(const struct bonnie_run *run, struct buffer *out)
{
    buffer_add(out,
               "              -------Sequential Output-------- ---Sequential Input-- --Random--\n"
               "              -Per Char- --Block--- -Rewrite-- -Per Char- --Block--- --Seeks---\n"
               "Machine    MB K/sec %CPU K/sec %CPU K/sec %CPU K/sec %CPU K/sec %CPU  /sec %CPU\n");
    add_label(run, 8, out);
    buffer_format(out, " %4" PRIu64, run->load->file_bytes / MIB);
    add_rates(run, TEST_PUTC, out);
}

/* From 1.98 the size goes on with the workers and the seeks, where they are not the usual. */
static struct buffer size_stub(const struct bonnie_run *run, const struct bonnie_settings *settings)
{
    struct buffer stub = {0};
    bool seeks = !text_equal(settings->seeks.text, USUAL_SEEKS);
    bonnie_add_size(settings, &stub);
    if (run->dialect == BONNIEPP_1_03 || (run->workers == 1 && !seeks))
        return stub;
    buffer_add(&stub, *settings->chunk.text ? ":" : "::");
    if (run->workers > 1)
        buffer_format(&stub, "%" PRIu32, run->workers);
    if (seeks)
        buffer_format(&stub, ":%s", settings->seeks.text);
    return stub;
}

static void add_big_file(const struct bonnie_run *run, const struct bonnie_settings *settings,
                         struct buffer *out)
{
    bool old = run->dialect == BONNIEPP_1_03;
    const char *unit = old ? "K/sec %CP " : " /sec %CP ";
    struct buffer stub = size_stub(run, settings);
    buffer_format(out,
                  "Version  %s       ------Sequential Output------ --Sequential Input- --Random-\n"
                  "                    -Per Chr- --Block-- -Rewrite- -Per Chr- --Block-- --Seeks--"
                  "\n%-20s",
                  old ? "1.03" : "1.98",
                  !old                    ? "Name:Size etc"
                  : *settings->chunk.text ? "Machine   Size:chnk"
                                          : "Machine        Size");
    buffer_add_repeated(out, unit, 5);
    buffer_add(out, " /sec %CP\n");
    add_label(run, stub.length < STUB_COLUMNS - 1 ? STUB_COLUMNS - 1 - stub.length : 1, out);
    buffer_format(out, " %s", stub.data);
    buffer_free(&stub);
    add_rates(run, TEST_PUTC, out);
}

static void add_small_files(const struct bonnie_run *run, const struct bonnie_settings *settings,
                            struct buffer *out)
{
    bool old = run->dialect == BONNIEPP_1_03;
    struct buffer stub = {0};
    bonnie_add_files(settings, &stub);
    buffer_format(out, "%-20s------Sequential Create------ --------Random Create--------\n",
                  !old                   ? "Version  1.98"
                  : *settings->size.text ? ""
                                         : "Version  1.03");
    if (old && *settings->size.text)
        buffer_add_repeated(out, " ", STUB_COLUMNS);
    else
        add_label(run, STUB_COLUMNS, out);
    buffer_add_repeated(out, " -Create-- --Read--- -Delete--", 2);
    buffer_format(out, "\n%-19s",
                  *settings->min.text   ? "files:max:min"
                  : *settings->max.text ? "files:max"
                                        : "              files");
    buffer_add_repeated(out, "  /sec %CP", 6);
    buffer_format(out, "\n%*s", STUB_COLUMNS, stub.data);
    buffer_free(&stub);
    add_rates(run, TEST_SEQ_CREATE, out);
}

void bonnie_table(const struct bonnie_run *run, struct buffer *out)
{
    struct bonnie_settings settings = bonnie_settings(run);
    if (run->dialect == BONNIE) {
        add_original(run, out);
        return;
    }
    if (*settings.size.text)
        add_big_file(run, &settings, out);
    if (*settings.files.text)
        add_small_files(run, &settings, out);
    else
        buffer_add(out, "\n");
}

void bonnie_html_row(const struct bonnie_run *run, struct buffer *out)
{
    buffer_format(out, "<TR><TD>%s</TD><TD>%" PRIu64 "</TD>", run->label,
                  run->load->file_bytes / MIB);
    for (enum test test = TEST_PUTC; test <= TEST_SEEKS; test++) {
        struct bonnie_figures figures = bonnie_figures(run, test);
        buffer_format(out, "<TD>%s</TD><TD>%s</TD>", figures.rate.text, figures.cpu.text);
    }
    buffer_add(out, "</TR>\n");
}

/* 27 fields in version 1.03, and 50 in 1.98. */
void bonnie_csv_header(enum bonnie_dialect dialect, struct buffer *out)
{
    bool old = dialect == BONNIEPP_1_03;
    buffer_add(out, old ? "name,file_size"
                        : "format_version,bonnie_version,name,concurrency,seed,file_size,"
                          "io_chunk_size,seek_count,seek_proc_count");
    for (enum test test = TEST_PUTC; test < TEST_COUNT; test++) {
        if (test == TEST_SEQ_CREATE)
            buffer_add(out, old ? ",num_files"
                                : ",num_files,max_size,min_size,file_chunk_size,num_dirs");
        buffer_format(out, ",%s,%s_cpu", test_names[test], test_names[test]);
    }
    for (enum test test = TEST_PUTC; !old && test < TEST_COUNT; test++)
        buffer_format(out, ",%s_latency", test_names[test]);
    buffer_add(out, "\n");
}

static void add_csv_rates(const struct bonnie_run *run, enum test first, enum test last,
                          struct buffer *out)
{
    for (enum test test = first; test <= last; test++) {
        struct bonnie_figures figures = bonnie_figures(run, test);
        buffer_format(out, ",%s,%s", figures.rate.text, figures.cpu.text);
    }
}

void bonnie_csv(const struct bonnie_run *run, struct buffer *out)
{
    struct bonnie_settings settings = bonnie_settings(run);
    bool old = run->dialect == BONNIEPP_1_03;
    if (old) {
        buffer_format(out, "%s,", run->label);
        bonnie_add_size(&settings, out);
    } else {
        buffer_format(out, "1.98,1.98,%s,%" PRIu32 ",%" PRIu64 ",%s,%s,%s,%s", run->label,
                      run->workers, run->seed, settings.size.text, settings.chunk.text,
                      settings.seeks.text, settings.seekers.text);
    }
    add_csv_rates(run, TEST_PUTC, TEST_SEEKS, out);
    buffer_add(out, ",");
    if (old)
        bonnie_add_files(&settings, out);
    else
        buffer_format(out, "%s,%s,%s,,%s", settings.files.text, settings.max.text,
                      settings.min.text, settings.directories.text);
    add_csv_rates(run, TEST_SEQ_CREATE, TEST_RAN_DEL, out);
    for (enum test test = TEST_PUTC; !old && test < TEST_COUNT; test++)
        buffer_format(out, ",%s", bonnie_figures(run, test).latency.text);
    buffer_add(out, "\n");
}
