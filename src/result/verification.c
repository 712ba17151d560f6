#include "result/verification.h"

static const struct field read_back_fields[] = {
    FIELD(struct read_back, bytes, 0),
    FIELD(struct read_back, ios, 0),
    FIELD(struct read_back, seconds, FIELD_OPTIONAL),
    FIELD(struct read_back, cached, 0),
};
static const struct schema read_back_schema = SCHEMA(struct read_back, read_back_fields);

static const struct field verification_fields[] = {
    FIELD(struct verification, complete, 0),
    FIELD(struct verification, checked_bytes, 0),
    FIELD(struct verification, unchecked_bytes, 0),
    FIELD(struct verification, foreign_bytes, FIELD_OPTIONAL),
    FIELD(struct verification, foreign_offset, FIELD_OPTIONAL),
    FIELD(struct verification, delayed_ios, 0),
    FIELD(struct verification, unlisted_bytes, FIELD_OPTIONAL),
    FIELD(struct verification, memory_bytes, 0),
    OBJECT_FIELD(struct verification, read_back, read_back_schema, FIELD_OPTIONAL),
};
const struct schema verification_schema = SCHEMA(struct verification, verification_fields);

void verification_add(struct verification *into, const struct verification *from)
{
    if (from->foreign_bytes &&
        (!into->foreign_bytes || from->foreign_offset < into->foreign_offset))
        into->foreign_offset = from->foreign_offset;
    into->checked_bytes += from->checked_bytes;
    into->unchecked_bytes += from->unchecked_bytes;
    into->foreign_bytes += from->foreign_bytes;
    into->delayed_ios += from->delayed_ios;
}
