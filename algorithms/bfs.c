#include "depth.h"
#include "root.h"

barge_status barge_bfs(barge_graph *graph, const barge_path_options *options, uint32_t *depths,
                       barge_search_report *report) {
    barge_search_options from_root;
    const barge_status status = start_at_root(graph, options, &from_root);
    return status == BARGE_OK ? depth_run(graph, &from_root, depths, report) : status;
}
