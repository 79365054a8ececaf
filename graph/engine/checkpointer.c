/* The driver that every computation uses to resume from a checkpoint and to save to it. */
#include "engine.h"

#include "util/util.h"

barge_status barge_checkpointer_resume(barge_checkpointer *checkpointer) {
    barge_checkpoint *checkpoint = checkpointer->checkpoint;
    checkpointer->snapshot.steps = 0;
    return checkpoint ? checkpoint->resume(checkpoint, &checkpointer->snapshot) : BARGE_OK;
}

barge_status barge_checkpointer_step(barge_checkpointer *checkpointer, uint64_t steps, bool must) {
    barge_checkpoint *checkpoint = checkpointer->checkpoint;
    if (!checkpoint) return BARGE_OK;
    bool is_due = false;
    BARGE_TRY(checkpoint->is_due(checkpoint, &is_due));
    if (!is_due && !must) return BARGE_OK;
    if (checkpointer->refresh) BARGE_TRY(checkpointer->refresh(checkpointer->user));
    checkpointer->snapshot.steps = steps;
    return checkpoint->save(checkpoint, &checkpointer->snapshot);
}

uint64_t barge_question(const char *name, const void *parameters, size_t bytes) {
    const uint64_t of_name = barge_text_hash((barge_text){name, strlen(name)});
    return barge_mix(of_name) + barge_text_hash((barge_text){parameters, bytes});
}
