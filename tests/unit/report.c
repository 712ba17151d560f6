/* The writers on documents of absurd numbers, and the pieces that they are made of. */
#include <stdlib.h>

#include "base/schema_field.h"
#include "check.h"
#include "cli/commands.h"
#include "cmd/sweep/knee.h"
#include "report/html/axis.h"
#include "report/html/html.h"
#include "report/text/paragraphs.h"

#define DOCUMENTS 150

static size_t pick(size_t choices)
{
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + 1;
    return (size_t)(state >> 33) % choices;
}

#define ONE_OF(array) ((array)[pick(COUNT_OF(array))])

static const double figures[] = {0, 1, 0.5, 1000, -1, 5e-324, 1e-12, 9e18, 1.7e308, -1.7e308, NAN};
static const uint64_t counts[] = {0, 0, 1, 1, 4096, 10000000, UINT64_C(1) << 63, UINT64_MAX};
static const char *const texts[] = {"", "a", "a", "<x>", "\033[2J", "\xff\xfe"};

static void scramble(const struct schema *schema, void *object)
{
    FOR_EACH_FIELD (field, schema) {
        void *member = (char *)object + field->offset;
        size_t names = 1;
        switch (field->type) {
        case FIELD_BOOL:
            *(bool *)member = pick(2);
            break;
        case FIELD_U32:
            *(uint32_t *)member = (uint32_t)ONE_OF(counts);
            break;
        case FIELD_U64:
            *(uint64_t *)member = ONE_OF(counts);
            break;
        case FIELD_DOUBLE:
            *(double *)member = ONE_OF(figures);
            break;
        case FIELD_TEXT:
            text_copy(member, field->size, ONE_OF(texts));
            break;
        case FIELD_BUFFER:
            buffer_add(member, ONE_OF(texts));
            break;
        case FIELD_ENUM:
            while (field->names[names])
                names++;
            *(unsigned *)member = (unsigned)(pick(2) * pick(names));
            break;
        case FIELD_OBJECT:
            scramble(field->schema, member);
            break;
        case FIELD_SHARED:
            if (pick(4) == 0) {
                struct layer top = {0};
                scramble(field->schema, &top);
                *(const void **)member = schema_share(field->schema, &top);
            }
            break;
        case FIELD_LIST:
            /* A tree must die out. */
            for (size_t items = pick(2) * pick(field->schema == schema ? 4 : 10); items > 0;
                 items--)
                scramble(field->schema, any_list_add(member, field->schema->size));
        }
    }
}

/* Chance alone would seldom put a result on a knee's curve. */
static void tie_knees_to_results(struct document *document)
{
    for (size_t i = 0; i < knees_of(document).count && i < document->results.count; i++) {
        struct knee *knee = &knees_of(document).items[i];
        const struct result *row = &document->results.items[i];
        knee->test = row->test;
        knee->mix = row->job.load.mix;
        knee->record_min = row->job.record_min;
        knee->record_max = row->job.record_max;
        knee->workers = row->workers;
        knee->depth = row->depth;
        TEXT_COPY(knee->id, row->id);
    }
}

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0, length = strlen(part);
    for (; *text; text++)
        count += *text == *part && strncmp(text, part, length) == 0;
    return count;
}

static void check_page(const char *page)
{
    static const char *const pairs[][2] = {
        {"<svg", "</svg>"}, {"<div", "</div>"}, {"<table", "</table>"}, {"<section", "</section>"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        CHECK_EQUAL(occurrences(page, pairs[i][0]), occurrences(page, pairs[i][1]));
    CHECK(!strstr(page, "<x>"));
    CHECK(!strstr(page, "nan"));
    CHECK(!strstr(page, "'inf") && !strstr(page, "=inf"));
    CHECK(!strstr(page, "width='-"));
}

static void absurd_documents_are_written_safely(void)
{
    struct report_style style = {.terminal = true, .verbose = true, .standalone = true};
    for (int i = 0; i < DOCUMENTS; i++) {
        struct document *document = memory_zeroed(1, sizeof *document);
        scramble(&document_schema, document);
        tie_knees_to_results(document);
        for (enum format format = FORMAT_TEXT; format <= FORMAT_HTML; format++) {
            struct buffer out = {0};
            report_write(document, format, &style, &out);
            CHECK(out.length < MIB * 4);
            CHECK(!strpbrk(buffer_text(&out), "\033\xff"));
            if (format == FORMAT_HTML)
                check_page(out.data);
            buffer_free(&out);
        }
        document_free(document);
        free(document);
    }
}

static void an_axis_holds_its_values_in_order(void)
{
    for (int i = 0; i < 4000; i++) {
        struct axis axis = {.scale = (enum scale)pick(SCALE_NINES), .tight = pick(2)};
        double low = pow(1.5, (double)pick(60)), high = low * pow(1.1, (double)(1 + pick(150)));
        axis_include(&axis, low);
        axis_include(&axis, high);
        axis_settle(&axis, 6);
        CHECK(axis.low <= low * 1.001 && axis.high >= high * (1 - 1e-9));
        CHECK(axis_share(&axis, low) < axis_share(&axis, high));
        CHECK(axis.tick_count >= 2 && axis.tick_count <= 8);
    }
}

static void ticks_are_round_in_their_unit(void)
{
    struct axis axis = {.scale = SCALE_RATE};
    axis_include(&axis, 230.0 * MIB);
    axis_settle(&axis, 6);
    CHECK_TEXT(axis.unit, "MiB/s");
    CHECK_TEXT(axis.ticks[axis.tick_count - 1].label.text, "250");
    CHECK_NEAR(axis_share(&axis, 125.0 * MIB), 0.5, 1e-9);
}

static void markup_escapes_every_string(void)
{
    struct buffer out = {0};
    html(&out, "<p a='%s' x=%f>%zu%%", "'<&\n", 1 / 3.0, (size_t)7);
    CHECK_TEXT(out.data, "<p a='&#39;&#60;&#38;\\x0a' x=0.33>7%");
    buffer_free(&out);
}

static void colour_is_only_by_request(void)
{
    struct buffer out = {0};
    text_item(&out, &(struct report_style){0}, TONE_BAD, "a", 3, "b");
    text_item(&out, &(struct report_style){.colour = true}, TONE_GOOD, "a", 3, "b");
    CHECK_TEXT(out.data, "a  b\n\033[32ma\033[0m  b\n");
    buffer_free(&out);
}

static void bars_are_to_scale(void)
{
    CHECK_TEXT(text_bar(0.625, 4).text, "██▌ ");
    CHECK_TEXT(text_bar(7, 2).text, "██");
    CHECK_TEXT(text_bar(NAN, 2).text, "  ");
}

int main(void)
{
    commands_register();
    RUN(absurd_documents_are_written_safely);
    RUN(an_axis_holds_its_values_in_order);
    RUN(ticks_are_round_in_their_unit);
    RUN(markup_escapes_every_string);
    RUN(colour_is_only_by_request);
    RUN(bars_are_to_scale);
    return check_summary();
}
