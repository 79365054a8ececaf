#include "engine_programs.h"

#define BARGE_PROGRAM level
#define BARGE_SETTLES
#include <barge/program.inc>

#define BARGE_PROGRAM heard
#define BARGE_SETTLES
#include <barge/program.inc>

#define BARGE_PROGRAM peel
#define BARGE_SETTLES
#define BARGE_DEGREES
#include <barge/program.inc>

#define BARGE_PROGRAM narrow
#define BARGE_WEIGHTED
#define BARGE_DEGREES
#define BARGE_AGGREGATES LANE_AGGREGATES
#include <barge/program.inc>

// No GPU holds values as wide as these.
#define BARGE_PROGRAM wide
#define BARGE_WEIGHTED
#define BARGE_DEGREES
#define BARGE_AGGREGATES LANE_AGGREGATES
#define BARGE_CPU_ONLY
#include <barge/program.inc>

#define BARGE_PROGRAM route
#define BARGE_WEIGHTED
#define BARGE_PRIORITIZED
#include <barge/program.inc>

#define BARGE_PROGRAM wrong
#include <barge/program.inc>

EnginePrograms engine_programs() {
    return {level_run, heard_run, peel_run, narrow_run, wide_run, route_run, wrong_run};
}
