/* What ATA attributes mean. Vendors reuse the numbers, so smartctl's name for each decides. */
#ifndef RAWIO_CMD_ACCEPT_SMART_ATTRIBUTES_H
#define RAWIO_CMD_ACCEPT_SMART_ATTRIBUTES_H

enum attribute_meaning {
    ATTRIBUTE_UNKNOWN,
    ATTRIBUTE_REALLOCATED,
    ATTRIBUTE_PENDING,
    ATTRIBUTE_TOTAL_PENDING,
    ATTRIBUTE_REPORTED_UNCORRECTABLE,
    ATTRIBUTE_OFFLINE_UNCORRECTABLE,
    ATTRIBUTE_FLASH_UNCORRECTABLE,
    ATTRIBUTE_CRC_ERRORS,
    ATTRIBUTE_COMMAND_TIMEOUTS,
    ATTRIBUTE_LIFE_LEFT,     /* a percentage, in the normalised value */
    ATTRIBUTE_RAW_LIFE_LEFT, /* the same, in the raw value */
    ATTRIBUTE_SPARE,
    ATTRIBUTE_TEMPERATURE
};

/* `family` is smartctl's "model_family". */
enum attribute_meaning attribute_meaning(unsigned id, const char *name, const char *family);

#endif
