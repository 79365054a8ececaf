/* Hubs and authorities (Kleinberg, "Authoritative Sources in a Hyperlinked Environment", 1999).
 *
 * Hub scores travel along the edges and add up to authorities, which travel back and add up to hub scores. The answer
 * is what that round trip only scales: the leading singular vectors of the adjacency matrix. */
#include "spectral.h"

barge_status barge_hits(barge_graph *graph, const barge_iteration_options *options, double *hubs, double *authorities,
                        barge_centrality_report *report) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    barge_centrality_report unwanted;
    if (!report) report = &unwanted;
    *report = (barge_centrality_report){0};

    barge_leading_options round_trip = {.there_and_back = true, .halfway = authorities, .from_ones = true};
    if (options) round_trip.iteration = *options;
    return barge_leading_vector(graph, &round_trip, hubs, &report->eigenvalue, &report->iteration);
}
