/* Keeps users' text harmless in messages. File names, vertex names and arguments can hold any bytes, and a terminal
 * would obey the control characters among them. */
#ifndef BARGE_UTIL_ESCAPE_H
#define BARGE_UTIL_ESCAPE_H

#include <barge/texts.h>

/* Writes `text` into `escaped` as a string, as far as it fits, with each byte of a control character as \xNN. A line
 * end stays only if two spaces follow it: that is how a message goes on to another line, and such a line cannot pass
 * for a message of its own. Escaping twice changes nothing more, so a message may quote another. */
BARGE_INTERNAL void barge_escape(char *escaped, size_t capacity, barge_text text);

#endif
