/* Spells names so that they stay text, and read back as they were. */
#include "table_names.h"

#include "util/util.h"

#include "write.h"

/* Sixteen bytes, on which operators work all at once. A comparison gives all ones where it holds. */
typedef unsigned char byte_vector __attribute__((vector_size(16)));
typedef signed char byte_mask __attribute__((vector_size(16)));

/* Whether `test` holds for any byte of a name. Most names need no escaping, and are copied whole after this look. */
static inline __attribute__((always_inline)) bool has_any(barge_text name, byte_mask (*test)(byte_vector)) {
    byte_vector bytes = {0};
    byte_mask found = {0};
    if (name.size < sizeof bytes) {
        bytes += 'a';
        memcpy(&bytes, name.bytes, name.size);
    } else {
        for (size_t at = 0; at + sizeof bytes < name.size; at += sizeof bytes) {
            memcpy(&bytes, name.bytes + at, sizeof bytes);
            found |= test(bytes);
        }
        memcpy(&bytes, name.bytes + name.size - sizeof bytes, sizeof bytes);
    }
    found |= test(bytes);
    uint64_t halves[2];
    memcpy(halves, &found, sizeof halves);
    return (halves[0] | halves[1]) != 0;
}

static inline byte_mask may_need_escape(byte_vector c) { return (c <= '\r') | (c == '\\'); }

static inline byte_mask splits_fields(byte_vector c) {
    return (c == ',') | (c == ';') | (c == '"') | (c == '\n') | (c == '\r') | (c == '\t');
}

static inline byte_mask is_special_in_json(byte_vector c) { return (c < ' ') | (c >= 0x7f) | (c == '"') | (c == '\\'); }

static char escape_letter(char byte) {
    switch (byte) {
    case '\t': return 't';
    case '\n': return 'n';
    case '\r': return 'r';
    case '\\': return '\\';
    default: return '\0';
    }
}

char *barge_spell_for_tsv(char *text, barge_text name) {
    if (!has_any(name, may_need_escape)) return mempcpy(text, name.bytes, name.size);
    for (size_t i = 0; i < name.size; i++) {
        const char letter = escape_letter(name.bytes[i]);
        if (letter) *text++ = '\\';
        *text++ = (char)(letter ? letter : name.bytes[i]);
    }
    return text;
}

bool barge_needs_apostrophe(barge_text name) {
    size_t first = 0;
    while (first < name.size && name.bytes[first] == '\'') first++;
    return first < name.size && name.bytes[first] && strchr("=+-@\t\r", name.bytes[first]);
}

/* Whether a reader could take part of the name for a delimiter, a line end, a comment or padding. */
static bool needs_quotes(barge_text name) {
    const char first = name.bytes[0], last = name.bytes[name.size - 1];
    return first == ' ' || last == ' ' || first == '#' || first == '%' || has_any(name, splits_fields);
}

/* As RFC 4180 has it. */
static char *spell_field(char *text, barge_text name, bool has_quotes, bool has_apostrophe) {
    if (has_quotes) *text++ = '"';
    if (has_apostrophe) *text++ = '\'';
    if (!has_quotes) return mempcpy(text, name.bytes, name.size); /* a name with a quote in it has them */
    for (size_t i = 0; i < name.size; i++) {
        if (name.bytes[i] == '"') *text++ = '"';
        *text++ = name.bytes[i];
    }
    *text++ = '"';
    return text;
}

char *barge_spell_for_csv(char *text, barge_text name) {
    return spell_field(text, name, needs_quotes(name), barge_needs_apostrophe(name));
}

char *barge_spell_between_blanks(char *text, barge_text name) {
    const bool has_delimiter = memchr(name.bytes, ' ', name.size) || memchr(name.bytes, '|', name.size);
    return spell_field(text, name, has_delimiter || needs_quotes(name), false);
}

char *barge_spell_for_json(char *text, barge_text name) {
    static const char hex_digits[] = "0123456789abcdef";
    const unsigned char *bytes = (const unsigned char *)name.bytes;
    *text++ = '"';
    size_t i = has_any(name, is_special_in_json) ? 0 : name.size;
    text = mempcpy(text, name.bytes, i);
    while (i < name.size) {
        const unsigned byte = bytes[i];
        const size_t length = byte >= ' ' && byte < 0x7f ? 1 : barge_utf8_character_bytes(bytes + i, name.size - i);
        if (byte == '"' || byte == '\\') *text++ = '\\';
        for (size_t copied = 0; copied < length; copied++) *text++ = (char)bytes[i++];
        if (length > 0) continue;
        text = stpcpy(text, "\\u00");
        *text++ = hex_digits[byte >> 4];
        *text++ = hex_digits[byte & 15];
        i++;
    }
    *text++ = '"';
    return text;
}

char *barge_escape_html(char *text, barge_text name) {
    for (size_t i = 0; i < name.size; i++) {
        switch (name.bytes[i]) {
        case '&': text = stpcpy(text, "&amp;"); break;
        case '<': text = stpcpy(text, "&lt;"); break;
        case '>': text = stpcpy(text, "&gt;"); break;
        case '"': text = stpcpy(text, "&quot;"); break;
        case '\0': text = stpcpy(text, "&#0;"); break;
        default: *text++ = name.bytes[i];
        }
    }
    return text;
}

char *barge_spell_for_html(char *text, barge_text name) {
    if (name.size <= LONGEST_HTML_NAME) return barge_escape_html(text, name);
    name.size = LONGEST_HTML_NAME;
    while (name.size > 0 && (name.bytes[name.size] & 0xc0) == 0x80) name.size--; /* not inside a character */
    return stpcpy(barge_escape_html(text, name), u8"\u2026");
}
