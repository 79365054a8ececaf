barge_add_command(barge_command barge generate.c main.c models.c)
