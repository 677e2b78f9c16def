#include "layer_rig.hpp"

#include <deque>
#include <set>

class LayerFaults : public LayerRig {
public:
    /// Runs a scenario once for each driver call that it makes, other than a release, failing that call.
    /// It must either throw or be right, and leave nothing behind. Returns the functions that were failed.
    static std::set<std::string> fail_each_call(const std::function<void()>& scenario,
                                                fault_layer::faults faults = {}) {
        const long references = fault_layer::live_references();
        fault_layer::inject(faults);
        scenario();

        std::set<std::string> failed;
        for (const std::string& function : fault_layer::functions_called()) {
            for (long call = 1; !function.starts_with("clRelease") && !HasFailure(); ++call) {
                SCOPED_TRACE("failing call " + std::to_string(call) + " of " + function);
                faults.failing_function = function;
                faults.failing_call = call;
                fault_layer::inject(faults);
                try {
                    scenario();
                } catch (const cleat::error& problem) {
                    EXPECT_GE(fault_layer::calls_to(function), call) << problem.what();
                    EXPECT_NE(problem.status(), CL_SUCCESS) << problem.what();
                }
                EXPECT_EQ(fault_layer::live_references(), references);
                if (fault_layer::calls_to(function) < call) break;
                failed.insert(function);
            }
        }
        fault_layer::inject({});
        return failed;
    }

    static cleat::context quiet_context() {
        return make_context({.on_error = [](const cleat::error& /*expected*/) {}, .cache_directory = ""});
    }
};

namespace {

/// Counts the ends of events. Made before the context, it checks them after its shutdown.
class end_counter {
public:
    ~end_counter() {
        for (const int count : counts_) EXPECT_EQ(count, 1);
    }

    void watch(const cleat::event& work) {
        work.always([&count = counts_.emplace_back(0)](const cleat::event& /*ended*/) { ++count; });
    }

private:
    std::deque<int> counts_;
};

}  // namespace

TEST_F(LayerFaults, InCommandsOnSeveralQueues) {
    const auto failed = fail_each_call([this] {
        end_counter ends;
        cleat::context own = quiet_context();
        const cleat::queue copy{own, {.profiling = true}};
        const cleat::queue compute{own, {.backlog = 4}};
        const auto kernel =
            cleat::program{own, cleat::retain(program.native())}.kernel<inout<int>, int>("add");

        const auto data = copy.upload(ints(2 * n, 1));
        const auto high = data.slice(n, n);
        for (int launch = 0; launch < 6; ++launch) compute.run(kernel, n, high, 1);
        const cleat::gate go = copy.hold();
        ends.watch(copy.copy(data, n, data, 0, n));
        ends.watch(compute.submit(kernel, 2 * n, data, 1));
        ends.watch(copy.foreign({cleat::reads(data)}, [](cl_command_queue queue, cl_event* slot) {
            return clEnqueueMarkerWithWaitList(queue, 0, nullptr, slot);
        }));
        go.open();

        const auto spare = compute.alloc<int>(n);
        ends.watch(compute.fill(spare, 0));
        const cleat::gate stop = copy.hold();
        ends.watch(copy.fill(spare, 1));
        stop.cancel();

        const auto result = copy.download(data);
        ends.watch(result);
        EXPECT_EQ(result.get(), ints(2 * n, 8));
        EXPECT_GE(result.profile().duration(), 0ns);

        ends.watch(copy.write(data, ints(n)));
        compute.run(kernel, n, high, 1);
        own.reset();
    });
    for (const char* function :
         {"clEnqueueNDRangeKernel", "clEnqueueMarkerWithWaitList", "clFlush", "clWaitForEvents",
          "clGetEventInfo", "clCreateSubBuffer", "clSetKernelArg"}) {
        EXPECT_TRUE(failed.contains(function)) << function;
    }
}

TEST_F(LayerFaults, InImagesRectanglesMapsAndOutsideEvents) {
    const auto failed = fail_each_call([] {
        end_counter ends;
        const cleat::context own = quiet_context();
        const cleat::queue queue{own};
        const cleat::sampler nearest{own};
        const cleat::image picture{own, {CL_RGBA, CL_UNSIGNED_INT8}, {2, 2}};
        const auto data = queue.alloc<int>(4);
        queue.fill(picture, cl_uint4{});
        queue.write(picture, ints{5}, {{1, 1}, {1, 1}});
        const cleat::event copied = queue.copy(picture, data);
        const cleat::event outside{own, cleat::retain(copied.native())};
        ends.watch(outside);
        queue.after(outside).write(data, ints{6}, cleat::rect{.size = {1, 1}}).wait();
        ints corner(1);
        queue.read(data, corner, {.origin = {1, 1}, .size = {1, 1}, .row_pitch = 2});
        EXPECT_EQ(corner[0], 5);
        EXPECT_EQ(queue.map(data)[0], 6);
    });
    for (const char* function :
         {"clCreateImage", "clEnqueueMapBuffer", "clEnqueueUnmapMemObject", "clSetEventCallback"}) {
        EXPECT_TRUE(failed.contains(function)) << function;
    }
}

TEST_F(LayerFaults, InHeapsAndLargeTransfers) {
    const auto scenario = [] {
        end_counter ends;
        const cleat::context own = make_context({.on_error = [](const cleat::error& /*expected*/) {},
                                                 .heap = {.device_budget = 2 * large * sizeof(int)}});
        const cleat::queue queue{own};
        queue.upload(cleat::host_array<int>{own, large}).reset();
        for (const std::size_t count : {large, large, 2 * large}) {
            const auto result = queue.download(queue.upload(ints(count, 3)));
            ends.watch(result);
            EXPECT_TRUE(result.get() == ints(count, 3));
        }
    };
    EXPECT_TRUE(fail_each_call(scenario).contains("clCreateBuffer"));
    EXPECT_TRUE(fail_each_call(scenario, {.separate_memory = true}).contains("clEnqueueMapBuffer"));
}

TEST_F(LayerFaults, InChoosingADeviceAndBuilding) {
    const auto opening = fail_each_call([] { EXPECT_TRUE(cleat::context{cleat::all_devices().at(0)}); });
    EXPECT_TRUE(opening.contains("clCreateContext"));

    const auto build_in = [](const cleat::context& builder) {
        EXPECT_EQ(builder.build("kernel void idle(int unused) {}").kernel<int>("idle").name(), "idle");
    };
    EXPECT_TRUE(fail_each_call([&] { build_in(ctx); }).contains("clCreateProgramWithSource"));

    const scratch_folder cache;
    const cleat::context caching = make_context({.cache_directory = utf8(cache.path)});
    build_in(caching);
    EXPECT_TRUE(fail_each_call([&] { build_in(caching); }).contains("clCreateProgramWithBinary"));
}

TEST_F(LayerFaults, ADriverMayRefuseAllCallbacks) {
    fault_layer::inject({.refuses_callbacks = true});
    cleat::host_array<int> values{ctx, large};
    std::ranges::fill(values, 4);
    auto data = first.upload(std::move(values));
    const cleat::buffer<int> theirs{ctx, cleat::retain(data.native())};
    data.reset();
    first.finish();
    cleat::host_array<int> later{ctx, large};
    std::ranges::fill(later, 5);

    const cleat::event outside{ctx, cleat::retain(first.submit(add, large, theirs, 1).native())};
    outside.wait();
    EXPECT_TRUE(contents(theirs) == ints(large, 5));
    EXPECT_TRUE(std::ranges::count(later, 5) == large);
    EXPECT_EQ(fault_layer::calls_to("clSetEventCallback"), 1);
}

TEST_F(LayerFaults, DroppedAndDelayedCallbacksChangeNothing) {
    for (const auto treatment : {fault_layer::callbacks::dropped, fault_layer::callbacks::delayed}) {
        const long references = fault_layer::live_references();
        fault_layer::inject({.event_callbacks = treatment});
        {
            end_counter ends;
            const cleat::context own = make_context();
            const cleat::queue queue{own};
            const auto raw = cleat::adopt(clCreateUserEvent(own.native(), nullptr));
            const auto result =
                queue.after({own, cleat::retain(raw.get())}).download(queue.upload(counting(n)));
            ends.watch(result);
            EXPECT_TRUE(stays_pending(result));
            clSetUserEventStatus(raw.get(), CL_COMPLETE);
            EXPECT_EQ(result.then([](ints values) { return values; }).get(), counting(n));
        }
        fault_layer::deliver_callbacks();
        EXPECT_EQ(fault_layer::calls_to("clSetEventCallback"), 1);
        EXPECT_EQ(fault_layer::live_references(), references);
    }
}

TEST_F(LayerFaults, ACommandThatFailsInTheDriverFailsItsDependentsAndTheContext) {
    const auto data = filled(0);
    fault_layer::inject({.command_status = CL_OUT_OF_RESOURCES});
    const cleat::event launch = first.submit(add, n, data, 1);
    EXPECT_ERROR(second.download(data).get(), driver, "CL_OUT_OF_RESOURCES");
    EXPECT_ERROR(launch.wait(), driver, "the context is lost");
    EXPECT_ERROR(first.run(add, n, data, 1), driver, "the context is lost");
}

TEST_F(LayerFaults, SuccessFromAVanishedDeviceIsNotBelieved) {
    if (ctx.device().platform().name() != "Portable Computing Language") GTEST_SKIP() << "only PoCL lies so";
    const auto data = filled(0);
    fault_layer::inject({.device_unavailable = true});
    EXPECT_ERROR(first.download(data).get(), driver, "CL_DEVICE_NOT_AVAILABLE");
}
