#include "cmd/accept/smart/attributes.h"

#include <string.h>

#include "base/text.h"

struct known_attribute {
    unsigned id;
    enum attribute_meaning meaning;
    const char *name;   /* NULL: every vendor means the same by the number */
    const char *family; /* a part of its name; NULL: any */
};

/*
 * tests/cli/test_smart_database.py holds this to smartmontools' drive database. Left out on
 * purpose: 197 Current_Pending_ECC_Cnt, which flips between 0 and 1 on a healthy Crucial MX500; and
 * wear in other families, which may count either way or stay at 100.
 */
/* clang-format off */
static const struct known_attribute known_attributes[] = {
    {5, ATTRIBUTE_REALLOCATED, NULL, NULL},
    {197, ATTRIBUTE_PENDING, "Current_Pending_Sector", NULL},
    {197, ATTRIBUTE_PENDING, "Pending_Sector_Count", NULL},
    {197, ATTRIBUTE_TOTAL_PENDING, "Total_Pending_Sectors", NULL},
    {187, ATTRIBUTE_REPORTED_UNCORRECTABLE, "Reported_Uncorrect", NULL},
    {187, ATTRIBUTE_REPORTED_UNCORRECTABLE, "Reported_UE_Counts", NULL},
    {187, ATTRIBUTE_REPORTED_UNCORRECTABLE, "Uncorrectable_Error_Cnt", NULL},
    {187, ATTRIBUTE_REPORTED_UNCORRECTABLE, "Uncorrectable_ECC_Ct", NULL},
    {187, ATTRIBUTE_REPORTED_UNCORRECTABLE, "Total_Unc_NAND_Reads", NULL},
    {198, ATTRIBUTE_OFFLINE_UNCORRECTABLE, "Offline_Uncorrectable", NULL},
    {198, ATTRIBUTE_OFFLINE_UNCORRECTABLE, "Total_Offl_Uncorrectabl", NULL},
    {198, ATTRIBUTE_OFFLINE_UNCORRECTABLE, "Uncorrectable_Sector_Ct", NULL},
    {198, ATTRIBUTE_OFFLINE_UNCORRECTABLE, "Offline_Scan_UNC_SectCt", NULL},
    {198, ATTRIBUTE_OFFLINE_UNCORRECTABLE, "Uncor_Read_Error_Ct", NULL},
    {198, ATTRIBUTE_OFFLINE_UNCORRECTABLE, "Offline_UErr_Media_Scan", NULL},
    {1, ATTRIBUTE_FLASH_UNCORRECTABLE, "Uncorrectable_ECC_Cnt", NULL},
    {13, ATTRIBUTE_FLASH_UNCORRECTABLE, "Lifetime_UECC_Ct", NULL},
    {160, ATTRIBUTE_FLASH_UNCORRECTABLE, "Uncorrectable_Error_Cnt", NULL},
    {160, ATTRIBUTE_FLASH_UNCORRECTABLE, "Uncorrectable_Sectors", NULL},
    {195, ATTRIBUTE_FLASH_UNCORRECTABLE, "Uncorrectable_Error_Cnt", NULL},
    {195, ATTRIBUTE_FLASH_UNCORRECTABLE, "Uncorrectable_Err_Ct", NULL},
    {197, ATTRIBUTE_FLASH_UNCORRECTABLE, "Total_Unc_Read_Failures", NULL},
    {199, ATTRIBUTE_CRC_ERRORS, "UDMA_CRC_Error_Count", NULL},
    {199, ATTRIBUTE_CRC_ERRORS, "CRC_Error_Count", NULL},
    {199, ATTRIBUTE_CRC_ERRORS, "SATA_CRC_Error_Count", NULL},
    {199, ATTRIBUTE_CRC_ERRORS, "SATA_CRC_Error", NULL},
    {199, ATTRIBUTE_CRC_ERRORS, "SATA_FIS_CRC_Errors", NULL},
    {188, ATTRIBUTE_COMMAND_TIMEOUTS, "Command_Timeout", NULL},
    {188, ATTRIBUTE_COMMAND_TIMEOUTS, "Command_Timeouts", NULL},
    {177, ATTRIBUTE_LIFE_LEFT, "Wear_Leveling_Count", "Samsung"},
    {202, ATTRIBUTE_LIFE_LEFT, "Percent_Lifetime_Remain", "Micron"},
    {231, ATTRIBUTE_LIFE_LEFT, "SSD_Life_Left", "SandForce"},
    {233, ATTRIBUTE_LIFE_LEFT, "Media_Wearout_Indicator", "Intel"},
    {169, ATTRIBUTE_RAW_LIFE_LEFT, "Remaining_Lifetime_Perc", "Silicon Motion"},
    {231, ATTRIBUTE_RAW_LIFE_LEFT, "SSD_Life_Left", "Phison"},
    {170, ATTRIBUTE_SPARE, "Available_Reservd_Space", NULL},
    {232, ATTRIBUTE_SPARE, "Available_Reservd_Space", NULL},
};
/* clang-format on */

enum attribute_meaning attribute_meaning(unsigned id, const char *name, const char *family)
{
    for (size_t i = 0; i < COUNT_OF(known_attributes); i++) {
        const struct known_attribute *known = &known_attributes[i];
        if (known->id == id && (!known->name || text_equal(known->name, name)) &&
            (!known->family || strstr(family, known->family)))
            return known->meaning;
    }
    /* Temperatures go by a dozen names, and matter only when they pass their thresholds. */
    return strstr(name, "Temp") ? ATTRIBUTE_TEMPERATURE : ATTRIBUTE_UNKNOWN;
}
