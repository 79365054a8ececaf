#include "support/world.h"

#include <barge/mailbox.h>

#include <algorithm>
#include <atomic>
#include <functional>

namespace {

class Mailbox {
  public:
    using Handler = std::function<barge_status(barge_record, int)>;
    using Producer = std::function<barge_status(barge_outbox *, uint64_t)>;

    Mailbox(barge_context *context, size_t record_size, uint32_t slots, size_t budget, Handler on_record)
        : handler(std::move(on_record)) {
        const auto handle = [](barge_batch batch, void *user) {
            barge_status status = BARGE_OK;
            for (barge_record record; status == BARGE_OK && barge_batch_next(&batch, &record);)
                status = (*static_cast<Handler *>(user))(record, batch.worker);
            return status;
        };
        const barge_mailbox_spec spec = {record_size, slots > 0, slots, budget, handle, &handler};
        if (barge_mailbox_create(context, &spec, &mailbox) != BARGE_OK)
            throw std::runtime_error(barge_context_message(context));
    }
    ~Mailbox() { barge_mailbox_destroy(mailbox); }
    Mailbox(const Mailbox &) = delete;
    Mailbox &operator=(const Mailbox &) = delete;

    void produce(uint64_t count, Producer producer) {
        const auto call = [](barge_outbox *outbox, uint64_t item, void *user) {
            return (*static_cast<Producer *>(user))(outbox, item);
        };
        barge_mailbox_produce(mailbox, count, call, &producer);
    }
    barge_outbox *outbox() { return barge_mailbox_outbox(mailbox); }
    barge_status flush() { return barge_flush(mailbox); }

  private:
    Handler handler;
    barge_mailbox *mailbox = nullptr;
};

constexpr uint32_t slots = 37;

// Ranks send unequal numbers of records, and rank 1 sends none.
uint64_t records_from(int rank) { return rank == 1 ? 0 : 150 + 100 * static_cast<uint64_t>(rank); }
barge_address address_of(uint64_t item, int ranks) {
    return {static_cast<uint32_t>(item * item / 3 % static_cast<uint64_t>(ranks)),
            static_cast<uint32_t>(item * 5 % slots)};
}

std::string record_of(int from, uint64_t item, size_t record_size) {
    const size_t varied = item % 97 == 0 ? 5000 : item % 13;
    std::string record = std::to_string(from) + ":" + std::to_string(item);
    record.resize(record_size == BARGE_VARIABLE_SIZE ? varied : record_size, '.');
    return record;
}

using Inboxes = std::vector<std::vector<std::string>>;

Inboxes deliver(const Context &context, size_t record_size, size_t budget, bool threaded) {
    Inboxes received(slots);
    std::vector<std::atomic<int>> handlers_in(slots);
    Mailbox mailbox(context, record_size, slots, budget, [&](barge_record record, int) {
        EXPECT_EQ(handlers_in[record.slot]++, 0) << "two handlers share a slot";
        EXPECT_EQ(reinterpret_cast<uintptr_t>(record.data) % (record.size > 0 && record.size % 8 == 0 ? 8 : 4), 0U);
        received[record.slot].emplace_back(static_cast<const char *>(record.data), record.size);
        handlers_in[record.slot]--;
        return BARGE_OK;
    });
    const auto send = [&](barge_outbox *outbox, uint64_t item) {
        const std::string record = record_of(context.rank, item, record_size);
        return barge_send(outbox, address_of(item, context.ranks), record.data(), record.size());
    };
    if (threaded) mailbox.produce(records_from(context.rank), send);
    for (uint64_t item = 0; !threaded && item < records_from(context.rank); item++)
        EXPECT_OK(send(mailbox.outbox(), item));
    EXPECT_OK(mailbox.flush());
    return received;
}

void expect_exactly_once(const Context &context, size_t record_size, Inboxes received) {
    Inboxes expected(slots);
    for (int from = 0; from < context.ranks; from++)
        for (uint64_t item = 0; item < records_from(from); item++)
            if (const barge_address to = address_of(item, context.ranks); static_cast<int>(to.rank) == context.rank)
                expected[to.slot].push_back(record_of(from, item, record_size));
    for (Inboxes *inboxes : {&received, &expected})
        for (auto &inbox : *inboxes) std::sort(inbox.begin(), inbox.end());
    EXPECT_TRUE(received == expected) << "record size " << record_size;
}

TEST(Mailbox, DeliversEachRecordOnceWhateverTheSizesAndBudget) {
    for (const int threads : {1, 3}) {
        const Context context(threads);
        for (const size_t record_size : {size_t{0}, size_t{5}, size_t{16}, BARGE_VARIABLE_SIZE})
            for (const size_t budget : {size_t{8000}, size_t{0}})
                for (const bool threaded : {false, true})
                    expect_exactly_once(context, record_size, deliver(context, record_size, budget, threaded));
    }
}

TEST(Mailbox, WorksWithLimitsOfAFewBytes) {
    const Context context(2, 29);
    expect_exactly_once(context, BARGE_VARIABLE_SIZE, deliver(context, BARGE_VARIABLE_SIZE, 3, true));
}

TEST(Mailbox, DeliversInTheSameOrderEveryTime) {
    const Context context;
    EXPECT_TRUE(deliver(context, 16, 8000, true) == deliver(context, 16, 8000, true));
}

TEST(Mailbox, StaysWithinItsBudgetWhenAllSendToOneRank) {
    constexpr size_t budget = 1 << 16, records = 100000;
    std::atomic<size_t> allocated{0};
    barge_context_options options{};
    options.threads = 2;
    options.user = &allocated;
    options.may_allocate = [](size_t bytes, void *user) {
        return (*static_cast<std::atomic<size_t> *>(user) += bytes) > 0;
    };
    barge_context *context = nullptr;
    ASSERT_OK(barge_context_create(world, &options, &context, nullptr));
    {
        std::atomic<uint64_t> sum{0};
        Mailbox mailbox(context, 8, slots, budget, [&](barge_record record, int) {
            sum += *static_cast<const uint64_t *>(record.data);
            return BARGE_OK;
        });
        const size_t before = allocated;
        mailbox.produce(records, [](barge_outbox *outbox, uint64_t item) {
            return barge_send(outbox, {0, static_cast<uint32_t>(item % slots)}, &item, 8);
        });
        EXPECT_OK(mailbox.flush());
        EXPECT_LE(allocated - before, budget);
        EXPECT_EQ(sum, barge_rank(context) == 0
                           ? static_cast<uint64_t>(barge_ranks(context)) * records * (records - 1) / 2
                           : 0);
    }
    barge_context_destroy(context);
}

TEST(Mailbox, AFailingHandlerFailsAllRanksAndTheMailboxRecovers) {
    const Context context;
    bool failing = true;
    std::atomic<int> handled{0};
    Mailbox mailbox(context, 8, 0, 4000, [&](barge_record, int) {
        handled++;
        return failing && context.is_last() ? barge_fail(context, BARGE_ERROR_CALLBACK, "no thanks") : BARGE_OK;
    });
    const auto send = [&](barge_outbox *outbox, uint64_t item) {
        return barge_send(outbox, {static_cast<uint32_t>(item) % static_cast<uint32_t>(context.ranks), 0}, &item, 8);
    };
    mailbox.produce(3000, send);
    EXPECT_EQ(mailbox.flush(), BARGE_ERROR_CALLBACK);
    EXPECT_EQ(context.message(), "no thanks");
    failing = false;
    handled = 0;
    mailbox.produce(10 * static_cast<uint64_t>(context.ranks), send);
    EXPECT_OK(mailbox.flush());
    EXPECT_EQ(handled, 10 * context.ranks);
}

TEST(Mailbox, MisuseOnOneRankFailsTheFlushOnAll) {
    const Context context;
    const uint64_t record = 0;
    Mailbox *self = nullptr;
    Mailbox mailbox(context, 8, slots, 0, [&](barge_record, int) {
        return barge_send(self->outbox(), {0, 0}, &record, 8);
    });
    self = &mailbox;
    const auto expect_refused = [&](barge_address to, const void *data, size_t size, const char *reason) {
        if (context.is_last()) barge_send(mailbox.outbox(), to, data, size);
        EXPECT_EQ(mailbox.flush(), BARGE_ERROR_ARGUMENT);
        EXPECT_TRUE(Contains(context.message(), reason));
    };
    expect_refused({0, slots}, &record, 8, "no slot 37 on rank 0");
    expect_refused({static_cast<uint32_t>(context.ranks), 0}, &record, 8, "no slot");
    expect_refused({0, 0}, &record, 4, "no records of 4 bytes");
    expect_refused({0, 0}, nullptr, 8, "null");
    expect_refused({0, 0}, &record, 8, "a handler must not send");
}

TEST(Mailbox, AnArrayLargerThanTheBudgetArrivesWholeAndInOrder) {
    const Context context(1);
    std::vector<uint32_t> sent(5000), received;
    for (size_t i = 0; i < sent.size(); i++) sent[i] = static_cast<uint32_t>(i * i);
    Mailbox mailbox(context, sizeof(uint32_t), 0, 2000, [&](barge_record record, int) {
        received.push_back(*static_cast<const uint32_t *>(record.data));
        return BARGE_OK;
    });
    const auto next_rank = static_cast<uint32_t>((context.rank + 1) % context.ranks);
    EXPECT_OK(barge_send_array(mailbox.outbox(), next_rank, sent.data(), sent.size()));
    EXPECT_OK(mailbox.flush());
    EXPECT_EQ(received, sent);
}

} // namespace
