target_sources(barge_core PRIVATE edit_distance.c escape.c integer_text.c number_text.cpp text.c)
