#include "report/tables/warning_kinds.h"

#include <stdlib.h>
#include <string.h>

#include "base/terms.h"
#include "check.h"
#include "report/text/warning_lines.h"

#define FOR_EACH_KIND(kind)                                   \
    for (const struct warning_kind *kind = warning_kinds + 1; \
         kind < warning_kinds + warning_kind_count; kind++)

static bool names_known_things(const char *text)
{
    for (; text && (text = strchr(text, '{')); text++) {
        char name[40];
        TEXT_FORMAT(name, "%.*s", (int)strcspn(text + 1, "}"), text + 1);
        bool known = text_equal(name, "n") || text_equal(name, "who") || text_equal(name, "detail");
        for (size_t i = 0; i < TERMS; i++)
            known |= text_equal(own_terms[i], name);
        if (!known || !strchr(text, '}'))
            return false;
    }
    return true;
}

static void every_text_can_be_filled_in(void)
{
    FOR_EACH_KIND(kind)
    {
        CHECK(names_known_things(kind->text));
        CHECK((kind->text && strstr(kind->text, "{n}")) == (kind->unit != NULL));
        for (size_t i = 0; i < WARNING_ENDINGS && kind->endings[i]; i++)
            CHECK(names_known_things(kind->endings[i]) && !strstr(kind->endings[i], "{n}"));
    }
}

static void every_code_ends_with_a_kind_that_needs_nothing(void)
{
    FOR_EACH_KIND(kind)
    {
        const struct warning_kind *general = warning_kind_general(kind);
        CHECK(!general->cause && !general->unit);
        CHECK(!general->text || !strstr(general->text, "{who}"));
        CHECK(general->folds || !kind->folds);
    }
}

/* Otherwise two warnings could each leave the other out. */
static void a_kind_explains_only_what_is_less_grave(void)
{
    unsigned seen = 0;
    FOR_EACH_KIND(kind)
    {
        seen |= kind->is;
        CHECK((kind->explains & seen) == 0);
    }
}

static void every_kind_is_reached_and_fits_a_line_however_many_tests_it_touches(void)
{
    FOR_EACH_KIND(kind)
    {
        struct document document = {0};
        struct buffer out = {0};
        bool named = kind->text && strstr(kind->text, "{who}");
        bool detailed = kind->text && strstr(kind->text, "{detail}");
        for (unsigned i = 0; i < 40; i++) {
            struct label id;
            TEXT_FORMAT(id.text, "nvme%un1", i / 4);
            struct result *row = LIST_ADD(document.results);
            result_init(row, (enum test)(i % 4), id.text);
            warning_give(&row->warnings, kind->code,
                         BRIEF(kind->cause, kind->unit ? 11 + i : 0, named ? "md0" : "",
                               detailed ? "S1" : ""),
                         "Why.");
            CHECK(warning_shown(row, row->warnings.items).kind == kind);
        }
        text_warnings(&document, &(struct report_style){0}, &out);
        CHECK_TEXT(strchr(out.data, '\n'), "\n");
        buffer_free(&out);
        document_free(&document);
    }
}

int main(void)
{
    RUN(every_text_can_be_filled_in);
    RUN(every_code_ends_with_a_kind_that_needs_nothing);
    RUN(a_kind_explains_only_what_is_less_grave);
    RUN(every_kind_is_reached_and_fits_a_line_however_many_tests_it_touches);
    return check_summary();
}
