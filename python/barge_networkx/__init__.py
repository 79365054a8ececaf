"""Barge as a backend of NetworkX: networkx.pagerank(G, backend="barge").

NetworkX imports this file whenever it starts, so it imports nothing itself.
"""

FUNCTIONS = {
    "pagerank": "`tol` is a proved bound on the L1 error, and `max_iter` is no limit. Needs `alpha` below 1.",
    "hits": "The default `max_iter` is no limit. Needs `normalized`.",
    "katz_centrality": "`max_iter` is no limit.",
    "katz_centrality_numpy": "Needs an `alpha` that converges.",
    "eigenvector_centrality": "`max_iter` is no limit. Needs a cycle, and no `nstart`.",
    "eigenvector_centrality_numpy": "",
    "single_source_shortest_path_length": "",
    "single_source_dijkstra_path_length": "`weight` cannot be a function.",
    "connected_components": "",
    "number_connected_components": "",
    "is_connected": "",
    "weakly_connected_components": "",
    "number_weakly_connected_components": "",
    "is_weakly_connected": "",
    "strongly_connected_components": "In a reverse topological order, which may be another than NetworkX's.",
    "number_strongly_connected_components": "",
    "is_strongly_connected": "",
    "core_number": "Not for a directed graph that has an edge both ways.",
    "harmonic_centrality": "Always exact. For all nodes and sources, without `distance`.",
    "clustering": "For undirected graphs, without `weight`.",
}


def backend_info() -> dict[str, object]:
    return {
        "backend_name": "barge",
        "project": "barge-graph",
        "package": "barge",
        "short_summary": "Parallel graph algorithms in C.",
        "functions": {name: {"additional_docs": text} if text else {} for name, text in FUNCTIONS.items()},
    }
