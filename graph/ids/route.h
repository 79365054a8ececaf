/* Questions that go to the ranks that can answer them, and answers that come back in the order asked. */
#ifndef BARGE_ROUTE_H
#define BARGE_ROUTE_H

#include <barge/texts.h>

/* The rank that a question goes to. */
typedef uint32_t route_fn(size_t question, const void *user);

typedef struct route {
    barge_context *context;
    size_t count, asked;             /* questions from this rank, and for it */
    size_t *places;                  /* where each question stands once grouped by rank; null on one rank */
    uint64_t *counts, *asked_counts; /* per rank */
} route;

/* Local; a failure comes out of the next of the other calls, which are collective. */
route barge_route_plan(barge_context *context, size_t count, route_fn *rank_of, const void *user);
void barge_route_release(route *path);

/* Put before the declaration of a route, to release it when it goes out of scope. */
#define SCOPED_ROUTE __attribute__((cleanup(barge_route_release)))

/* The caller owns `*asked`. */
barge_status barge_route_ask(route *path, const void *questions, size_t size, void **asked);
barge_status barge_route_ask_texts(route *path, const barge_text *questions, barge_text_list *asked);

/* `answers` has one for each question that was asked of this rank, and `found` gets one for each that it asked. */
barge_status barge_route_answer(const route *path, const void *answers, size_t size, void *found);
barge_status barge_route_answer_texts(const route *path, const barge_text *answers, barge_text_list *found);

#endif
