// Random uses of arrays on three devices, beside a model that makes them one after another.
#pragma once

#include <random>

#include "three_devices.hpp"

/// CLEAT_TEST_SEEDS sets how many programs a test runs.
inline unsigned seed_count(unsigned usual) {
    const char* const text = std::getenv("CLEAT_TEST_SEEDS");
    return text ? static_cast<unsigned>(std::stoul(text)) : usual;
}

class random_uses {
public:
    /// How often the programs have reached what they are for.
    struct coverage {
        std::size_t right_reads = 0, cancelled_reads = 0, lost_reads = 0, evictions = 0;
    };

    /// `victim` is a device that lose_victim() may take away.
    random_uses(unsigned seed, coverage& reached, std::optional<std::size_t> victim = {})
        : random_(seed), reached_(reached), victim_(victim) {
        for (std::size_t device = 0; device < 3; ++device) stations_.push_back(open(device));
        for (std::size_t index = 0; index < 2; ++index) {
            const ints values = index == 0 ? counting(size) : ints(size);
            arrays_.push_back(index == 0 ? numbers{values} : numbers{size});
            auto& cells = model_.emplace_back();
            for (const int value : values) cells.push_back({value});
        }
    }

    std::size_t below(std::size_t limit) { return random_() % limit; }

    void take_step() {
        const std::size_t device = below(3);
        const place on{device, below(2)};
        try {
            use_arrays(on);
        } catch (const cleat::error& problem) {
            // A command that is refused changes nothing.
            EXPECT_TRUE(is_lost_ && device == victim_ && problem.kind() == errc::driver) << problem.what();
        }
        if (below(6) == 0) hold_or_release(on);
        if (below(40) == 0) settle();
        if (below(10) == 0) mend(below(2));
        if (below(100) == 0 && device != victim_) reopen(device);
    }

    void lose_victim() {
        if (below(2) == 0) settle();
        traffic_layer::inject({.lost = stations_[*victim_].ctx.native(), .refuses_commands = below(2) == 0});
        is_lost_ = true;
    }

    void finish() {
        for (std::size_t array = 0; array < arrays_.size(); ++array) {
            for (std::size_t first = 0; first < size; first += row / 2) read({array, first, row / 2}, {});
            reached_.evictions += arrays_[array].statistics().evictions;
        }
        settle();
        stations_.clear();
        for (const cleat::error& problem : errors_.take())
            EXPECT_TRUE(problem.kind() == errc::cancelled || is_lost_) << problem.what();
    }

private:
    static constexpr std::size_t row = ThreeDevices::row, size = 16 * row;

    struct cell {
        int value = 0;
        /// Reading it must fail.
        bool is_cancelled = false;
        /// Reading it may fail, since it comes from the victim. That ends once a healthy place is known to
        /// have it.
        bool is_at_risk = false, is_leaving = false;
    };
    struct part {
        std::size_t array, first, count;
    };
    /// A device and one of its two queues.
    using place = std::pair<std::size_t, std::size_t>;
    struct closed_gate {
        cleat::gate gate;
        bool will_open;
    };
    struct pending_read {
        cleat::future<ints> result;
        std::vector<cell> expected;
        bool on_victim;
    };

    /// Budgets are from ample to less than one array.
    station open(std::size_t device) { return {device, errors_, size * sizeof(int) * (1 + below(8)) / 2}; }

    const cleat::queue& queue_of(place on) const {
        return on.second == 0 ? stations_[on.first].queue : stations_[on.first].other_queue;
    }
    numbers slice_of(part some) const { return arrays_[some.array].slice(some.first, some.count); }
    std::span<cell> cells_of(part some) {
        return std::span{model_[some.array]}.subspan(some.first, some.count);
    }
    bool is_doomed(place on) const { return gates_.contains(on) && !gates_.at(on).will_open; }

    part random_part(std::size_t array, std::size_t count) {
        const std::size_t first = below(size - count + 1);
        return {array, below(3) == 0 ? first : first / row * row, count};
    }
    std::size_t random_count() {
        if (below(12) == 0) return size;
        return below(3) == 0 ? 1 + below(3 * row) : row * (1 + below(5));
    }

    /// What a command does that writes `target` as `source` plus `amount`, or with no source as `amount`.
    void model_command(place on, std::optional<part> source, part target, int amount) {
        cell common{amount, is_doomed(on), on.first == victim_, on.first != victim_};
        std::vector<cell> inputs(target.count);
        if (source) std::ranges::copy(cells_of(*source), inputs.begin());
        for (const cell& input : inputs) {
            common.is_cancelled |= input.is_cancelled;
            common.is_at_risk |= input.is_at_risk;
        }
        if (source && on.first != victim_) {
            for (cell& input : cells_of(*source)) input.is_leaving = true;
        }
        for (std::size_t index = 0; index < target.count; ++index) {
            cells_of(target)[index] = common;
            cells_of(target)[index].value += inputs[index].value;
        }
    }

    void use_arrays(place on) {
        const station& device = stations_[on.first];
        const cleat::queue& queue = queue_of(on);
        const part target = random_part(below(2), random_count());
        part source = random_part(below(2), target.count);
        if (source.first < target.first + target.count && target.first < source.first + source.count)
            source.array = 1 - target.array;
        const numbers from = slice_of(source), to = slice_of(target);
        const int amount = static_cast<int>(below(100));

        switch (below(15)) {
            case 0:
            case 1:
                queue.run(device.add, each_of(to.size()), to, amount);
                return model_command(on, target, target, amount);
            case 2:
            case 3:
                queue.run(device.offset, each_of(to.size()), from, to, amount);
                return model_command(on, source, target, amount);
            case 4: queue.copy(from, to); return model_command(on, source, target, 0);
            case 5: queue.fill(to, amount); return model_command(on, {}, target, amount);
            case 6: queue.write(to, ints(to.size(), amount)); return model_command(on, {}, target, amount);
            case 7: return write_on_host(target, amount);
            case 8: return read(source, {});
            case 9: return read(source, on);
            case 10: return queue.prefetch(from);
            // A buffer evicts, too.
            case 11: return (void)queue.alloc<int>(to.size());
            case 12:
                if (victim_) return;
                queue.run_on_host(
                    [](std::span<const int> in, std::span<int> out) { std::ranges::copy(in, out.begin()); },
                    reads(from), writes(to));
                return model_command(on, source, target, 0);
            case 13: {
                if (victim_) return;
                const auto elsewhere = stations_[below(3)].queue.alloc<int>(to.size());
                queue.copy(from, elsewhere);
                queue.copy(elsewhere, to);
                return model_command(on, source, target, 0);
            }
            default: return write_on_host(target, amount, below(8) > 0);
        }
    }

    /// With `will_come`, it is from a promise, which is kept or broken later.
    void write_on_host(part target, int first_value, std::optional<bool> will_come = {}) {
        const ints values = counting(target.count, first_value);
        if (will_come) {
            const cleat::promise<ints> later{stations_[victim_ == 0 ? 1 : 0].ctx};
            slice_of(target).write(later.get_future());
            promises_.emplace_back([=] { *will_come ? later.set_value(values) : void(); });
        } else {
            slice_of(target).write(values);
        }
        std::ranges::transform(values, cells_of(target).begin(),
                               [&](int value) { return cell{value, will_come == false}; });
    }

    /// Or else failures would soon have spread to all elements.
    void mend(std::size_t array) {
        const auto& cells = model_[array];
        const auto first = std::ranges::find(cells, true, &cell::is_cancelled);
        const auto end = std::ranges::find(first, cells.end(), false, &cell::is_cancelled);
        write_on_host(
            {array, static_cast<std::size_t>(first - cells.begin()), static_cast<std::size_t>(end - first)},
            0);
    }

    void read(part source, std::optional<place> on) {
        const auto cells = cells_of(source);
        pending_read& one = reads_.emplace_back(
            pending_read{on ? queue_of(*on).download(slice_of(source)) : slice_of(source).download(),
                         {cells.begin(), cells.end()},
                         on && on->first == victim_});
        one.expected.front().is_cancelled |= on && is_doomed(*on);
        for (cell& input : cells) input.is_leaving = true;
    }

    void hold_or_release(place on) {
        if (const auto closed = gates_.extract(on)) {
            closed.mapped().will_open ? closed.mapped().gate.open() : closed.mapped().gate.cancel();
        } else if (!is_lost_ || on.first != victim_) {
            gates_[on] = {queue_of(on).hold(), below(6) > 0};
        }
    }

    /// Lets all work end, and checks the reads.
    void settle() {
        while (!gates_.empty()) hold_or_release(gates_.begin()->first);
        for (const auto& keep_or_break : std::exchange(promises_, {})) keep_or_break();
        for (const pending_read& one : std::exchange(reads_, {})) check(one);
        if (is_lost_) return;
        for (const station& one : stations_) cleat::when_all(one.queue.mark(), one.other_queue.mark()).wait();
        for (auto& cells : model_) {
            for (cell& one : cells) one.is_at_risk &= !one.is_leaving;
        }
    }

    void check(const pending_read& one) {
        const bool must_fail = std::ranges::any_of(one.expected, &cell::is_cancelled);
        try {
            const ints values = one.result.get();
            EXPECT_FALSE(must_fail);
            EXPECT_TRUE(std::ranges::equal(values, one.expected, {}, {}, &cell::value));
            ++reached_.right_reads;
        } catch (const cleat::error& problem) {
            const bool is_at_risk = is_lost_ && std::ranges::any_of(one.expected, &cell::is_at_risk);
            EXPECT_TRUE((problem.kind() == errc::cancelled && must_fail) ||
                        (problem.kind() == errc::data_lost && is_at_risk) || (is_lost_ && one.on_victim))
                << problem.what();
            ++(problem.kind() == errc::data_lost ? reached_.lost_reads : reached_.cancelled_reads);
        }
    }

    /// What is only in the old context has to survive its end.
    void reopen(std::size_t device) {
        settle();
        station next = open(device);
        std::swap(stations_[device], next);
    }

    std::mt19937 random_;
    coverage& reached_;
    const std::optional<std::size_t> victim_;
    bool is_lost_ = false;
    error_log errors_;
    std::vector<station> stations_;
    std::vector<numbers> arrays_;
    std::vector<std::vector<cell>> model_;
    std::map<place, closed_gate> gates_;
    std::vector<std::function<void()>> promises_;
    std::vector<pending_read> reads_;
};
