/* From a file's bytes to text. Every reader of a text file starts here. */
#ifndef RAWIO_BASE_ENCODING_H
#define RAWIO_BASE_ENCODING_H

#include "base/error.h"
#include "base/text.h"

/*
 * Fills an empty buffer with UTF-8 that has LF line ends, from the encoding that the byte order
 * mark names, or else from UTF-8. NULs stay, and so do stray bytes in UTF-8, since they may be part
 * of a path. Fails with ERROR_USAGE only if the C library lacks the encoding.
 */
bool text_from_bytes(const void *bytes, size_t length, struct buffer *text, struct error *error);

#endif
