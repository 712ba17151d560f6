/* --profile: the options that go with it, its loads, and its list. */
#ifndef RAWIO_CLI_PROFILE_OPTIONS_H
#define RAWIO_CLI_PROFILE_OPTIONS_H

#include "base/text.h"
#include "cli/options.h"

/* Makes the request's loads from its profile, in place of load_options_finish(). */
bool profile_options_finish(struct arguments *arguments, struct error *error);

bool profile_list_is_asked(const struct request *request);
void profile_list_write(struct buffer *out);

#endif
