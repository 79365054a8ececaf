/* The optimal string alignment distance, by the usual dynamic programme, of which three rows are kept. */
#include "edit_distance.h"

#include <barge/detail/numbers.h>

enum { LONGEST_STRETCH = 128 }; /* between the first and the last difference; the cost is its square */

static bool are_alike(barge_text a, size_t i, barge_text b, size_t j) {
    const int x = (unsigned char)a.bytes[i], y = (unsigned char)b.bytes[j], lower = x | ' ';
    return x == y || (lower == (y | ' ') && lower >= 'a' && lower <= 'z');
}

static barge_text without_first(barge_text text) {
    return (barge_text){.bytes = text.bytes + 1, .size = text.size - 1};
}

size_t barge_edit_distance(barge_text a, barge_text b, size_t most) {
    if (barge_max(a.size, b.size) - barge_min(a.size, b.size) > most) return SIZE_MAX;
    while (a.size > 0 && b.size > 0 && are_alike(a, 0, b, 0)) {
        a = without_first(a);
        b = without_first(b);
    }
    while (a.size > 0 && b.size > 0 && are_alike(a, a.size - 1, b, b.size - 1)) {
        a.size--;
        b.size--;
    }
    if (barge_max(a.size, b.size) > LONGEST_STRETCH) return SIZE_MAX;

    size_t distances[3][LONGEST_STRETCH + 1]; /* [i % 3][j] is that between their first i and j bytes */
    for (size_t i = 0; i <= a.size; i++) {
        size_t *row = distances[i % 3];
        const size_t *above = distances[(i + 2) % 3], *two_above = distances[(i + 1) % 3];
        size_t least_in_row = SIZE_MAX;
        for (size_t j = 0; j <= b.size; j++) {
            size_t least = i + j;
            if (i > 0 && j > 0) {
                least = barge_min(above[j], row[j - 1]) + 1;
                least = barge_min(least, above[j - 1] + !are_alike(a, i - 1, b, j - 1));
            }
            if (i > 1 && j > 1 && are_alike(a, i - 1, b, j - 2) && are_alike(a, i - 2, b, j - 1))
                least = barge_min(least, two_above[j - 2] + 1);
            row[j] = least;
            least_in_row = barge_min(least_in_row, least);
        }
        if (least_in_row > most) return SIZE_MAX;
    }
    const size_t distance = distances[a.size % 3][b.size];
    return distance <= most ? distance : SIZE_MAX;
}
