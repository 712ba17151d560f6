/* A static program on NetBSD can load no converter, not even one from UTF-8 to itself. */
#include <errno.h>
#include <iconv.h>

#include "base/encoding.h"
#include "check.h"

iconv_t iconv_open(const char *tocode, const char *fromcode)
{
    (void)tocode;
    (void)fromcode;
    errno = EINVAL;
    return (iconv_t)-1;
}

static void utf8_needs_none(void)
{
    static const char bytes[] = "\xef\xbb\xbf[j]\r\nfilename=caf\xc3\xa9 \xe9\r\n";
    struct buffer text = {0};
    if (CHECK(text_from_bytes(bytes, sizeof bytes - 1, &text, &(struct error){0})))
        CHECK_TEXT(text.data, "[j]\nfilename=caf\xc3\xa9 \xe9\n");
    buffer_free(&text);
}

static void utf16_is_refused_by_name(void)
{
    struct buffer text = {0};
    struct error error = {0};
    CHECK(!text_from_bytes("\xff\xfej\0", 4, &text, &error));
    CHECK_CONTAINS(error.message, "it is in UTF-16LE");
    buffer_free(&text);
}

int main(void)
{
    RUN(utf8_needs_none);
    RUN(utf16_is_refused_by_name);
    return check_summary();
}
