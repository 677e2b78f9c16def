// Code must do the same when it is stepped, and each way to address memory must be seen at the right bytes.
#include <gtest/gtest.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>

#include <csignal>
#include <cstring>
#include <map>
#include <random>
#include <thread>

#include "platform/page_watch.hpp"

namespace cleat::platform::page_watch {
namespace {

constexpr std::int64_t plenty = 100'000'000;

std::atomic<int> reads, writes;
std::optional<Gap> gap;
alignas(256) std::array<char, 1024> memory;
char* const middle = &memory[512];

class Stepping : public testing::Test {
public:
    static void SetUpTestSuite() {
        enable([](std::uint32_t, bool written) { ++(written ? writes : reads); },
               [](Gap kind) { gap = kind; }, true);
    }
    void SetUp() override { gap.reset(); }

    /// Runs the action with those bytes watched, and gives the steps that it took.
    template <class Action>
    static std::int64_t watched(Range bytes, Action action) {
        reads = writes = 0;
        const std::uint32_t watch = raise(Region::of(bytes), 1, {.steps = plenty});
        arm();
        action();
        const bool stayed_armed = disarm();
        EXPECT_TRUE(stayed_armed);
        return plenty - lift(watch);
    }

    template <class Action>
    static std::int64_t stepped(Action action) {
        return watched({address_of(middle), address_of(middle) + 1}, action);
    }

    /// An access counts only if it is wholly inside a watch, which shows both of its ends.
    static void expect_access(void (*access)(), std::int64_t offset, std::uint64_t size, bool is_write) {
        const std::uint64_t begin = address_of(middle) + offset;
        watched({begin, begin + size}, access);
        EXPECT_EQ(is_write ? writes : reads, 1);
        EXPECT_EQ(is_write ? reads : writes, 0);
        for (const Range less : {Range{begin + 1, begin + size + 64}, Range{begin - 64, begin + size - 1}}) {
            watched(less, access);
            EXPECT_EQ(reads + writes, 0);
        }
    }
};

// x0 has the middle of the memory, x1 has 2, and w2 has -2.
#define EXPECT_ACCESS(CODE, OFFSET, SIZE, IS_WRITE)                                                    \
    {                                                                                                  \
        SCOPED_TRACE(CODE);                                                                            \
        expect_access(                                                                                 \
            [] {                                                                                       \
                asm volatile(".arch armv8.4-a+sve; mov x0, %0; mov x1, 2; mov w2, -2;" CODE            \
                             :                                                                         \
                             : "r"(middle)                                                             \
                             : "x0", "x1", "x2", "x4", "x5", "x6", "x7", "v0", "v1", "v2", "v3", "cc", \
                               "memory");                                                              \
            },                                                                                         \
            OFFSET, SIZE, IS_WRITE);                                                                   \
    }
#define EXPECT_READ(CODE, OFFSET, SIZE) EXPECT_ACCESS(CODE, OFFSET, SIZE, false)
#define EXPECT_WRITE(CODE, OFFSET, SIZE) EXPECT_ACCESS(CODE, OFFSET, SIZE, true)

TEST_F(Stepping, SeesSingleRegisters) {
    EXPECT_READ("ldrb w4, [x0, 3]", 3, 1)
    EXPECT_READ("ldrsh x4, [x0, 6]", 6, 2)
    EXPECT_READ("ldrsw x4, [x0, -3]", -3, 4)
    EXPECT_READ("ldr x4, [x0, 8]!", 8, 8)
    EXPECT_READ("ldr x4, [x0], 8", 0, 8)
    EXPECT_READ("ldr q0, [x0, 32]", 32, 16)
    EXPECT_READ("ldr d0, [x0, x1, lsl 3]", 16, 8)
    EXPECT_READ("ldr w4, [x0, w2, sxtw 2]", -8, 4)
    EXPECT_READ("ldrb w4, [x0, w1, uxtw]", 2, 1)
    EXPECT_WRITE("strh w4, [x0, x1]", 2, 2)
    EXPECT_WRITE("str q0, [x0, -16]!", -16, 16)
    EXPECT_WRITE("str s0, [x0, 4]", 4, 4)
    watched({address_of(&memory), address_of(&memory + 1)}, [] { __builtin_prefetch(middle); });
    EXPECT_EQ(reads + writes, 0);
}

TEST_F(Stepping, SeesPairsAndStructures){
    EXPECT_READ("ldp w4, w5, [x0, 8]", 8, 8) EXPECT_READ("ldpsw x4, x5, [x0, -8]", -8, 8)
        EXPECT_READ("ldp x4, x5, [x0], 32", 0, 16) EXPECT_WRITE("stp q0, q1, [x0, -64]!", -64, 32)
            EXPECT_WRITE("stnp d0, d1, [x0, 16]", 16, 16) EXPECT_READ("ld1 {v0.16b}, [x0], 16", 0, 16)
                EXPECT_READ("ld3 {v0.8b-v2.8b}, [x0]", 0, 24) EXPECT_READ("ld1r {v0.4s}, [x0]", 0, 4)
                    EXPECT_READ("ld2 {v0.d, v1.d}[1], [x0]", 0, 16)
                        EXPECT_WRITE("st1 {v0.4s-v3.4s}, [x0]", 0, 64)
                            EXPECT_WRITE("st3 {v0.h-v2.h}[5], [x0], x1", 0, 6)}

TEST_F(Stepping, SeesOrderedAndAtomicAccesses) {
    EXPECT_READ("ldar w4, [x0]", 0, 4)
    EXPECT_WRITE("stlrb w4, [x0]", 0, 1)
    EXPECT_READ("ldxp x4, x5, [x0]; clrex", 0, 16)
    EXPECT_WRITE("dc zva, x0", 0, 1)
    if ((getauxval(AT_HWCAP) & HWCAP_ILRCPC) == 0) GTEST_SKIP() << "the rest needs Armv8.4";
    EXPECT_WRITE("ldaddal x4, x5, [x0]", 0, 8)
    EXPECT_WRITE("swpb w4, w5, [x0]", 0, 1)
    EXPECT_WRITE("casal w4, w5, [x0]", 0, 4)
    EXPECT_WRITE("casp x4, x5, x6, x7, [x0]", 0, 16)
    EXPECT_READ("ldapr x4, [x0]", 0, 8)
    EXPECT_READ("ldapur w4, [x0, -4]", -4, 4)
    EXPECT_WRITE("stlur x4, [x0, 8]", 8, 8)
}

TEST_F(Stepping, SeesTheActiveElementsOfScalableVectors) {
    if ((getauxval(AT_HWCAP) & HWCAP_SVE) == 0) GTEST_SKIP() << "the processor has no SVE";
    const std::int64_t vector = prctl(PR_SVE_GET_VL) & PR_SVE_VL_LEN_MASK;
    EXPECT_READ("ptrue p0.b, vl5; ld1b z0.b, p0/z, [x0]", 0, 5)
    EXPECT_READ("ptrue p1.s, vl3; ld1w z0.s, p1/z, [x0, 1, mul vl]", vector, 12)
    EXPECT_READ("ptrue p0.d, vl2; ld1sh z0.d, p0/z, [x0, x1, lsl 1]", 4, 4)
    EXPECT_WRITE("ptrue p2.s, vl4; st1b z0.s, p2, [x0, -1, mul vl]", -vector / 4, 4)
    EXPECT_WRITE("ptrue p0.d; st1d z0.d, p0, [x0, x1, lsl 3]", 16, vector)
}

/// Has calls, returns, jump tables, floating point, exceptions and the C library.
std::string assorted_work() {
    std::mt19937 random{7};
    std::map<unsigned, double> table;
    for (int round = 0; round < 20; ++round) table[random() % 16] += round * 0.37;
    std::string text;
    for (const auto& [key, value] : table) text += std::to_string(key) + ":" + std::to_string(value) + " ";
    try {
        throw std::runtime_error{text};
    } catch (const std::exception& thrown) {
        return thrown.what();
    }
}

TEST_F(Stepping, ChangesNoResult) {
    const std::string expected = assorted_work();
    std::string found;
    EXPECT_GT(stepped([&] { found = assorted_work(); }), 10'000);
    EXPECT_EQ(found, expected);
}

TEST_F(Stepping, KeepsWhatIsRelativeToTheProgramCounter) {
    std::uint64_t whole = 0, address = 0;
    std::int64_t negative = 0;
    double real = 0;
    stepped([&] {
        asm volatile(
            "ldr %0, 1f; adr %1, 1f; ldrsw %2, 2f; ldr %d3, 3f; prfm pldl1keep, 1f; b 4f; .balign 8;"
            "1: .quad 0x123456789a; 3: .double 2.5; 2: .long -5; 4:"
            : "=r"(whole), "=r"(address), "=r"(negative), "=w"(real));
    });
    EXPECT_EQ(whole, 0x12'3456'789aU);
    EXPECT_EQ(*reinterpret_cast<const std::uint64_t*>(address), whole);
    EXPECT_EQ(negative, -5);
    EXPECT_EQ(real, 2.5);
}

TEST_F(Stepping, ReturnsThroughASignedAddress) {
    if ((getauxval(AT_HWCAP) & HWCAP_PACA) == 0) GTEST_SKIP() << "the processor signs no addresses";
    int calls = 0;
    stepped([&] {
        asm volatile(
            ".arch armv8.4-a; adr x4, 1f; paciza x4; blraaz x4; bl 1f; b 2f;"
            "1: paciasp; add %w0, %w0, 1; retaa; 2:"
            : "+r"(calls)
            :
            : "x4", "x30");
    });
    EXPECT_EQ(calls, 2);
}

/// As compilers have it for processors with no atomic instructions.
bool exchange_if(int& value, int expected, int wanted) {
    int found = 0, failed = 0;
    asm volatile("1: ldaxr %w0, %2; cmp %w0, %w3; b.ne 2f; stlxr %w1, %w4, %2; cbnz %w1, 1b; 2:"
                 : "=&r"(found), "=&r"(failed), "+Q"(value)
                 : "r"(expected), "r"(wanted)
                 : "cc");
    return found == expected;
}

TEST_F(Stepping, LetsAnExclusiveStoreSucceed) {
    int value = 1;
    bool first = false, second = true;
    EXPECT_LT(stepped([&] { first = exchange_if(value, 1, 2), second = exchange_if(value, 1, 3); }), 1000);
    EXPECT_TRUE(first);
    EXPECT_FALSE(second);
    EXPECT_EQ(value, 2);
}

TEST_F(Stepping, GoesOnAfterSystemCallsAndSignals) {
    static std::atomic<int> alarms;
    std::signal(SIGALRM, [](int) {
        const Unstepped as_in_malloc;
        ++alarms;
    });
    const itimerval often{{0, 20'000}, {0, 20'000}}, never{};
    stepped([&] {
        setitimer(ITIMER_REAL, &often, nullptr);
        while (alarms < 3) pause();
        while (alarms < 6) continue;
        setitimer(ITIMER_REAL, &never, nullptr);
        *static_cast<volatile char*>(middle) = 1;
    });
    EXPECT_EQ(writes, 1);
}

TEST_F(Stepping, TakesNoStepsWhileUnstepped) {
    const auto work = [] {
        {
            const Unstepped quickly;
            assorted_work();
        }
        *static_cast<volatile char*>(middle) = 1;
    };
    EXPECT_LT(stepped(work), 500);
    EXPECT_EQ(writes, 1);
}

TEST_F(Stepping, ShowsAFaultAtItsOwnInstruction) {
    static std::uint64_t reported;
    struct sigaction skip{};
    skip.sa_flags = SA_SIGINFO;
    skip.sa_sigaction = [](int, siginfo_t*, void* context) {
        reported = std::exchange(static_cast<ucontext_t*>(context)->uc_mcontext.pc,
                                 static_cast<ucontext_t*>(context)->uc_mcontext.pc + 4);
    };
    sigaction(SIGSEGV, &skip, nullptr);
    const std::uint32_t watch = raise(Region::of({1, 2}), 1, {.steps = plenty});
    std::uint64_t faulty = 0;
    arm();
    asm volatile("adr %0, 1f; mov x4, 8; 1: ldr x4, [x4]" : "=r"(faulty) : : "x4", "memory");
    disarm();
    lift(watch);
    std::signal(SIGSEGV, SIG_DFL);
    EXPECT_EQ(reported, faulty);
}

TEST_F(Stepping, AThreadThatIsCancelledInASystemCallUnwinds) {
    std::atomic<bool> waits = false, unwound = false;
    const std::uint32_t watch = raise(Region::of({1, 2}), 1, {.steps = plenty});
    std::thread waiter{[&] {
        const std::shared_ptr<void> at_the_end{nullptr, [&](void*) { unwound = true, thread_ends(); }};
        arm();
        for (waits = is_armed;;) pause();
    }};
    std::this_thread::sleep_for(std::chrono::milliseconds{500});
    pthread_cancel(waiter.native_handle());
    waiter.join();
    lift(watch);
    EXPECT_TRUE(waits);
    EXPECT_TRUE(unwound);
}

TEST_F(Stepping, SaysWhenAKeyWouldHaveGoneOn) {
    for (const std::int64_t traps : {0, 1}) {
        const std::uint32_t watch = raise({1 << 20, 1 << 20}, 1, {.steps = 10, .traps = traps});
        arm();
        assorted_work();
        EXPECT_FALSE(disarm());
        lift(watch);
        EXPECT_EQ(gap, traps == 0 ? std::nullopt : std::optional{Gap::no_keys});
    }
}

TEST_F(Stepping, SaysWhenThereIsNoMemoryForSteps) {
    const std::uint32_t watch = raise(Region::of({1, 2}), 1, {.steps = plenty});
    std::thread{[] {
        rlimit before{};
        getrlimit(RLIMIT_AS, &before);
        const rlimit nothing{0, before.rlim_max};
        setrlimit(RLIMIT_AS, &nothing);
        arm();
        setrlimit(RLIMIT_AS, &before);
        EXPECT_FALSE(disarm());
    }}.join();
    lift(watch);
    EXPECT_EQ(gap, Gap::no_steps);
}

}  // namespace
}  // namespace cleat::platform::page_watch
