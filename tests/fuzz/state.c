/* accept's state file, whose figures steer the writes of a resumed run. */
#include "cmd/accept/judge/verdict.h"
#include "cmd/accept/state/state_file.h"
#include "fuzz.h"

static void decode(const char *text, size_t length)
{
    struct saved_run saved = {0};
    struct error error = {0};
    bool ok = state_decode(text, length, &saved, &error);
    must_be_explained(ok, &error);
    if (ok) {
        static struct bound_state bound;
        const struct accept_state *state = &saved.state;
        struct span window = state_window(state);
        MUST(span_end(state->range) <= state->target.size_bytes);
        MUST(window.length == 0 ||
             (window.offset >= state->range.offset && window.offset <= span_end(window) &&
              span_end(window) <= span_end(state->range)));
        state_bind(&bound, state);
        struct acceptance acceptance = {0};
        verdict_judge(state, (struct ending){0}, &acceptance);
        schema_free(&acceptance_schema, &acceptance);
    }
    schema_free(&saved_run_schema, &saved);
}

/* No mutation passes the checksum, so the body is also tried with a checksum made for it. */
static void decode_with_new_checksum(const char *body, size_t length)
{
    struct saved_run saved = {0};
    struct buffer file = {0};
    struct error error = {0};
    struct json *json = json_parse(body, length, NULL, &error);
    if (json && schema_read(&saved_run_schema, json, &saved, &error)) {
        state_encode(&saved, &file);
        decode(file.data, file.length);
    }
    json_free(json);
    buffer_free(&file);
    schema_free(&saved_run_schema, &saved);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data, *body = memchr(text, '\n', size);
    decode(text, size);
    if (body)
        decode_with_new_checksum(body, size - (size_t)(body - text));
    return 0;
}
