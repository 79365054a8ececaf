/* An input file or pipe, read from start to end, decompressed and turned into UTF-8 on the way. Failures are recorded
 * in the context. */
#ifndef BARGE_BYTE_SOURCE_H
#define BARGE_BYTE_SOURCE_H

#include "compression.h"

#include <sys/stat.h>

typedef struct decompressor decompressor;
typedef struct transcoder transcoder;

/* Bytes that were read to recognise what follows. */
typedef struct look_ahead {
    char bytes[6];
    size_t count;
} look_ahead;

typedef struct byte_source {
    barge_context *context;
    const char *name; /* for messages */
    int descriptor;
    bool is_shared;     /* a regular file, which others may open too */
    bool is_plain_file; /* so any range of it can be read, by anyone */
    uint64_t size;      /* of a regular file */
    struct stat when_opened;
    uint64_t raw_bytes_read;
    look_ahead raw_ahead, decompressed_ahead;
    compression_format compression;
    decompressor *decompressor;
    transcoder *utf16;
    bool ended;   /* a terminal says so only once */
    bool drained; /* barge_source_read has returned the last of the text */
} byte_source;

const char *barge_source_name(const char *path);

/* Tells a regular file from others of its name, by its size and both its ends; 0 for anything else. */
uint64_t barge_source_fingerprint(int descriptor);
bool barge_source_is_same(barge_context *context, const char *path, uint64_t fingerprint);

/* The same by its size and the time of its last change, without opening it. Copies of a file may differ in this. */
uint64_t barge_source_stamp(const char *path);

/* Close it whether or not these succeed. The second also needs the file to have this `fingerprint`. */
bool barge_source_open(byte_source *source, barge_context *context, const char *path);
bool barge_source_open_same(byte_source *source, barge_context *context, const char *path, uint64_t fingerprint);
void barge_source_close(byte_source *source);

/* These fill the buffer, or all but a character of it, except at the end or on a failure. */
size_t barge_source_read(byte_source *source, char *text, size_t capacity);
size_t barge_source_read_raw(byte_source *source, char *bytes, size_t capacity);

/* Lets so many threads unpack the rest, if its compression allows that. They are those of the team that reads; or else,
 * if this returns true, the library's own, which compete for cores with a team that spins. */
bool barge_source_use_threads(byte_source *source, size_t threads);

/* Reads exactly `bytes` of a plain file, from any thread. */
bool barge_source_read_at(const byte_source *source, char *text, size_t bytes, uint64_t offset);

/* False, with the failure recorded, if the file has been written to since it was opened, so that what was read may be
 * a mixture. Reading to the end checks this; call it after reading ranges, or after stopping early. */
bool barge_source_check_unchanged(const byte_source *source);

#endif
