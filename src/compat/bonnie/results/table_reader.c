/* The tables of Bonnie and Bonnie++, read as a stream of words, so that wrapping does no harm. */
#include "compat/bonnie/results/table_reader.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"

#define ROW_FIGURES (2 * HALF_TESTS)
#define FAST_ROW_FIGURES (ROW_FIGURES - 4) /* -f skips the per-character tests */
#define MOST_NAME_WORDS 5
#define BLANK_COLUMN_WIDTH 10

struct reader {
    struct paste *paste;
    pasted_runs *runs;
    struct pasted_run next;    /* what the lines above the next table have said */
    struct pasted_run heading; /* what every row of this table has in common */
    enum bonnie_half half;
    uint64_t size_unit;      /* of a bare size; 0 where sizes have their own */
    bool in_mib[HALF_TESTS]; /* the column's heading is M/sec */
    bool after_1_98;         /* the last big file's heading was that of 1.98 or later */
    size_t extra_columns;    /* that the heading names after Bonnie's own */
    size_t after;            /* the word after the last heading or row */
};

static const char *word(const struct reader *reader, size_t at)
{
    return paste_word(reader->paste, at)->text;
}

static bool is_bonnie(const struct pasted_run *run)
{
    return text_equal(run->settings.program, "bonnie");
}

static bool is_figure(const char *text)
{
    size_t length = strspn(text, DIGITS ".,");
    return bonnie_is_pluses(text) ||
           (isdigit((unsigned char)*text) &&
            (!text[length] || (strchr("kmg", text[length]) && !text[length + 1])));
}

/* Looks no further than a few rows' worth, which keeps an endless line from taking for ever. */
static size_t figures_on_line(const struct reader *reader, size_t at)
{
    size_t count = 0;
    while (count < 64 * (ROW_FIGURES + 1) - 1 && is_figure(word(reader, at + count)) &&
           paste_same_line(reader->paste, at, at + count))
        count++;
    return count;
}

/* The dashes round a title are not relied on: blogs turn them into other characters. */
static void read_titles(struct reader *reader, size_t at)
{
    if (text_equal(word(reader, at), "Version") && strstr(word(reader, at + 2), "Sequential"))
        bonnie_set_version(&reader->next.settings, word(reader, at + 1));
    if (!strstr(word(reader, at), "Random") || !strstr(word(reader, at + 1), "Create"))
        return;
    for (size_t end = at + 2; end <= at + 2 + MOST_NAME_WORDS; end++)
        if (strstr(word(reader, end), "Create") && strstr(word(reader, end + 1), "Read")) {
            paste_join_words(reader->paste, at + 2, end, reader->next.name);
            break;
        }
}

static bool is_heading(const struct reader *reader, size_t at)
{
    for (size_t i = 0; i < ROW_FIGURES; i += 2)
        if (!strstr(word(reader, at + i), "/sec") ||
            !text_starts_with(word(reader, at + i + 1), "%CP"))
            return false;
    return true;
}

/* The words from `at` to the end of the heading's line, unless a row has run into it. */
static size_t extra_headings(const struct reader *reader, size_t at)
{
    size_t count = 0;
    for (; paste_same_line(reader->paste, at - 1, at + count); count++)
        if (count == ROW_FIGURES || is_figure(word(reader, at + count)))
            return 0;
    return count;
}

static void read_heading(struct reader *reader, size_t at)
{
    const char *before = word(reader, at - 1);
    struct pasted_run *next = &reader->next;
    reader->half = text_starts_with(before, "files") ? HALF_SMALL : HALF_BIG;
    reader->size_unit = text_equal(before, "MB") ? MIB : text_equal(before, "GB") ? GIB : 0;
    for (size_t i = 0; i < HALF_TESTS; i++)
        reader->in_mib[i] = word(reader, at + 2 * i)[0] == 'M';
    if (reader->half == HALF_BIG)
        reader->after_1_98 = text_equal(before, "etc");
    if (reader->half == HALF_SMALL && !next->settings.version[0])
        next->settings = reader->heading.settings;
    TEXT_COPY(next->settings.program,
              text_equal(word(reader, at + 1), "%CPU") ? "bonnie" : "bonnie++");
    if (is_bonnie(next))
        next->settings.per_char = FS_PER_CHAR_STDIO;
    else if (text_equal(before, "etc"))
        next->settings.per_char = FS_PER_CHAR_SYSCALL;
    next->table = reader->heading.table + 1;
    next->of_small_files = reader->half == HALF_SMALL;
    reader->heading = *next;
    *next = (struct pasted_run){0};
    reader->after = at + ROW_FIGURES;
    reader->extra_columns = is_bonnie(&reader->heading) ? extra_headings(reader, reader->after) : 0;
}

static bool has_blank_column_before(const struct reader *reader, size_t at)
{
    const struct word *here = paste_word(reader->paste, at),
                      *before = paste_word(reader->paste, at - 1);
    return here->line == before->line &&
           here->end - strlen(here->text) - before->end >= BLANK_COLUMN_WIDTH;
}

static bool has_blanks_for_per_char(const struct reader *reader, size_t first)
{
    return has_blank_column_before(reader, first) && has_blank_column_before(reader, first + 4);
}

/* The figures after the size at `at`, with those that were wrapped onto later lines. */
static size_t count_figures(const struct reader *reader, size_t at)
{
    size_t count = figures_on_line(reader, at + 1);
    /* Rows run together on one line. Bonnie's decimals would show any shift of its columns. */
    if (count > 2 * ROW_FIGURES &&
        (is_bonnie(&reader->heading) || (count + 1) % (ROW_FIGURES + 1) == 0))
        return ROW_FIGURES;
    if (count == FAST_ROW_FIGURES && has_blanks_for_per_char(reader, at + 1))
        return count;
    for (size_t total = count, more = 1; total < ROW_FIGURES && more > 0;) {
        more = figures_on_line(reader, at + 1 + total);
        total += more;
        if (total == ROW_FIGURES || total == FAST_ROW_FIGURES)
            count = total;
    }
    return count;
}

static bool read_tests(const struct reader *reader, size_t at, size_t count, struct pasted_run *run)
{
    for (size_t i = reader->half * HALF_TESTS; i < (reader->half + 1) * HALF_TESTS; i++) {
        enum test which = (enum test)(TEST_PUTC + i);
        struct pasted_test *test = &run->tests[i];
        if (count == FAST_ROW_FIGURES && fs_test_is_per_char(which))
            continue;
        bool in_mib = which < TEST_SEEKS && reader->in_mib[i];
        bool whole = which != TEST_SEEKS && !in_mib;
        if (!bonnie_parse_test(word(reader, at), word(reader, at + 1), whole, test))
            return false;
        /* A fraction where the program prints none: the columns have shifted. */
        if (!test->too_fast &&
            ((whole && test->rate.step < 1) || (!is_bonnie(run) && test->cpu.step < 1)))
            return false;
        if (in_mib)
            test->rate.value *= 1024;
        at += 2;
    }
    return true;
}

/* Gives the number of latencies on the line at `at`, and takes them if each test has one. */
static size_t read_latencies(struct reader *reader, size_t at, size_t tests, struct pasted_run *run)
{
    uint64_t ns[HALF_TESTS];
    size_t count = 0, taken = 0;
    if (!text_equal(word(reader, at), "Latency"))
        return 0;
    while (count < HALF_TESTS && figure_parse_latency(word(reader, at + 1 + count), &ns[count]))
        count++;
    if (count == 0)
        return 0;
    reader->after = at + 1 + count;
    run->settings.per_char = FS_PER_CHAR_SYSCALL;
    if (count != tests)
        paste_leave_out(reader->paste, paste_word(reader->paste, at)->line,
                        "it has %zu latencies for %zu tests", count, tests);
    for (size_t i = 0; i < COUNT_OF(run->tests) && count == tests && taken < count; i++)
        if (run->tests[i].ran)
            run->tests[i].latency_ns = ns[taken++];
    return count;
}

/* Four tests are a run with -f, or a full row that was cut short. */
static bool surely_skipped_per_char(const struct reader *reader, size_t first, size_t latencies,
                                    const struct pasted_run *run)
{
    const struct pasted_test *seeks = &run->tests[TEST_SEEKS - TEST_PUTC];
    return latencies == FAST_ROW_FIGURES / 2 || (!seeks->too_fast && seeks->rate.step < 1) ||
           has_blanks_for_per_char(reader, first);
}

static void read_name(const struct reader *reader, size_t size_at, struct pasted_run *run)
{
    size_t from = size_at, to = size_at;
    while (from > reader->after && size_at - from <= MOST_NAME_WORDS &&
           paste_same_line(reader->paste, from - 1, size_at))
        from--;
    if (size_at - from > MOST_NAME_WORDS || size_at == reader->after + 1)
        from = size_at - 1;
    if (from < to && text_equal(word(reader, to - 1), "1*"))
        to--;
    paste_join_words(reader->paste, from, to, run->name);
}

/* With the version cut off, the heading above or the usual wrong rates give the program away. */
static bool has_wrong_small_rates(const struct reader *reader, const struct pasted_run *run)
{
    size_t timed = 0, suspect = 0;
    for (size_t i = HALF_TESTS; i < COUNT_OF(run->tests); i++) {
        const struct pasted_test *test = &run->tests[i];
        if (test->too_fast)
            continue;
        timed++;
        suspect += test->rate.value == 0 || test->rate.value == (double)run->settings.files;
    }
    double version = strtod(run->settings.version, NULL);
    return timed > 0 && (version > 0 ? version >= 1.98 : reader->after_1_98 || suspect == timed);
}

/* Whether this word and the next could be one number, as 105 491 could. */
static bool could_be_grouped(const struct reader *reader, size_t at)
{
    const struct word *next = paste_word(reader->paste, at + 1);
    return strlen(word(reader, at)) <= 3 && strlen(next->text) == 3 &&
           strspn(next->text, DIGITS) == 3 && paste_same_line(reader->paste, at, at + 1) &&
           next->end == paste_word(reader->paste, at)->end + 4;
}

/* Grouped thousands pass for a rate and its %CPU, or for Bonnie's size and its first rate. */
static bool has_grouped_digits(const struct reader *reader, size_t at, size_t count)
{
    bool has_ungrouped = false;
    for (size_t i = 1; i < count; i += 2) {
        has_ungrouped |= strspn(word(reader, at + i), DIGITS) > 3;
        /* Only the seekers use much more than one processor. */
        bool seeks = reader->half == HALF_BIG && i + 1 == count;
        if (!seeks && could_be_grouped(reader, at + i) &&
            !text_starts_with(word(reader, at + i + 1), "10"))
            return true;
    }
    if (!is_bonnie(&reader->heading) || at == reader->after ||
        !paste_same_line(reader->paste, at - 1, at) || !is_figure(word(reader, at - 1)))
        return false;
    bool ends_longer_name =
        at > reader->after + 1 && paste_same_line(reader->paste, at - 2, at - 1);
    return (ends_longer_name || !has_ungrouped) &&
           (could_be_grouped(reader, at - 1) || could_be_grouped(reader, at));
}

/* Whether the line below the word at `last` begins with what could be the rest of it. */
static bool may_go_on_below(const struct reader *reader, size_t last, bool run_together)
{
    const struct word *below = paste_word(reader->paste, last + 1);
    const char *then = word(reader, last + 2);
    return below->line == paste_word(reader->paste, last)->line + 1 &&
           !bonnie_is_pluses(word(reader, last)) && strlen(below->text) <= 3 &&
           !below->text[strspn(below->text, DIGITS ".")] &&
           (!paste_same_line(reader->paste, last + 1, last + 2) || text_equal(then, "Latency") ||
            strchr("0.", *below->text) || (run_together && isalpha((unsigned char)*then)));
}

/* A break within one of Bonnie's first figures makes two of it, and the size passes for a name. */
static bool may_be_shifted(const struct reader *reader, size_t at)
{
    return is_bonnie(&reader->heading) && at > reader->after && is_figure(word(reader, at - 1)) &&
           !paste_same_line(reader->paste, at - 1, at + 2);
}

static bool read_row(struct reader *reader, size_t at)
{
    struct pasted_run run = reader->heading;
    bool big = reader->half == HALF_BIG;
    if (!(big ? bonnie_parse_size(word(reader, at), reader->size_unit, &run.settings)
              : bonnie_parse_files(word(reader, at), &run.settings)))
        return false;
    bool wider = figures_on_line(reader, at + 1) == ROW_FIGURES + reader->extra_columns;
    size_t count = wider ? ROW_FIGURES : count_figures(reader, at);
    bool fast = count == FAST_ROW_FIGURES && big && !is_bonnie(&run);
    /* A row of small files has no name, so figures before it belong to some other table. */
    if ((count != ROW_FIGURES && !fast) || !read_tests(reader, at + 1, count, &run) ||
        (!big && at != reader->after && paste_same_line(reader->paste, at - 1, at) &&
         isdigit((unsigned char)*word(reader, at - 1))))
        return false;
    if (big)
        read_name(reader, at, &run);
    if (has_grouped_digits(reader, at, count))
        run.unusable = "its digits may be grouped with spaces, as in 105 491; close them up";
    if (may_be_shifted(reader, at) ||
        may_go_on_below(reader, at + count, paste_same_line(reader->paste, reader->after - 1, at)))
        run.unusable = MAY_BE_WRAPPED;
    run.line = paste_word(reader->paste, at)->line;
    reader->after = at + 1 + count + (wider ? reader->extra_columns : 0);
    size_t latencies = read_latencies(reader, reader->after, count / 2, &run);
    if (fast && !surely_skipped_per_char(reader, at + 1, latencies, &run))
        run.unusable = "it has figures for four tests of six, and nothing shows which";
    if (!big && has_wrong_small_rates(reader, &run))
        run.unusable = "from 1.98 on, Bonnie++'s table has wrong rates for small files; add the "
                       "line of CSV that follows it";
    pasted_runs_add(reader->runs, &run, reader->paste);
    return true;
}

/* Judges words that gave no row by their figures: fewer will do where a row was due. */
static bool name_if_damaged(const struct reader *reader, size_t from, size_t to, bool due)
{
    size_t figures = 0, in_a_row = 0, longest = 0;
    bool marked = false;
    struct fs_detail settings;
    for (size_t i = from; i < to; i++) {
        const char *text = word(reader, i);
        figures += is_figure(text);
        in_a_row = is_figure(text) ? in_a_row + 1 : 0;
        longest = in_a_row > longest ? in_a_row : longest;
        marked |= bonnie_is_pluses(text) || bonnie_parse_size(text, 0, &settings);
    }
    bool headed = reader->heading.table > 0;
    if (!(due && headed && longest >= 2 && 2 * figures >= to - from) &&
        !(marked && longest >= FAST_ROW_FIGURES) && !(headed && longest >= 11 && longest <= 14))
        return false;
    paste_leave_out(reader->paste, paste_word(reader->paste, from)->line, "%s",
                    headed ? "it is not a size and six pairs of rate and %CPU, as its heading says"
                           : "it looks like a row of Bonnie++'s, but has no heading above it");
    /* It keeps its place, or the rows below would be matched to the wrong rows of small files. */
    struct pasted_run gap = reader->heading;
    gap.dropped = true;
    if (headed && due && figures >= HALF_TESTS)
        pasted_runs_add(reader->runs, &gap, reader->paste);
    return true;
}

void read_bonnie_tables(struct paste *paste, pasted_runs *runs)
{
    struct reader reader = {.paste = paste, .runs = runs};
    size_t unread = 0;
    for (size_t at = 0; at < paste->words.count && !paste->over_limit;) {
        read_titles(&reader, at);
        if (is_heading(&reader, at)) {
            name_if_damaged(&reader, unread, at, false);
            read_heading(&reader, at);
            unread = at = reader.after;
        } else if (reader.heading.table && read_row(&reader, at)) {
            name_if_damaged(&reader, unread, at, false);
            unread = at = reader.after;
        } else if (paste_same_line(paste, at, at + 1)) {
            at++;
        } else {
            if (name_if_damaged(&reader, unread, ++at, unread == reader.after))
                reader.after = at;
            unread = at;
        }
    }
}
