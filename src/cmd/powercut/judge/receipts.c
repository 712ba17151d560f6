#include "cmd/powercut/judge/receipts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"

#define VERSION "1"
#define BLANKS " \t"
#define MOST_WORDS 15
#define RECEIPT_WORDS 5
#define CHECKSUM_DIGITS 8
#define SHORTEST_RECEIPT (sizeof "ack 0 0 0 01234567\n" - 1)

struct words {
    struct receipt_line line;
    const char *word[MOST_WORDS + 1];
    size_t count;
    const char *start, *end; /* of them all, in the text */
};

/* Keyed by the run, so that neither a torn line nor another run's passes for a receipt. */
static uint32_t checksum(uint64_t run, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        run = random_scramble(run + GOLDEN_GAMMA) ^ numbers[i];
    return (uint32_t)(random_scramble(run) >> 32);
}

struct receipt_line receipts_heading(const struct write_plan *plan)
{
    const uint64_t numbers[] = {plan->offset, plan->records, plan->record, plan->workers,
                                plan->dsync};
    struct receipt_line line;
    TEXT_FORMAT(line.text,
                RECEIPTS_MAGIC " " VERSION " run %016" PRIx64 " offset %" PRIu64 " records %" PRIu64
                               " bytes %" PRIu64 " workers %" PRIu64 " dsync %d %08" PRIx32 "\n",
                plan->run, plan->offset, plan->records, plan->record, plan->workers, plan->dsync,
                checksum(plan->run, numbers, COUNT_OF(numbers)));
    return line;
}

struct receipt_line receipt_for(const struct write_plan *plan, struct mark mark, uint32_t ms)
{
    const uint64_t numbers[] = {mark.kind, mark.write, mark.settled, ms};
    struct receipt_line line;
    TEXT_FORMAT(line.text, "%s %" PRIu32 " %" PRIu32 " %" PRIu32 " %08" PRIx32 "\n",
                mark.kind == MARK_END ? "end" : "ack", mark.write, mark.write - mark.settled, ms,
                checksum(plan->run, numbers, COUNT_OF(numbers)));
    return line;
}

static void split(const char *text, size_t length, struct words *words)
{
    size_t indent = (size_t)min_u64(strspn(text, BLANKS), length);
    size_t kept = (size_t)min_u64(length - indent, sizeof words->line.text - 1);
    char *rest;
    memcpy(words->line.text, text + indent, kept);
    words->line.text[kept] = '\0';
    words->count = 0;
    words->start = words->end = text + indent;
    for (char *word = strtok_r(words->line.text, BLANKS, &rest); word && words->count <= MOST_WORDS;
         word = strtok_r(NULL, BLANKS, &rest)) {
        words->word[words->count++] = word;
        words->end = words->start + (word - words->line.text) + strlen(word);
    }
}

static uint64_t number_at(const struct words *words, size_t index, int base)
{
    return index < words->count ? strtoull(words->word[index], NULL, base) : 0;
}

/* A line is good if writing what was read from it gives the same words, with no room for more. */
static bool spells(const struct words *words, struct receipt_line line)
{
    struct words wanted;
    if ((size_t)(words->end - words->start) + 1 >= strlen(line.text) + SHORTEST_RECEIPT)
        return false;
    split(line.text, strcspn(line.text, "\n"), &wanted);
    for (size_t i = 0; i < wanted.count; i++)
        if (words->count != wanted.count || !text_equal(words->word[i], wanted.word[i]))
            return false;
    return true;
}

static bool take_heading(const struct words *words, struct receipts *receipts)
{
    struct write_plan plan = {.run = number_at(words, 3, 16),
                              .offset = number_at(words, 5, 10),
                              .records = number_at(words, 7, 10),
                              .record = number_at(words, 9, 10),
                              .workers = number_at(words, 11, 10),
                              .dsync = number_at(words, 13, 10) != 0};
    if (!plan_is_valid(&plan) || !spells(words, receipts_heading(&plan)))
        return false;
    free(receipts->list.items);
    memset(receipts, 0, sizeof *receipts);
    receipts->headed = true;
    receipts->plan = plan;
    return true;
}

static bool take_receipt(const struct words *words, struct receipts *receipts)
{
    uint64_t write = number_at(words, 1, 10), lag = number_at(words, 2, 10);
    uint32_t ms = (uint32_t)number_at(words, 3, 10);
    struct mark mark = {text_equal(words->word[0], "end") ? MARK_END : MARK_WRITE, (uint32_t)write,
                        (uint32_t)(write - lag)};
    if (!receipts->headed || write > PLAN_MOST_WRITES || lag > write || lag >= PLAN_MOST_LAG ||
        !spells(words, receipt_for(&receipts->plan, mark, ms)))
        return false;
    receipts->settled = (uint32_t)max_u64(receipts->settled, mark.settled);
    if (mark.kind == MARK_END)
        receipts->ended = true;
    else
        *LIST_ADD(receipts->list) = (struct receipt){mark.write, ms};
    return true;
}

/* The gap begins with the newline of the good line before it. */
static void add_damage(struct receipts *receipts, const char *gap, const char *end)
{
    receipts->damaged_gaps++;
    receipts->damaged_bytes += (size_t)(end - gap) - (*gap == '\n');
}

/* Blanks are damage too, if a receipt would fit in them. */
static bool is_damage(const char *gap, const char *end)
{
    size_t length = (size_t)(end - gap);
    return length >= SHORTEST_RECEIPT || strspn(gap, BLANKS "\n") < length;
}

/* The start of a receipt, and nothing else. */
static bool is_cut_short(const char *line, const char *end)
{
    struct words words;
    size_t length = (size_t)(end - line);
    if (strspn(line, "kn " DIGITS "abcdef") < length || strstr(line, "  "))
        return false;
    split(line, length, &words);
    return (text_starts_with(line, "ack ") || text_starts_with(line, "end ")) &&
           (words.count < RECEIPT_WORDS ||
            (words.count == RECEIPT_WORDS &&
             strlen(words.word[RECEIPT_WORDS - 1]) < CHECKSUM_DIGITS));
}

/*
 * Each worker has one write under way. So of as many receipts as there are workers, one is of a
 * write that began after all the receipts before them were sent, and has a greater number.
 */
static void bound_missing(struct receipts *receipts, size_t after_damage)
{
    if (receipts->list.count - after_damage < receipts->plan.workers)
        receipts->missing_below = UINT64_MAX;
    else
        for (size_t i = after_damage; i < after_damage + receipts->plan.workers; i++)
            receipts->missing_below =
                max_u64(receipts->missing_below, receipts->list.items[i].write);
}

/*
 * Whatever follows the last good line may lie where receipts were. Writes are numbered in turn, and
 * only those that other workers had under way can be skipped, so its length bounds their numbers.
 */
static void take_rest(const char *gap, const char *end, struct receipts *receipts)
{
    struct mark earliest = {MARK_WRITE, receipts->settled, receipts->settled};
    uint64_t room = (size_t)(end - gap) / strlen(receipt_for(&receipts->plan, earliest, 0).text);
    uint64_t next = receipts->settled;
    if (room == 0 || (*gap == '\n' && is_cut_short(gap + 1, end)))
        return;
    add_damage(receipts, gap, end);
    FOR_EACH (const struct receipt, receipt, receipts->list)
        next = max_u64(next, (uint64_t)receipt->write + 1);
    receipts->missing_below =
        max_u64(receipts->missing_below, next + room + receipts->plan.workers - 1);
}

/* A NUL ends a line, as a newline does. */
static void take_lines(const char *at, const char *end, struct receipts *receipts)
{
    const char *gap = at; /* what follows the last good line's words */
    size_t after_damage = 0;
    for (size_t length; at < end; at += length + 1) {
        struct words words;
        size_t listed = receipts->list.count;
        length = strcspn(at, "\n");
        split(at, length, &words);
        if (words.count > 0 && take_receipt(&words, receipts)) {
            if (is_damage(gap, words.start)) {
                add_damage(receipts, gap, words.start);
                after_damage = listed;
            }
            gap = words.end;
        } else if (take_heading(&words, receipts)) {
            gap = words.end;
        }
    }
    if (receipts->damaged_gaps > 0)
        bound_missing(receipts, after_damage);
    if (receipts->headed)
        take_rest(gap, end, receipts);
}

static bool explain_no_heading(const char *text, const char *end, struct error *error)
{
    const char *heading = NULL;
    bool has_receipts = false;
    for (const char *at = text; at < end && !heading; at += strlen(at) + 1) {
        heading = strstr(at, RECEIPTS_MAGIC " ");
        has_receipts |= strstr(at, "\nack ") != NULL;
    }
    if (!heading && !has_receipts)
        return FAIL(error, ERROR_USAGE,
                    "it is not a file of receipts, whose first line starts with " RECEIPTS_MAGIC);
    return FAIL(error, ERROR_USAGE, "its first line is %s",
                !heading || text_starts_with(heading, RECEIPTS_MAGIC " " VERSION " ")
                    ? "damaged"
                    : "of a version that this rawio does not know");
}

/* The file ends within its first line, and is too short to have held more. */
static bool is_torn_heading(const char *start, size_t file_length)
{
    size_t length = strlen(start);
    return file_length < min_u64(length + SHORTEST_RECEIPT, sizeof(struct receipt_line)) &&
           !strchr(start, '\n') &&
           strncmp(start, RECEIPTS_MAGIC, (size_t)min_u64(length, strlen(RECEIPTS_MAGIC))) == 0;
}

bool receipts_parse(const struct buffer *text, struct receipts *receipts, struct error *error)
{
    const char *start = buffer_text(text), *end = start + text->length;
    start += strspn(start, BLANKS "\n");
    take_lines(start, end, receipts);
    return receipts->headed || is_torn_heading(start, text->length) ||
           explain_no_heading(start, end, error);
}
