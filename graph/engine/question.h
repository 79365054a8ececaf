/* What tells the checkpoint of one computation from that of another. */
#ifndef BARGE_QUESTION_H
#define BARGE_QUESTION_H

#include <barge/checkpoint.h>

/* A hash of a program's name and parameters. */
uint64_t barge_question(const char *name, const void *parameters, size_t bytes);

/* Records a failure if there is a checkpoint, and the parameters have no size. */
void barge_check_parameters(barge_context *context, const char *name, const barge_checkpoint *checkpoint,
                            const void *parameters, size_t bytes);

#endif
