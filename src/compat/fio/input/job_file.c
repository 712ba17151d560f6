#include "compat/fio/input/job_file.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/encoding.h"
#include "compat/fio/input/fio_arithmetic.h"
#include "compat/fio/input/fio_values.h"
#include "platform/files/files.h"
#include "platform/host.h"

#define MOST_BYTES MIB /* of all files together */
#define MOST_FILES 1024
#define MOST_INCLUDE_DEPTH 8

struct source {
    struct fio_reader *reader;
    const char *path;
    const struct source *parent; /* that includes it */
    unsigned depth;
    struct stat node;
    bool in_section;
    char where[PATH_LIMIT + 32];
};

static bool parse_text(struct source *source, const struct buffer *bytes, struct error *error);

static char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t end = strlen(text); end > 0 && isspace((unsigned char)text[end - 1]); end--)
        text[end - 1] = '\0';
    return text;
}

/* Gives the length of the keyword that the text begins with, or 0. */
static size_t add_keyword(const char *text, struct buffer *value)
{
    static const char *const keywords[] = {"$pagesize", "$ncpus", "$mb_memory"};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (text_starts_with(text, keywords[i])) {
            struct host_facts host;
            host_describe(&host);
            const uint64_t numbers[] = {(uint64_t)sysconf(_SC_PAGESIZE), host.cpus,
                                        host.memory_bytes / MIB};
            buffer_format(value, "%" PRIu64, numbers[i]);
            return strlen(keywords[i]);
        }
    return 0;
}

static bool add_variable(const char **text, struct buffer *value, struct error *error)
{
    char name[128];
    size_t length = strcspn(*text + 2, "}");
    if (!(*text)[2 + length])
        return FAIL(error, ERROR_USAGE, "${ has no closing }");
    TEXT_FORMAT(name, "%.*s", (int)length, *text + 2);
    const char *found = getenv(name);
    if (!found)
        return FAIL(error, ERROR_USAGE, "the variable %s is not set in the environment", name);
    buffer_add(value, found);
    *text += length + 3;
    return true;
}

static bool expand(const char *text, struct buffer *value, struct error *error)
{
    bool has_keyword = false;
    buffer_add(value, "");
    while (*text && value->length < FIO_VALUE_LIMIT) {
        size_t keyword = add_keyword(text, value);
        has_keyword |= keyword > 0;
        if (keyword > 0)
            text += keyword;
        else if (!text_starts_with(text, "${"))
            buffer_add_bytes(value, text++, 1);
        else if (!add_variable(&text, value, error))
            return false;
    }
    if (has_keyword && !*text)
        fio_calculate(value);
    return true;
}

static bool parse_option(const struct source *source, char *line, struct error *error)
{
    char *equals = strchr(line, '=');
    if (!equals)
        return fio_reader_add(source->reader, line, NULL, source->where, error);
    struct buffer value = {0};
    *equals = '\0';
    const char *name = trim(line);
    bool ok = expand(trim(equals + 1), &value, error);
    if (!ok)
        error_prefix(error, "%s%.100s: ", source->where, name);
    ok = ok && fio_reader_add(source->reader, name, value.data, source->where, error);
    buffer_free(&value);
    return ok;
}

static bool load(struct source *source, struct buffer *text, struct error *error)
{
    struct fio_reader *reader = source->reader;
    if (source->depth > MOST_INCLUDE_DEPTH)
        return FAIL(error, ERROR_USAGE, "includes nest more than %d deep", MOST_INCLUDE_DEPTH);
    if (stat(source->path, &source->node) == 0)
        for (const struct source *outer = source->parent; outer; outer = outer->parent)
            if (outer->node.st_dev == source->node.st_dev &&
                outer->node.st_ino == source->node.st_ino)
                return FAIL(error, ERROR_USAGE, "%s includes itself", source->path);
    if (!file_read(source->path, MOST_BYTES, text, error))
        return false;
    reader->bytes += text->length;
    *LIST_ADD(reader->set->files) = fio_keep(reader->set, source->path);
    return (reader->bytes <= MOST_BYTES && reader->set->files.count <= MOST_FILES) ||
           FAIL(error, ERROR_USAGE, "the job files pass the limit of %s or %d files in all",
                size_label(MOST_BYTES).text, MOST_FILES);
}

/* As in fio, it is looked for in the working directory, and then beside the file that names it. */
static bool include(const struct source *parent, const char *name, struct error *error)
{
    struct buffer path = {0}, text = {0};
    if (name[0] != '/' && access(name, F_OK) != 0)
        buffer_add_bytes(&path, parent->path,
                         (size_t)(text_base_name(parent->path) - parent->path));
    buffer_add(&path, name);
    struct source source = {.reader = parent->reader,
                            .path = path.data,
                            .parent = parent,
                            .depth = parent->depth + 1,
                            .in_section = true};
    bool ok = load(&source, &text, error);
    if (!ok)
        error_prefix(error, "%sinclude: ", parent->where);
    ok = ok && parse_text(&source, &text, error);
    buffer_free(&path);
    buffer_free(&text);
    return ok;
}

static bool parse_heading(struct source *source, char *line, struct error *error)
{
    size_t length = strlen(line);
    if (source->parent)
        return FAIL(error, ERROR_USAGE, "%san included file may not begin a section",
                    source->where);
    if (line[length - 1] != ']' || length == 2)
        return FAIL(error, ERROR_USAGE, "%sa section begins with [NAME]", source->where);
    line[length - 1] = '\0';
    source->in_section = true;
    return fio_reader_begin_section(source->reader, line + 1, source->where, error);
}

static bool parse_line(struct source *source, char *line, struct error *error)
{
    line[strcspn(line, ";#")] = '\0';
    line = trim(line);
    if (*line == '[')
        return parse_heading(source, line, error);
    if (!*line || source->reader->skipped)
        return true;
    if (!source->in_section)
        return FAIL(error, ERROR_USAGE, "%s'%.60s' stands before the first [section]",
                    source->where, line);
    if (text_starts_with(line, "include") && isspace((unsigned char)line[strlen("include")]))
        return include(source, trim(line + strlen("include")), error);
    return parse_option(source, line, error);
}

static bool parse_text(struct source *source, const struct buffer *bytes, struct error *error)
{
    struct buffer text = {0};
    bool ok =
        text_from_bytes(bytes->data, bytes->length, &text, error) &&
        (strlen(text.data) == text.length ||
         FAIL(error, ERROR_USAGE,
              "it holds NUL bytes; if it is UTF-16 with no byte order mark, save it as UTF-8"));
    if (!ok)
        error_prefix(error, "cannot read %s as a job file: ", source->path);
    char *rest = text.data;
    for (unsigned number = 1; ok && rest; number++) {
        TEXT_FORMAT(source->where, "%s:%u: ", source->path, number);
        ok = parse_line(source, strsep(&rest, "\n"), error);
    }
    buffer_free(&text);
    return ok;
}

static bool parse_file(struct source *source, const struct buffer *text, struct error *error)
{
    struct fio_reader *reader = source->reader;
    bool ok = parse_text(source, text, error) && fio_reader_end_section(reader, error);
    fio_job_defaults(&reader->defaults);
    reader->after_file = true;
    return ok;
}

bool job_file_parse(struct fio_reader *reader, const char *path, const struct buffer *text,
                    struct error *error)
{
    return parse_file(&(struct source){.reader = reader, .path = path}, text, error);
}

bool job_file_read(struct fio_reader *reader, const char *path, struct error *error)
{
    struct source source = {.reader = reader, .path = path};
    struct buffer text = {0};
    bool ok = load(&source, &text, error) && parse_file(&source, &text, error);
    buffer_free(&text);
    return ok;
}

bool job_file_recognise(const char *path)
{
    const char *extension = strrchr(text_base_name(path), '.');
    struct stat node;
    return extension && text_equal(extension, ".fio") && stat(path, &node) == 0 &&
           S_ISREG(node.st_mode) && (uint64_t)node.st_size <= MOST_BYTES;
}
