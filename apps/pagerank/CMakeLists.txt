barge_add_command(pagerank main.c)
