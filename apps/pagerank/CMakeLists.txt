# Both programs have this command.
add_library(barge_pagerank_cli STATIC command.c explain.c queries.c seeds.c)
barge_configure(barge_pagerank_cli)
target_link_libraries(barge_pagerank_cli PUBLIC barge_cli)

barge_add_command(pagerank main.c)
target_link_libraries(pagerank_command PRIVATE barge_pagerank_cli)
