#include "name_table.h"
#include "runtime/runtime.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <pthread.h>
#include <stdatomic.h>

enum { SHARDS = 256, ADDRESS_BITS = 48, FIRST_SLAB_BYTES = 16 << 10, LARGEST_SLAB_BYTES = (8 << 20) - 64 };

typedef struct name_record {
    uint32_t number, size, hash; /* the hash's low half */
    char bytes[];
} name_record;

/* An entry is a record's address under 16 bits of its hash, or 0. Outgrown arrays are kept until the end, because other
 * threads may still be reading them. */
typedef struct entry_array {
    struct entry_array *outgrown;
    size_t mask;
    _Atomic uint64_t entries[];
} entry_array;

typedef struct shard {
    _Alignas(64) pthread_mutex_t lock;
    size_t count;
} shard;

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
        for (entry_array *array = table->arrays[i], *next; array; array = next) {
            next = array->outgrown;
            barge_free(array);
        }
    }
    for (int worker = 0; worker < barge_threads(table->context); worker++) {
        for (slab *own = table->slabs[worker], *next; own; own = next) {
            next = own->previous;
            barge_free(own);
        }
    }
    barge_free(table);
}

static inline size_t shard_of(uint64_t hash) { return (hash >> 32) % SHARDS; }

static inline const name_record *record_of(uint64_t entry) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return (const name_record *)(uintptr_t)(entry & (((uint64_t)1 << ADDRESS_BITS) - 1));
}

static inline const name_record *search(const entry_array *array, barge_text name, uint64_t hash) {
    for (size_t at = hash; array; at++) {
        const uint64_t entry = atomic_load_explicit(&array->entries[at & array->mask], memory_order_acquire);
        if (entry == 0) break;
        const name_record *record = record_of(entry);
        if ((entry ^ hash) >> ADDRESS_BITS == 0 && barge_text_equal((barge_text){record->bytes, record->size}, name))
            return record;
    }
    return NULL;
}

static void place(entry_array *array, uint64_t entry, size_t at) {
    while (atomic_load_explicit(&array->entries[at & array->mask], memory_order_relaxed) != 0) at++;
    atomic_store_explicit(&array->entries[at & array->mask], entry, memory_order_release);
}

static bool make_room(name_table *table, size_t index) {
    entry_array *old = table->arrays[index];
    if (old && 2 * table->shards[index].count < old->mask) return true;
    const size_t capacity = old ? (old->mask + 1) * (old->mask < 1024 ? 4 : 2) : 16;
    entry_array *array = barge_allocate_zeroed(table->context, 1, sizeof *array + capacity * sizeof(uint64_t));
    if (!array) return false;
    array->outgrown = old;
    array->mask = capacity - 1;
    for (size_t at = 0; old && at <= old->mask; at++) {
        __builtin_prefetch(record_of(old->entries[(at + 24) & old->mask]));
        if (old->entries[at] != 0) place(array, old->entries[at], record_of(old->entries[at])->hash);
    }
    table->arrays[index] = array;
    return true;
}

static name_record *new_record(name_table *table, int worker, barge_text name, uint64_t hash) {
    const size_t bytes = barge_divide_up(sizeof(name_record) + name.size, 4) * 4;
    slab *own = table->slabs[worker];
    if (!own || own->used + bytes > own->bytes) {
        const size_t size =
            barge_max(barge_clamp(own ? 8 * own->bytes : 0, FIRST_SLAB_BYTES, LARGEST_SLAB_BYTES), sizeof *own + bytes);
        slab *fresh = barge_allocate(table->context, size, 1);
        if (!fresh) return NULL;
        *fresh = (slab){own, size, sizeof *own};
        own = table->slabs[worker] = fresh;
    }
    const size_t number = table->count++;
    if (number >= UINT32_MAX || name.size > UINT32_MAX) {
        barge_fail(table->context, BARGE_ERROR_LIMIT, "rank %d has met 2^32 names, or one of 4 GiB; use more ranks",
                   barge_rank(table->context));
        return NULL;
    }
    name_record *record = (name_record *)((char *)own + own->used);
    own->used += bytes;
    *record = (name_record){(uint32_t)number, (uint32_t)name.size, (uint32_t)hash};
    if (name.size > 0) memcpy(record->bytes, name.bytes, name.size);
    return record;
}

static const name_record *insert(name_table *table, int worker, barge_text name, uint64_t hash) {
    const size_t index = shard_of(hash);
    pthread_mutex_lock(&table->shards[index].lock);
    const name_record *record = search(table->arrays[index], name, hash);
    if (!record && make_room(table, index) && (record = new_record(table, worker, name, hash))) {
        place(table->arrays[index], hash >> ADDRESS_BITS << ADDRESS_BITS | (uintptr_t)record, hash);
        table->shards[index].count++;
    }
    pthread_mutex_unlock(&table->shards[index].lock);
    return record;
}

/* A name costs two cache misses, its entry and its record; a batch has each kind in flight together. */
static bool intern_batch(name_table *table, int worker, const barge_text *names, size_t count, uint64_t *numbers) {
    const entry_array *arrays[NAME_BATCH];
    for (size_t i = 0; i < count; i++) {
        numbers[i] = barge_text_hash(names[i]);
        arrays[i] = table->arrays[shard_of(numbers[i])];
        if (arrays[i]) __builtin_prefetch(&arrays[i]->entries[numbers[i] & arrays[i]->mask]);
    }
    for (size_t i = 0; i < count; i++) {
        if (!arrays[i]) continue;
        const uint64_t first = arrays[i]->entries[numbers[i] & arrays[i]->mask];
        const uint64_t second = arrays[i]->entries[(numbers[i] + 1) & arrays[i]->mask];
        const name_record *likely = record_of((first ^ numbers[i]) >> ADDRESS_BITS == 0 ? first : second);
        if (!likely) continue;
        __builtin_prefetch(likely);
        __builtin_prefetch(likely->bytes + barge_min(names[i].size, 64));
    }
    for (size_t i = 0; i < count; i++) {
        const name_record *record = search(arrays[i], names[i], numbers[i]);
        if (!record && !(record = insert(table, worker, names[i], numbers[i]))) return false;
        numbers[i] = record->number;
    }
    return true;
}

bool barge_name_table_intern(name_table *table, int worker, const barge_text *names, size_t count, uint64_t *numbers) {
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

barge_text *barge_name_table_list(const name_table *table) {
    barge_text *names = barge_allocate(table->context, table->count, sizeof *names);
    if (!names) return NULL;
#pragma omp parallel for schedule(dynamic) num_threads(barge_team(table->context, table->count))
    for (int worker = 0; worker < barge_threads(table->context); worker++) {
        for (const slab *own = table->slabs[worker]; own; own = own->previous) {
            for (size_t at = sizeof *own; at < own->used;) {
                const name_record *record = (const name_record *)((const char *)own + at);
                names[record->number] = (barge_text){record->bytes, record->size};
                at += barge_divide_up(sizeof *record + record->size, 4) * 4;
            }
        }
    }
    return names;
}
