/* Strings: fixed arrays, a growing buffer, and making outside text safe to show. */
#ifndef RAWIO_BASE_TEXT_H
#define RAWIO_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/compiler.h"
#include "base/memory.h"

#define DIGITS "0123456789"
#define PATH_LIMIT 1024

/* These cut what does not fit, and return whether all of it did. */
bool text_copy(char *to, size_t size, const char *from);
bool text_format(char *to, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);
bool text_append(char *to, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);
#define TEXT_COPY(array, from) text_copy(array, sizeof(array), from)
#define TEXT_FORMAT(array, ...) text_format(array, sizeof(array), __VA_ARGS__)
#define TEXT_APPEND(array, ...) text_append(array, sizeof(array), __VA_ARGS__)

bool text_equal(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
const char *text_base_name(const char *path);

/* The index of name in a NULL-ended list, or -1. */
int text_index(const char *const *names, const char *name);

typedef LIST(const char *) string_list;

/* Starts zeroed. Once anything is added, data ends in a NUL that length does not count. */
struct buffer {
    char *data;
    size_t length;
    size_t capacity;
};

void buffer_add_bytes(struct buffer *buffer, const void *bytes, size_t count);
void buffer_add(struct buffer *buffer, const char *text);
void buffer_add_repeated(struct buffer *buffer, const char *text, size_t times);
void buffer_add_code_point(struct buffer *buffer, uint32_t code_point);
void buffer_add_number(struct buffer *buffer, double value); /* nothing if it is not finite */
void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
const char *buffer_text(const struct buffer *buffer);
void buffer_free(struct buffer *buffer);

/* Adds outside text with whatever could steer a terminal spelled out, as \x1b or \u202e. */
void buffer_add_visible(struct buffer *buffer, const char *text);

/* Adds the text as one word of a shell command, quoted if it needs to be. */
void buffer_add_shell_word(struct buffer *buffer, const char *text);

#define REPLACEMENT_CHARACTER 0xfffd

/* Steps over one UTF-8 character; a bad byte gives REPLACEMENT_CHARACTER. */
uint32_t utf8_next(const char **text);

/* Control characters, and the marks that reorder or break lines. */
bool code_point_steers(uint32_t code_point);

#endif
