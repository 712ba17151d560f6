/* The one table of warnings: how grave each is, its short form, and what it explains. */
#ifndef RAWIO_REPORT_TABLES_WARNING_KINDS_H
#define RAWIO_REPORT_TABLES_WARNING_KINDS_H

#include "result/result.h"

/* What can follow from a graver cause. Any other warning is never left out. */
enum effect {
    EFFECT_BUSY_CPU = 1,
    EFFECT_SHORT_QUEUE = 2,
    EFFECT_DRIFT = 4,
    EFFECT_EARLY_END = 8,
};

#define WARNING_ENDINGS 2

/*
 * In a text, {n} is the figure, {who} the subject and {detail} the detail; other braces hold one of
 * own_terms. A text must be true of every warning that the kind takes in.
 */
struct warning_kind {
    const char *code;
    const char *cause;                    /* NULL: any */
    const char *text;                     /* NULL: it has no short form */
    struct label (*unit)(double figure);  /* where the text has {n} */
    const char *endings[WARNING_ENDINGS]; /* the first that there is room for */
    enum effect is;
    unsigned explains;
    bool (*explains_if)(const struct result *row, double figure); /* NULL: always */
    bool folds; /* several such causes of one code are given as the code's last kind */
};

/* Gravest first; a kind explains only later ones. The first takes the codes that are not known. */
extern const struct warning_kind warning_kinds[];
extern const size_t warning_kind_count;

/* A warning as it is shown. Points into the row. */
struct shown_warning {
    const struct warning_kind *kind;
    const struct warning *warning;
    double figure;
    const char *subject;
};

struct shown_warning warning_shown(const struct result *row, const struct warning *warning);

/* The kind that takes in every warning of this one's code. */
const struct warning_kind *warning_kind_general(const struct warning_kind *kind);

/* The effects that the row's warnings explain. */
unsigned warnings_explain(const struct result *row);

#endif
