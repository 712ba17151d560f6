#include "report/view.h"

#include <assert.h>

#define MOST_VIEWS 16

const struct view *views[MOST_VIEWS + 1];

void view_register(const struct view *view)
{
    size_t count = 0;
    bool known = !view->section;
    for (; views[count]; count++)
        known |= views[count]->section == view->section;
    assert(count < MOST_VIEWS);
    views[count] = view;
    if (!known)
        document_register(view->section);
}

const struct view *view_of_command(const char *command)
{
    static const struct view plain;
    FOR_EACH_VIEW (view)
        if (view->command && text_equal(view->command, command))
            return view;
    return &plain;
}

const struct view *view_of_points(const struct document *document)
{
    const struct view *drawing = NULL;
    bool points = false;
    FOR_EACH_VIEW (view) {
        points |= view->has_points && view->has_points(document);
        drawing = view->text_points ? view : drawing;
    }
    return points ? drawing : NULL;
}
