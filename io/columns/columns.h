/* Tables whose columns have types: Arrow streams, plain arrays and Parquet files. The module decodes their cells, and
 * makes such tables of results (<barge/frame.h>). What the columns mean is for the schema module, and the read module
 * turns their rows into edges. */
#ifndef BARGE_COLUMNS_H
#define BARGE_COLUMNS_H

#include "batches.h"
#include "chunk.h"
#include "export.h"
#include "parquet.h"
#include "types.h"

#endif
