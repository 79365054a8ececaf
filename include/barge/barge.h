/* All of Barge. docs/library.md is the guide; each header documents its functions. */
#ifndef BARGE_BARGE_H
#define BARGE_BARGE_H

#include <barge/algorithms.h>
#include <barge/centrality.h>
#include <barge/checkpoint_file.h>
#include <barge/collect.h>
#include <barge/context.h>
#include <barge/exchange.h>
#include <barge/fixed_point.h>
#include <barge/frame.h>
#include <barge/gpu_exchange.h>
#include <barge/graph.h>
#include <barge/halo.h>
#include <barge/mailbox.h>
#include <barge/memory.h>
#include <barge/names.h>
#include <barge/neighbors.h>
#include <barge/output.h>
#include <barge/pagerank.h>
#include <barge/partition.h>
#include <barge/program.h>
#include <barge/queries.h>
#include <barge/read.h>
#include <barge/remote.h>
#include <barge/rows.h>
#include <barge/run.h>
#include <barge/scores.h>
#include <barge/search.h>
#include <barge/sets.h>
#include <barge/store.h>
#include <barge/sweep.h>
#include <barge/vertices.h>

#endif
