#include "compat/bonnie/results/reader.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "compat/bonnie/results/csv_reader.h"
#include "compat/bonnie/results/pasted_runs.h"
#include "compat/bonnie/results/table_reader.h"
#include "import/merge.h"

static bool has_half(const struct pasted_run *run, enum bonnie_half half)
{
    return !run->dropped && run->tests[(half + 1) * HALF_TESTS - 1].ran;
}

static bool figures_agree(struct figure a, struct figure b)
{
    return fabs(a.value - b.value) < fmax(a.step, b.step);
}

static bool tests_agree(const struct pasted_test *a, const struct pasted_test *b, bool by_rate)
{
    if (a->ran != b->ran || a->too_fast != b->too_fast ||
        (a->latency_ns && b->latency_ns && a->latency_ns != b->latency_ns))
        return false;
    return !a->ran || a->too_fast ||
           (figures_agree(a->cpu, b->cpu) && (!by_rate || figures_agree(a->rate, b->rate)));
}

static bool halves_agree(const struct pasted_run *a, const struct pasted_run *b,
                         enum bonnie_half half)
{
    bool by_rate = half == HALF_BIG || !a->unusable;
    for (size_t i = half * HALF_TESTS; i < (half + 1) * HALF_TESTS; i++)
        if (!tests_agree(&a->tests[i], &b->tests[i], by_rate))
            return false;
    return true;
}

/* The CSV has the whole name, every digit and the right rates, so it stands for its table. */
static void prefer_csv(pasted_runs *runs, struct pasted_run *row)
{
    enum bonnie_half half = has_half(row, HALF_BIG) ? HALF_BIG : HALF_SMALL;
    FOR_EACH (struct pasted_run, csv, *runs) {
        if (csv->table || csv->unusable || !halves_agree(row, csv, half))
            continue;
        if (!csv->settings.version[0])
            TEXT_COPY(csv->settings.version, row->settings.version);
        row->dropped = true;
    }
}

static void join_halves(struct pasted_run *big, struct pasted_run *small)
{
    if (!has_half(big, HALF_BIG) || !has_half(small, HALF_SMALL) ||
        strncmp(big->name, small->name, (size_t)min_u64(strlen(big->name), strlen(small->name))) !=
            0)
        return;
    if (strlen(small->name) > strlen(big->name))
        TEXT_COPY(big->name, small->name);
    memcpy(big->tests + HALF_TESTS, small->tests + HALF_TESTS, sizeof big->tests / 2);
    big->settings.files = small->settings.files;
    big->settings.file_kind = small->settings.file_kind;
    big->settings.file_max_bytes = small->settings.file_max_bytes;
    big->settings.file_min_bytes = small->settings.file_min_bytes;
    big->settings.directories = small->settings.directories;
    small->dropped = true;
}

static size_t table_rows(const pasted_runs *runs, size_t first)
{
    size_t count = 0;
    while (first + count < runs->count &&
           runs->items[first + count].table == runs->items[first].table)
        count++;
    return count;
}

/* Rows of small files have no names: they go with the table above only if it has as many. */
static void join_tables(struct paste *paste, pasted_runs *runs)
{
    for (size_t first = 0, count; first < runs->count; first += count) {
        count = table_rows(runs, first);
        struct pasted_run *above = &runs->items[first], *below = above + count;
        size_t count_below = table_rows(runs, first + count);
        if (!above->table || above->of_small_files || count_below == 0 ||
            below->table != above->table + 1)
            continue;
        for (size_t i = 0; i < count_below; i++) {
            if (count == count_below && above[i].tests[HALF_TESTS - 1].ran) {
                join_halves(&above[i], &below[i]);
            } else if (has_half(&below[i], HALF_SMALL) && !below[i].name[0]) {
                paste_leave_out(paste, below[i].line,
                                "nothing shows which of the runs above it is of");
                below[i].dropped = true;
            }
        }
    }
}

/* A reply quotes the run again, and a copy must not pass for a second sample. */
static bool repeats_earlier(const pasted_runs *runs, const struct pasted_run *run)
{
    for (const struct pasted_run *earlier = runs->items; earlier < run; earlier++)
        if (!earlier->dropped && text_equal(earlier->name, run->name) &&
            earlier->settings.file_bytes == run->settings.file_bytes &&
            earlier->settings.files == run->settings.files &&
            halves_agree(earlier, run, HALF_BIG) && halves_agree(earlier, run, HALF_SMALL)) {
            return true;
        }
    return false;
}

static void add_rows(struct paste *paste, const struct pasted_run *run)
{
    for (size_t i = 0; i < COUNT_OF(run->tests); i++) {
        const struct pasted_test *test = &run->tests[i];
        if (!test->ran)
            continue;
        struct result result;
        result_init(&result, (enum test)(TEST_PUTC + i), run->name);
        result.complete = true;
        result.fs = run->settings;
        result.fs.too_fast = test->too_fast;
        if (!fs_test_is_per_char(result.test))
            result.fs.per_char = FS_PER_CHAR_NONE;
        if (!test->too_fast) {
            *(fs_test_counts_operations(result.test) ? &result.iops : &result.kib_per_s) =
                test->rate.value;
            result.total_pct = test->cpu.value;
        }
        result.latency_ns.max = test->latency_ns;
        paste_take_result(paste, &result);
    }
}

static int by_line(const void *a, const void *b)
{
    const struct pasted_run *first = a, *second = b;
    if (first->line != second->line)
        return first->line < second->line ? -1 : 1;
    return first->settings.run < second->settings.run ? -1 : 1;
}

static void put_in_order(pasted_runs *runs)
{
    /* Runs that share a line keep the order in which they were found. */
    for (size_t i = 0; i < runs->count; i++)
        runs->items[i].settings.run = (uint32_t)i;
    if (runs->count > 1)
        qsort(runs->items, runs->count, sizeof *runs->items, by_line);
}

/* Counts each run once, however often the text shows it. */
static void add_results(struct paste *paste, pasted_runs *runs)
{
    FOR_EACH (struct pasted_run, run, *runs) {
        if (run->table && !run->dropped)
            prefer_csv(runs, run);
        if (run->unusable && !run->dropped)
            paste_leave_out(paste, run->line, "%s", run->unusable);
        run->dropped |= run->unusable != NULL;
    }
    join_tables(paste, runs);
    put_in_order(runs);
    FOR_EACH (struct pasted_run, run, *runs) {
        if (!run->name[0])
            read_file_label(text_base_name(paste->name), run->name);
        if (!run->dropped && repeats_earlier(runs, run)) {
            paste_leave_out(paste, run->line, "it repeats an earlier run figure for figure");
            run->dropped = true;
        }
        run->settings.run = 1;
        for (const struct pasted_run *earlier = runs->items; earlier < run; earlier++)
            run->settings.run += !earlier->dropped && text_equal(earlier->name, run->name);
        if (!run->dropped)
            add_rows(paste, run);
    }
}

static void read_csv(void *runs, struct paste *paste)
{
    read_bonnie_csv(paste, runs);
}

static void read_tables(void *state, struct paste *paste)
{
    pasted_runs *runs = state;
    read_bonnie_tables(paste, runs);
    if (!paste->over_limit)
        add_results(paste, runs);
    free(runs->items);
}

const struct result_reader bonnie_result_reader = {
    .program = "Bonnie, Bonnie++",
    .state_size = sizeof(pasted_runs),
    .read_csv = read_csv,
    .read_tables = read_tables,
    .table_heading = "%CP",
};
