/* Irregular traffic in bounded memory: records are batched per rank, exchanged in rounds, and given to a handler on the
 * receiver. All that the module offers is promised to users. */
#ifndef BARGE_MAILBOX_MODULE_H
#define BARGE_MAILBOX_MODULE_H

#include <barge/mailbox.h>

#endif
