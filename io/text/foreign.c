/* Files that Barge does not read. Several would pass for an edge list and give wrong scores, so each is named, with a
 * way to convert it. tests/apps/advice_test.cpp runs the commands that stand on lines of their own. */
#include "plan.h"

#include <barge/detail/numbers.h>

#define AS_CSV "save its edges as CSV"

/* An undirected graph is written in both directions, and vertices without edges are kept. */
#define WITH_NETWORKX(function)                                                                                        \
    "convert it with NetworkX, and read the result:\n"                                                                 \
    "  python3 -c \"import csv, networkx as nx; g = nx." function "('FILE').to_directed(); "                           \
    "save = lambda name, rows: csv.writer(open(name, 'w', newline=''), quoting=csv.QUOTE_ALL).writerows(rows); "       \
    "save('edges.csv', [('source', 'target', 'weight'), *g.edges(data='weight', default=1)]); "                        \
    "save('vertices.csv', zip(['id', *g]))\"\n"                                                                        \
    "  pagerank edges.csv --vertices vertices.csv --ids text"

static const char graphml[] = "XML, such as GraphML; " WITH_NETWORKX("read_graphml");
static const char gexf[] = "GEXF; " WITH_NETWORKX("read_gexf");
static const char gml[] = "GML; " WITH_NETWORKX("read_gml");
static const char pajek[] = "a Pajek file; unless it has both *Arcs and *Edges, " WITH_NETWORKX("read_pajek");
static const char web_page[] = "a web page, perhaps from a failed download; get the file again";
static const char json[] = "JSON; " AS_CSV;
static const char scipy[] =
    "a NumPy or SciPy archive; convert a sparse matrix to Matrix Market, whose ids count from 1:\n"
    "  python3 -c \"import scipy.io, scipy.sparse; "
    "scipy.io.mmwrite('graph.mtx', scipy.sparse.load_npz('FILE'))\"\n"
    "  pagerank graph.mtx";
static const char r_data[] = "R's own format; save a data frame of edges from R:\n"
                             "  Rscript -e \"write.csv(readRDS('FILE'), 'edges.csv')\"\n"
                             "  pagerank edges.csv";

static const struct foreign_format {
    const char *start;   /* of the content, or null */
    bool is_binary;      /* so the start alone, which could be a vertex's name, is not enough */
    const char *endings; /* of file names, or null */
    const char *problem;
} foreign_formats[] = {
    {.start = "ARROW1", .is_binary = true, .endings = "arrow feather", .problem = "an Arrow file; " AS_CSV},
    {.start = "SQLite format", .is_binary = true, .endings = "sqlite", .problem = "an SQLite database; " AS_CSV},
    {.start = "\x93NUMPY",
     .endings = "npy",
     .problem =
         "a NumPy array; write it as text, and add --weight 3 if a third column has weights, or --format matrix if "
         "it is a matrix:\n"
         "  python3 -c \"import numpy; a = numpy.load('FILE'); "
         "numpy.savetxt('edges.txt', a.T if len(a) == 2 and len(a.T) > 3 else a, fmt='%s')\"\n"
         "  pagerank edges.txt"},
    {.endings = "npz", .problem = scipy},
    {.start = "X\n", .is_binary = true, .endings = "rds", .problem = r_data},
    {.start = "PK\x03\x04",
     .endings = "xlsx ods zip",
     .problem = "an xlsx spreadsheet or a zip archive; " AS_CSV ", or unzip it"},
    {.start = "\xd0\xcf\x11\xe0", .endings = "xls", .problem = "an xls spreadsheet; " AS_CSV},
    {.start = "\x1f\x8b", .problem = "compressed twice; unpack it once"},
    {.start = "version https://git-lfs", .problem = "a Git LFS pointer; fetch the real file with git lfs pull"},
    {.start = "<gexf", .endings = "gexf", .problem = gexf},
    {.start = "<?xml", .endings = "graphml xml", .problem = graphml},
    {.start = "<graphml", .problem = graphml},
    {.start = "<!DOCTYPE", .endings = "html", .problem = web_page},
    {.start = "<html", .problem = web_page},
    {.start = "<NUMBER OF ",
     .problem = "a TNTP file; keep only its rows of links:\n"
                "  awk '$1 ~ /^[0-9]+$/ {print $1, $2}' 'FILE' >edges.txt\n"
                "  pagerank edges.txt"},
    {.start = "graph [", .endings = "gml", .problem = gml},
    {.start = "graph\n[", .problem = gml},
    {.start = "Creator \"", .problem = gml},
    {.start = "*Vertices", .endings = "paj", .problem = pajek},
    {.start = "*Network", .problem = pajek},
    {.start = "nodedef>", .endings = "gdf tgf", .problem = "a list of vertices followed by one of edges; " AS_CSV},
    {.start = "digraph ", .endings = "dot gv", .problem = "a Graphviz file; " AS_CSV},
    {.start = "strict digraph ", .problem = "a Graphviz file; " AS_CSV},
    {.start = "graph {", .problem = "a Graphviz file; " AS_CSV},
    {.start = "{\"", .endings = "json jsonl", .problem = json},
    {.start = "[{", .problem = json},
};

enum { FOREIGN_FORMATS = sizeof foreign_formats / sizeof *foreign_formats, STUDIED_BYTES = 1024 };

static bool has_control_bytes(barge_text text) {
    for (size_t i = 0; i < barge_min(text.size, STUDIED_BYTES); i++)
        if ((unsigned char)text.bytes[i] < ' ' && !has_byte(text_of("\t\n\r\f\v\x1f\x1a\x01"), text.bytes[i]))
            return true;
    return false;
}

static bool holds(barge_text text, const char *part) {
    return memmem(text.bytes, barge_min(text.size, STUDIED_BYTES), part, strlen(part)) != NULL;
}

static bool refuse_as(const file_reader *reader, const char *problem) {
    return barge_reader_refuse(reader, 0, "this is %s", problem);
}

bool barge_check_foreign_start(const file_reader *reader, barge_text start) {
    if (starts_with(start, "PK\x03\x04") && holds(start, ".npy")) return refuse_as(reader, scipy);
    if (starts_with(start, "<?xml") && holds(start, "<gexf")) return refuse_as(reader, gexf);
    for (const struct foreign_format *format = foreign_formats; format < foreign_formats + FOREIGN_FORMATS; format++)
        if (format->start && starts_with(start, format->start) && (!format->is_binary || has_control_bytes(start)))
            return refuse_as(reader, format->problem);
    return true;
}

bool barge_check_foreign_name(const file_reader *reader) {
    for (const struct foreign_format *format = foreign_formats; format < foreign_formats + FOREIGN_FORMATS; format++)
        if (format->endings && barge_has_ending(reader, format->endings)) return refuse_as(reader, format->problem);
    return true;
}

bool barge_check_text(const file_reader *reader, barge_text start) {
    enum { TAR_MAGIC_AT = 257 };
    if (start.size > TAR_MAGIC_AT + 5 && memcmp(start.bytes + TAR_MAGIC_AT, "ustar", 5) == 0)
        return refuse_as(reader, "a tar archive; unpack it with tar -xf");
    if (barge_has_ending(reader, "graph") && has_control_bytes(start))
        return refuse_as(reader,
                         "binary, so it is probably WebGraph's compressed format and not METIS; have WebGraph write "
                         "its arcs as text");
    const char *zero = memchr(start.bytes, '\0', barge_min(start.size, STUDIED_BYTES));
    if (!zero) return true;
    if (reader->options->format == BARGE_FORMAT_AUTO && !barge_check_foreign_name(reader)) return false;
    return barge_reader_refuse(
        reader, 1 + barge_count_lines(&reader->layout, start.bytes, zero),
        "a zero byte shows that this is binary, damaged, or UTF-16 without a byte-order mark; save "
        "it as UTF-8 text");
}
