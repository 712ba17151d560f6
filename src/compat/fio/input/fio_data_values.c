#include "compat/fio/input/fio_data_values.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "platform/files/files.h"

#define MOST_ERRNO 4095

struct pattern_writer {
    char *text;
    size_t bytes;
    struct fio_job_set *set; /* or NULL */
    struct error failure;    /* of reading a file */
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

/* As few bytes of 32 bits as hold it, lowest first. A last 0 before an x begins the next piece. */
static const char *add_decimal(struct pattern_writer *writer, const char *text)
{
    char *rest;
    long long number = strtoll(text, &rest, 10);
    if (rest > text + 1 && strncasecmp(rest - 1, "0x", 2) == 0 &&
        isdigit((unsigned char)rest[-2])) {
        number /= 10;
        rest--;
    }
    if (rest == text || number < INT32_MIN || number > INT32_MAX)
        return NULL;
    uint32_t bits = (uint32_t)number;
    do
        add_byte(writer, bits);
    while ((bits >>= 8) != 0);
    return rest;
}

/* So that no job and no output may write to it. */
static void list_file(struct fio_job_set *set, const char *path)
{
    FOR_EACH (const char *, listed, set->files)
        if (text_equal(*listed, path))
            return;
    *LIST_ADD(set->files) = fio_keep(set, path);
}

/* It is read for each job, so it must give the same bytes every time. */
static bool read_pattern(const char *path, struct buffer *bytes, struct error *error)
{
    struct stat node;
    if (text_equal(path, "-") || (stat(path, &node) == 0 && S_ISFIFO(node.st_mode)))
        return FAIL(error, ERROR_USAGE, "a pattern cannot come from a pipe");
    return file_read(path, MOST_PATTERN_BYTES, bytes, error) &&
           (bytes->length > 0 || FAIL(error, ERROR_USAGE, "%s is empty", path));
}

static const char *add_file(struct pattern_writer *writer, const char *text)
{
    const char *end = strchr(text, '\'');
    struct buffer path = {0}, bytes = {0};
    if (!end)
        return NULL;
    buffer_add_bytes(&path, text, (size_t)(end - text));
    bool ok = read_pattern(buffer_text(&path), &bytes, &writer->failure);
    for (size_t i = 0; ok && i < bytes.length; i++)
        add_byte(writer, (unsigned char)bytes.data[i]);
    if (ok && writer->set)
        list_file(writer->set, path.data);
    buffer_free(&path);
    buffer_free(&bytes);
    return ok ? end + 1 : NULL;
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
    if (*text == '\'')
        return add_file(writer, text + 1);
    if (*text != '"')
        return add_decimal(writer, text);
    for (text++; *text && *text != '"'; text++)
        add_byte(writer, (unsigned char)*text);
    return *text ? text + 1 : NULL;
}

bool fio_pattern_text(const char *text, pattern_text pattern, struct fio_job_set *set,
                      struct error *error)
{
    struct pattern_writer writer = {.text = pattern, .set = set};
    *pattern = '\0';
    while (text && *text)
        text = add_piece(&writer, text);
    if (writer.failure.class) {
        *error = writer.failure;
        return false;
    }
    if (!text || writer.bytes == 0)
        return FAIL(
            error, ERROR_USAGE,
            "give 0x and digits, a number of 32 bits, \"text\" in quotes, a 'file', or %%o");
    return writer.bytes <= MOST_PATTERN_BYTES ||
           FAIL(error, ERROR_USAGE, "a pattern has at most %d bytes", MOST_PATTERN_BYTES);
}

bool fio_parse_pattern(const struct fio_option *option, const char *text, const struct fio_job *job,
                       void *member, struct error *error)
{
    pattern_text pattern;
    (void)option, (void)job;
    *(const char **)member = text;
    return fio_pattern_text(text, pattern, NULL, error);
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
