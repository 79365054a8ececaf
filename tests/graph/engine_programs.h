// Vertex programs that between them use all of the engine. engine_programs.cpp turns them into functions, as C++ or as
// CUDA; the tests also run them serially.
#pragma once

#include <barge/program.h>

#include <cmath>

// Breadth-first search: it settles, and all its messages in a step are the same.
using level_state = uint32_t;
using level_message = uint32_t;
BARGE_FN uint32_t level_identity() { return UINT32_MAX; }
BARGE_FN uint32_t level_combine(uint32_t a, uint32_t b) { return a < b ? a : b; }
BARGE_FN uint32_t level_emit(const uint32_t *depth, barge_vertex) { return *depth + 1; }
BARGE_FN bool level_is_settled(const uint32_t *depth, uint32_t so_far) { return (*depth & so_far) != UINT32_MAX; }
BARGE_FN bool level_start(uint32_t *depth, barge_vertex v, barge_step *) {
    *depth = v.id == *static_cast<const uint64_t *>(v.parameters) ? 0 : UINT32_MAX;
    return *depth == 0;
}
BARGE_FN bool level_update(uint32_t *depth, uint32_t nearest, barge_vertex, barge_step *step) {
    *depth = nearest;
    barge_step_sum(step, 0, 1);
    return true;
}

// Which of three kinds of source reach a vertex. Messages differ, and a vertex settles once it has heard of all three.
struct heard_state {
    uint32_t kinds, updates;
};
using heard_message = uint32_t;
BARGE_FN uint32_t heard_identity() { return 0; }
BARGE_FN uint32_t heard_combine(uint32_t a, uint32_t b) { return a | b; }
BARGE_FN uint32_t heard_emit(const heard_state *state, barge_vertex) { return state->kinds; }
BARGE_FN bool heard_is_settled(const heard_state *state, uint32_t so_far) { return (state->kinds | so_far) == 7; }
BARGE_FN bool heard_start(heard_state *state, barge_vertex v, barge_step *) {
    *state = {v.id % 97 < 3 ? 1U << v.id % 97 : 0, 0};
    return state->kinds != 0;
}
BARGE_FN bool heard_update(heard_state *state, uint32_t kinds, barge_vertex, barge_step *) {
    const bool has_news = (kinds & ~state->kinds) != 0;
    *state = {state->kinds | kinds, state->updates + 1};
    return has_news;
}

// Peels the vertices off by degree. Whenever none is left to peel, the hook raises the limit and wakes them all.
struct peel_state {
    int64_t degree, peeled_at;
};
using peel_message = uint32_t;
BARGE_FN uint32_t peel_identity() { return 0; }
BARGE_FN uint32_t peel_combine(uint32_t a, uint32_t b) { return a + b; }
BARGE_FN uint32_t peel_emit(const peel_state *, barge_vertex) { return 1; }
BARGE_FN bool peel_is_settled(const peel_state *state, uint32_t) { return state->peeled_at >= 0; }
BARGE_FN bool peel_start(peel_state *state, barge_vertex v, barge_step *) {
    *state = {static_cast<int64_t>(v.out_degree + barge_in_degree(v)), -1};
    return false;
}
BARGE_FN bool peel_update(peel_state *state, uint32_t lost, barge_vertex v, barge_step *) {
    const int64_t limit = *static_cast<const int64_t *>(v.parameters);
    state->degree -= lost;
    if (state->degree <= limit) state->peeled_at = limit;
    return state->peeled_at >= 0;
}
inline barge_status peel_hook(barge_between_steps *between, void *) {
    int64_t &limit = *static_cast<int64_t *>(between->parameters);
    between->wakes_all = between->active == 0 && limit < 9;
    limit += between->wakes_all;
    return BARGE_OK;
}

// Several weighted sums at once, in exact arithmetic, with an aggregate of each kind for every lane. The hook turns the
// flow round and changes what is sent.
template <int count> struct Lanes { uint32_t lane[count]; };
enum { LANE_AGGREGATES = 6 };

// NOLINTBEGIN(bugprone-macro-parentheses): it declares names
#define DEFINE_LANES(name, count)                                                                                      \
    using name##_state = Lanes<count>;                                                                                 \
    using name##_message = Lanes<count>;                                                                               \
    BARGE_FN Lanes<count> name##_identity() { return {}; }                                                             \
    BARGE_FN Lanes<count> name##_combine(Lanes<count> a, Lanes<count> b) {                                             \
        for (int i = 0; i < count; i++) a.lane[i] += b.lane[i];                                                        \
        return a;                                                                                                      \
    }                                                                                                                  \
    BARGE_FN Lanes<count> name##_along(Lanes<count> sent, double weight, const void *) {                               \
        for (uint32_t & value : sent.lane) value *= static_cast<uint32_t>(weight);                                     \
        return sent;                                                                                                   \
    }                                                                                                                  \
    BARGE_FN Lanes<count> name##_emit(const Lanes<count> *state, barge_vertex v) {                                     \
        Lanes<count> sent = *state;                                                                                    \
        sent.lane[0] += *static_cast<const uint32_t *>(v.parameters);                                                  \
        return sent;                                                                                                   \
    }                                                                                                                  \
    BARGE_FN bool name##_start(Lanes<count> *state, barge_vertex v, barge_step *) {                                    \
        *state = {{static_cast<uint32_t>(v.id), static_cast<uint32_t>(barge_out_weight(v)),                            \
                   static_cast<uint32_t>(barge_in_weight(v))}};                                                        \
        state->lane[count - 1] = 1;                                                                                    \
        return v.id % 3 == 0;                                                                                          \
    }                                                                                                                  \
    BARGE_FN bool name##_update(Lanes<count> *state, Lanes<count> sums, barge_vertex, barge_step *step) {              \
        *state = name##_combine(*state, sums);                                                                         \
        for (int i = 0; i < LANE_AGGREGATES; i++) {                                                                    \
            const double value = state->lane[i % count] % (1000U + static_cast<uint32_t>(i));                          \
            barge_step_sum(step, i, value);                                                                            \
            barge_step_min(step, i, value);                                                                            \
            barge_step_max(step, i, value);                                                                            \
        }                                                                                                              \
        state->lane[1] += static_cast<uint32_t>(fmod(barge_previous_sum(step, 5), 1e9));                               \
        return state->lane[0] % 4 != 0;                                                                                \
    }
// NOLINTEND(bugprone-macro-parentheses)
DEFINE_LANES(narrow, 4)
DEFINE_LANES(wide, 48)

inline barge_status lanes_hook(barge_between_steps *between, void *) {
    barge_step *step = between->step;
    if (step->number > 0)
        *static_cast<uint32_t *>(between->parameters) +=
            static_cast<uint32_t>(barge_previous_max(step, 4) - barge_previous_min(step, 3));
    between->flow = static_cast<barge_flow>((between->flow + 1) % 3);
    between->wakes_all = step->number == 2;
    between->stops = step->number == 5;
    return BARGE_OK;
}

// Shortest paths and, of those, the fewest edges. The message is too wide for atomic instructions.
struct route_state {
    double distance;
    uint64_t edges;
};
using route_message = route_state;
BARGE_FN bool route_is_better(route_state a, route_state b) {
    return a.distance < b.distance || (a.distance == b.distance && a.edges < b.edges);
}
BARGE_FN route_state route_identity() { return {HUGE_VAL, 0}; }
BARGE_FN route_state route_combine(route_state a, route_state b) { return route_is_better(b, a) ? b : a; }
BARGE_FN route_state route_emit(const route_state *state, barge_vertex) { return *state; }
BARGE_FN double route_priority(route_state message) { return message.distance; }
BARGE_FN route_state route_along(route_state sent, double weight, const void *) {
    return {sent.distance + weight, sent.edges + 1};
}
BARGE_FN bool route_start(route_state *state, barge_vertex v, barge_step *) {
    *state = {v.id == *static_cast<const uint64_t *>(v.parameters) ? -7 : HUGE_VAL, 0};
    return state->distance < 0;
}
BARGE_FN bool route_update(route_state *state, route_state offered, barge_vertex, barge_step *) {
    const bool improves = route_is_better(offered, *state);
    if (improves) *state = offered;
    return improves;
}

// Makes the mistake that its parameter names.
enum Mistake { SUM_TOO_HIGH, NEGATIVE_MINIMUM, READS_TOO_HIGH, DEGREE_UNASKED };
using wrong_state = double;
using wrong_message = uint32_t;
BARGE_FN uint32_t wrong_identity() { return 0; }
BARGE_FN uint32_t wrong_combine(uint32_t a, uint32_t b) { return a + b; }
BARGE_FN uint32_t wrong_emit(const double *, barge_vertex) { return 1; }
BARGE_FN bool wrong_start(double *, barge_vertex, barge_step *) { return true; }
BARGE_FN bool wrong_update(double *state, uint32_t, barge_vertex v, barge_step *step) {
    const Mistake mistake = *static_cast<const Mistake *>(v.parameters);
    if (v.id != 5) return false;
    if (mistake == SUM_TOO_HIGH) barge_step_sum(step, BARGE_PROGRAM_SUMS, 1);
    if (mistake == NEGATIVE_MINIMUM) barge_step_min(step, -1, 1);
    if (mistake == READS_TOO_HIGH) *state = barge_previous_max(step, BARGE_PROGRAM_EXTREMES);
    if (mistake == DEGREE_UNASKED) *state = barge_out_weight(v);
    return false;
}

template <class State>
using ProgramRun = barge_status(barge_graph *, const barge_program_options *, State *, barge_program_report *);

struct EnginePrograms {
    ProgramRun<level_state> *level;
    ProgramRun<heard_state> *heard;
    ProgramRun<peel_state> *peel;
    ProgramRun<narrow_state> *narrow;
    ProgramRun<wide_state> *wide;
    ProgramRun<route_state> *route;
    ProgramRun<wrong_state> *wrong;
};
EnginePrograms engine_programs();
