#include "progress.h"
#include "runtime/runtime.h"

#include <barge/context.h>

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const double first_delay_seconds = 0.5, redraw_seconds = 0.1;

static struct {
    bool enabled, visible;
    double started, next_draw;
} bar;

void cli_progress_enable(void) {
    bar.enabled = isatty(STDERR_FILENO);
    bar.started = barge_seconds();
    bar.next_draw = bar.started + first_delay_seconds;
}

void cli_progress_show(const char *phase, double fraction, void *user) {
    (void)user;
    static const char full[] = "##############################";
    const int width = (int)strlen(full);
    if (!phase) cli_progress_clear();
    if (!phase || !bar.enabled || barge_seconds() < bar.next_draw) return;
    const double now = barge_seconds(), done = fmin(fraction, 1);
    bar.next_draw = now + redraw_seconds;
    bar.visible = true;
    if (fraction >= 0)
        fprintf(stderr, "\r%-8s [%-*.*s] %3d%%  %.0f s\033[K", phase, width, (int)(done * width), full,
                (int)(done * 100), now - bar.started);
    else
        fprintf(stderr, "\r%-8s %.0f s\033[K", phase, now - bar.started);
}

void cli_progress_clear(void) {
    if (bar.visible) fputs("\r\033[K", stderr);
    bar.visible = false;
}
