// The definition of a vertex program's run, written out serially.
#pragma once

#include "support/graphs.h"

#include <barge/program.h>

#include <algorithm>
#include <cstring>
#include <map>

template <class State, class Message> struct SerialProgram {
    bool (*start)(State *, barge_vertex, barge_step *);
    Message (*emit)(const State *, barge_vertex);
    Message (*identity)();
    Message (*combine)(Message, Message);
    bool (*update)(State *, Message, barge_vertex, barge_step *);
    bool (*is_settled)(const State *, Message) = nullptr;
    Message (*along)(Message, double, const void *) = nullptr;
};

template <class State> struct SerialOutcome {
    std::map<uint64_t, State> states;
    uint64_t steps = 0;
};

class SerialEngine {
  public:
    // `given` weights may be empty.
    SerialEngine(const Edges &edges, const std::vector<double> &given, bool is_undirected) : undirected(is_undirected) {
        std::map<uint64_t, uint32_t> slots;
        for (const barge_edge &edge : edges)
            for (const uint64_t id : {edge.source, edge.target})
                if (slots.emplace(id, ids.size()).second) ids.push_back(id);
        for (size_t i = 0; i < edges.size(); i++) {
            const Arc arc = {slots[edges[i].source], slots[edges[i].target], given.empty() ? 1 : given[i]};
            arcs.push_back(arc);
            if (undirected && arc.source != arc.target) arcs.push_back({arc.target, arc.source, arc.weight});
        }
        out_degrees.resize(ids.size());
        in_degrees.resize(ids.size());
        out_weights.resize(ids.size());
        in_weights.resize(ids.size());
        for (const Arc &arc : arcs) {
            out_degrees[arc.source]++;
            in_degrees[arc.target]++;
            out_weights[arc.source] += arc.weight;
            in_weights[arc.target] += arc.weight;
        }
    }

    template <class State, class Message>
    SerialOutcome<State> run(const SerialProgram<State, Message> &program, const barge_program_options &options) {
        std::memcpy(parameters, options.parameters, options.parameter_bytes);
        std::vector<State> states(ids.size());
        std::vector<char> active(ids.size());
        begin_step(0);
        for (uint32_t v = 0; v < ids.size(); v++) active[v] = program.start(&states[v], vertex(v), &step);
        SerialOutcome<State> outcome;
        for (barge_flow flow = options.flow;; outcome.steps++) {
            begin_step(outcome.steps);
            barge_between_steps between = {&step, static_cast<uint64_t>(std::count(active.begin(), active.end(), 1)),
                                           parameters, flow};
            if (options.between_steps) options.between_steps(&between, options.user);
            flow = between.flow;
            if (between.stops || (between.active == 0 && !between.wakes_all)) break;
            step.number++;
            take_step(program, undirected ? BARGE_FORWARD : flow, between.wakes_all, states, active);
        }
        for (uint32_t v = 0; v < ids.size(); v++) outcome.states[ids[v]] = states[v];
        return outcome;
    }

  private:
    enum { MORE = 8, ROW = BARGE_AGGREGATE_KINDS * MORE };
    struct Arc {
        uint32_t source, target;
        double weight;
    };

    barge_vertex vertex(uint32_t v) {
        degrees.in = in_degrees.data();
        degrees.out_weights = out_weights.data();
        degrees.in_weights = in_weights.data();
        return {ids[v], v, out_degrees[v], parameters, &degrees, &step.mistakes};
    }

    void begin_step(uint64_t number) {
        std::memcpy(previous_row, next_row, sizeof next_row);
        barge_row_clear(next_row, MORE);
        step = {number, ids.size(), step.next, barge_no_aggregates(), MORE, previous_row, next_row, 0};
    }

    template <class State, class Message>
    void take_step(const SerialProgram<State, Message> &program, barge_flow flow, bool wakes_all,
                   std::vector<State> &states, std::vector<char> &active) {
        const Message nothing = program.identity();
        const auto is_something = [&](const Message &message) {
            return std::memcmp(reinterpret_cast<const char *>(&message), reinterpret_cast<const char *>(&nothing),
                               sizeof nothing) != 0;
        };
        std::vector<Message> arrived(ids.size(), nothing);
        const auto send = [&](uint32_t from, uint32_t to, double weight) {
            if (!active[from]) return;
            const Message message = program.emit(&states[from], vertex(from));
            if (!is_something(message)) return;
            arrived[to] =
                program.combine(arrived[to], program.along ? program.along(message, weight, parameters) : message);
        };
        for (const Arc &arc : arcs) {
            if (flow != BARGE_BACKWARD) send(arc.source, arc.target, arc.weight);
            if (flow != BARGE_FORWARD) send(arc.target, arc.source, arc.weight);
        }
        for (uint32_t v = 0; v < ids.size(); v++) {
            const bool is_settled = program.is_settled && program.is_settled(&states[v], nothing);
            const bool is_updated = !is_settled && (wakes_all || active[v] || is_something(arrived[v]));
            active[v] = is_updated && program.update(&states[v], arrived[v], vertex(v), &step);
        }
    }

    bool undirected;
    std::vector<Arc> arcs;
    std::vector<uint64_t> ids, in_degrees;
    std::vector<uint32_t> out_degrees;
    std::vector<double> out_weights, in_weights;
    barge_degrees degrees{};
    alignas(8) char parameters[16] = {};
    barge_step step{};
    double previous_row[ROW] = {}, next_row[ROW] = {};
};
