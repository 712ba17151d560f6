#include "import/paste.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "import/cells.h"
#include "import/reader.h"

/* The length of what shows as a space or as nothing: a web page's spaces, a terminal's colours. */
static size_t blank_length(const char *at, bool *shows)
{
    static const char *const spaces[] = {"\xc2\xa0", "\xe2\x80\x87", "\xe2\x80\xaf", "&nbsp;",
                                         "\f"};
    *shows = true;
    for (size_t i = 0; i < COUNT_OF(spaces); i++)
        if (*at == spaces[i][0] && text_starts_with(at, spaces[i]))
            return strlen(spaces[i]);
    *shows = false;
    if (at[0] != '\033' || at[1] != '[')
        return 0;
    size_t length = 2 + strspn(at + 2, DIGITS ";");
    return at[length] == 'm' || at[length] == 'K' ? length + 1 : 0;
}

static void plain_spaces(char *text)
{
    char *to = text;
    while (*text) {
        bool shows;
        size_t length = blank_length(text, &shows);
        if (length == 0)
            *to++ = *text++;
        else if (shows)
            *to++ = ' ';
        text += length;
    }
    *to = '\0';
}

/* ">", or initials before one as in "AB>", or a comment's or a margin's mark. */
static size_t quote_length(const char *at)
{
    if (*at && strchr("#:|", *at) && at[1] == ' ')
        return 1;
    if (text_starts_with(at, "&gt;"))
        return strlen("&gt;");
    size_t initials = 0;
    while (initials < 8 && isalpha((unsigned char)at[initials]))
        initials++;
    return at[initials] == '>' && (initials == 0 || strchr(" >", at[initials + 1])) ? initials + 1
                                                                                    : 0;
}

static void blank_quoting(char *line)
{
    line += *line == '"';
    for (size_t length = 1; length > 0; line += length) {
        line += strspn(line, " ");
        length = quote_length(line);
        memset(line, ' ', length);
    }
}

void paste_split_lines(struct paste *paste, char *text)
{
    plain_spaces(text);
    while (text) {
        char *end = strchr(text, '\n');
        if (end)
            *end++ = '\0';
        blank_quoting(text);
        *LIST_ADD(paste->lines) = text;
        text = end;
    }
}

bool paste_has_cell(const struct paste *paste, char delimiter, const char *heading)
{
    for (size_t i = 0; i < paste->lines.count; i++)
        for (const char *at = paste->lines.items[i]; (at = strchr(at, delimiter)) != NULL; at++)
            if (text_starts_with(at + 1 + strspn(at + 1, " \""), heading))
                return true;
    return false;
}

static void split_line(struct paste *paste, size_t index, const char *separators)
{
    char *line = paste->lines.items[index];
    /* A spreadsheet pads every line to its widest. */
    for (size_t end = strlen(line); end > 0 && strchr(", ", line[end - 1]); end--)
        line[end - 1] = '\0';
    for (char *at = line + strspn(line, separators); *at; at += strspn(at, separators)) {
        char *end = at + strcspn(at, separators);
        *LIST_ADD(paste->words) = (struct word){at, (uint32_t)index + 1, (uint32_t)(end - line)};
        at = *end ? end + 1 : end;
        *end = '\0';
    }
}

/* A cell that is one figure, such as 41 207, must stay one word. */
static void close_up_thousands(char *line, char delimiter)
{
    for (char *at = line; *at; at += *at == delimiter) {
        char cell[32], *end = at + strcspn(at, (char[]){delimiter, '\0'});
        struct figure figure;
        at += strspn(at, " \"");
        int length = (int)(end - at);
        while (length > 0 && strchr(" \"", at[length - 1]))
            length--;
        if (TEXT_FORMAT(cell, "%.*s", length, at) && figure_parse(cell, true, &figure))
            for (char *space; (space = memchr(at, ' ', (size_t)length)) != NULL; length--) {
                memmove(at + 1, at, (size_t)(space - at));
                *at++ = ' ';
            }
        at = end;
    }
}

static bool has_table_in_cells(const struct paste *paste, char delimiter,
                               const char *const *headings)
{
    while (*headings && !paste_has_cell(paste, delimiter, *headings))
        headings++;
    return *headings != NULL;
}

void paste_split_words(struct paste *paste, const char *const *headings)
{
    for (const char *delimiter = CELL_DELIMITERS; *delimiter; delimiter++)
        if (has_table_in_cells(paste, *delimiter, headings))
            for (size_t i = 0; i < paste->lines.count; i++)
                close_up_thousands(paste->lines.items[i], *delimiter);
    bool commas = has_table_in_cells(paste, ',', headings);
    for (size_t i = 0; i < paste->lines.count; i++)
        split_line(paste, i, commas ? " \t;|\"`," : " \t;|\"`");
}

void paste_free(struct paste *paste)
{
    free(paste->lines.items);
    free(paste->words.items);
}

const struct word *paste_word(const struct paste *paste, size_t index)
{
    static const struct word none = {.text = ""};
    return index < paste->words.count ? &paste->words.items[index] : &none;
}

bool paste_same_line(const struct paste *paste, size_t a, size_t b)
{
    return paste_word(paste, a)->line == paste_word(paste, b)->line;
}

void paste_join_words(const struct paste *paste, size_t from, size_t to, char id[ID_LIMIT])
{
    struct buffer joined = {0};
    for (size_t i = from; i < to; i++)
        buffer_format(&joined, "%s%s", i > from ? " " : "", paste_word(paste, i)->text);
    text_copy(id, ID_LIMIT, buffer_text(&joined));
    buffer_free(&joined);
}

void paste_leave_out(struct paste *paste, size_t line, const char *format, ...)
{
    paste->over_limit |= paste->left_out >= READ_MOST_RESULTS;
    if (paste->left_out++ >= READ_MOST_LEFT_OUT)
        return;
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    char note[sizeof paste->first_left_out];
    TEXT_FORMAT(note, "line %zu is left out: %s", line, cause);
    message_add(&paste->document->notes, "%s: %s", paste->name, note);
    if (paste->left_out == 1)
        TEXT_COPY(paste->first_left_out, note);
}

void paste_take_result(struct paste *paste, struct result *result)
{
    if (paste->document->results.count < READ_MOST_RESULTS)
        document_take_result(paste->document, result);
    else
        paste->over_limit = true;
    result_free(result);
}
