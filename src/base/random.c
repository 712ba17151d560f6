#include "base/random.h"

#include <unistd.h>

#include "base/clock.h"

uint64_t random_fresh(void)
{
    static uint64_t calls;
    /* Should the kernel give nothing, the times and the process ID still tell runs apart. */
    uint64_t entropy = 0;
    if (getentropy(&entropy, sizeof entropy) != 0)
        entropy = clock_now();
    entropy = random_scramble(entropy ^ clock_unix_ns());
    return random_scramble(entropy + ((uint64_t)getpid() << 32) + calls++);
}
