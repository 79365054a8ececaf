/* The lines of the summary on standard error. */
#include "command.h"

#include "progress.h"

#include "util/util.h"

#include <stdarg.h>
#include <stdio.h>

void cli_say(const cli_run *run, const char *format, ...) {
    if (barge_rank(run->context) != 0) return;
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    char escaped[sizeof line];
    barge_escape(escaped, sizeof escaped, (barge_text){.bytes = line, .size = strlen(line)});
    barge_append(run->summary, CLI_SUMMARY_BYTES, "%s\n", escaped);
    if (run->settings.quiet) return;
    cli_progress_clear();
    fprintf(stderr, "%s\n", escaped);
}

cli_phrase cli_counted(uint64_t count, const char *one, const char *many) {
    char digits[BARGE_INTEGER_DIGITS];
    const char *end = barge_format_integer(digits, count);
    cli_phrase phrase = {""};
    for (const char *digit = digits; digit < end; digit++) {
        const bool starts_group = digit > digits && (end - digit) % 3 == 0;
        BARGE_APPEND(phrase.text, "%s%c", starts_group ? "," : "", *digit);
    }
    BARGE_APPEND(phrase.text, " %s", count == 1 ? one : many);
    return phrase;
}
