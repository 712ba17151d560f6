/* From the options between one --and or --then and the next, to load_specs. */
#ifndef RAWIO_CLI_LOAD_OPTIONS_H
#define RAWIO_CLI_LOAD_OPTIONS_H

#include "cli/options.h"

/* Call it before each option of a load is parsed. */
void load_options_notice(const struct option *option, const char *text,
                         struct arguments *arguments);

/* The first adds the tests from `least` to `most`. */
option_parser add_test, add_mix;

/* The parsers of --and and of --then. */
option_parser join_next_load, begin_next_load;

/* The parser of --jobs. The file is read after the last option, when the targets are known. */
option_parser name_job_file;

/* After the last option of a command that measures: ends the last load, and names and seeds all. */
bool load_options_finish(struct arguments *arguments, struct error *error);

#endif
