// What the library's tests share.
#pragma once

#include <cleat/cleat.hpp>

#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <numeric>
#include <random>
#include <thread>

#include "../support/latch.hpp"

using namespace std::chrono_literals;
using cleat::errc;
using cleat::in;
using cleat::inout;
using cleat::out;
using ints = std::vector<int>;

/// Passes if a statement throws a cleat::error of that kind with those words in its message.
#define EXPECT_ERROR(STATEMENT, KIND, WORDS) \
    EXPECT_TRUE(throws([&] { (void)(STATEMENT); }, errc::KIND, WORDS))

inline testing::AssertionResult throws(const std::function<void()>& action, errc kind,
                                       std::string_view words) {
    try {
        action();
    } catch (const cleat::error& problem) {
        if (problem.kind() == kind &&
            std::string_view{problem.what()}.find(words) != std::string_view::npos) {
            return testing::AssertionSuccess();
        }
        return testing::AssertionFailure()
               << "error of kind " << static_cast<int>(problem.kind()) << ": " << problem.what();
    }
    return testing::AssertionFailure() << "nothing was thrown";
}

/// Only a broken library makes a test wait this long.
inline constexpr auto patience = 60s;

inline bool eventually(const std::function<bool()>& condition) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (!condition() && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(1ms);
    return condition();
}

/// Whether an event stays pending for long enough that work which is free to run would have ended.
inline bool stays_pending(const cleat::event& work) { return !work.wait_for(30ms); }

inline ints counting(std::size_t count, int first = 0) {
    ints values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
}

inline constexpr const char* arithmetic = R"(
    kernel void add(global int* data, int amount) { data[get_global_id(0)] += amount; }
    kernel void scale(global const int* from, global int* to, int factor) {
        to[get_global_id(0)] = factor * from[get_global_id(0)];
    })";

inline constexpr bool is_windows = std::filesystem::path::preferred_separator == '\\';

/// A path as the library takes it.
inline std::string utf8(const std::filesystem::path& path) {
    const std::u8string text = path.u8string();
    return {text.begin(), text.end()};
}

/// Sets an environment variable for as long as it lives. An empty value removes it.
class scoped_variable {
public:
    scoped_variable(const std::string& name, const std::filesystem::path& value)
        : name_(name), before_(get()) {
        set(value);
    }
    ~scoped_variable() { set(before_); }

private:
#ifdef _WIN32
    std::filesystem::path get() const {
        const wchar_t* value = _wgetenv(name_.c_str());
        return value ? value : L"";
    }
    void set(const std::filesystem::path& value) const { _wputenv_s(name_.c_str(), value.c_str()); }
#else
    std::filesystem::path get() const {
        const char* value = std::getenv(name_.c_str());
        return value ? value : "";
    }
    void set(const std::filesystem::path& value) const {
        value.empty() ? unsetenv(name_.c_str()) : setenv(name_.c_str(), value.c_str(), 1);
    }
#endif

    const std::filesystem::path name_;
    const std::filesystem::path before_;
};

struct scratch_folder {
    std::filesystem::path path;

    scratch_folder() {
        do {
            path =
                std::filesystem::temp_directory_path() / ("cleat-" + std::to_string(std::random_device{}()));
        } while (!std::filesystem::create_directory(path));
    }
    ~scratch_folder() { std::filesystem::remove_all(path); }
};

/// Collects what a context's error handler is told.
class error_log {
public:
    std::function<void(const cleat::error&)> handler() {
        return [this](const cleat::error& problem) {
            const std::lock_guard lock{mutex_};
            errors_.push_back(problem);
        };
    }

    std::size_t size() {
        const std::lock_guard lock{mutex_};
        return errors_.size();
    }

    std::vector<cleat::error> take() {
        const std::lock_guard lock{mutex_};
        return std::exchange(errors_, {});
    }

private:
    std::mutex mutex_;
    std::vector<cleat::error> errors_;
};

/// One raw context and program for all tests, because building takes longer than most of them.
class shared_driver_objects : public testing::Environment {
public:
    static const cleat::context& context() { return instance().context_; }
    static const cleat::program& program() { return instance().program_; }

private:
    static shared_driver_objects& instance() {
        if (!registered->context_) {
            // From source: from a binary, some drivers would not tell a checker which arguments are const.
            registered->context_ = cleat::context{cleat::best_device(), {.cache_directory = ""}};
            registered->program_ = registered->context_.build(arithmetic);
            std::printf("device: %s\n", registered->context_.device().name().c_str());
        }
        return *registered;
    }

    void TearDown() override {
        program_.reset();
        context_.reset();
    }

    static shared_driver_objects* const registered;
    cleat::context context_;
    cleat::program program_;
};

inline shared_driver_objects* const shared_driver_objects::registered =
    static_cast<shared_driver_objects*>(testing::AddGlobalTestEnvironment(new shared_driver_objects));

/// A fresh cleat context with two queues and two kernels. No error may go unobserved.
class Rig : public testing::Test {
public:
    static constexpr std::size_t n = 1024;
    /// Enough ints for a transfer to count as large.
    static constexpr std::size_t large = 64 * n;

    error_log errors;
    // Nothing is scavenged, however slowly a test runs.
    cleat::context ctx =
        make_context({.on_error = errors.handler(), .cache_directory = "", .heap = {.max_idle = 1h}});
    cleat::queue first{ctx};
    cleat::queue second{ctx};
    cleat::program program{ctx, cleat::retain(shared_driver_objects::program().native())};
    cleat::kernel<inout<int>, int> add = program.kernel<inout<int>, int>("add");
    cleat::kernel<in<int>, out<int>, int> scale = program.kernel<in<int>, out<int>, int>("scale");

    static cleat::context make_context(const cleat::context_options& options = {}) {
        return cleat::context{cleat::retain(shared_driver_objects::context().native()), {}, options};
    }

    /// Replaces the context, and all that belongs to it.
    void reopen(const cleat::heap_options& heap) {
        ctx = make_context({.on_error = errors.handler(), .cache_directory = "", .heap = heap});
        first = cleat::queue{ctx};
        second = cleat::queue{ctx};
        program = {ctx, cleat::retain(shared_driver_objects::program().native())};
        add = program.kernel<inout<int>, int>("add");
        scale = program.kernel<in<int>, out<int>, int>("scale");
    }

    cleat::buffer<int> filled(int value, std::size_t count = n) const {
        auto data = first.alloc<int>(count);
        first.fill(data, value).wait();
        return data;
    }

    ints contents(const cleat::buffer<int>& data) const { return first.download(data).get(); }

    void TearDown() override {
        ctx.reset();
        for (const cleat::error& problem : errors.take()) ADD_FAILURE() << "unobserved: " << problem.what();
    }
};

/// Stops a queue inside the driver, as a long kernel would, until release().
class driver_stall {
public:
    driver_stall(const cleat::context& ctx, const cleat::queue& stalled,
                 const std::vector<cleat::memory_use>& uses = {})
        : raw_(cleat::adopt(clCreateUserEvent(ctx.native(), nullptr))) {
        stalled.foreign(uses, [user_event = raw_.get()](cl_command_queue queue, cl_event* slot) {
            return clEnqueueBarrierWithWaitList(queue, 1, &user_event, slot);
        });
    }
    ~driver_stall() { release(); }

    void release() {
        if (raw_) clSetUserEventStatus(raw_.get(), CL_COMPLETE);
        raw_ = {};
    }

private:
    cleat::owned<cl_event> raw_;
};
