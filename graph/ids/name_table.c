/* The table is split into shards, each an open-addressing table with a lock that only insertions take. A name's hash
 * serves three times: its low half places it in a shard, the next 8 bits choose the shard, and the top 16 are a tag
 * that spares most probes a look at the name. */
#include "name_table.h"

#include "runtime/runtime.h"
#include "util/util.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <pthread.h>
#include <stdatomic.h>

enum {
    SHARDS = 256,
    ADDRESS_BITS = 48,       /* of a pointer in user space */
    FIRST_KEYS = 7,          /* gives a shard 16 entries */
    QUADRUPLED_BELOW = 1024, /* larger shards only double, to spare memory */
    REHASH_LOOK_AHEAD = 24,
    FIRST_SLAB_BYTES = 16 << 10,
    SLAB_GROWTH = 8,
    LARGEST_SLAB_BYTES = (8 << 20) - 64 /* with the allocator's header, a whole number of huge pages */
};

typedef struct name_record {
    uint32_t number, size;
    uint32_t low_hash;
    char bytes[];
} name_record;

/* An entry is a record's address under its tag, or 0. Outgrown arrays are kept until the end, because other threads may
 * still be reading them. */
typedef struct entry_array {
    struct entry_array *outgrown;
    barge_hash_shape shape;
    _Atomic uint64_t entries[];
} entry_array;

typedef struct shard {
    _Alignas(64) pthread_mutex_t lock;
    size_t count;
} shard;

/* Followed by one worker's records. */
typedef struct slab {
    struct slab *previous;
    size_t bytes, used;
} slab;

struct name_table {
    entry_array *_Atomic arrays[SHARDS]; /* apart from the locks, so that readers keep them in cache */
    shard shards[SHARDS];
    _Alignas(64) atomic_size_t count;
    _Alignas(64) barge_context *context;
    slab *slabs[]; /* per worker */
};

name_table *barge_name_table_create(barge_context *context) {
    name_table *table =
        barge_allocate_zeroed(context, 1, sizeof *table + (size_t)barge_threads(context) * sizeof(slab *));
    if (!table) return NULL;
    table->context = context;
    for (size_t i = 0; i < SHARDS; i++) pthread_mutex_init(&table->shards[i].lock, NULL);
    return table;
}

void barge_name_table_destroy(name_table *table) {
    if (!table) return;
    for (size_t i = 0; i < SHARDS; i++) {
        pthread_mutex_destroy(&table->shards[i].lock);
        entry_array *array = table->arrays[i];
        while (array) {
            entry_array *outgrown = array->outgrown;
            barge_free(array);
            array = outgrown;
        }
    }
    for (int worker = 0; worker < barge_threads(table->context); worker++) {
        slab *own = table->slabs[worker];
        while (own) {
            slab *previous = own->previous;
            barge_free(own);
            own = previous;
        }
    }
    barge_free(table);
}

static inline size_t shard_of(uint64_t hash) { return (hash >> 32) % SHARDS; }

/* Probing goes by a hash's top bits. */
static inline uint64_t within_shard(uint64_t hash) { return hash << 32; }

static inline bool has_tag(uint64_t entry, uint64_t hash) { return (entry ^ hash) >> ADDRESS_BITS == 0; }

static inline const name_record *record_of(uint64_t entry) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return (const name_record *)(uintptr_t)(entry & (((uint64_t)1 << ADDRESS_BITS) - 1));
}

static inline barge_text text_of(const name_record *record) {
    return (barge_text){.bytes = record->bytes, .size = record->size};
}

static size_t record_bytes(size_t name_size) {
    return barge_divide_up(sizeof(name_record) + name_size, _Alignof(name_record)) * _Alignof(name_record);
}

/* Reads the entry only once, into `*entry`, since another thread may be filling it. */
static inline bool holds_another(const _Atomic uint64_t *place, barge_text name, uint64_t hash, uint64_t *entry) {
    *entry = atomic_load_explicit(place, memory_order_acquire);
    return *entry != 0 && !(has_tag(*entry, hash) && barge_text_equal(text_of(record_of(*entry)), name));
}

static inline const name_record *search(const entry_array *array, barge_text name, uint64_t hash) {
    if (!array) return NULL;
    uint64_t entry;
    size_t at;
    BARGE_PROBE(at, array->shape, within_shard(hash), holds_another(&array->entries[at], name, hash, &entry));
    return record_of(entry);
}

static void enter(entry_array *array, uint64_t entry, uint64_t hash) {
    size_t at;
    BARGE_PROBE(at, array->shape, within_shard(hash),
                atomic_load_explicit(&array->entries[at], memory_order_relaxed) != 0);
    atomic_store_explicit(&array->entries[at], entry, memory_order_release);
}

/* Keeps a shard at most half full. */
static bool make_room(name_table *table, size_t index) {
    entry_array *old = table->arrays[index];
    const size_t old_capacity = old ? barge_hash_capacity(old->shape) : 0;
    if (2 * table->shards[index].count < old_capacity) return true;
    const size_t capacity = old_capacity * (old_capacity <= QUADRUPLED_BELOW ? 4 : 2);
    const barge_hash_shape shape = barge_hash_shape_for(old ? capacity / 2 - 1 : FIRST_KEYS);
    entry_array *array =
        barge_allocate_zeroed(table->context, 1, sizeof *array + barge_hash_capacity(shape) * sizeof(uint64_t));
    if (!array) return false;
    array->outgrown = old;
    array->shape = shape;
    for (size_t at = 0; at < old_capacity; at++) {
        __builtin_prefetch(record_of(old->entries[(at + REHASH_LOOK_AHEAD) & old->shape.mask]));
        const uint64_t entry = old->entries[at];
        if (entry != 0) enter(array, entry, record_of(entry)->low_hash);
    }
    table->arrays[index] = array;
    return true;
}

static name_record *new_record(name_table *table, int worker, barge_text name, uint64_t hash) {
    const size_t bytes = record_bytes(name.size);
    slab *own = table->slabs[worker];
    if (!own || own->used + bytes > own->bytes) {
        const size_t usual = barge_clamp(own ? SLAB_GROWTH * own->bytes : 0, FIRST_SLAB_BYTES, LARGEST_SLAB_BYTES);
        const size_t size = barge_max(usual, sizeof *own + bytes);
        slab *fresh = barge_allocate(table->context, size, 1);
        if (!fresh) return NULL;
        *fresh = (slab){.previous = own, .bytes = size, .used = sizeof *own};
        table->slabs[worker] = fresh;
        own = fresh;
    }
    const size_t number = table->count++;
    if (number >= UINT32_MAX || name.size > UINT32_MAX) {
        barge_fail(table->context, BARGE_ERROR_LIMIT, "rank %d has met 2^32 names, or one of 4 GiB; use more ranks",
                   barge_rank(table->context));
        return NULL;
    }
    name_record *record = (name_record *)((char *)own + own->used);
    own->used += bytes;
    *record = (name_record){.number = (uint32_t)number, .size = (uint32_t)name.size, .low_hash = (uint32_t)hash};
    if (name.size > 0) memcpy(record->bytes, name.bytes, name.size);
    return record;
}

static const name_record *insert_locked(name_table *table, int worker, barge_text name, uint64_t hash) {
    const size_t index = shard_of(hash);
    /* Another thread may have been first. */
    const name_record *record = search(table->arrays[index], name, hash);
    if (record) return record;
    if (!make_room(table, index)) return NULL;
    record = new_record(table, worker, name, hash);
    if (!record) return NULL;
    BARGE_ASSERT((uintptr_t)record >> ADDRESS_BITS == 0);
    const uint64_t tag = hash >> ADDRESS_BITS << ADDRESS_BITS;
    enter(table->arrays[index], tag | (uintptr_t)record, hash);
    table->shards[index].count++;
    return record;
}

static const name_record *insert(name_table *table, int worker, barge_text name, uint64_t hash) {
    pthread_mutex_t *lock = &table->shards[shard_of(hash)].lock;
    pthread_mutex_lock(lock);
    const name_record *record = insert_locked(table, worker, name, hash);
    pthread_mutex_unlock(lock);
    return record;
}

/* A name costs two cache misses, its entry and its record; a batch has each kind in flight together. */
static bool intern_batch(name_table *table, int worker, const barge_text *names, size_t count, uint64_t *numbers) {
    uint64_t hashes[NAME_BATCH];
    const entry_array *arrays[NAME_BATCH];
    size_t homes[NAME_BATCH];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = barge_text_hash(names[i]);
        arrays[i] = table->arrays[shard_of(hashes[i])];
        if (!arrays[i]) continue;
        homes[i] = barge_hash_home(arrays[i]->shape, within_shard(hashes[i]));
        __builtin_prefetch(&arrays[i]->entries[homes[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        if (!arrays[i]) continue;
        const uint64_t first = arrays[i]->entries[homes[i]];
        const uint64_t second = arrays[i]->entries[(homes[i] + 1) & arrays[i]->shape.mask];
        const name_record *likely = record_of(has_tag(first, hashes[i]) ? first : second);
        if (!likely) continue;
        __builtin_prefetch(likely);
        __builtin_prefetch(likely->bytes + barge_min(names[i].size, 64));
    }
    for (size_t i = 0; i < count; i++) {
        const name_record *record = search(arrays[i], names[i], hashes[i]);
        if (!record) record = insert(table, worker, names[i], hashes[i]);
        if (!record) return false;
        numbers[i] = record->number;
    }
    return true;
}

bool barge_name_table_intern(name_table *table, int worker, const barge_text *names, size_t count, uint64_t *numbers) {
    BARGE_ASSERT(worker >= 0 && worker < barge_threads(table->context));
    for (size_t first = 0; first < count; first += NAME_BATCH)
        if (!intern_batch(table, worker, names + first, barge_min(count - first, NAME_BATCH), numbers + first))
            return false;
    return true;
}

uint64_t barge_name_table_find(const name_table *table, barge_text name) {
    const uint64_t hash = barge_text_hash(name);
    const name_record *record = search(table->arrays[shard_of(hash)], name, hash);
    return record ? record->number : UINT64_MAX;
}

size_t barge_name_table_count(const name_table *table) { return table->count; }

static void list_slab(const slab *own, barge_text *names) {
    size_t at = sizeof *own;
    while (at < own->used) {
        const name_record *record = (const name_record *)((const char *)own + at);
        names[record->number] = text_of(record);
        at += record_bytes(record->size);
    }
}

barge_text *barge_name_table_list(const name_table *table) {
    barge_text *names = barge_allocate(table->context, table->count, sizeof *names);
    if (!names) return NULL;
#pragma omp parallel for schedule(dynamic) num_threads(barge_team(table->context, table->count))
    for (int worker = 0; worker < barge_threads(table->context); worker++)
        for (const slab *own = table->slabs[worker]; own; own = own->previous) list_slab(own, names);
    return names;
}
