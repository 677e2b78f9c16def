// What a kernel is given must be what it expects, whatever names its source gives the types.
#include "rig.hpp"

namespace {

struct packed_body {
    float mass;
    float x, y, z;
};
struct body {
    float mass;
    cl_float3 place;
};
CLEAT_MEMBERS(body, mass, place)
struct swapped_body {
    cl_float3 place;
    float mass;
};
CLEAT_MEMBERS(swapped_body, place, mass)
struct counted_body {
    int mass;
    cl_float3 place;
};
CLEAT_MEMBERS(counted_body, mass, place)

struct corner {
    float x, y, z, w;
};
CLEAT_MEMBERS(corner, x, y, z, w)
template <class Number>
struct quad {
    corner origin;
    Number normal[4];
    std::array<std::array<float, 2>, 2> weights;
};
CLEAT_MEMBERS(quad<float>, origin, normal, weights)
CLEAT_MEMBERS(quad<int>, origin, normal, weights)
struct counted_quad {
    cl_float4 origin, normal;
    std::array<int, 4> weights;
};
CLEAT_MEMBERS(counted_quad, origin, normal, weights)

constexpr const char* typed_kernels = R"(
    typedef float real;
    typedef long wide;
    typedef struct { real mass; float3 place; } body;
    typedef struct { float4 origin, normal; float weights[4]; } quad;
    typedef struct { float3 rows[3]; } float9;
    typedef struct { int width; } image_size_t;
    typedef enum { near, far } side;
    kernel void quads(global const quad* all) {}
    kernel void lookalikes(global const float9* all, image_size_t size) {}
    kernel void choose(side which) {}
    kernel void rows(global float (*all)[2][3]) {}
    kernel void aliased(global const real* from, real factor, wide offset, global real* to) { *to = *from * factor + offset; }
    kernel void weigh(global const body* all, body extra, global float* sum) { *sum = all[1].mass + extra.place.z; }
    kernel void points(global const float3* all, global float* z) { *z = all[1].z; }
    kernel void number(global int* to, int count, global const int* bias) {
        const int index = get_global_id(0);
        if (index < count) to[index] = index + (bias ? *bias : 0);
    }
    kernel void share(local int* one, local int* two, global int* to) { *one = 1; *two = 2; *to = *one + *two; }
    kernel void paint(write_only image2d_t to) { write_imagef(to, (int2)(get_global_id(0), 0), (float4)(1)); })";

}  // namespace

class Arguments : public Rig {
public:
    static const scratch_folder& cache() {
        static const scratch_folder folder;
        return folder;
    }

    // The first test builds it, and the others get it from the cache.
    cleat::context cached =
        make_context({.on_error = errors.handler(), .cache_directory = utf8(cache().path)});
    cleat::queue queue{cached};
    cleat::program typed = cached.build(typed_kernels);
    cleat::buffer<float> result = queue.alloc<float>(1);

    template <class... Parameters>
    bool accepts(const char* name) const {
        return !throws([&] { (void)typed.kernel<Parameters...>(name); }, errc::invalid_argument, "argument");
    }
};

TEST_F(Arguments, TypedefsAreSeenThroughAlsoInTheCache) {
    for (int round = 0; round < 2; ++round) {
        EXPECT_FALSE((accepts<in<double>, float, cl_long, out<float>>("aliased")));
        EXPECT_FALSE((accepts<in<float>, int, cl_long, out<float>>("aliased")));
        EXPECT_FALSE((accepts<in<float>, float, int, out<float>>("aliased")));
        queue.run(typed.kernel<in<float>, float, cl_long, out<float>>("aliased"), 1,
                  queue.upload(std::vector{2.0F}), 3.0F, 4, result);
        EXPECT_EQ(queue.download_element(result, 0).get(), 10.0F);
        typed = cached.build(typed_kernels);
        EXPECT_TRUE(typed.from_cache());
    }
}

TEST_F(Arguments, StructsMustAgreeInSizeAndInTheMembersNamed) {
    EXPECT_FALSE((accepts<in<packed_body>, body, out<float>>("weigh")));
    EXPECT_FALSE((accepts<in<body>, packed_body, out<float>>("weigh")));
    EXPECT_FALSE((accepts<in<swapped_body>, body, out<float>>("weigh")));
    EXPECT_FALSE((accepts<in<counted_body>, body, out<float>>("weigh")));
    const auto bodies = queue.upload(std::vector<body>{{1, {}}, {2, {}}});
    queue.run(typed.kernel<in<body>, body, out<float>>("weigh"), 1, bodies, body{0, {{0, 0, 5}}}, result);
    EXPECT_EQ(queue.download_element(result, 0).get(), 7.0F);
}

TEST_F(Arguments, AnArrayOrAStructMayStandForAVectorMember) {
    EXPECT_TRUE(accepts<in<quad<float>>>("quads"));
    EXPECT_FALSE(accepts<in<quad<int>>>("quads"));
    EXPECT_FALSE(accepts<in<counted_quad>>("quads"));
}

TEST_F(Arguments, EnumsArraysAndNamesLikeOpenCLsOwnAreKnownForWhatTheyAre) {
    EXPECT_TRUE((accepts<in<std::array<cl_float3, 3>>, int>("lookalikes")));
    EXPECT_TRUE(accepts<int>("choose"));
    EXPECT_FALSE(accepts<float>("choose"));
    EXPECT_TRUE(accepts<inout<float>>("rows"));
    EXPECT_FALSE(accepts<inout<int>>("rows"));
}

TEST_F(Arguments, ASourceMayRedefineFloatOrEndInANullCharacter) {
    constexpr char source[] = "#define float long\ntypedef float real; kernel void take(real value) {}";
    typed = cached.build({source, sizeof source});
    EXPECT_TRUE(accepts<cl_long>("take"));
    EXPECT_FALSE(accepts<double>("take"));
}

TEST_F(Arguments, PackedFloatsAreNoVectorsOfThreeUnlessViewedSo) {
    EXPECT_FALSE((accepts<in<float>, out<float>>("points")));
    const auto numbers = queue.upload(std::vector<float>{0, 1, 2, 3, 4, 5, 6, 7});
    queue.run(typed.kernel<in<cl_float3>, out<float>>("points"), 1, numbers.as<cl_float3>(), result);
    EXPECT_EQ(queue.download_element(result, 0).get(), 6.0F);
    EXPECT_ERROR(queue.alloc<float>(9).as<cl_float3>(), invalid_argument, "whole number");
}

TEST_F(Arguments, AFittedRangeGivesItsTrueSizeAndABufferMayBeLeftOut) {
    const auto number = typed.kernel<out<int>, int, cleat::maybe<in<int>>>("number");
    const auto numbers = queue.alloc<int>(100);
    queue.run(number, cleat::fit(100, 16), numbers, cleat::true_size, std::nullopt);
    EXPECT_EQ(queue.download(numbers).get(), counting(100));
    queue.run(number, cleat::fit(100, 16), numbers, cleat::true_size, queue.upload(ints{5}));
    EXPECT_EQ(queue.download(numbers).get(), counting(100, 5));
    EXPECT_EQ(cleat::fit({33, 8}, {16, 8}).launched.global, (cleat::extent{48, 8}));
    EXPECT_ERROR(cleat::fit({33, 8}, 16), invalid_argument, "each dimension");
}

TEST_F(Arguments, AnIntegerMustFitAndAnEmptyBufferNeedsAnEmptyRange) {
    const auto data = filled(0);
    EXPECT_ERROR(first.run(add, n, data, std::size_t{5'000'000'000}), invalid_argument,
                 "out of the range of int");
    EXPECT_ERROR(first.run(add, n, first.alloc<int>(0), 1), invalid_argument, "has no elements");
    first.run(add, 0, first.alloc<int>(0), 1);
    first.run(add, n, data, data.size());
    EXPECT_EQ(contents(data), ints(n, n));
}

TEST_F(Arguments, LocalMemoryMustFitTogether) {
    using local = cleat::local<int>;
    const auto share = typed.kernel<local, local, out<int>>("share");
    const local most{cached.device().info<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE) / sizeof(int) * 2 / 3};
    EXPECT_ERROR(queue.run(share, 1, most, most, result.as<int>()), invalid_argument, "local memory");
    queue.run(share, 1, most, local{1}, result.as<int>());
    EXPECT_EQ(queue.download_element(result.as<int>(), 0).get(), 3);
}

TEST_F(Arguments, AnImageMustHaveItsParametersDimensionsAndItsReadersElementSize) {
    const auto paint = typed.kernel<out<cleat::image>>("paint");
    constexpr cl_image_format format{CL_RGBA, CL_UNORM_INT8};
    EXPECT_ERROR(queue.run(paint, 4, queue.alloc_image(format, 4)), invalid_argument, "image2d_t");
    const cleat::image picture = queue.alloc_image(format, {4, 1});
    queue.run(paint, 4, picture);
    EXPECT_ERROR(queue.download<cl_float4>(picture), invalid_argument, "pixels have 4 bytes");
    EXPECT_EQ(queue.download<cl_uchar>(picture).get(), std::vector<cl_uchar>(16, 255));
}

TEST_F(Arguments, AHeapBufferKeepsItsSizeUnderAnotherType) {
    const auto numbers = first.alloc<int>(1000);
    EXPECT_EQ((cleat::buffer<float>{ctx, cleat::retain(numbers.native())}.size()), 1000U);
}

TEST_F(Arguments, LaunchesThatShareProgramVariablesAreOrdered) {
    std::size_t room = 0;
    clGetDeviceInfo(ctx.device().native(), CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, sizeof room, &room, nullptr);
    if (room == 0) GTEST_SKIP() << "the device has no variables at program scope";
    const cleat::program shared = ctx.build(
        R"(global int kept;
        kernel void put(int value) { kept = value; }
        kernel void get(global int* value) { *value = kept; })",
        ctx.device().info<std::string>(CL_DEVICE_VERSION).starts_with("OpenCL 3") ? "-cl-std=CL3.0"
                                                                                  : "-cl-std=CL2.0");
    const auto seen = filled(0, 1);
    const cleat::gate go = first.hold();
    first.run(shared.kernel<int>("put"), 1, 7);
    EXPECT_TRUE(stays_pending(second.submit(shared.kernel<out<int>>("get"), 1, seen)));
    go.open();
    EXPECT_EQ(contents(seen), ints{7});
}
