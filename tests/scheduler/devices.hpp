#pragma once

#include <cleat/scheduler.hpp>

#include <gtest/gtest.h>

#include <numeric>

/// A scheduler over every device there is. The best is listed twice, so that two start at once.
class Devices : public testing::Test {
protected:
    using square_kernel = cleat::kernel<cleat::inout<int>>;

    static std::vector<cleat::device> two_or_more() {
        std::vector<cleat::device> all = cleat::all_devices();
        all.insert(all.begin(), cleat::device{all.at(0)});
        return all;
    }

    static square_kernel build_square(const cleat::context& ctx) {
        return ctx.build("kernel void square(global int* x) { x[get_global_id(0)] *= x[get_global_id(0)]; }")
            .kernel<cleat::inout<int>>("square");
    }

    static std::vector<int> numbers(int count) {
        std::vector<int> all(count);
        std::iota(all.begin(), all.end(), 0);
        return all;
    }

    static std::vector<int> squares(int count) {
        std::vector<int> all = numbers(count);
        for (int& each : all) each *= each;
        return all;
    }

    static cleat::error error_of(const cleat::event& work) {
        try {
            work.wait();
        } catch (const cleat::error& problem) {
            return problem;
        }
        throw std::logic_error("the work did not fail");
    }

    cleat::future<int> square_on(const cleat::worker& on, int number) const {
        const auto data = on.queue().upload(std::vector{number});
        on.queue().run(square[on], 1, data);
        return on.queue().download(data).then([](const std::vector<int>& all) { return all[0]; });
    }

    void TearDown() override {
        devices.reset();
        EXPECT_EQ(unobserved, std::vector<std::string>{});
    }

    std::vector<std::string> unobserved;
    cleat::scheduler devices{two_or_more(), {.context = {.on_error = [this](const cleat::error& problem) {
                                                 unobserved.emplace_back(problem.what());
                                             }}}};
    cleat::per_device<square_kernel> square =
        devices.prepare([](const cleat::context& ctx) { return build_square(ctx); });

    std::vector<int> results;
    const std::function<void(int)> keep = [this](int result) { results.push_back(result); };
    const std::function<cleat::future<int>(const cleat::worker&, int)> work =
        [this](const cleat::worker& on, int number) { return square_on(on, number); };
};
