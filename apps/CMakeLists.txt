add_subdirectory(cli)
add_subdirectory(pagerank)
add_subdirectory(barge)
