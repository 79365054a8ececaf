/* The small tools that all layers share: a bit set, a hash table, scans, range partitions, and helpers for integers and
 * texts. They need no context and allocate nothing. */
#ifndef BARGE_UTIL_H
#define BARGE_UTIL_H

#include "edit_distance.h"
#include "escape.h"
#include "hash_table.h"
#include "number_text.h"
#include "ranges.h"
#include "scan.h"
#include "text.h"

#include <barge/detail/bit_set.h>

#endif
