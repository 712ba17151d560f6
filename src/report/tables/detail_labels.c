/* Names the rows that a detail is true of. */
#include <inttypes.h>

#include "report/tables/details.h"

#define MOST_NAMED 8
#define MOST_POINTS_NAMED 2

/* In the order that they are tried. */
enum naming { BY_TEST, BY_ID, BY_TEST_AND_ID, BY_MIX, BY_POINT, NAMINGS };

struct name {
    char text[ID_LIMIT + LOAD_NAME_LIMIT + 80];
};

static struct name name_of(const struct result *row, enum naming naming)
{
    struct name name;
    TEXT_COPY(name.text, naming == BY_ID ? row->id
                         : *row->load    ? row->load
                                         : test_names[row->test]);
    /* A test's name alone stands for its rows without their total. */
    if (naming >= BY_TEST_AND_ID || (naming == BY_TEST && row->total))
        TEXT_APPEND(name.text, " %s", row->id);
    if (row->job.load.workers == 0 || test_is_fs(row->test))
        return name;
    if (naming >= BY_MIX && row->test == TEST_MX)
        TEXT_APPEND(name.text, " --mix %" PRIu32, mix_pct(row->job.load.mix, IO_READ));
    if (naming == BY_POINT)
        TEXT_APPEND(name.text, " %s", load_label(&row->job).text);
    return name;
}

/* Returns whether these names take in no other rows. `row_counts` counts all rows by name. */
static bool name_rows(struct detail *detail, enum naming naming, struct string_map *row_counts)
{
    struct string_map seen = {0};
    size_t covered = 0, most = naming == BY_POINT ? MOST_POINTS_NAMED : MOST_NAMED;
    buffer_free(&detail->sentence);
    FOR_EACH_ROW (row, detail->rows) {
        struct name name = name_of(row, naming);
        if ((*string_map_at(&seen, "%s", name.text))++ > 0)
            continue;
        covered += *string_map_at(row_counts, "%s", name.text);
        if (seen.count <= most)
            PHRASE(&detail->sentence, "%s", name.text);
    }
    if (seen.count > most)
        buffer_format(&detail->sentence, " and %zu more", seen.count - most);
    string_map_free(&seen);
    return covered == detail->rows.count;
}

void details_name_rows(detail_list *details, const row_list *all)
{
    struct string_map row_counts[NAMINGS] = {{0}};
    for (enum naming naming = 0; naming < NAMINGS; naming++)
        FOR_EACH_ROW (row, *all)
            ++*string_map_at(&row_counts[naming], "%s", name_of(row, naming).text);
    FOR_EACH (struct detail, detail, *details) {
        for (enum naming naming = 0; naming < NAMINGS && !detail->names_its_rows; naming++)
            if (name_rows(detail, naming, &row_counts[naming]))
                break;
        buffer_format(&detail->sentence, "%s%s", detail->names_its_rows ? "" : ": ",
                      detail->text.data);
    }
    for (enum naming naming = 0; naming < NAMINGS; naming++)
        string_map_free(&row_counts[naming]);
}
