target_sources(barge_core PRIVATE serial.c sort.c sort_across.c sort_texts.c text_splitters.c)
