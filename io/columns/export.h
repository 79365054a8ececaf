/* Copies plain arrays into the structs of Arrow's C data interface. All calls are local. */
#ifndef BARGE_COLUMNS_EXPORT_H
#define BARGE_COLUMNS_EXPORT_H

#include <barge/frame.h>

/* Whether all texts of a BARGE_ARRAY_TEXT array are UTF-8, as Arrow's strings must be. */
bool barge_array_is_utf8(const barge_array *array, size_t rows);

/* barge_frame_export, but `is_binary` says for each array whether its text goes as bytes. It may be null. */
bool barge_export_arrays(barge_context *context, const barge_dataframe *frame, const bool *is_binary,
                         struct ArrowArrayStream *stream);

#endif
