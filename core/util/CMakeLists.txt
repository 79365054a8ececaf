target_sources(barge_core PRIVATE escape.c integer_text.c number_text.cpp text.c)
