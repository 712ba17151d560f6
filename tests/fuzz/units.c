/* Sizes, times and numbers as they are typed. */
#include <math.h>

#include "base/units.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bool (*const parsers[])(const char *, uint64_t *, struct error *) = {parse_count, parse_size,
                                                                         parse_duration};
    char *text = as_text(data, size);
    struct error error = {0};
    for (size_t i = 0; i < COUNT_OF(parsers); i++) {
        uint64_t value = 0;
        bool ok = parsers[i](text, &value, &error);
        must_be_explained(ok, &error);
        MUST(!ok || (value <= INT64_MAX && *size_label(value).text && *duration_label(value).text));
    }
    double number;
    MUST(!parse_decimal(text, &number, &error) || isfinite(number));
    free(text);
    return 0;
}
