/* Gets the layouts of the edges that a run needs, and points its frame at those of the current flow. */
#include "run.h"

#include "layout/layout.h"

static barge_side side_of(const barge_adjacency *edges) {
    return (barge_side){.starts = edges->starts, .targets = edges->targets, .weights = edges->weights};
}

/* Messages that leave by out-edges arrive by in-edges, and the other way round. */
static void point_at_edges(engine_run *run) {
    barge_frame *frame = &run->frame;
    frame->side_count = 0;
    for (int backward = 0; backward < 2; backward++) {
        if (!(backward ? flows_backward(run) : flows_forward(run))) continue;
        const barge_adjacency *arriving = backward ? &run->out : &run->in;
        frame->senders[frame->side_count] = side_of(backward ? &run->in : &run->out);
        frame->receivers[frame->side_count] = side_of(arriving);
        run->receiving[frame->side_count] = arriving->csr;
        frame->side_count++;
    }
    frame->counts_out_edges = flows_forward(run);
    frame->in_starts = flows_backward(run) ? run->in.starts : NULL;
}

/* The arrays by target number are too short for more ghosts, so the next step that needs them makes them again. */
static void forget_target_arrays(engine_run *run) {
    barge_frame *frame = &run->frame;
    if (frame->flags && run->form != FRONTIER_FLAGS) {
        barge_frontier_copy_flags(run, frame->flags);
        run->form = FRONTIER_FLAGS;
    }
    frame->inbox = NULL;
    frame->active = NULL;
    run->private_bitmap_count = 0;
}

barge_status barge_engine_require_csr(engine_run *run, bool needs_in_edges) {
    const bool lacks_out = !run->out.graph;
    const bool lacks_in = needs_in_edges && !run->in.graph;
    if (!lacks_out && !lacks_in) return BARGE_OK;
    if (lacks_out) BARGE_TRY(barge_graph_adjacency(run->graph, &run->out));
    if (lacks_in) BARGE_TRY(barge_graph_in_adjacency(run->graph, &run->in));
    /* On one rank there are no ghosts, so the first edges settle the number of targets. */
    if (lacks_out || has_peers(run)) forget_target_arrays(run);
    run->targets = barge_max(run->out.target_count, run->in.target_count);
    point_at_edges(run);
    return BARGE_OK;
}

barge_status barge_engine_require_sweepers(engine_run *run) {
    for (int backward = 0; backward < 2; backward++) {
        if (run->sweepers[backward] || !(backward ? flows_backward(run) : flows_forward(run))) continue;
        barge_graph *graph = run->graph;
        if (backward) BARGE_TRY(barge_graph_reversed(run->graph, &graph));
        const barge_combiner *combiner = run->program->combiner;
        BARGE_TRY(run->report.on_gpu ? barge_sweeper_create_on_gpu(graph, combiner, &run->sweepers[backward])
                                     : barge_sweeper_create(graph, combiner, &run->sweepers[backward]));
    }
    return BARGE_OK;
}

barge_status barge_engine_set_flow(engine_run *run, barge_flow flow) {
    run->chosen_flow = flow;
    run->flow = run->graph->summary.undirected ? BARGE_FORWARD : flow;
    if (run->report.on_gpu)
        BARGE_TRY(barge_engine_require_sweepers(run));
    else if (flows_backward(run))
        BARGE_TRY(barge_engine_require_csr(run, true));
    point_at_edges(run);
    return BARGE_OK;
}
