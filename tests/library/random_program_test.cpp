// Random programs must give what running their commands one by one on the host gives.
// CLEAT_TEST_SEEDS sets how many are tried.
#include "rig.hpp"

#include <random>

namespace {

/// Nothing stands for a value that a cancelled command should have written.
using model_cells = std::vector<std::optional<int>>;

class random_program {
public:
    random_program(Rig& rig, unsigned seed, std::size_t block_size)
        : block(block_size), rig_(rig), random_(seed) {
        for (gated_queue& each : queues_) each.queue = new_queue();
        for (allocation& each : allocations_) renew(each);
    }

    void run() {
        for (int step = 0; step < 60; ++step) {
            const std::size_t choice = below(random_, 25);
            gated_queue& chosen = queues_[below(random_, queues_.size())];
            if (choice < 10) {
                give_command(random_, any_allocation(), any_allocation(), expectations_);
            } else if (choice < 12) {
                give_commands_from_threads();
            } else if (choice < 15) {
                chosen.gates.push_back({chosen.queue.hold(), below(random_, 4) != 0});
            } else if (choice < 18) {
                if (!chosen.gates.empty()) decide(chosen, below(random_, chosen.gates.size()));
            } else if (choice < 19) {
                renew(any_allocation());
            } else if (choice < 22) {
                if (!chosen.cancels()) give_after_host_work(chosen.queue);
            } else if (choice < 24) {
                if (!inputs_.empty()) provide_input(below(random_, inputs_.size()));
            } else if (chosen.gates.empty()) {
                chosen.queue = new_queue();
            }
        }
        for (allocation& each : allocations_)
            expect_download(queues_[0], {each.data, each.cells}, expectations_);
        for (gated_queue& each : queues_) {
            while (!each.gates.empty()) decide(each, 0);
        }
        while (!inputs_.empty()) provide_input(below(random_, inputs_.size()));
        for (const expectation& each : expectations_) verify(each);
    }

private:
    static constexpr std::size_t blocks = 4;
    const std::size_t block;

    struct closed_gate {
        cleat::gate gate;
        bool will_open;
    };
    struct gated_queue {
        cleat::queue queue;
        std::vector<closed_gate> gates;

        bool cancels() const {
            return std::any_of(gates.begin(), gates.end(),
                               [](const closed_gate& one) { return !one.will_open; });
        }
    };
    /// The model has one cell for each block, since commands treat a block's elements alike.
    struct allocation {
        cleat::buffer<int> data;
        model_cells cells;
    };
    struct part {
        cleat::buffer<int> data;
        std::span<std::optional<int>> cells;

        bool spoilt() const { return std::find(cells.begin(), cells.end(), std::nullopt) != cells.end(); }
        void set(std::optional<int> value) const { std::fill(cells.begin(), cells.end(), value); }
    };
    struct expectation {
        cleat::future<ints> actual;
        /// Empty if the download must fail.
        model_cells cells;
    };

    static std::size_t below(std::mt19937& random, std::size_t limit) { return random() % limit; }

    allocation& any_allocation() { return allocations_[below(random_, allocations_.size())]; }

    cleat::queue new_queue() {
        return cleat::queue{rig_.ctx, {.backlog = std::size_t{1} << below(random_, 8)}};
    }

    void renew(allocation& renewed) {
        const gated_queue& on = queues_[below(random_, queues_.size())];
        const int value = static_cast<int>(below(random_, 100));
        renewed.data.reset();
        if (value % 2 == 0) {
            renewed.data = on.queue.upload(ints(blocks * block, value));
        } else {
            cleat::host_array<int> values{rig_.ctx, blocks * block};
            std::fill(values.begin(), values.end(), value);
            renewed.data = on.queue.upload(std::move(values));
        }
        renewed.cells = on.cancels() ? model_cells(blocks) : model_cells(blocks, value);
    }

    part pick_part(std::mt19937& random, allocation& whole, std::size_t length) const {
        const std::size_t start = below(random, blocks - length + 1);
        return {length == blocks ? whole.data : whole.data.slice(start * block, length * block),
                std::span{whole.cells}.subspan(start, length)};
    }

    static void expect_download(const gated_queue& on, const part& source,
                                std::vector<expectation>& expectations) {
        const bool fails = on.cancels() || source.spoilt();
        expectations.push_back(
            {on.queue.download(source.data),
             fails ? model_cells{} : model_cells(source.cells.begin(), source.cells.end())});
    }

    void give_command(std::mt19937& random, allocation& written, allocation& read,
                      std::vector<expectation>& expectations) {
        const gated_queue& on = queues_[below(random, queues_.size())];
        const std::size_t length = 1 + below(random, blocks);
        const part target = pick_part(random, written, length);
        const part source = pick_part(random, read, length);
        const int value = static_cast<int>(below(random, 100));
        bool fails = on.cancels();

        switch (below(random, &written == &read ? 5 : 9)) {
            case 0: return expect_download(on, source, expectations);
            case 1:
                on.queue.fill(target.data, value);
                target.set(value);
                break;
            case 2:
                on.queue.write(target.data, ints(length * block, value));
                target.set(value);
                break;
            case 3:
                on.queue.run(rig_.add, length * block, target.data, value);
                fails |= target.spoilt();
                for (auto& cell : target.cells) cell = cell.value_or(0) + value;
                break;
            case 4:
                on.queue.run_on_host(
                    [value](std::span<int> all) {
                        for (int& one : all) one -= value;
                    },
                    cleat::updates(target.data));
                fails |= target.spoilt();
                for (auto& cell : target.cells) cell = cell.value_or(0) - value;
                break;
            case 5:
            case 6:
            case 7:
                copy_somehow(random, on.queue, source.data, target.data);
                fails |= source.spoilt();
                std::copy(source.cells.begin(), source.cells.end(), target.cells.begin());
                break;
            default:
                on.queue.run(rig_.scale, length * block, source.data, target.data, -1);
                fails |= source.spoilt();
                for (std::size_t index = 0; index < length; ++index)
                    target.cells[index] = -source.cells[index].value_or(0);
        }
        if (fails) target.set(std::nullopt);
    }

    void copy_somehow(std::mt19937& random, const cleat::queue& queue, const cleat::buffer<int>& from,
                      const cleat::buffer<int>& to) const {
        const std::size_t way = below(random, 3);
        if (way == 0) {
            queue.copy(from, to);
        } else if (way == 1) {
            queue.write(to, queue.download(from));
        } else {
            const cleat::image between =
                queue.alloc_image({CL_RGBA, CL_UNSIGNED_INT8}, {256, from.size() / 256});
            queue.copy(from, between);
            queue.copy(between, to);
        }
    }

    static cleat::event fill_in_coroutine(cleat::event input, cleat::queue queue, cleat::buffer<int> data,
                                          int value) {
        co_await input;
        co_await queue.fill(data, value - 1);
        queue.write(data, ints(data.size(), value));
    }

    /// A launch after() a continuation or a coroutine, which fills its buffer at some later time.
    void give_after_host_work(const cleat::queue& queue) {
        const part target = pick_part(random_, any_allocation(), 1 + below(random_, blocks));
        const int value = static_cast<int>(below(random_, 100));
        const cleat::event input = inputs_.emplace_back(rig_.ctx).get_future();
        const cleat::event loaded =
            value % 2 == 0 ? fill_in_coroutine(input, queue, target.data, value)
                           : input.then([queue, data = target.data, value] { queue.fill(data, value); });
        queue.after(loaded).run(rig_.add, target.data.size(), target.data, 1000);
        target.set(value + 1000);
    }

    void provide_input(std::size_t index) {
        inputs_[index].set_value();
        inputs_.erase(inputs_.begin() + static_cast<std::ptrdiff_t>(index));
    }

    /// The threads share queues and kernels. Each has its own allocations, so the outcome is defined.
    void give_commands_from_threads() {
        std::array<std::vector<expectation>, 2> found;
        {
            std::vector<std::jthread> threads;
            threads.reserve(found.size());
            for (std::size_t thread = 0; thread < found.size(); ++thread) {
                threads.emplace_back([this, thread, &found, own = std::mt19937{random_()}]() mutable {
                    for (int step = 0; step < 6; ++step) {
                        allocation& written = allocations_[2 * thread + below(own, 2)];
                        give_command(own, written, allocations_[2 * thread + below(own, 2)], found[thread]);
                    }
                });
            }
        }
        for (const auto& list : found) expectations_.insert(expectations_.end(), list.begin(), list.end());
    }

    void decide(gated_queue& on, std::size_t index) {
        const closed_gate& chosen = on.gates[index];
        if (chosen.will_open) {
            chosen.gate.open();
        } else if (below(random_, 2) == 0) {
            chosen.gate.cancel();
        }
        on.gates.erase(on.gates.begin() + static_cast<std::ptrdiff_t>(index));
    }

    void verify(const expectation& expected) const {
        if (expected.cells.empty()) {
            EXPECT_ERROR(expected.actual.get(), cancelled, "gate");
            return;
        }
        ints values;
        for (const auto& cell : expected.cells) values.insert(values.end(), block, *cell);
        EXPECT_EQ(expected.actual.get(), values);
    }

    Rig& rig_;
    std::mt19937 random_;
    std::array<gated_queue, 3> queues_;
    std::array<allocation, 4> allocations_;
    std::vector<cleat::promise<>> inputs_;
    std::vector<expectation> expectations_;
};

void run_random_programs(Rig& rig, std::size_t block_size, unsigned seed_step) {
    const char* wanted = std::getenv("CLEAT_TEST_SEEDS");
    const unsigned seeds = wanted ? std::stoul(wanted) : 60;
    for (unsigned seed = 0; seed < seeds && !Rig::HasFailure(); seed += seed_step) {
        SCOPED_TRACE("seed " + std::to_string(seed));
        random_program{rig, seed, block_size}.run();
    }
    // Commands that were given after a cancellation, and whose output nobody read.
    rig.ctx.reset();
    for (const cleat::error& problem : rig.errors.take())
        EXPECT_EQ(problem.kind(), errc::cancelled) << problem.what();
}

}  // namespace

using RandomPrograms = Rig;

TEST_F(RandomPrograms, MatchRunningInOrderOnTheHost) { run_random_programs(*this, n, 1); }

// Of one to four blocks, some transfers are large and some are not.
TEST_F(RandomPrograms, DoSoWithLargeTransfersAndATightHeap) {
    reopen({.device_budget = 6 * large * sizeof(int)});
    run_random_programs(*this, large / 4, 5);
}
