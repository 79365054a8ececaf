// The C face of libparquet. Arrow's own thread pools stay unused, since Barge's threads each take row groups of their
// own. No exception leaves this file.
#include "parquet_calls.h"

#include <arrow/c/bridge.h>
#include <arrow/io/file.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>
#include <parquet/exception.h>

#include <cstdio>
#include <fcntl.h>

struct parquet_file {
    std::unique_ptr<parquet::arrow::FileReader> reader;
    std::vector<uint64_t> group_rows;
};

namespace {

// The system's allocator gives freed memory back, so reading does not add to the peak of building the graph.
arrow::MemoryPool *pool() { return arrow::system_memory_pool(); }

// Arrow reports some failures by a status, and others by an exception.
template <class Work> arrow::Status caught(const Work &work) {
    try {
        return work();
    } catch (const std::bad_alloc &) {
        return arrow::Status::OutOfMemory("out of memory");
    } catch (const std::exception &exception) {
        return arrow::Status::IOError(exception.what());
    }
}

template <class Work> bool succeeds(barge_error *error, const Work &work) {
    const arrow::Status status = caught(work);
    if (status.ok()) return true;
    error->status = status.IsOutOfMemory() ? BARGE_ERROR_MEMORY : BARGE_ERROR_INPUT;
    const std::string &message = status.message();
    std::snprintf(error->message, sizeof error->message, "%.*s", static_cast<int>(message.find('\n')), message.c_str());
    return false;
}

arrow::Status read_footer(int descriptor, parquet_file *file) {
    // Without a buffer, a whole column of a row group is read at once. A small one lets pages bypass it.
    constexpr int64_t buffer_bytes = 16 << 10;
    const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (copy < 0) return arrow::Status::IOError("too many files are open");
    ARROW_ASSIGN_OR_RAISE(const auto input, arrow::io::ReadableFile::Open(copy, pool()));
    parquet::ReaderProperties properties(pool());
    properties.enable_buffered_stream();
    properties.set_buffer_size(buffer_bytes);
    properties.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties arrow_properties(/*use_threads=*/false);
    arrow_properties.set_pre_buffer(false);
    arrow_properties.set_arrow_extensions_enabled(true); // for UUIDs
    parquet::arrow::FileReaderBuilder builder;
    ARROW_RETURN_NOT_OK(builder.Open(input, properties));
    ARROW_ASSIGN_OR_RAISE(file->reader, builder.memory_pool(pool())->properties(arrow_properties)->Build());

    const auto metadata = file->reader->parquet_reader()->metadata();
    int64_t left = metadata->num_rows();
    for (int group = 0; group < metadata->num_row_groups() && left >= 0; group++) {
        const int64_t rows = metadata->RowGroup(group)->num_rows();
        file->group_rows.push_back(static_cast<uint64_t>(rows));
        left = rows < 0 ? -1 : left - rows;
    }
    return left == 0 ? arrow::Status::OK() : arrow::Status::Invalid("its row groups do not add up to its rows");
}

parquet_file *open_file(int descriptor, barge_error *error) {
    std::unique_ptr<parquet_file> file;
    const bool is_open = succeeds(error, [&] {
        file = std::make_unique<parquet_file>();
        return read_footer(descriptor, file.get());
    });
    return is_open ? file.release() : nullptr;
}

// Checks each batch, since Barge trusts the lengths and offsets in it.
class CheckedReader : public arrow::RecordBatchReader {
  public:
    explicit CheckedReader(std::unique_ptr<arrow::RecordBatchReader> from) : reader(std::move(from)) {}
    std::shared_ptr<arrow::Schema> schema() const override { return reader->schema(); }
    arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch> *batch) override {
        return caught([&] {
            ARROW_RETURN_NOT_OK(reader->ReadNext(batch));
            return *batch ? (*batch)->Validate() : arrow::Status::OK();
        });
    }

  private:
    std::unique_ptr<arrow::RecordBatchReader> reader;
};

// Parquet numbers only the leaves of nested columns.
// NOLINTNEXTLINE(misc-no-recursion)
void list_leaves(const parquet::arrow::SchemaField &field, std::vector<int> *leaves) {
    if (field.is_leaf()) leaves->push_back(field.column_index);
    for (const parquet::arrow::SchemaField &child : field.children) list_leaves(child, leaves);
}

bool read_group(parquet_file *file, size_t group, const uint32_t *columns, size_t column_count, size_t batch_rows,
                ArrowArrayStream *stream, barge_error *error) {
    // Each batch of a dictionary column brings the whole dictionary again, so such batches had better be few.
    constexpr size_t dictionary_factor = 64;
    return succeeds(error, [&] {
        const auto &fields = file->reader->manifest().schema_fields;
        std::vector<int> leaves;
        size_t factor = 1;
        for (size_t i = 0; i < (columns ? column_count : fields.size()); i++) {
            const parquet::arrow::SchemaField &field = fields.at(columns ? columns[i] : i);
            list_leaves(field, &leaves);
            if (columns && field.field->type()->id() == arrow::Type::DICTIONARY) factor = dictionary_factor;
        }
        file->reader->set_batch_size(static_cast<int64_t>(batch_rows * factor));
        ARROW_ASSIGN_OR_RAISE(auto batches, file->reader->GetRecordBatchReader({static_cast<int>(group)}, leaves));
        return arrow::ExportRecordBatchReader(std::make_shared<CheckedReader>(std::move(batches)), stream);
    });
}

bool read_schema(parquet_file *file, ArrowArrayStream *stream, barge_error *error) {
    return succeeds(error, [&] {
        std::shared_ptr<arrow::Schema> schema;
        ARROW_RETURN_NOT_OK(file->reader->GetSchema(&schema));
        ARROW_ASSIGN_OR_RAISE(const auto batches, arrow::RecordBatchReader::Make({}, schema));
        return arrow::ExportRecordBatchReader(batches, stream);
    });
}

// Counts all that it is given, since the footer holds offsets, but keeps only what has not been taken.
class PendingBytes : public arrow::io::OutputStream {
  public:
    using arrow::io::OutputStream::Write;
    arrow::Status Write(const void *data, int64_t size) override {
        pending.append(static_cast<const char *>(data), static_cast<size_t>(size));
        position += size;
        return arrow::Status::OK();
    }
    arrow::Result<int64_t> Tell() const override { return position; }
    arrow::Status Close() override { return arrow::Status::OK(); }
    bool closed() const override { return false; }

    const std::string &take() {
        taken.swap(pending);
        pending.clear();
        return taken;
    }

  private:
    std::string pending, taken;
    int64_t position = 0;
};

} // namespace

struct parquet_writer {
    std::shared_ptr<PendingBytes> bytes = std::make_shared<PendingBytes>();
    std::unique_ptr<parquet::arrow::FileWriter> file;
};

namespace {

parquet_writer *create_writer(barge_error *error) {
    std::unique_ptr<parquet_writer> writer;
    succeeds(error, [&] {
        writer = std::make_unique<parquet_writer>();
        return arrow::Status::OK();
    });
    return writer.release();
}

// Every reader knows Snappy. A dictionary would only slow the writing of values that seldom repeat.
std::shared_ptr<parquet::WriterProperties> writer_properties() {
    parquet::WriterProperties::Builder builder;
    builder.memory_pool(pool())->compression(parquet::Compression::SNAPPY)->disable_dictionary();
    return builder.enable_page_checksum()->build();
}

bool write_group(parquet_writer *writer, ArrowArrayStream *stream, barge_error *error) {
    return succeeds(error, [&] {
        ARROW_ASSIGN_OR_RAISE(const auto batches, arrow::ImportRecordBatchReader(stream));
        ARROW_ASSIGN_OR_RAISE(const auto table, batches->ToTable());
        if (!writer->file) {
            ARROW_ASSIGN_OR_RAISE(writer->file, parquet::arrow::FileWriter::Open(*table->schema(), pool(),
                                                                                 writer->bytes, writer_properties()));
        }
        return table->num_rows() > 0 ? writer->file->WriteTable(*table, table->num_rows()) : arrow::Status::OK();
    });
}

bool write_footer(parquet_writer *writer, barge_error *error) {
    return succeeds(error, [&] { return writer->file->Close(); });
}

const char *take_bytes(parquet_writer *writer, size_t *size) {
    const std::string &bytes = writer->bytes->take();
    *size = bytes.size();
    return bytes.data();
}

} // namespace

BARGE_API const parquet_calls barge_parquet_module;

const parquet_calls barge_parquet_module = {
    .open_file = open_file,
    .close_file = [](parquet_file *file) { delete file; },
    .count_groups = [](const parquet_file *file) { return file->group_rows.size(); },
    .count_rows = [](const parquet_file *file, size_t group) { return file->group_rows[group]; },
    .read_group = read_group,
    .read_schema = read_schema,
    .create_writer = create_writer,
    .write_group = write_group,
    .write_footer = write_footer,
    .take_bytes = take_bytes,
    .destroy_writer = [](parquet_writer *writer) { delete writer; }};
