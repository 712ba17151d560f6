#include "model/request.h"

#include <stdlib.h>

uint64_t request_stall_ns(const struct request *request)
{
    return request->stall_ns ? request->stall_ns : 60 * NS_PER_S;
}

bool request_writes(const struct request *request)
{
    FOR_EACH (const struct test_choice, choice, request->tests)
        if (choice->read_pct < 100)
            return true;
    return request->prefill;
}

void request_free(struct request *request)
{
    FOR_EACH (char *, text, request->owned)
        free(*text);
    free(request->owned.items);
    free(request->targets.items);
    free(request->ids.items);
    free(request->tests.items);
    free(request->workers.items);
    free(request->depths.items);
    free(request->records.items);
    free(request->overwrite_serials.items);
    free(request->outputs.items);
    *request = (struct request){0};
}
