barge_add_layer(barge_graph ABOVE barge_core SOURCES
    src/adjacency.c src/borrow.c src/builder.c src/choose_partition.c src/coarsen.c src/collapse.c src/cover.c
    src/cycles.c src/directory.c src/distribute.c src/edge_runs.c src/edge_store.c src/fingerprint.c src/from_rows.c
    src/ghosts.c src/gpu_layout.c src/gpu_sweeper.c src/graph.c src/id_table.c src/keys.c src/layouts.c src/lend.c
    src/lookup.c src/name_table.c src/names.c src/neighborhoods.c src/numbering.c src/partitioners.c src/places.c
    src/program.c src/program_memory.c src/rebuild.c src/route.c src/rows.c src/search.c src/search_buckets.c
    src/search_levels.c src/sets.c src/strips.c src/sweep.c src/sweeper.c src/tiles.c src/transpose.c)
barge_add_kernels(barge_graph src/gpu_kernels)
if(BARGE_HAS_METIS)
    target_sources(barge_graph PRIVATE src/serial_metis.c)
    target_include_directories(barge_graph SYSTEM PRIVATE ${METIS_INCLUDE_DIR})
else()
    target_sources(barge_graph PRIVATE src/serial_metis_absent.c)
endif()
