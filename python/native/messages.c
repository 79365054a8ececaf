/* Messages between ranks: records to their owners, and the gather that yields results as they arrive. */
#include "native.h"

#include "ids/ids.h"

static const char memory_name[] = "barge.memory";

static void free_memory(PyObject *capsule) { barge_free(PyCapsule_GetPointer(capsule, memory_name)); }

/* Hands memory from barge_allocate to Python, as (its owner, address, count). */
static PyObject *own_memory(void *memory, uint64_t count) {
    if (!memory) return Py_BuildValue("Oii", Py_None, 0, 0);
    PyObject *owner = PyCapsule_New(memory, memory_name, free_memory);
    if (!owner) barge_free(memory);
    return Py_BuildValue("NKK", owner, (uintptr_t)memory, count);
}

typedef struct shipment {
    const void *records;
    const uint32_t *owners;
    size_t count, size;
    long long type_hash;
    void *received;
    size_t received_count;
} shipment;

static uint32_t owner_of(size_t index, const void *owners) { return ((const uint32_t *)owners)[index]; }

static barge_status deliver(barge_context *context, shipment *job) {
    int64_t most[] = {job->type_hash, -job->type_hash};
    BARGE_TRY(barge_reduce(context, most, 2, BARGE_INT64, BARGE_MAX));
    if (most[0] != -most[1]) {
        barge_fail(context, BARGE_ERROR_ARGUMENT, "the ranks' records have different dtypes");
        return barge_agree(context, __func__);
    }
    SCOPED_ROUTE route path = barge_route_plan(context, job->count, owner_of, job->owners);
    BARGE_TRY(barge_route_ask(&path, job->records, job->size, &job->received));
    job->received_count = path.asked;
    return BARGE_OK;
}

/* deliver(context, records, owners, count, size, hash of their type) -> as own_memory */
FUNCTION(deliver) {
    barge_context *context = NULL;
    shipment job = {0};
    if (!PyArg_ParseTuple(arguments, "O&O&O&nnL", to_context, &context, to_address, &job.records, to_address,
                          &job.owners, &job.count, &job.size, &job.type_hash))
        return NULL;
    CALL(context, deliver(context, &job));
    return own_memory(job.received, job.received_count);
}

static void destroy_collector(void *collector) { barge_collector_destroy(collector); }

/* collect(context, root, bytes) -> a collector on the root, and None elsewhere */
FUNCTION(collect) {
    PyObject *capsule = NULL;
    barge_context *context = NULL;
    int root = 0;
    const char *data = NULL;
    Py_ssize_t size = 0;
    if (!PyArg_ParseTuple(arguments, "Oiy#", &capsule, &root, &data, &size)) return NULL;
    if (!to_context(capsule, &context)) return NULL;
    barge_collector *collector = NULL;
    CALL(context, barge_collect(context, root, data, (uint64_t)size, &collector));
    return collector ? own(capsule, collector, destroy_collector) : Py_NewRef(Py_None);
}

/* collect_next(context, collector, seconds) -> (rank or -1, as own_memory) */
FUNCTION(collect_next) {
    barge_context *context = NULL;
    PyObject *collector = NULL;
    double seconds = 0;
    if (!PyArg_ParseTuple(arguments, "O&Od", to_context, &context, &collector, &seconds)) return NULL;
    barge_collector *pointer = owned(collector);
    if (!pointer) return NULL;
    barge_result result;
    CALL(context, barge_collector_next(pointer, seconds, &result));
    return Py_BuildValue("iN", result.rank, own_memory(result.data, result.size));
}

PyMethodDef message_functions[] = {ENTRY(deliver), ENTRY(collect), ENTRY(collect_next), {0}};
