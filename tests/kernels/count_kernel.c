/* Adds to each item's own word, so an item that runs twice or never shows. */
#include "count_kernel.h"

KERNEL(count, count_args) {
    int index = y * item.width + x;
    BUFFER(uint32_t, 7)[index] += args.amount + (uint32_t)index;
}
