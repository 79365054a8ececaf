// Lays out Arrow streams by hand, as the specification describes them, sharing no code with the product.
#pragma once

#include <barge/frame.h>

#include <deque>
#include <memory>
#include <string>
#include <vector>

struct Chunk {
    std::string format;
    int64_t length = 0, offset = 0, nulls = 0;
    std::vector<std::string> buffers; // the first is the validity bitmap, or empty
    std::shared_ptr<const Chunk> dictionary;

    Chunk with_null(size_t row) const {
        Chunk chunk = *this;
        if (nulls == 0) chunk.buffers[0].assign(static_cast<size_t>(offset + length) / 8 + 1, '\xff');
        const size_t bit = static_cast<size_t>(offset) + row;
        char &byte = chunk.buffers[0][bit / 8];
        byte = static_cast<char>(byte & ~(1 << bit % 8));
        chunk.nulls = -1; // not counted
        return chunk;
    }
    Chunk slice(int64_t first, int64_t count) const {
        Chunk chunk = *this;
        chunk.offset += first;
        chunk.length = count;
        return chunk;
    }
    Chunk into(const Chunk &values) const { return into(std::make_shared<Chunk>(values)); }
    Chunk into(std::shared_ptr<const Chunk> values) const {
        Chunk chunk = *this;
        chunk.dictionary = std::move(values);
        return chunk;
    }
};

template <class Value> std::string bytes_of(const std::vector<Value> &values) {
    return {reinterpret_cast<const char *>(values.data()), values.size() * sizeof(Value)};
}

template <class Value> Chunk numbers(const std::string &format, const std::vector<Value> &values) {
    return {format, static_cast<int64_t>(values.size()), 0, 0, {"", bytes_of(values)}};
}

template <class Offset = int32_t> Chunk strings(const std::vector<std::string> &values) {
    std::vector<Offset> offsets{0};
    std::string data;
    for (const std::string &value : values) offsets.push_back(static_cast<Offset>((data += value).size()));
    return {sizeof(Offset) == 4 ? "u" : "U", static_cast<int64_t>(values.size()), 0, 0, {"", bytes_of(offsets), data}};
}

// Long strings alternate between two buffers.
inline Chunk string_views(const std::vector<std::string> &values) {
    Chunk chunk{"vu", static_cast<int64_t>(values.size()), 0, 0, {"", "", "", ""}};
    for (size_t i = 0; i < values.size(); i++) {
        const std::string &value = values[i];
        std::string &data = chunk.buffers[2 + i % 2];
        chunk.buffers[1] += bytes_of(std::vector<size_t>{value.size()}).substr(0, 4);
        const std::string place =
            bytes_of<uint32_t>({static_cast<uint32_t>(i % 2), static_cast<uint32_t>(data.size())});
        chunk.buffers[1] +=
            value.size() <= 12 ? value + std::string(12 - value.size(), '\0') : value.substr(0, 4) + place;
        data += value;
    }
    chunk.buffers.push_back(bytes_of<size_t>({chunk.buffers[2].size(), chunk.buffers[3].size()}));
    return chunk;
}

using Batch = std::vector<Chunk>;

class Stream {
  public:
    // Each batch's struct array skips its first `skipped` rows, by an offset of its own.
    Stream(std::vector<std::string> column_names, std::vector<Batch> all, int64_t skipped = 0)
        : names(std::move(column_names)), batches(std::move(all)), skipped_rows(skipped) {
        stream.private_data = this;
        stream.get_schema = [](ArrowArrayStream *from, ArrowSchema *out) { return self(from)->describe(out); };
        stream.get_next = [](ArrowArrayStream *from, ArrowArray *out) { return self(from)->next(out); };
        stream.get_last_error = [](ArrowArrayStream *) { return "the disk is on fire"; };
        stream.release = [](ArrowArrayStream *from) { from->release = nullptr; };
    }
    Stream(const Stream &) = delete;
    Stream &operator=(const Stream &) = delete;
    ~Stream() = default;

    barge_dataframe frame() { return {&stream}; }
    bool is_released() const { return !stream.release && held == 0; }

    bool fails_at_end = false;

  private:
    static Stream *self(ArrowArrayStream *from) { return static_cast<Stream *>(from->private_data); }

    template <class Struct> void lend(Struct *out) {
        held++;
        out->private_data = this;
        out->release = [](Struct *lent) {
            static_cast<Stream *>(lent->private_data)->held--;
            lent->release = nullptr;
        };
    }

    ArrowSchema *schema_of(const Chunk &chunk, const char *name) {
        ArrowSchema *schema = &schemas.emplace_back(ArrowSchema{chunk.format.c_str(), name});
        if (chunk.dictionary) schema->dictionary = &schemas.emplace_back(ArrowSchema{chunk.dictionary->format.c_str()});
        return schema;
    }

    int describe(ArrowSchema *out) {
        for (size_t i = 0; i < names.size(); i++) fields.push_back(schema_of(batches[0][i], names[i].c_str()));
        *out = {"+s", "", nullptr, 0, static_cast<int64_t>(fields.size()), fields.data()};
        lend(out);
        return 0;
    }

    ArrowArray *array_of(const Chunk &chunk) {
        auto &list = buffers.emplace_back();
        for (const std::string &buffer : chunk.buffers) list.push_back(buffer.empty() ? nullptr : buffer.data());
        return &arrays.emplace_back(
            ArrowArray{chunk.length, chunk.nulls, chunk.offset, static_cast<int64_t>(list.size()), 0, list.data()});
    }

    int next(ArrowArray *out) {
        *out = {};
        if (given == batches.size()) return fails_at_end ? EIO : 0;
        auto &list = children.emplace_back();
        for (const Chunk &chunk : batches[given++]) {
            list.push_back(array_of(chunk));
            if (chunk.dictionary) list.back()->dictionary = array_of(*chunk.dictionary);
        }
        *out = {list[0]->length - skipped_rows, 0,          skipped_rows, 1, static_cast<int64_t>(list.size()),
                buffers.emplace_back(1).data(), list.data()};
        lend(out);
        return 0;
    }

    std::vector<std::string> names;
    std::vector<Batch> batches;
    int64_t skipped_rows;
    ArrowArrayStream stream{};
    size_t given = 0;
    int held = 0;
    std::deque<ArrowSchema> schemas;
    std::vector<ArrowSchema *> fields;
    std::deque<ArrowArray> arrays;
    std::deque<std::vector<const void *>> buffers;
    std::deque<std::vector<ArrowArray *>> children;
};
