#include "platform/linux/dm_table.h"
#include "check.h"

static struct layer parsed(const char *type, const char *table_text, const char *status_text)
{
    char text[256];
    struct layer layer = {0};
    struct dm_table table = {.layer = &layer};
    struct dm_segment segment = {.length_bytes = 1 << 20, .type = type, .text = text};
    TEXT_COPY(text, table_text);
    dm_table_add(&table, &segment);
    TEXT_COPY(text, status_text);
    dm_table_add_status(&table, &segment);
    dm_table_free(&table);
    return layer;
}

static const struct example {
    const char *type, *table, *status;
    const char *due; /* level, layout, data members, missing, activity, then the members */
} examples[] = {
    {"raid", "raid5_ls 3 128 region_size 4096 3 9:0 9:1 - - 9:4 9:5", "raid5_ls 3 A-A 8/8 idle 0",
     "raid5|left-symmetric|2|1||9:1 data|9:5 data|9:0 metadata|9:4 metadata"},
    {"raid", "raid4 3 128 journal_dev 9:9 3 - 9:1 - 9:2 - 9:3", "raid4 3 aaa 1/8 recover 0",
     "raid4||2|0|rebuilding|9:1 data|9:2 data|9:3 parity|9:9 journal"},
    {"raid", "raid10 3 128 raid10_copies 2 4 - 9:1 - 9:2 - 9:3 - 9:4", "raid10 4 AADA 8/8 idle 0",
     "raid10|near=2|2|1||9:1 data|9:2 data|9:3 failed|9:4 data"},
    {"raid", "raid1 3 0 write_mostly 1 2 - 9:1 - 9:2", "raid1 2 AA 1/8 check 0",
     "raid1||0|0|being checked|9:1 mirror|9:2 write-mostly"},
    {"mirror", "disk 2 9:0 1024 2 9:1 0 9:2 0", "2 9:1 9:2 3/8 1 AD 3 disk 9:0 A",
     "mirror||0|1|resyncing|9:1 mirror|9:2 failed|9:0 metadata"},
    {"cache", "9:0 9:1 9:2 128 1 writeback smq 0", "",
     "cache||0|0||9:2 data|9:1 cache|9:0 metadata"},
    {"crypt", "aes-xts-plain64 :64:logon:cryptsetup:a-d0 0 9:1 32768", "", "crypt||0|0||9:1 data"},
    {"striped", "18446744073709551615 8 9:1", "", "striped||3|0||9:1 data"},
    {"zero", "", "", "zero||0|0|"},
};

static void gives_each_member_its_role(void)
{
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        struct layer layer = parsed(examples[i].type, examples[i].table, examples[i].status);
        char found[256];
        TEXT_FORMAT(found, "%s|%s|%u|%u|%s", layer.level, layer.layout,
                    (unsigned)layer.data_members, (unsigned)layer.missing, layer.activity);
        FOR_EACH (const struct layer, member, layer.members)
            TEXT_APPEND(found, "|%s %s", member->number, member_role_names[member->role]);
        CHECK_TEXT(found, examples[i].due);
        schema_free(&layer_schema, &layer);
    }
}

static void finds_no_more_members_in_a_line_that_is_cut_short(void)
{
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        struct layer whole = parsed(examples[i].type, examples[i].table, "");
        char table[256], status[256];
        for (size_t size = 1; size < sizeof table; size++) {
            text_copy(table, size, examples[i].table);
            text_copy(status, size, examples[i].status);
            struct layer cut = parsed(examples[i].type, table, status);
            CHECK(cut.members.count <= whole.members.count);
            schema_free(&layer_schema, &cut);
        }
        schema_free(&layer_schema, &whole);
    }
}

int main(void)
{
    RUN(gives_each_member_its_role);
    RUN(finds_no_more_members_in_a_line_that_is_cut_short);
    return check_summary();
}
