/* The table is split into shards, each an open-addressing table with a lock that only insertions take. A name's hash
 * serves three times: its low half places it in a shard, the next 8 bits choose the shard, and the top 16 are a tag
 * that spares most probes a look at the name.
 *
 * Finding a name costs two cache misses, for its entry and its record, and little else. So everything lies in slabs,
 * which are large enough for huge pages; a record takes as few cache lines as it can; and names are looked up in
 * stages, so that many misses are in flight together. */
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
    LOOK_AHEAD = 48,         /* entries, in a pass over all records */
    LINE_BYTES = 64,
    NUMBERS_AT_A_TIME = 256, /* that a worker takes, so that threads seldom meet at the counter */
    FIRST_SLAB_BYTES = 16 << 10,
    SLAB_GROWTH = 12,
    LARGEST_SLAB_BYTES = (8 << 20) - 64 /* with the allocator's header, a whole number of huge pages */
};

typedef struct name_record {
    uint32_t number, size;
    char bytes[];
} name_record;

/* An entry is a record's address under its tag, or 0. Outgrown arrays are kept until the end, because other threads may
 * still be reading them. */
typedef struct entry_array {
    _Atomic uint64_t *entries; /* null until the shard has a name */
    barge_hash_shape shape;
} entry_array;

typedef struct shard {
    _Alignas(LINE_BYTES) pthread_mutex_t lock;
    size_t count;
} shard;

/* Followed by records and arrays. */
typedef struct slab {
    struct slab *previous;
    size_t bytes, used;
} slab;

typedef struct worker_state {
    _Alignas(LINE_BYTES) slab *newest;
    barge_range numbers; /* that it has taken and not yet given to names */
} worker_state;

struct name_table {
    /* Each array's address under its shape's shift. They are apart from the locks, so that readers keep them in cache.
     */
    _Atomic uint64_t arrays[SHARDS];
    shard shards[SHARDS];
    _Alignas(LINE_BYTES) atomic_size_t numbers_taken;
    _Alignas(LINE_BYTES) barge_context *context;
    worker_state workers[];
};

name_table *barge_name_table_create(barge_context *context) {
    name_table *table =
        barge_allocate_zeroed(context, 1, sizeof *table + (size_t)barge_threads(context) * sizeof(worker_state));
    if (!table) return NULL;
    table->context = context;
    for (size_t i = 0; i < SHARDS; i++) pthread_mutex_init(&table->shards[i].lock, NULL);
    return table;
}

void barge_name_table_destroy(name_table *table) {
    if (!table) return;
    for (size_t i = 0; i < SHARDS; i++) pthread_mutex_destroy(&table->shards[i].lock);
    for (int worker = 0; worker < barge_threads(table->context); worker++) {
        slab *own = table->workers[worker].newest;
        while (own) {
            slab *previous = own->previous;
            barge_free(own);
            own = previous;
        }
    }
    barge_free(table);
}

static inline size_t shard_of(uint64_t hash) { return (hash >> 32) % SHARDS; }

static inline void *address_in(uint64_t word) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return (void *)(uintptr_t)(word & (((uint64_t)1 << ADDRESS_BITS) - 1));
}

static inline entry_array array_at(const name_table *table, size_t index) {
    const uint64_t word = atomic_load_explicit(&table->arrays[index], memory_order_acquire);
    const unsigned shift = (unsigned)(word >> ADDRESS_BITS);
    return (entry_array){.entries = address_in(word), .shape = {.mask = UINT64_MAX >> shift, .shift = shift}};
}

/* Probing goes by a hash's top bits. */
static inline uint64_t within_shard(uint64_t hash) { return hash << 32; }

static inline bool has_tag(uint64_t entry, uint64_t hash) { return (entry ^ hash) >> ADDRESS_BITS == 0; }

static inline const name_record *record_of(uint64_t entry) { return address_in(entry); }

static inline barge_text text_of(const name_record *record) {
    return (barge_text){.bytes = record->bytes, .size = record->size};
}

/* Reads the entry only once, into `*entry`, since another thread may be filling it. */
static inline bool has_other_tag(const _Atomic uint64_t *place, uint64_t hash, uint64_t *entry) {
    *entry = atomic_load_explicit(place, memory_order_acquire);
    return !has_tag(*entry, hash) && *entry != 0;
}

/* The first record with the name's tag, which is nearly always the name's; or null. */
static inline const name_record *guess(entry_array array, uint64_t hash) {
    if (!array.entries) return NULL;
    /* It is usually one of the first two, and which of them is not worth a branch. */
    size_t at = barge_hash_home(array.shape, within_shard(hash));
    at += !has_tag(atomic_load_explicit(&array.entries[at], memory_order_relaxed), hash);
    uint64_t entry;
    while (has_other_tag(&array.entries[at & array.shape.mask], hash, &entry)) at++;
    return record_of(entry);
}

static const name_record *search(entry_array array, barge_text name, uint64_t hash) {
    if (!array.entries) return NULL;
    uint64_t entry;
    size_t at;
    BARGE_PROBE(at, array.shape, within_shard(hash),
                has_other_tag(&array.entries[at], hash, &entry) ||
                    (entry != 0 && !barge_text_equal(text_of(record_of(entry)), name)));
    return record_of(entry);
}

static void enter(entry_array array, uint64_t entry, uint64_t hash) {
    size_t at;
    BARGE_PROBE(at, array.shape, within_shard(hash),
                atomic_load_explicit(&array.entries[at], memory_order_relaxed) != 0);
    atomic_store_explicit(&array.entries[at], entry, memory_order_release);
}

static size_t round_up(size_t bytes, size_t unit) { return barge_divide_up(bytes, unit) * unit; }

/* Room in the worker's slab. It starts a cache line if it would otherwise reach into one more. */
static void *carve(const name_table *table, worker_state *worker, size_t bytes) {
    bytes = round_up(bytes, sizeof(uint64_t));
    slab *own = worker->newest;
    if (!own || own->used + LINE_BYTES + bytes > own->bytes) {
        const size_t usual = barge_clamp(own ? SLAB_GROWTH * own->bytes : 0, FIRST_SLAB_BYTES, LARGEST_SLAB_BYTES);
        const size_t size = barge_max(usual, LINE_BYTES + bytes);
        slab *fresh = barge_allocate(table->context, size, 1);
        if (!fresh) return NULL;
        *fresh = (slab){.previous = own, .bytes = size, .used = LINE_BYTES};
        worker->newest = own = fresh;
    }
    if (own->used % LINE_BYTES + bytes > round_up(bytes, LINE_BYTES)) own->used = round_up(own->used, LINE_BYTES);
    void *room = (char *)own + own->used;
    own->used += bytes;
    __builtin_prefetch((char *)room + 4 * (size_t)LINE_BYTES, 1); /* unlocking waits until the record is written */
    return room;
}

/* Keeps a shard at most three quarters full. */
static bool make_room(name_table *table, worker_state *worker, size_t index) {
    const entry_array old = array_at(table, index);
    const size_t old_capacity = old.entries ? barge_hash_capacity(old.shape) : 0;
    if (4 * table->shards[index].count < 3 * old_capacity) return true;
    const size_t capacity = old_capacity * (old_capacity < QUADRUPLED_BELOW ? 4 : 2);
    const barge_hash_shape shape = barge_hash_shape_for(old.entries ? capacity / 2 - 1 : FIRST_KEYS);
    const size_t bytes = barge_hash_capacity(shape) * sizeof(uint64_t);
    void *room = carve(table, worker, bytes);
    if (!room) return false;
    const entry_array array = {.entries = memset(room, 0, bytes), .shape = shape};
    for (size_t at = 0; at < old_capacity; at++) {
        __builtin_prefetch(record_of(old.entries[(at + LOOK_AHEAD) & old.shape.mask]));
        const uint64_t entry = old.entries[at];
        if (entry != 0) enter(array, entry, barge_text_hash(text_of(record_of(entry))));
    }
    table->arrays[index] = (uint64_t)shape.shift << ADDRESS_BITS | (uintptr_t)room;
    return true;
}

static name_record *new_record(name_table *table, worker_state *worker, barge_text name) {
    if (worker->numbers.first == worker->numbers.end) {
        worker->numbers.first = atomic_fetch_add(&table->numbers_taken, NUMBERS_AT_A_TIME);
        worker->numbers.end = worker->numbers.first + NUMBERS_AT_A_TIME;
    }
    const uint64_t number = worker->numbers.first++;
    if (number >= UINT32_MAX || name.size > UINT32_MAX) {
        barge_fail(table->context, BARGE_ERROR_LIMIT, "rank %d has met 2^32 names, or one of 4 GiB; use more ranks",
                   barge_rank(table->context));
        return NULL;
    }
    name_record *record = carve(table, worker, sizeof *record + name.size);
    if (!record) return NULL;
    *record = (name_record){.number = (uint32_t)number, .size = (uint32_t)name.size};
    if (name.size > 0) memcpy(record->bytes, name.bytes, name.size);
    return record;
}

static const name_record *find_or_insert_locked(name_table *table, worker_state *worker, barge_text name,
                                                uint64_t hash) {
    const size_t index = shard_of(hash);
    const name_record *record = search(array_at(table, index), name, hash);
    if (record) return record;
    if (!make_room(table, worker, index)) return NULL;
    record = new_record(table, worker, name);
    if (!record) return NULL;
    BARGE_ASSERT((uintptr_t)record >> ADDRESS_BITS == 0);
    const uint64_t tag = hash >> ADDRESS_BITS << ADDRESS_BITS;
    enter(array_at(table, index), tag | (uintptr_t)record, hash);
    table->shards[index].count++;
    return record;
}

__attribute__((noinline)) static const name_record *find_or_insert(name_table *table, int worker, barge_text name,
                                                                   uint64_t hash) {
    pthread_mutex_t *lock = &table->shards[shard_of(hash)].lock;
    pthread_mutex_lock(lock);
    const name_record *record = find_or_insert_locked(table, &table->workers[worker], name, hash);
    pthread_mutex_unlock(lock);
    return record;
}

static bool intern_batch(name_table *table, int worker, const barge_text *names, size_t count, uint64_t *numbers) {
    uint64_t hashes[NAME_BATCH];
    const name_record *guesses[NAME_BATCH];
    for (size_t i = 0; i < count; i++) {
        const uint64_t hash = hashes[i] = barge_text_hash(names[i]);
        const entry_array array = array_at(table, shard_of(hash));
        if (array.entries) __builtin_prefetch(&array.entries[barge_hash_home(array.shape, within_shard(hash))]);
    }
    for (size_t i = 0; i < count; i++) {
        const name_record *likely = guesses[i] = guess(array_at(table, shard_of(hashes[i])), hashes[i]);
        if (!likely) {
            __builtin_prefetch(&table->shards[shard_of(hashes[i])], 1);
            continue;
        }
        __builtin_prefetch(likely);
        __builtin_prefetch(likely->bytes + barge_clamp(names[i].size, 1, LINE_BYTES) - 1);
    }
    for (size_t i = 0; i < count; i++) {
        const name_record *record = guesses[i];
        if (!record || !barge_text_equal(text_of(record), names[i]))
            record = find_or_insert(table, worker, names[i], hashes[i]);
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
    const name_record *record = search(array_at(table, shard_of(hash)), name, hash);
    return record ? record->number : UINT64_MAX;
}

size_t barge_name_table_count(const name_table *table) {
    size_t count = 0;
    for (size_t i = 0; i < SHARDS; i++) count += table->shards[i].count;
    return count;
}

size_t barge_name_table_numbers(const name_table *table) { return table->numbers_taken; }

void barge_name_table_list(const name_table *table, barge_text *names, uint32_t *numbers) {
    uint64_t starts[SHARDS];
    for (size_t i = 0; i < SHARDS; i++) starts[i] = table->shards[i].count;
    barge_scan(starts, SHARDS, starts);
#pragma omp parallel for schedule(static) num_threads(barge_team(table->context, table->numbers_taken))
    for (size_t i = 0; i < SHARDS; i++) {
        const entry_array array = array_at(table, i);
        size_t next = starts[i];
        for (size_t at = 0; array.entries && at <= array.shape.mask; at++) {
            __builtin_prefetch(record_of(array.entries[(at + LOOK_AHEAD) & array.shape.mask]));
            const name_record *record = record_of(array.entries[at]);
            if (!record) continue;
            names[next] = text_of(record);
            numbers[next++] = record->number;
        }
    }
}
