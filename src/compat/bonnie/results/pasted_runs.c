#include "compat/bonnie/results/pasted_runs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "import/reader.h"

void pasted_runs_add(pasted_runs *runs, const struct pasted_run *run, struct paste *paste)
{
    if (runs->count < READ_MOST_ENTRIES)
        *LIST_ADD(*runs) = *run;
    else
        paste->over_limit = true;
}

bool bonnie_is_pluses(const char *text)
{
    /* A spreadsheet marks it as text, or takes it for a formula. */
    text += *text == '\'' || *text == '=';
    return strlen(text) >= 3 && text[strspn(text, "+")] == '\0';
}

static bool parse_rate(const char *text, bool whole, struct figure *rate)
{
    static const char *const units[] = {"k", "m", "g", NULL};
    size_t length = strlen(text);
    int unit = length > 1 ? text_index(units, text + length - 1) : -1;
    if (unit < 0)
        return figure_parse(text, whole, rate);
    char number[24];
    if (!TEXT_FORMAT(number, "%.*s", (int)length - 1, text) || !figure_parse(number, false, rate))
        return false;
    rate->value *= pow(1024, unit);
    rate->step *= pow(1024, unit);
    return true;
}

bool bonnie_parse_test(const char *rate, const char *cpu, bool whole, struct pasted_test *test)
{
    *test = (struct pasted_test){.ran = true, .too_fast = bonnie_is_pluses(rate)};
    if (test->too_fast)
        return bonnie_is_pluses(cpu);
    return parse_rate(rate, whole, &test->rate) && figure_parse(cpu, false, &test->cpu) &&
           test->cpu.value < 10000;
}

/* Moves the text up to a separator into `part`, and steps over the separator. */
static const char *take_part(const char *text, const char *separators, char part[ID_LIMIT])
{
    size_t length = strcspn(text, separators);
    text_format(part, ID_LIMIT, "%.*s", (int)length, text);
    return text + length + (text[length] != '\0');
}

static bool parse_amount(const char *text, uint64_t most, uint64_t *amount)
{
    struct error ignored;
    *amount = 0;
    return !*text || (parse_size(text, amount, &ignored) && *amount <= most);
}

static bool is_digits(const char *text)
{
    return *text && text[strspn(text, DIGITS)] == '\0';
}

bool bonnie_parse_size(const char *text, uint64_t unit, struct fs_detail *settings)
{
    char size[ID_LIMIT], chunk[ID_LIMIT], seekers[ID_LIMIT];
    uint64_t volumes = 1, chunk_bytes, seeker_count;
    if (*text < '0' || *text > '9')
        return false;
    /* SuSE's Bonnie prints volumes*size. */
    if (strchr(text, '*')) {
        text = take_part(text, "*", size);
        if (!parse_amount(size, 1000, &volumes))
            return false;
    }
    text = take_part(take_part(take_part(text, ":", size), ":", chunk), ":", seekers);
    bool bare = is_digits(size);
    if (!*size || (bare ? unit == 0 : !strchr("KMGT", size[strlen(size) - 1])) ||
        !parse_amount(size, bare ? MIB * 4 : GIB * MIB, &settings->file_bytes) ||
        !parse_amount(chunk, UINT32_MAX, &chunk_bytes) ||
        !parse_amount(seekers, UINT32_MAX, &seeker_count) ||
        !parse_amount(text, UINT32_MAX, &settings->seeks))
        return false;
    settings->file_bytes *= volumes * (bare ? unit : 1);
    settings->chunk_bytes = (uint32_t)chunk_bytes;
    settings->seekers = (uint32_t)seeker_count;
    return true;
}

bool bonnie_parse_files(const char *text, struct fs_detail *settings)
{
    static const char *const kinds[] = {"", "link", "symlink", NULL};
    char sizes[ID_LIMIT], count[ID_LIMIT], max[ID_LIMIT];
    uint64_t directories;
    text = take_part(text, "/", sizes);
    const char *min = take_part(take_part(sizes, ":", count), ":", max);
    int kind = text_index(kinds, max);
    if (!is_digits(count) || !parse_amount(count, UINT32_MAX, &settings->files) ||
        !parse_amount(kind < 0 ? max : "", UINT32_MAX, &settings->file_max_bytes) ||
        !parse_amount(min, UINT32_MAX, &settings->file_min_bytes) ||
        !parse_amount(text, UINT32_MAX, &directories))
        return false;
    settings->files *= 1024;
    settings->file_kind = kind < 0 ? FS_REGULAR_FILES : (enum fs_file_kind)kind;
    settings->directories = directories ? (uint32_t)directories : 1;
    return true;
}

void bonnie_set_version(struct fs_detail *settings, const char *version)
{
    TEXT_COPY(settings->version, version);
    char *comma = strchr(settings->version, ',');
    if (comma)
        *comma = '.';
    double number = strtod(settings->version, NULL);
    if (number > 0)
        settings->per_char = number < 1.9 ? FS_PER_CHAR_STDIO : FS_PER_CHAR_SYSCALL;
}
