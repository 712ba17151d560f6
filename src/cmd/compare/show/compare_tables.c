#include "cmd/compare/show/compare_tables.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "report/tables/details.h"

enum tone comparison_tone(enum comparison_verdict verdict)
{
    static const enum tone tones[] = {
        [COMPARED_UNCLEAR] = TONE_WARN,
        [COMPARED_SAME] = TONE_STRONG,
        [COMPARED_FASTER] = TONE_GOOD,
        [COMPARED_SLOWER] = TONE_BAD,
    };
    return tones[verdict];
}

struct buffer comparisons_legend(const struct document *document)
{
    const struct comparison *first = comparisons_of(document).items;
    struct label basis = comparison_basis_label(first);
    bool intervals = false, alike = true, one_confidence = true;
    FOR_EACH (const struct comparison, comparison, comparisons_of(document)) {
        intervals |= comparison->basis != BASIS_SINGLE_RUN;
        alike &= text_equal(comparison_basis_label(comparison).text, basis.text);
        one_confidence &= comparison->confidence == first->confidence;
    }
    struct buffer legend = {0};
    buffer_add(&legend, "Ratios are to the baseline");
    if (alike)
        buffer_format(&legend, ", from %s", basis.text);
    if (!intervals)
        buffer_add(&legend, ". An interval needs --repeat, several runs of each, or live rounds");
    else if (one_confidence && first->confidence > 0.951)
        buffer_format(&legend, ", with 95%% intervals that hold together (%.4g%% each)",
                      100 * first->confidence);
    else
        buffer_add(&legend, ", with 95% intervals");
    buffer_add(&legend, ".");
    return legend;
}

bool share_baseline(const struct comparison *a, const struct comparison *b)
{
    return result_keys_equal(comparison_key(a), comparison_key(b)) &&
           text_equal(a->baseline, b->baseline);
}

/* Saved sweeps are compared point by point, and a point is a part of the key. */
static bool has_points(const struct document *document)
{
    FOR_EACH (const struct comparison, comparison, comparisons_of(document))
        if (strstr(comparison->variant, "-c "))
            return true;
    return false;
}

static const struct comparison *comparison_of(const struct csv *csv, const struct result *result)
{
    const struct comparison *found = NULL;
    FOR_EACH (const struct comparison, comparison, comparisons_of(csv->document))
        if (comparison_has_row(comparison, comparison->id, result))
            found = comparison;
    return found;
}

static void estimate_cells(struct csv *csv, const char *name, const struct estimate *estimate)
{
    bool known = estimate && estimate->ratio > 0;
    if (csv_start_cell(csv, name, "_ratio") && known)
        buffer_add_number(csv->out, estimate->ratio);
    if (csv_start_cell(csv, name, "_low") && known)
        buffer_add_number(csv->out, estimate->low);
    if (csv_start_cell(csv, name, "_high") && known)
        buffer_add_number(csv->out, estimate->high);
}

static void comparison_cells(struct csv *csv, const struct result *result, enum csv_stretch stretch)
{
    const struct comparison *found = comparison_of(csv, result);
    if (stretch == CSV_AFTER_FIGURES) {
        estimate_cells(csv, "read_p99", found ? &found->read_p99 : NULL);
        estimate_cells(csv, "write_p99", found ? &found->write_p99 : NULL);
    }
    if (stretch != CSV_AFTER_PROMISES)
        return;
    csv_member_cells(csv, "", &comparison_schema, found,
                     "baseline ratio low high verdict basis confidence rounds_needed");
    estimate_cells(csv, "p99", found ? &found->p99 : NULL);
    estimate_cells(csv, "cpu_per_io", found ? &found->cpu_per_io : NULL);
}

const struct view compare_view = {
    .command = "compare",
    .title = "Storage comparison",
    .section = &comparison_section,
    .text = text_compare,
    .in_text = POSITION_BELOW_ROWS,
    .html = html_comparisons,
    .in_page = POSITION_ABOVE_ROWS,
    .has_intervals = true,
    .has_points = has_points,
    .result_cells = comparison_cells,
};
