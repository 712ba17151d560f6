#include "compat/fio/input/fio_data_values.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MOST_ERRNO 4095

struct pattern_writer {
    char *text;
    size_t bytes;
};

static void add_byte(struct pattern_writer *writer, unsigned long byte)
{
    writer->bytes++;
    text_append(writer->text, sizeof(pattern_text), "%02lx", byte & 0xff);
}

/* Of an odd number of digits, the first is a byte by itself. */
static const char *add_hexadecimal(struct pattern_writer *writer, const char *text)
{
    size_t count = 0;
    while (isxdigit((unsigned char)text[count]) && strncasecmp(text + count, "0x", 2) != 0)
        count++;
    for (const char *end = text + count; text < end;) {
        char digits[3] = {*text++};
        if ((end - text) % 2 == 1)
            digits[1] = *text++;
        add_byte(writer, strtoul(digits, NULL, 16));
    }
    return text;
}

/* As few bytes of 32 bits as hold it, lowest first. */
static const char *add_decimal(struct pattern_writer *writer, const char *text)
{
    char *rest;
    long long number = strtoll(text, &rest, 10);
    if (rest == text || number < INT32_MIN || number > INT32_MAX)
        return NULL;
    uint32_t bits = (uint32_t)number;
    do
        add_byte(writer, bits);
    while ((bits >>= 8) != 0);
    return rest;
}

/* Returns what follows the piece, or NULL if it is none. */
static const char *add_piece(struct pattern_writer *writer, const char *text)
{
    if (text_starts_with(text, "%o")) {
        writer->bytes += PATTERN_OFFSET_BYTES;
        text_append(writer->text, sizeof(pattern_text), "%%o");
        return text + 2;
    }
    if (strncasecmp(text, "0x", 2) == 0)
        return isxdigit((unsigned char)text[2]) ? add_hexadecimal(writer, text + 2) : NULL;
    if (*text != '"')
        return add_decimal(writer, text);
    for (text++; *text && *text != '"'; text++)
        add_byte(writer, (unsigned char)*text);
    return *text ? text + 1 : NULL;
}

bool fio_pattern_text(const char *text, pattern_text pattern, struct error *error)
{
    struct pattern_writer writer = {pattern, 0};
    *pattern = '\0';
    if (*text == '\'')
        return FAIL(error, ERROR_USAGE, "not supported: a pattern is not read from a file");
    while (text && *text)
        text = add_piece(&writer, text);
    if (!text || writer.bytes == 0)
        return FAIL(error, ERROR_USAGE,
                    "give 0x and digits, a number of 32 bits, \"text\" in quotes, or %%o");
    return writer.bytes <= MOST_PATTERN_BYTES ||
           FAIL(error, ERROR_USAGE, "a pattern has at most %d bytes", MOST_PATTERN_BYTES);
}

bool fio_parse_pattern(const struct fio_option *option, const char *text, const struct fio_job *job,
                       void *member, struct error *error)
{
    pattern_text pattern;
    (void)option, (void)job;
    *(const char **)member = text;
    return fio_pattern_text(text, pattern, error);
}

/* 0 if it is none. */
static long errno_named(const char *word)
{
#define ROW(name)   \
    {               \
#name, name \
    }
    static const struct {
        const char *name;
        int code;
    } known[] = {ROW(EPERM),     ROW(ENOENT),  ROW(ESRCH),   ROW(EINTR),  ROW(EIO),    ROW(ENXIO),
                 ROW(E2BIG),     ROW(ENOEXEC), ROW(EBADF),   ROW(ECHILD), ROW(EAGAIN), ROW(ENOMEM),
                 ROW(EACCES),    ROW(EFAULT),  ROW(ENOTBLK), ROW(EBUSY),  ROW(EEXIST), ROW(EXDEV),
                 ROW(ENODEV),    ROW(ENOTDIR), ROW(EISDIR),  ROW(EINVAL), ROW(ENFILE), ROW(EMFILE),
                 ROW(ENOTTY),    ROW(ETXTBSY), ROW(EFBIG),   ROW(ENOSPC), ROW(ESPIPE), ROW(EROFS),
                 ROW(EMLINK),    ROW(EPIPE),   ROW(EDOM),    ROW(ERANGE), ROW(EILSEQ), ROW(EDQUOT),
                 ROW(ETIMEDOUT), ROW(ESTALE)};
#undef ROW
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (text_equal(word, known[i].name))
            return known[i].code;
    char *rest;
    long code = strtol(word, &rest, 0);
    return *rest || code < -MOST_ERRNO || code > MOST_ERRNO ? 0 : labs(code);
}

bool fio_parse_errors(const struct fio_option *option, const char *text, const struct fio_job *job,
                      void *member, struct error *error)
{
    errors_text *lists = memset(member, 0, sizeof job->ignore_error);
    (void)option;
    for (size_t list = 0; *text;) {
        char word[FIO_NAME_LIMIT];
        size_t length = strcspn(text, ":,");
        TEXT_FORMAT(word, "%.*s", (int)length, text);
        if (list == COUNT_OF(job->ignore_error))
            return FAIL(error, ERROR_USAGE, "give at most three lists: READ,WRITE,VERIFY");
        if (length > 0 && errno_named(word) == 0)
            return FAIL(error, ERROR_USAGE, "'%s' is no error's name or number", word);
        if (length > 0 &&
            !TEXT_APPEND(lists[list], "%s%ld", *lists[list] ? ":" : "", errno_named(word)))
            return FAIL(error, ERROR_USAGE, "the list is too long");
        list += text[length] == ',';
        text += length + (text[length] != '\0');
    }
    return true;
}
