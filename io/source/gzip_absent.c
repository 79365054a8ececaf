#include "gzip.h"

#include <stdlib.h>

bool barge_gzip_require(barge_context *context, const char *name) {
    barge_fail(context, BARGE_ERROR_LIMIT,
               "%s: this build has no gzip; install libisal-dev and build again, or use a pipe with gzip", name);
    return false;
}

/* Nothing gets past barge_gzip_require. */
// NOLINTBEGIN(misc-unused-parameters, readability-non-const-parameter)
#pragma GCC diagnostic ignored "-Wunused-parameter"
gzip_decoder *barge_gzip_decoder_create(byte_source *source) { abort(); }
size_t barge_gzip_read(byte_source *source, char *text, size_t capacity) { abort(); }
size_t barge_gzip_compress(const char *text, size_t bytes, char *scratch, const char **member) { abort(); }
size_t barge_gzip_scratch_bytes(size_t text_bytes) { abort(); }
// NOLINTEND(misc-unused-parameters, readability-non-const-parameter)
