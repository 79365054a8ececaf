/* How each text format spells a name, which may hold any bytes. Different names never get the same spelling, except as
 * noted for JSON. */
#ifndef BARGE_TABLE_NAMES_H
#define BARGE_TABLE_NAMES_H

#include <barge/texts.h>

/* Writes a name that is not empty, and returns the end. */
typedef char *spelling_fn(char *text, barge_text name);

enum { MOST_QUOTING_BYTES = 3 }; /* two quotes and an apostrophe */

/* These three write at most 2 bytes for each of the name's, and MOST_QUOTING_BYTES. */
spelling_fn barge_spell_for_tsv, barge_spell_for_csv, barge_spell_between_blanks;

/* At most 6 bytes for each. JSON must be UTF-8, so a byte that is not part of a character is taken as Latin-1. */
spelling_fn barge_spell_for_json;

/* Writes at most HTML_GROWTH bytes for each, as the text of an element. */
spelling_fn barge_escape_html;

/* The same, but a long name is cut short, so that it takes at most HTML_NAME_BYTES. */
spelling_fn barge_spell_for_html;

enum { HTML_GROWTH = 6, LONGEST_HTML_NAME = 300, HTML_NAME_BYTES = HTML_GROWTH * (LONGEST_HTML_NAME + 1) };

#endif
