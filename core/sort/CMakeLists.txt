target_sources(barge_core PRIVATE sort.c sort_across.c sort_texts.c)
