#include "rig.hpp"

using Kernels = Rig;
using RefusedByDriver = Rig;

static_assert(cleat::detail::argument_for<int, float>);
static_assert(!cleat::detail::argument_for<double, int>);
static_assert(!cleat::detail::argument_for<cleat::buffer<float>, in<int>>);
static_assert(!cleat::detail::argument_for<int*, in<int>>);

TEST_F(Kernels, RangesValuesAndLocalMemory) {
    const auto built = ctx.build(R"(
        typedef struct { int low, high; } bounds;
        kernel void place(global int* cells) {
            size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
            cells[x + 4 * y + 8 * z] = 100 * get_work_dim() + 10 * get_local_size(0) + z;
        }
        kernel void mixed(global float* result, constant int* table, local int* shared, float factor, int2 pair,
                          bounds limits) {
            shared[get_local_id(0)] = table[get_local_id(0)];
            barrier(CLK_LOCAL_MEM_FENCE);
            result[get_global_id(0)] = factor * shared[1 - get_local_id(0)] + pair.y + limits.high;
        })");
    EXPECT_EQ(built.kernel_names(), (std::vector<std::string>{"mixed", "place"}));

    const auto cells = filled(0, 16);
    const auto place = built.kernel<inout<int>>("place");
    first.run(place, cleat::range{.global = {2, 1}, .local = {1, 1}}, cells);
    first.run(place, cleat::range{.global = {2, 2, 1}, .local = {2, 1, 1}, .offset = {2, 0, 1}}, cells);
    EXPECT_EQ(contents(cells), (ints{210, 210, 0, 0, 0, 0, 0, 0, 0, 0, 321, 321, 0, 0, 321, 321}));

    struct bounds {
        int low, high;
    };
    const auto mixed = built.kernel<out<float>, in<int>, cleat::local<int>, float, cl_int2, bounds>("mixed");
    const auto result = first.alloc<float>(2);
    const cleat::gate go = first.hold();
    first.run(mixed, cleat::range{2, 2}, result, first.upload(ints{1, 2}), cleat::local<int>{2}, 3,
              cl_int2{{0, 10}}, bounds{0, 100});
    go.open();
    EXPECT_EQ(first.download(result).get(), (std::vector<float>{116, 113}));
    EXPECT_ERROR(first.run(mixed, 2, result, cells, cleat::local<int>{SIZE_MAX}, 3, cl_int2{}, bounds{}),
                 invalid_argument, "local memory");
}

TEST_F(Kernels, ValuesOfEverySizeMayChangeBetweenLaunches) {
    const auto sum = ctx.build(R"(
        kernel void sum(global int* total, short narrow, long wide, int4 lanes) {
            total[get_global_id(0)] += narrow + (int)(wide >> 32) + lanes.w;
        })")
                         .kernel<inout<int>, cl_short, cl_long, cl_int4>("sum");
    const auto total = filled(0, 2);
    for (const int step : {1, 1, 0, 2}) {
        first.run(sum, 2, total, step, cl_long{10} * step << 32, cl_int4{{0, 0, 0, 100 * step}});
    }
    EXPECT_EQ(contents(total), ints(2, 444));
}

TEST_F(Kernels, TheSignatureIsChecked) {
    EXPECT_ERROR((program.kernel<inout<int>, float>("add")), invalid_argument,
                 "argument 1 (amount) of kernel 'add' is int, not float");
    EXPECT_ERROR((program.kernel<inout<float>, int>("add")), invalid_argument,
                 "is global int*, not inout<float>");
    EXPECT_ERROR((program.kernel<inout<int>, cl_long>("add")), invalid_argument, "not long");
    EXPECT_ERROR((program.kernel<in<int>, int>("add")), invalid_argument,
                 "needs a const or constant pointer");
    EXPECT_ERROR((program.kernel<out<int>, out<int>, int>("scale")), invalid_argument,
                 "a const pointer takes in<>");
    EXPECT_ERROR((program.kernel<cleat::local<int>, int>("add")), invalid_argument, "not local<int>");
    EXPECT_ERROR((program.kernel<cl_ulong, int>("add")), invalid_argument, "not ulong");
    EXPECT_ERROR(program.kernel<inout<int>>("add"), invalid_argument, "has 2 parameters, not 1");
    EXPECT_ERROR(program.kernel<int>("sub"), invalid_argument, "no kernel 'sub'; it has add, scale");
}

TEST_F(Kernels, BadArgumentsAreNamedAndLeaveTheQueueUsable) {
    const auto data = filled(1);
    const cleat::context elsewhere = make_context();
    EXPECT_ERROR(first.run(scale, n, data, cleat::buffer<int>{}, 1), invalid_argument,
                 "argument 1 (to) of kernel 'scale' is an empty handle");
    EXPECT_ERROR(first.run(add, n, cleat::buffer<int>{elsewhere, n}, 1), invalid_argument, "another context");
    EXPECT_ERROR(cleat::queue{elsewhere}.run(add, n, data, 1), invalid_argument,
                 "kernel 'add' belongs to another");
    EXPECT_ERROR(first.run(decltype(add){}, n, data, 1), invalid_argument, "the kernel is an empty handle");
    EXPECT_ERROR(first.run(add, -1, data, 1), invalid_argument, "negative: -1 (at " __FILE__);
    EXPECT_ERROR(first.run(add, cleat::range{n, {8, 8}}, data, 1), invalid_argument, "local size");
    EXPECT_ERROR(first.run(add, cleat::range{.global = n, .offset = {0, 1}}, data, 1), invalid_argument,
                 "offset");
    first.run(add, n, data, 1);
    EXPECT_EQ(contents(data), ints(n, 2));
}

TEST_F(Kernels, ThreadsShareAKernelAndAQueue) {
    constexpr int launches = 200;
    std::vector<std::jthread> threads;
    for (int amount = 1; amount <= 4; ++amount) {
        threads.emplace_back([this, amount] {
            const auto data = filled(0);
            for (int launch = 0; launch < launches; ++launch)
                (amount % 2 ? first : second).run(add, n, data, amount);
            EXPECT_EQ(contents(data), ints(n, amount * launches));
        });
    }
}

TEST_F(Kernels, ANewBufferAtAnOldAddressIsANewArgument) {
    for (int round = 0; round < 8; ++round) {
        const auto data = filled(round);
        first.run(add, n, data, 1);
        ASSERT_EQ(contents(data), ints(n, round + 1));
    }
}

TEST_F(RefusedByDriver, ALaunchThrowsAndLeavesNoTrace) {
    const auto data = filled(1);
    try {
        first.run(add, cleat::range{n, 1000}, data, 1);
        ADD_FAILURE() << "nothing was thrown";
    } catch (const cleat::error& problem) {
        EXPECT_EQ(problem.status(), CL_INVALID_WORK_GROUP_SIZE);
        EXPECT_STREQ(problem.call(), "clEnqueueNDRangeKernel");
        EXPECT_TRUE(std::string_view{problem.what()}.starts_with("kernel 'add'")) << problem.what();
    }
    second.run(add, n, data, 1);
    EXPECT_EQ(contents(data), ints(n, 2));
}

TEST_F(RefusedByDriver, AHeldLaunchFailsItsReadersOrElseGoesToTheHandler) {
    const auto watched = filled(1);
    auto ignored = filled(1);
    const cleat::gate go = first.hold();
    first.run(add, cleat::range{n, 1000}, watched, 1);
    first.run(add, cleat::range{n, 1000}, ignored, 1);
    go.open();
    EXPECT_ERROR(second.download(watched).get(), driver, "CL_INVALID_WORK_GROUP_SIZE");

    ignored.reset();
    ASSERT_TRUE(eventually([&] { return errors.size() == 1; }));
    EXPECT_EQ(errors.take().at(0).status(), CL_INVALID_WORK_GROUP_SIZE);
}

TEST_F(RefusedByDriver, ABuildErrorHasTheLog) {
    try {
        ctx.build("kernel void broken() { undeclared_name = 1; }");
        ADD_FAILURE() << "nothing was thrown";
    } catch (const cleat::error& problem) {
        EXPECT_EQ(problem.kind(), errc::build);
        EXPECT_NE(problem.build_log().find("undeclared_name"), std::string_view::npos) << problem.what();
        EXPECT_TRUE(std::string_view{problem.what()}.ends_with(problem.build_log()));
    }
}
