/* The source module deals in bytes, and knows nothing of what they mean. It offers input files and pipes as streams of
 * UTF-8 (byte_source.h), the compression formats (compression.h), and a few facts about files (file_system.h). */
#ifndef BARGE_SOURCE_H
#define BARGE_SOURCE_H

#include "byte_source.h"
#include "compression.h"
#include "file_system.h"

#endif
