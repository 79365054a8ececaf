/* Sends the CSR's targets to the GPU while the rest of them are still being placed, so that the bus and the host work
 * at the same time. The GPU's layout then finds them there. */
#include "gpu/gpu.h"
#include "stages.h"

void barge_build_upload(graph_build *build, size_t placed_bins) {
    barge_context *context = build->context;
    barge_graph *graph = build->graph;
    /* Waiting for CUDA would hold up the build, so bins that are placed meanwhile go with the next ones. */
    if (!build->uploads_targets || barge_failed(context) || !barge_gpu_has_started(context)) return;
    if (!graph->gpu.targets) graph->gpu.targets = barge_gpu_allocate_targets(graph);
    build->uploads_targets = graph->gpu.targets != NULL;
    if (!build->uploads_targets || placed_bins == build->uploaded_bins) return;

    for (unsigned bits = 0; bits <= build->top_class; bits++) {
        const uint64_t first = barge_build_edges_of_class(build, build->uploaded_bins, bits).first;
        const uint64_t end = barge_build_edges_of_class(build, placed_bins - 1, bits).end;
        barge_gpu_upload(context, graph->gpu.targets + first, graph->out.targets + first,
                         (end - first) * sizeof *graph->out.targets);
    }
    build->uploaded_bins = placed_bins;
}
