barge_add_command(barge generate.c main.c models.c)
