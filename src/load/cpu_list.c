#include "load/cpu_list.h"

#include <stdlib.h>

static bool take_cpu(const char **at, unsigned long *cpu)
{
    char *end;
    if (**at < '0' || **at > '9')
        return false;
    *cpu = strtoul(*at, &end, 10);
    *at = end;
    return true;
}

static bool take_range(const char **at, unsigned long *first, unsigned long *last)
{
    if (!take_cpu(at, first))
        return false;
    *last = *first;
    return **at != '-' || (++*at, take_cpu(at, last) && *last >= *first);
}

/* Returns how many the list names, or 0 if it is malformed. *found is number `wanted` of them. */
static unsigned long walk(const char *at, unsigned long wanted, unsigned long *found)
{
    for (unsigned long count = 0, first, last;; at++) {
        if (!take_range(&at, &first, &last) || last >= MOST_CPUS)
            return 0;
        if (wanted >= count && wanted - count <= last - first)
            *found = first + wanted - count;
        count += last - first + 1;
        if (*at != ',')
            return *at ? 0 : count;
    }
}

bool cpu_list_check(const char *list, struct error *error)
{
    unsigned long found;
    return walk(list, 0, &found) > 0 ||
           FAIL(error, ERROR_USAGE, "'%s' is not a list of CPUs below %d, such as 0,2,4-7", list,
                MOST_CPUS);
}

bool cpu_list_has(const char *list, unsigned cpu)
{
    for (unsigned long first, last; take_range(&list, &first, &last); list += *list == ',')
        if (cpu >= first && cpu <= last)
            return true;
    return false;
}

unsigned cpu_list_pick(const char *list, unsigned worker)
{
    unsigned long found = 0, count = walk(list, 0, &found);
    if (count > 0)
        walk(list, worker % count, &found);
    return (unsigned)found;
}

unsigned cpu_list_used(const char *list, unsigned workers)
{
    bool seen[MOST_CPUS] = {0};
    unsigned count = 0;
    for (unsigned worker = 0; worker < workers; worker++) {
        unsigned cpu = cpu_list_pick(list, worker);
        count += !seen[cpu];
        seen[cpu] = true;
    }
    return count;
}
