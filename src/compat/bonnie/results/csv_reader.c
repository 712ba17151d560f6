/* Bonnie++'s CSV: 27 fields up to 1.03, 48 up to 1.97, and 50 since. */
#include "compat/bonnie/results/csv_reader.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "import/cells.h"

#define MOST_WRAPS 8
#define LONGEST_ROW 2048
#define IMPOSSIBLE_CPU 200 /* for a test that is one process */

/* Where each part begins, counting from 0. A latency at 0 is a format that has none. */
struct layout {
    size_t name, size, big, files, small, latencies, count;
};

static const struct layout layout_1_03 = {0, 1, 2, 14, 15, 0, 27};
static const struct layout layout_1_93 = {2, 5, 7, 19, 24, 36, 48};
static const struct layout layout_1_96_no_big_file = {2, 5, 6, 18, 23, 35, 47};
static const struct layout layout_1_98 = {2, 5, 9, 21, 26, 38, 50};

struct reader {
    struct paste *paste;
    pasted_runs *runs;
    struct cells cells;
    size_t first;    /* the cell where the row begins */
    char delimiter;  /* of the row in hand */
    bool has_tables; /* whose rows have the same delimiter */
    bool reordered;  /* the last header had its columns in another order */
    char cause[256];
};

static const char *field(const struct reader *reader, size_t index)
{
    return cells_at(&reader->cells, reader->first + index);
}

static bool is_version(const char *text)
{
    return (text[0] == '1' || text[0] == '2') && (text[1] == '.' || text[1] == ',') &&
           isdigit((unsigned char)text[2]) && strlen(text) <= 8;
}

static bool starts_with_versions(const struct reader *reader)
{
    /* Percentages have one decimal, and formats two. A spreadsheet makes 2 of 2.00. */
    return is_version(field(reader, 0)) && isdigit((unsigned char)field(reader, 0)[3]) &&
           (is_version(field(reader, 1)) || text_equal(field(reader, 1), "2"));
}

/* 198 for 1.98. */
static long format_number(const struct reader *reader)
{
    struct fs_detail settings;
    bonnie_set_version(&settings, field(reader, 0));
    return lround(100 * fmin(strtod(settings.version, NULL), 3));
}

static const struct layout *choose_layout(const struct reader *reader)
{
    if (!starts_with_versions(reader))
        return &layout_1_03;
    if (format_number(reader) >= 198)
        return &layout_1_98;
    bool short_of_one =
        !*field(reader, layout_1_93.size) && *field(reader, layout_1_96_no_big_file.files);
    return short_of_one ? &layout_1_96_no_big_file : &layout_1_93;
}

static bool bad_value(struct reader *reader, size_t index, const char *wanted)
{
    TEXT_FORMAT(reader->cause, "field %zu of this Bonnie++ CSV is '%.24s', not %s", index + 1,
                field(reader, index), wanted);
    return false;
}

static bool read_test(struct reader *reader, size_t at, enum test test, bool expected,
                      struct pasted_run *run)
{
    const char *rate = field(reader, at), *cpu = field(reader, at + 1);
    if (!*rate && !*cpu && (!expected || fs_test_is_per_char(test)))
        return true;
    if (!expected)
        return bad_value(reader, at + !*rate, "blank like its size");
    struct pasted_test *into = &run->tests[test - TEST_PUTC];
    if (bonnie_parse_test(rate, cpu, test != TEST_SEEKS, into))
        return true;
    bool rate_reads =
        bonnie_is_pluses(rate) || bonnie_parse_test(rate, "0", test != TEST_SEEKS, into);
    return rate_reads ? bad_value(reader, at + 1, "that rate's %CPU")
                      : bad_value(reader, at, "a rate that reads only one way");
}

/* A setting as Bonnie++ wrote it, where a spreadsheet has made 16.0 or 8,192 of it. */
static struct label setting(const struct reader *reader, size_t index)
{
    struct label label;
    struct figure figure;
    if (figure_parse(field(reader, index), true, &figure) && figure.value == floor(figure.value))
        TEXT_FORMAT(label.text, "%.0f", figure.value);
    else
        TEXT_COPY(label.text, field(reader, index));
    return label;
}

static bool read_big_half(struct reader *reader, const struct layout *layout,
                          struct pasted_run *run)
{
    char size[4 * ID_LIMIT];
    bool ran = *field(reader, layout->size);
    TEXT_COPY(size, setting(reader, layout->size).text);
    if (layout->latencies)
        TEXT_APPEND(size, ":%s", setting(reader, layout->size + 1).text);
    if (layout == &layout_1_98)
        TEXT_APPEND(size, ":%s:%s", setting(reader, layout->size + 3).text,
                    setting(reader, layout->size + 2).text);
    /* The first versions gave no unit; only a full row tells that from any line of numbers. */
    uint64_t unit = *field(reader, layout->files) ? MIB : 0;
    if (ran && !bonnie_parse_size(size, unit, &run->settings))
        return bad_value(reader, layout->size, "a size with its settings");
    for (size_t i = 0; i < HALF_TESTS; i++)
        if (!read_test(reader, layout->big + 2 * i, (enum test)(TEST_PUTC + i), ran, run))
            return false;
    return true;
}

static bool read_small_half(struct reader *reader, const struct layout *layout,
                            struct pasted_run *run)
{
    char files[5 * ID_LIMIT];
    size_t at = layout->files;
    bool ran = *field(reader, at);
    TEXT_COPY(files, setting(reader, at).text);
    if (layout->latencies)
        TEXT_APPEND(files, ":%s:%s/%s", setting(reader, at + 1).text, setting(reader, at + 2).text,
                    setting(reader, at + (*field(reader, at + 4) ? 4 : 3)).text);
    if (ran && !bonnie_parse_files(files, &run->settings))
        return bad_value(reader, at, "a number of files with their sizes");
    for (size_t i = 0; i < HALF_TESTS; i++)
        if (!read_test(reader, layout->small + 2 * i, (enum test)(TEST_SEQ_CREATE + i), ran, run))
            return false;
    return true;
}

static bool read_latencies(struct reader *reader, const struct layout *layout,
                           struct pasted_run *run)
{
    for (size_t i = 0; i < COUNT_OF(run->tests); i++) {
        size_t at = layout->latencies + i;
        struct pasted_test *test = &run->tests[i];
        if (*field(reader, at) &&
            !(test->ran && figure_parse_latency(field(reader, at), &test->latency_ns)))
            return bad_value(reader, at, test->ran ? "a latency" : "blank like its rate");
    }
    return true;
}

/* Blank fields at the end may have been trimmed or padded; nothing else may be missing or extra. */
static bool check_length(struct reader *reader, const struct layout *layout)
{
    size_t count = reader->cells.count - reader->first;
    size_t filled = reader->cells.filled - reader->first;
    size_t least = *field(reader, layout->files) ? layout->count
                   : layout->latencies           ? layout->latencies + HALF_TESTS
                                                 : layout->files;
    if (filled <= layout->count && (filled >= least || count >= layout->count))
        return true;
    TEXT_FORMAT(reader->cause, "this Bonnie++ CSV has %zu fields, not %zu%s", count, layout->count,
                count < layout->count ? "; is it cut off?" : "; has its name a comma?");
    return false;
}

static bool read_row(struct reader *reader, struct pasted_run *run)
{
    const struct layout *layout = choose_layout(reader);
    *run = (struct pasted_run){.settings = {.program = "bonnie++", .per_char = FS_PER_CHAR_STDIO}};
    if (!TEXT_COPY(run->name, field(reader, layout->name)))
        return bad_value(reader, layout->name, "a name of at most 127 bytes");
    if (layout->latencies)
        bonnie_set_version(&run->settings, field(reader, 1));
    if (reader->reordered) {
        TEXT_COPY(reader->cause, "the header above it has Bonnie++'s columns in another order");
        return false;
    }
    if (layout == &layout_1_98 && format_number(reader) != 198)
        return bad_value(reader, 0, "1.98, the newest format known");
    return check_length(reader, layout) && read_big_half(reader, layout, run) &&
           read_small_half(reader, layout, run) &&
           (!layout->latencies || read_latencies(reader, layout, run)) &&
           (*field(reader, layout->size) || *field(reader, layout->files) ||
            bad_value(reader, layout->size, "a size"));
}

/* Whether the cells are meant for a row, so that a failure to read them is worth a word. */
static bool resembles_row(const struct reader *reader)
{
    if (reader->cells.filled < reader->first + 3)
        return false;
    if (starts_with_versions(reader))
        return true;
    if (reader->has_tables && reader->cells.filled - reader->first <= layout_1_03.files)
        return false;
    size_t tests = 0;
    struct pasted_test test;
    struct fs_detail settings;
    for (size_t i = layout_1_03.big; i < layout_1_03.count; i++)
        tests += bonnie_parse_test(field(reader, i), field(reader, i + 1), true, &test);
    if (bonnie_parse_size(field(reader, 1), 0, &settings))
        return tests >= 2;
    return tests >= HALF_TESTS && reader->cells.count - reader->first >= layout_1_03.count;
}

/* In running text, the cell before the first comma holds more than the name. */
static bool is_only_a_name(const char *text)
{
    size_t spaces = 0;
    for (const char *at = text; *at; at++)
        spaces += *at == ' ';
    return spaces == 0 || (spaces < 4 && !strstr(text, ": ") && !strchr(DIGITS "+", *text));
}

/* Finds the row among the cells: a spreadsheet may have blank columns, or a label, before it. */
static bool find_row(struct reader *reader, const char *text)
{
    cells_split(&reader->cells, text, reader->delimiter);
    for (reader->first = 1; reader->first < 4; reader->first++)
        if (starts_with_versions(reader))
            return resembles_row(reader);
    size_t blanks = 0;
    while (blanks < reader->cells.filled && !*cells_at(&reader->cells, blanks))
        blanks++;
    struct fs_detail settings;
    reader->first = blanks;
    /* With no name, the first cell that holds anything is the size or the number of files. */
    if (blanks > 0 && bonnie_parse_size(field(reader, 0), 0, &settings) &&
        !bonnie_parse_size(field(reader, 1), 0, &settings))
        reader->first--;
    else if (blanks >= layout_1_03.files)
        reader->first -= layout_1_03.files;
    return resembles_row(reader);
}

struct text_span {
    char *start;
    size_t length;
};

/* A whole line but for its margins, or one word of it. */
static struct text_span span_at(char *at, bool one_word)
{
    at += strspn(at, " ");
    size_t length = one_word ? strcspn(at, " ") : strlen(at);
    while (length > 0 && at[length - 1] == ' ')
        length--;
    return (struct text_span){at, length};
}

static void add_span(struct buffer *row, struct text_span span)
{
    /* Mail and editors mark where they broke a line; prose puts marks round a row. */
    while (span.length > 0 && strchr("=\\`|.", span.start[span.length - 1]) &&
           !(span.start[span.length - 1] == '.' && span.length > 1 &&
             isdigit((unsigned char)span.start[span.length - 2])))
        span.length--;
    size_t lead = span.length > 0 && span.start[0] == '`';
    buffer_add_bytes(row, span.start + lead, span.length - lead);
}

static size_t count_in(struct text_span span, char wanted)
{
    size_t count = 0;
    for (size_t i = 0; i < span.length; i++)
        count += span.start[i] == wanted;
    return count;
}

/* A spreadsheet keeps a line break within a name, by quoting it. */
static bool ends_within_name(const struct reader *reader, struct text_span span)
{
    return count_in(span, '"') % 2 == 1 && count_in(span, reader->delimiter) <= layout_1_98.name;
}

/*
 * Reads the row that starts at spans[0], joined to as many of the next lines as still make one: a
 * line may be wrapped anywhere, even within its last figure. Gives the number of spans used.
 */
static size_t read_joined(struct reader *reader, size_t line, struct text_span spans[MOST_WRAPS],
                          bool one_word, struct pasted_run *best)
{
    struct buffer row = {0};
    size_t used = 0;
    for (size_t i = 0; i < MOST_WRAPS && spans[i].length <= LONGEST_ROW; i++) {
        struct pasted_run run;
        add_span(&row, spans[i]);
        if (find_row(reader, buffer_text(&row)) && read_row(reader, &run) &&
            (reader->delimiter != ',' || starts_with_versions(reader) || row.data[0] == '"' ||
             is_only_a_name(run.name))) {
            /* The row was whole without these digits, which have joined its last %CPU. */
            if (used > 0 && strspn(spans[i].start, DIGITS ".,") >= spans[i].length &&
                count_in(spans[i], reader->delimiter) == 0) {
                if (run.tests[COUNT_OF(run.tests) - 1].cpu.value >= IMPOSSIBLE_CPU)
                    break;
                run.unusable = MAY_BE_WRAPPED;
            }
            *best = run;
            used = i + 1;
        }
        const char *rest = spans[i].start + spans[i].length;
        if (i + 1 == MOST_WRAPS || line + i + 1 >= reader->paste->lines.count ||
            rest[strspn(rest, " ")])
            break;
        spans[i + 1] = span_at(reader->paste->lines.items[line + i + 1], one_word);
        bool in_name = ends_within_name(reader, (struct text_span){row.data, row.length});
        if (spans[i + 1].length == 0 || (in_name && spans[i + 1].start[0] == '"'))
            break;
        if (in_name)
            buffer_add(&row, " ");
    }
    buffer_free(&row);
    return used;
}

static bool take_row(struct reader *reader, size_t line, struct text_span first, bool one_word)
{
    struct text_span spans[MOST_WRAPS] = {first};
    struct pasted_run run = {0};
    bool may_begin = count_in(first, reader->delimiter) >= 2 ||
                     (!one_word && first.start[0] == '"' && ends_within_name(reader, first));
    size_t used = may_begin ? read_joined(reader, line, spans, one_word, &run) : 0;
    for (size_t i = 0; i < used; i++)
        memset(spans[i].start, ' ', spans[i].length);
    run.line = line + 1;
    if (used > 0)
        pasted_runs_add(reader->runs, &run, reader->paste);
    return used > 0;
}

static void name_if_damaged(struct reader *reader, size_t line, struct text_span span)
{
    if (count_in(span, reader->delimiter) < 2 || span.length > LONGEST_ROW)
        return;
    struct buffer row = {0};
    struct pasted_run run;
    add_span(&row, span);
    if (find_row(reader, buffer_text(&row)) && !read_row(reader, &run)) {
        paste_leave_out(reader->paste, line + 1, "%s", reader->cause);
        memset(span.start, ' ', span.length);
    }
    buffer_free(&row);
}

/* Rows are read by position, since the header of 2.00 does not fit its own rows. */
static bool names_tests_in_order(const char *header)
{
    for (enum test test = TEST_PUTC; test < TEST_COUNT && header; test++) {
        char cpu[32];
        TEXT_FORMAT(cpu, "%s_cpu", test_names[test]);
        header = strstr(header, test_names[test]);
        header = header ? strstr(header + 1, cpu) : NULL;
    }
    return header != NULL;
}

static void read_line(struct reader *reader, size_t line)
{
    char *text = reader->paste->lines.items[line];
    if (strstr(text, "putc_cpu") && strstr(text, "ran_del_cpu"))
        reader->reordered = !names_tests_in_order(text);
    if (take_row(reader, line, span_at(text, false), false))
        return;
    if (reader->delimiter == ',' && strchr(text, ' '))
        for (struct text_span word = span_at(text, true); word.length > 0;
             word = span_at(word.start + word.length, true))
            if (!take_row(reader, line, word, true))
                name_if_damaged(reader, line, word);
    name_if_damaged(reader, line, span_at(text, false));
}

void read_bonnie_csv(struct paste *paste, pasted_runs *runs)
{
    struct reader reader = {.paste = paste, .runs = runs};
    /* Commas come last, since between the other two they are decimal. */
    for (const char *delimiter = "\t;,"; *delimiter; delimiter++) {
        reader.delimiter = *delimiter;
        reader.reordered = false;
        reader.has_tables = paste_has_cell(paste, *delimiter, "%CP");
        for (size_t line = 0; line < paste->lines.count && !paste->over_limit; line++)
            read_line(&reader, line);
    }
    cells_free(&reader.cells);
}
