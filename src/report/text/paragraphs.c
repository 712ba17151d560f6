#include "report/text/paragraphs.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/arith.h"

#define PARAGRAPH_MOST 8192

struct code_range {
    uint32_t first, last;
};

/* Not wcwidth(): the output must not depend on the locale. */
static size_t code_point_width(uint32_t code_point)
{
    static const struct code_range none[] = {
        {0x300, 0x36f},   {0x1ab0, 0x1aff}, {0x1dc0, 0x1dff}, {0x200b, 0x200d},
        {0x20d0, 0x20ff}, {0x3099, 0x309a}, {0xfe00, 0xfe0f}, {0xfe20, 0xfe2f},
    };
    static const struct code_range wide[] = {
        {0x1100, 0x115f}, {0x2e80, 0xa4cf},   {0xac00, 0xd7a3},
        {0xf900, 0xfaff}, {0xfe30, 0xfe6f},   {0xff00, 0xff60},
        {0xffe0, 0xffe6}, {0x1f300, 0x1faff}, {0x20000, 0x3fffd},
    };
    if (code_point >= ' ' && code_point <= '~')
        return 1;
    if (code_point_steers(code_point))
        return code_point < 0x100 ? strlen("\\x1b") : strlen("\\u202e");
    for (size_t i = 0; i < COUNT_OF(none); i++)
        if (code_point >= none[i].first && code_point <= none[i].last)
            return 0;
    for (size_t i = 0; i < COUNT_OF(wide); i++)
        if (code_point >= wide[i].first && code_point <= wide[i].last)
            return 2;
    return 1;
}

size_t text_width(const char *text)
{
    size_t width = 0;
    while (*text)
        width += code_point_width(utf8_next(&text));
    return width;
}

size_t text_fitting(const char *text, size_t columns)
{
    const char *end = text;
    for (const char *next = text; *next; end = next) {
        size_t width = code_point_width(utf8_next(&next));
        if (width > columns)
            break;
        columns -= width;
    }
    return (size_t)(end - text);
}

void text_toned(struct buffer *out, const struct report_style *style, enum tone tone,
                const char *text)
{
    static const char *const codes[] = {"", "1", "2", "32", "33", "1;31"};
    bool coloured = style->colour && tone != TONE_PLAIN && *text;
    if (coloured)
        buffer_format(out, "\033[%sm", codes[tone]);
    buffer_add_visible(out, text);
    if (coloured)
        buffer_add(out, "\033[0m");
}

void text_gap(struct buffer *out)
{
    if (out->length >= 2 && out->data[out->length - 2] != '\n')
        buffer_add(out, "\n");
}

/* Goes on from column `at`. Only a word too long for a whole line is broken. */
static void wrap(struct buffer *out, const struct report_style *style, enum tone tone, size_t at,
                 size_t hang, const char *text)
{
    do {
        size_t length = text_fitting(text, TEXT_COLUMNS - at), last_space = length;
        while (text[length] && last_space > 0 && text[last_space] != ' ')
            last_space--;
        if (last_space > 0 || at > hang)
            length = last_space;
        struct buffer line = {0};
        buffer_add_bytes(&line, text, length);
        text_toned(out, style, tone, line.data);
        buffer_free(&line);
        text_end_line(out);
        text += length + strspn(text + length, " ");
        at = hang;
        buffer_add_repeated(out, " ", *text ? hang : 0);
    } while (*text);
}

void text_end_line(struct buffer *out)
{
    while (out->length > 0 && out->data[out->length - 1] == ' ')
        out->length--;
    buffer_add(out, "\n");
}

#define FORMAT_ARGUMENTS(array, format)                     \
    do {                                                    \
        va_list arguments;                                  \
        va_start(arguments, format);                        \
        vsnprintf(array, sizeof(array), format, arguments); \
        va_end(arguments);                                  \
    } while (0)

void text_heading(struct buffer *out, const struct report_style *style, const char *format, ...)
{
    char text[PARAGRAPH_MOST];
    FORMAT_ARGUMENTS(text, format);
    text_gap(out);
    wrap(out, style, TONE_STRONG, 0, 0, text);
}

void text_paragraph(struct buffer *out, size_t indent, const char *format, ...)
{
    char text[PARAGRAPH_MOST];
    FORMAT_ARGUMENTS(text, format);
    text_item(out, &(struct report_style){0}, TONE_PLAIN, "", indent, "%s", text);
}

void text_item(struct buffer *out, const struct report_style *style, enum tone tone,
               const char *label, size_t hang, const char *format, ...)
{
    char text[PARAGRAPH_MOST];
    FORMAT_ARGUMENTS(text, format);
    hang = (size_t)min_u64(hang, TEXT_COLUMNS / 2);
    size_t width = text_width(label);
    if (width >= TEXT_COLUMNS) {
        wrap(out, style, tone, 0, 0, label);
        width = 0;
    } else {
        text_toned(out, style, tone, label);
    }
    size_t at = (size_t)max_u64(hang, width + (width > 0));
    buffer_add_repeated(out, " ", at - width);
    wrap(out, style, TONE_PLAIN, at, hang, text);
}

void text_facts(fact_list *facts, size_t hang, const struct report_style *style, struct buffer *out)
{
    FOR_EACH (const struct fact, fact, *facts)
        if (fact->text.length > 0 && !fact->page_only)
            text_item(out, style, fact->tone, fact->label, hang, "%s", fact->text.data);
    facts_free(facts);
}

struct bar text_bar(double share, size_t columns)
{
    static const char *const eighths[] = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    struct bar bar = {""};
    columns = (size_t)min_u64(columns, TEXT_BAR_MOST);
    size_t left = share > 0 ? (size_t)fmax(1, round(fmin(share, 1) * 8 * (double)columns)) : 0;
    for (size_t i = 0; i < columns; i++) {
        size_t part = (size_t)min_u64(left, 8);
        TEXT_APPEND(bar.text, "%s", eighths[part]);
        left -= part;
    }
    return bar;
}
