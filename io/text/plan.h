/* The steps by which one rank works out a file's layout. Those that return bool have recorded why they failed. */
#ifndef BARGE_PLAN_H
#define BARGE_PLAN_H

#include "parse.h"

enum { LONGEST_COMMENT = 2048 }; /* that is studied */

/* What the comments above the rows say, beyond what goes straight into the layout. */
typedef struct preamble {
    char banner[128]; /* Matrix Market's */
    bool is_konect, is_weighted;
    uint64_t vertices;                   /* that a KONECT file declares, or 0 */
    uint64_t targets;                    /* of a bipartite graph, whose sources those are */
    char last_comment[LONGEST_COMMENT];  /* that has words, without its mark: it may be a header */
    char last_doubtful[LONGEST_COMMENT]; /* line that may be a comment or a row */
    uint64_t last_comment_line;
} preamble;

/* The whole lines that the head has from `head_start`: at least one, and 64 KiB if there are; empty at the end. */
barge_text barge_head_lines(file_reader *reader);
void barge_head_skip_to(file_reader *reader, const char *line);

/* Passes comments and empty lines. */
bool barge_read_preamble(file_reader *reader, preamble *found);

/* `endings` are separated by spaces. A compressor's ending may follow. */
bool barge_has_ending(const file_reader *reader, const char *endings);

/* These refuse files that Barge does not read, and say how to convert them. */
bool barge_check_foreign_start(const file_reader *reader, barge_text start);
bool barge_check_foreign_name(const file_reader *reader);
bool barge_check_text(const file_reader *reader, barge_text start);

/* Checks a declared number of vertices before anything is allocated for it. */
bool barge_declare_vertices(file_reader *reader, uint64_t line, uint64_t vertices, uint64_t targets);

bool barge_looks_like_dimacs(const table_layout *layout, barge_text lines);

/* Each works out the rest of the layout, and leaves the head at the first row of data. */
typedef bool format_planner(file_reader *reader, const preamble *comments);

struct text_format {
    format_planner *plan;
    row_function *parse_row;
    void (*check_whole)(const file_reader *reader); /* records what is wrong once all is parsed; or null */
};

/* Recognises the format, and runs its planner. */
bool barge_plan_file(file_reader *reader);

/* Collective. Gives every rank the column names of a matrix. */
barge_status barge_share_matrix_names(file_reader *reader);

#endif
