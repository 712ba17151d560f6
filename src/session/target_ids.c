/* Gives each target an ID that no other has. */
#include <stdlib.h>

#include "session/session.h"

static void plain_id(const struct request *request, size_t index, char id[ID_LIMIT])
{
    if (index < request->ids.count)
        text_copy(id, ID_LIMIT, request->ids.items[index]);
    else
        target_default_id(request->targets.items[index], id);
}

/* Gives the request's targets their IDs, in order. */
struct naming {
    const struct request *request;
    struct string_map numbers; /* of each plain ID: 1 at first, then the next number to add */
};

static struct naming naming_begin(const struct request *request)
{
    struct naming naming = {.request = request};
    char id[ID_LIMIT];
    for (size_t i = 0; i < request->targets.count; i++) {
        plain_id(request, i, id);
        *string_map_at(&naming.numbers, "%s", id) = 1;
    }
    return naming;
}

/* A number is added until no earlier target has that name, and none is asking for it. */
static void name_next(struct naming *naming, size_t index, char id[ID_LIMIT])
{
    char name[ID_LIMIT];
    plain_id(naming->request, index, name);
    text_copy(id, ID_LIMIT, name);
    size_t *number = string_map_at(&naming->numbers, "%s", name);
    for (bool taken = *number > 1; taken; *number += taken) {
        text_format(id, ID_LIMIT, "%.110s#%zu", name, *number);
        taken = string_map_number(&naming->numbers, id) > 0;
    }
    ++*number;
}

void session_target_id(const struct request *request, size_t index, char id[ID_LIMIT])
{
    struct naming naming = naming_begin(request);
    for (size_t i = 0; i <= index; i++)
        name_next(&naming, i, id);
    string_map_free(&naming.numbers);
}

void session_name_targets(struct session *session)
{
    struct request named = {.ids = session->request->ids};
    FOR_EACH (const struct session_target, tested, session->targets)
        *LIST_ADD(named.targets) = tested->path;
    struct naming naming = naming_begin(&named);
    for (size_t i = 0; i < named.targets.count; i++)
        name_next(&naming, i, session->targets.items[i].id);
    string_map_free(&naming.numbers);
    free(named.targets.items);
}
