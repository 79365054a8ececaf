/* The memory of edges that wait for their graph, which is given back while they are being read.
 *
 * Only whole slabs of a few MiB can be given back, so edges that will be read at about the same time have to share
 * them. The writer says which of a few groups an edge belongs to. Each group fills one slab at a time, which threads
 * take in chunks and cut into pages. A slab counts its pages, and is free once the last has been read. */
#ifndef BARGE_SLABS_H
#define BARGE_SLABS_H

#include <barge/context.h>

#include <pthread.h>
#include <stdatomic.h>

enum { SLAB_GROUPS = 16, MOST_PAGE_BYTES = 4096 };

typedef struct slab slab;

/* Free slabs, whose memory is resident and need not be cleared by the kernel again. One serves a whole build. */
typedef struct slab_pool {
    pthread_mutex_t lock;
    slab *first;
    size_t count;
} slab_pool;

#define EMPTY_SLAB_POOL ((slab_pool){.lock = PTHREAD_MUTEX_INITIALIZER})

typedef struct slab_group {
    _Alignas(64) pthread_mutex_t lock;
    slab *filling;
} slab_group;

/* Where one store's pages come from. */
typedef struct slab_supply {
    barge_context *context;
    slab_pool *pool;
    _Atomic uint64_t bytes; /* of the slabs that it has taken */
    slab_group groups[SLAB_GROUPS];
} slab_supply;

/* What one thread is cutting pages from, for one group. It starts as zeros. */
typedef struct slab_chunk {
    slab *slab;
    char *next, *end;
    size_t pages;
} slab_chunk;

/* All these calls are local, and may come from any thread. */

void barge_supply_init(slab_supply *supply, barge_context *context, slab_pool *pool);

/* Cuts a page for `group` from one of a thread's `chunks`, of which there is one for each group. Sets `*holder` to
 * the slab, which the page holds. Null, having recorded the failure, if there is no memory. */
char *barge_supply_page(slab_supply *supply, slab_chunk *chunks, size_t group, size_t bytes, slab **holder);

/* Once nobody cuts pages: close every thread's chunks, and then the supply. Both can be used again. */
void barge_supply_close_chunks(slab_supply *supply, slab_chunk *chunks);
void barge_supply_close(slab_supply *supply);

/* Ends a page's hold on its slab. */
void barge_slab_let_go(slab_pool *pool, slab *held);

/* Frees the slabs in the pool. */
void barge_pool_empty(slab_pool *pool);

#endif
