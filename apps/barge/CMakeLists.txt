barge_add_command(barge generate.c info.c main.c models.c)
target_link_libraries(barge_command PRIVATE OpenMP::OpenMP_C)
