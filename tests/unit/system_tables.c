#include "check.h"
#include "platform/freebsd/geom_stack.h"
#include "platform/linux/mount_table.h"

static void reads_mounts_with_escapes_and_optional_fields(void)
{
    const char *text = "36 35 8:17 / /srv/my\\040data rw shared:1 master:2 - ext4 /dev/sdb1 rw\n"
                       "\n"
                       "not a mount\n"
                       "40 35 0:52 /@home /home rw - btrfs /dev/disk\\134x rw";
    struct mount_entry mount;
    CHECK(mount_table_next(&text, &mount));
    CHECK_EQUAL(mount.id, 36);
    CHECK_EQUAL(mount.major, 8);
    CHECK_EQUAL(mount.minor, 17);
    CHECK_TEXT(mount.directory, "/srv/my data");
    CHECK_TEXT(mount.type, "ext4");
    CHECK_TEXT(mount.source, "/dev/sdb1");
    CHECK(mount_table_next(&text, &mount));
    CHECK_TEXT(mount.source, "/dev/disk\\x");
    CHECK(!mount_table_next(&text, &mount));
}

static void reads_swap_areas(void)
{
    const char *text = "Filename\t\tType\t\tSize\tUsed\tPriority\n"
                       "/dev/sda2       partition\t8388604\t0\t-2\n"
                       "/var/my\\040swap file\t\t1024\t0\t-3\n";
    char path[TABLE_PATH_LIMIT];
    CHECK(swap_table_next(&text, path));
    CHECK_TEXT(path, "/dev/sda2");
    CHECK(swap_table_next(&text, path));
    CHECK_TEXT(path, "/var/my swap");
    CHECK(!swap_table_next(&text, path));
}

static const char geom[] =
    "<mesh><class id='0x1'><name>DISK</name><geom id='0x2'><name>da2</name>\n"
    "<provider id='0xfffff80003000003'><geom ref='0x2'/><mode>r2w1e3</mode><name>da2</name>\n"
    "<mediasize>22000969973760</mediasize><sectorsize>4096</sectorsize><config>\n"
    "<rotationrate>7200</rotationrate><ident>Z&#38;1</ident><lunid>5000</lunid>\n"
    "<descr>A &lt;B&#x3e;</descr></config></provider></geom></class>\n"
    "<class id='0x8'><name>PART</name><geom id='0x4'><name>da2</name>\n"
    "<consumer id='0x5'><provider ref='0xfffff80003000003'/><mode>r9w9e9</mode></consumer>\n"
    "<provider id='0x6'><mode>r0w0e0</mode><name>da2p1</name><config><type>efi</type>\n"
    "<offset>20480</offset></config></provider></geom></class>\n"
    "<class id='0x9'><name>MD</name><geom id='0xa'><name>md0</name>\n"
    "<provider id='0x7'><name>md0</name><config><unit>0</unit><type>vnode</type>\n"
    "<file>/tmp/image</file></config></provider></geom></class></mesh>";

static void reads_geom_providers(void)
{
    struct geom_table table = geom_table_parse(geom);
    const struct geom_provider *disk = table.providers.items, *part = disk + 1, *memory = disk + 2;
    CHECK_EQUAL(table.providers.count, 3);
    CHECK_TEXT(disk->facts.path, "/dev/da2");
    CHECK(geom_is(&disk->geom, "MD DISK") && disk->facts.rotational);
    CHECK(disk->readers == 2 && disk->writers == 1 && disk->exclusive == 3);
    CHECK_EQUAL(disk->facts.size_bytes, 22000969973760);
    CHECK_EQUAL(disk->facts.logical_block, 4096);
    CHECK_TEXT(disk->facts.serial, "Z&1");
    CHECK_TEXT(disk->facts.model, "A <B>");
    CHECK_TEXT(part->name, "da2p1");
    CHECK(part->writers == 0 && part->offset == 20480 && !part->backing_file[0]);
    CHECK(geom_whole(&table, part) == disk && !geom_built_on(&table, disk));
    CHECK(!memory->facts.memory[0]);
    CHECK_TEXT(memory->backing_file, "/tmp/image");
    geom_table_free(&table);
}

static void gives_no_provider_that_is_cut_short(void)
{
    size_t first_ends = (size_t)(strstr(geom, "</class>") - geom) + strlen("</class>");
    for (size_t length = 0; length < sizeof geom; length++) {
        char cut[sizeof geom] = "";
        struct geom_table table = geom_table_parse(memcpy(cut, geom, length));
        CHECK_EQUAL(table.providers.count > 0, length >= first_ends);
        geom_table_free(&table);
    }
}

int main(void)
{
    RUN(reads_mounts_with_escapes_and_optional_fields);
    RUN(reads_swap_areas);
    RUN(reads_geom_providers);
    RUN(gives_no_provider_that_is_cut_short);
    return check_summary();
}
