#include "model/request.h"

#include <stdlib.h>

void request_free(struct request *request)
{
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
