#include "base/encoding.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

#define UTF8_MARK "\xef\xbb\xbf"
#define UTF8_REPLACEMENT "\xef\xbf\xbd"
#define DOS_END_OF_FILE '\x1a'

struct encoding {
    const char *name;
    size_t unit;
    const char *mark; /* one unit */
};

/* NULL for UTF-8. */
static const struct encoding *marked_encoding(const void *bytes, size_t length)
{
    static const struct encoding wide[] = {{"UTF-32LE", 4, "\xff\xfe\0\0"},
                                           {"UTF-32BE", 4, "\0\0\xfe\xff"},
                                           {"UTF-16LE", 2, "\xff\xfe"},
                                           {"UTF-16BE", 2, "\xfe\xff"}};
    for (size_t i = 0; i < COUNT_OF(wide); i++)
        if (length >= wide[i].unit && memcmp(bytes, wide[i].mark, wide[i].unit) == 0)
            return &wide[i];
    return NULL;
}

static bool convert(const struct encoding *from, const char *in, size_t left, struct buffer *text,
                    struct error *error)
{
    iconv_t converter = iconv_open("UTF-8", from->name);
    if ((intptr_t)converter == -1)
        return FAIL(error, ERROR_USAGE,
                    "it is in %s, which this build's C library cannot convert; save it as UTF-8",
                    from->name);
    while (left >= from->unit) {
        char chunk[4096], *out = chunk;
        size_t room = sizeof chunk;
        /* Systems differ on whether the input is const. */
        bool stray =
            iconv(converter, (void *)&in, &left, &out, &room) == (size_t)-1 && errno != E2BIG;
        buffer_add_bytes(text, chunk, sizeof chunk - room);
        if (stray && left >= from->unit) {
            buffer_add(text, UTF8_REPLACEMENT);
            in += from->unit;
            left -= from->unit;
        }
    }
    iconv_close(converter);
    return true;
}

/* Files that were joined with cat have a mark at the start of each. */
static void tidy_lines(struct buffer *text)
{
    char *to = text->data;
    const char *end = to + text->length;
    if (end > to && end[-1] == DOS_END_OF_FILE)
        end--;
    for (const char *at = text->data; at < end;)
        if ((to == text->data || to[-1] == '\n') && text_starts_with(at, UTF8_MARK)) {
            at += strlen(UTF8_MARK);
        } else if (*at == '\r') {
            at += at[1] == '\n' ? 2 : 1;
            *to++ = '\n';
        } else {
            *to++ = *at++;
        }
    *to = '\0';
    text->length = (size_t)(to - text->data);
}

bool text_from_bytes(const void *bytes, size_t length, struct buffer *text, struct error *error)
{
    const struct encoding *encoding = marked_encoding(bytes, length);
    buffer_add(text, "");
    if (!encoding)
        buffer_add_bytes(text, bytes, length);
    else if (!convert(encoding, bytes, length, text, error))
        return false;
    tidy_lines(text);
    return true;
}
