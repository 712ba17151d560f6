/* Lays a table out for a terminal. */
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/string_map.h"
#include "report/text/paragraphs.h"

#define NARROWEST_TEXT 6
#define ROOMY_TEXT 16

struct alias {
    struct buffer full, brief;
};

struct grid {
    struct table *table;
    size_t columns;
    size_t widths[TABLE_MOST_COLUMNS];
    size_t gap;
    LIST(struct alias) aliases;
    struct string_map numbers; /* of the aliases, from 1, by width and ID */
    struct string_map taken;   /* the IDs and the aliases */
};

static size_t grid_width(const struct grid *grid)
{
    size_t width = 0;
    for (size_t i = 0; i < grid->columns; i++)
        if (grid->widths[i] > 0)
            width += grid->widths[i] + (width > 0 ? grid->gap : 0);
    return width;
}

static struct grid measure(struct table *table)
{
    struct grid grid = {.table = table, .columns = strlen(table->layout), .gap = 2};
    for (size_t i = 0; i < table->cells.count; i++) {
        size_t *width = &grid.widths[i % grid.columns];
        *width = (size_t)max_u64(*width, text_width(table->cells.items[i].text.data));
    }
    return grid;
}

/* Takes from the widest column of text until the table fits, or none is wider than `least`. */
static void narrow(struct grid *grid, size_t least)
{
    while (grid_width(grid) > TEXT_COLUMNS) {
        size_t *widest = NULL;
        for (size_t i = 0; i < grid->columns; i++)
            if (strchr("it", grid->table->layout[i]) &&
                grid->widths[i] > (widest ? *widest : least))
                widest = &grid->widths[i];
        if (!widest)
            return;
        --*widest;
    }
}

static void fit(struct grid *grid)
{
    struct grid tight = *grid;
    tight.gap = 1;
    if (grid_width(grid) > TEXT_COLUMNS && grid_width(&tight) <= TEXT_COLUMNS) {
        *grid = tight;
        return;
    }
    narrow(grid, ROOMY_TEXT);
    if (grid_width(grid) > TEXT_COLUMNS)
        grid->gap = 1;
    narrow(grid, NARROWEST_TEXT);
}

static struct buffer head_and_tail(const char *text, size_t width, const char *tail)
{
    struct buffer brief = {0};
    size_t room = width - (size_t)min_u64(width, text_width(tail) + 1);
    buffer_add_bytes(&brief, text, text_fitting(text, room));
    buffer_format(&brief, "~%s", tail);
    return brief;
}

/* Keeps both ends, since serial numbers differ at the last; numbers the IDs that still clash. */
static const char *alias_of(struct grid *grid, const char *id, size_t width)
{
    size_t *number = string_map_at(&grid->numbers, "%zu %s", width, id);
    if (*number > 0)
        return grid->aliases.items[*number - 1].brief.data;
    *number = grid->aliases.count + 1;
    const char *tail = id;
    while (text_width(tail) > width / 2)
        utf8_next(&tail);
    struct buffer brief = head_and_tail(id, width, tail);
    for (size_t suffix = *number; (*string_map_at(&grid->taken, "%s", brief.data))++ > 0;
         suffix++) {
        struct label mark;
        TEXT_FORMAT(mark.text, "#%zu", suffix);
        buffer_free(&brief);
        brief = head_and_tail(id, width, mark.text);
    }
    struct alias *alias = LIST_ADD(grid->aliases);
    buffer_add(&alias->full, id);
    alias->brief = brief;
    return brief.data;
}

static void write_cell(struct grid *grid, size_t index, size_t column,
                       const struct report_style *style, struct buffer *out)
{
    const struct cell *cell = &grid->table->cells.items[index];
    size_t width = grid->widths[column];
    char kind = grid->table->layout[column];
    const char *text = cell->text.data;
    struct buffer cut = {0};
    if (text_width(text) > width && kind == 'i' && index >= grid->columns) {
        text = alias_of(grid, text, width);
    } else if (text_width(text) > width) {
        cut = head_and_tail(text, width, "");
        text = cut.data;
    }
    size_t padding = width - (size_t)min_u64(width, text_width(text));
    buffer_add_repeated(out, " ", kind == 'r' ? padding : 0);
    text_toned(out, style, index < grid->columns ? TONE_STRONG : cell->tone, text);
    buffer_add_repeated(out, " ", (kind == 'r' ? 0 : padding) + (width > 0 ? grid->gap : 0));
    buffer_free(&cut);
}

static void write_grid(struct grid *grid, const struct report_style *style, struct buffer *out)
{
    size_t count = grid->table->cells.count, columns = (size_t)max_u64(grid->columns, 1);
    for (size_t i = 0; i < count; i++)
        if (grid->table->layout[i % columns] == 'i')
            ++*string_map_at(&grid->taken, "%s", grid->table->cells.items[i].text.data);
    for (size_t i = 0; count > grid->columns && i < count; i++) {
        if (grid->table->cells.items[i].starts_group && i > grid->columns)
            text_gap(out);
        size_t column = i % columns;
        write_cell(grid, i, column, style, out);
        if (column + 1 == columns || i + 1 == count)
            text_end_line(out);
    }
    if (grid->aliases.count > 0)
        text_gap(out);
    FOR_EACH (struct alias, alias, grid->aliases) {
        text_item(out, style, TONE_PLAIN, alias->brief.data, 2, "= %s", alias->full.data);
        buffer_free(&alias->full);
        buffer_free(&alias->brief);
    }
    free(grid->aliases.items);
    string_map_free(&grid->numbers);
    string_map_free(&grid->taken);
    table_free(grid->table);
}

void text_table(struct table *table, const struct report_style *style, struct buffer *out)
{
    struct grid grid = measure(table);
    fit(&grid);
    write_grid(&grid, style, out);
}

void text_table_in_full(struct table *table, const struct report_style *style, struct buffer *out)
{
    struct grid grid = measure(table);
    write_grid(&grid, style, out);
}
