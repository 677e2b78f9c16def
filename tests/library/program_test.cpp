#include "rig.hpp"
#include "runtime/devices/quirks.hpp"

#include <filesystem>
#include <fstream>
#include <future>
#include <sstream>

class Programs : public testing::Test {
public:
    scratch_folder scratch;
    std::filesystem::path folder = scratch.path;
    std::filesystem::path cache = folder / "cache";
    cleat::context ctx = Rig::make_context({.cache_directory = utf8(cache)});

    std::string save(const std::filesystem::path& name, const std::string& text) const {
        std::filesystem::create_directories((folder / name).parent_path());
        std::ofstream{folder / name, std::ios::binary} << text;
        return utf8(folder / name);
    }

    int answer_of(const cleat::program& built) const {
        const cleat::queue queue{ctx};
        const auto result = queue.alloc<int>(1);
        queue.run(built.kernel<out<int>>("answer"), 1, result);
        return queue.download(result).get().at(0);
    }

    std::vector<std::filesystem::path> entries() const {
        std::vector<std::filesystem::path> all{std::filesystem::directory_iterator{cache}, {}};
        // That folder is the checker's.
        std::erase(all, cache / "twins");
        return all;
    }

    static constexpr const char* source = "kernel void answer(global int* result) { *result = VALUE; }\n";
};

TEST_F(Programs, TheCacheKeepsCodeAndSignaturesAndTellsOptionsApart) {
    EXPECT_FALSE(ctx.build(source, "-DVALUE=1").from_cache());
    const cleat::program again = ctx.build(source, "-DVALUE=1");
    EXPECT_TRUE(again.from_cache());
    EXPECT_EQ(answer_of(again), 1);
    EXPECT_ERROR(again.kernel<out<float>>("answer"), invalid_argument,
                 "(result) of kernel 'answer' is global int*");
    EXPECT_EQ(answer_of(ctx.build(source, "-DVALUE=2")), 2);
}

TEST_F(Programs, AChangeInANestedIncludeIsSeen) {
    const std::string file = save("main.cl", std::string("#include \"parts/outer.h\"\n") + source);
    save("parts/outer.h", "# /* spaced */ include \"inner.h\"\n");
    save("parts/inner.h", "#define VALUE 3\n");
    EXPECT_EQ(answer_of(ctx.build_file(file)), 3);
    EXPECT_TRUE(ctx.build_file(file).from_cache());
    save("parts/inner.h", "#define VALUE 4\n");
    EXPECT_EQ(answer_of(ctx.build_file(file)), 4);
}

TEST_F(Programs, AnIncludeNamedByAMacroIsNotCached) {
    save("value.h", "#define VALUE 5\n");
    const std::string file =
        save("main.cl", std::string("#define NAME \"value.h\"\n#include NAME\n") + source);
    EXPECT_EQ(answer_of(ctx.build_file(file)), 5);
    EXPECT_FALSE(std::filesystem::exists(cache));
}

TEST_F(Programs, ADamagedEntryIsRebuilt) {
    ctx.build(source, "-DVALUE=1");
    const std::filesystem::path entry = entries().at(0);
    const auto middle = std::filesystem::file_size(entry) / 2;
    std::fstream{entry, std::ios::in | std::ios::out | std::ios::binary}.seekp(
        static_cast<std::streamoff>(middle))
        << "damage";
    EXPECT_FALSE(ctx.build(source, "-DVALUE=1").from_cache());
    std::filesystem::resize_file(entry, middle);
    EXPECT_FALSE(ctx.build(source, "-DVALUE=1").from_cache());
    const cleat::program repaired = ctx.build(source, "-DVALUE=1");
    EXPECT_TRUE(repaired.from_cache());
    EXPECT_EQ(answer_of(repaired), 1);
}

TEST_F(Programs, AnEntryOfAnotherVersionIsRebuilt) {
    ctx.build(source, "-DVALUE=1");
    const std::filesystem::path entry = entries().at(0);
    std::string body = (std::ostringstream{} << std::ifstream{entry, std::ios::binary}.rdbuf()).str();
    body.erase(0, body.find('\n') + 1);
    const auto is_loaded = [&] {
        std::ofstream{entry, std::ios::binary} << std::hash<std::string>{}(body) << '\n' << body;
        return ctx.build(source, "-DVALUE=1").from_cache();
    };
    EXPECT_TRUE(is_loaded());
    body.replace(body.find("cleat program 2"), 15, "cleat program 0");
    EXPECT_FALSE(is_loaded());
}

TEST_F(Programs, TheLeastRecentlyUsedEntriesAreEvicted) {
    namespace fs = std::filesystem;
    const auto age = [](const fs::path& file, std::chrono::hours by) {
        fs::last_write_time(file, fs::file_time_type::clock::now() - by);
    };
    ctx.build(source, "-DVALUE=1");
    age(entries().at(0), 9h);
    std::chrono::hours by = 8h;
    for (const char* name :
         {"2024.program", "1.cleat-program.77", "2.cleat-program", "3.cleat-program", "4.cleat-program"}) {
        const fs::path file = save(std::string("cache/") + name, "");
        fs::resize_file(file, 100 << 20);
        age(file, by--);
    }
    EXPECT_TRUE(ctx.build(source, "-DVALUE=1").from_cache());
    ctx.build(source, "-DVALUE=2");

    EXPECT_TRUE(ctx.build(source, "-DVALUE=1").from_cache());
    for (const char* name : {"1.cleat-program.77", "2.cleat-program"})
        EXPECT_FALSE(fs::exists(cache / name)) << name;
    for (const char* name : {"2024.program", "3.cleat-program"})
        EXPECT_TRUE(fs::exists(cache / name)) << name;
}

TEST_F(Programs, ProcessesShareTheCache) {
    if (const char* shared = std::getenv("CLEAT_TEST_SHARED_CACHE")) {
        ctx = Rig::make_context({.cache_directory = shared});
        EXPECT_EQ(answer_of(ctx.build(source, "-DVALUE=1")), 1);
        return;
    }
    const scoped_variable shared{"CLEAT_TEST_SHARED_CACHE", cache};
    const std::string child = '"' + testing::internal::GetArgvs().at(0) +
                              "\" --gtest_filter=Programs.ProcessesShareTheCache --gtest_brief";
    auto other = std::async(std::launch::async, [&] { return std::system(child.c_str()); });
    EXPECT_EQ(std::system(child.c_str()), 0);
    EXPECT_EQ(other.get(), 0);
    EXPECT_EQ(entries().size(), 1U);
    EXPECT_TRUE(ctx.build(source, "-DVALUE=1").from_cache());
}

// PoCL 5 and earlier abort if a binary gets a wider launch while narrower ones run. PoCL 3 takes two of
// those, and so three threads.
TEST_F(Programs, TwoContextsRunOneSourceOverDifferentSizesAtOnce) {
    if (!cleat::detail::quirks::aborts_on_overlapping_launches(ctx.device()))
        GTEST_SKIP() << "this driver does not abort on overlapping launches";
    struct counter {
        cleat::context ctx;
        cleat::kernel<inout<int>, int> count = ctx.build(R"(
            kernel void count(global volatile int* counts, int times) {
                for (int i = 0; i < times; ++i) ++counts[get_global_id(0)];
            })")
                                                   .kernel<inout<int>, int>("count");
        cleat::queue queue{ctx};
        cleat::buffer<int> counts = queue.upload(ints(16));

        cleat::event run(std::size_t width, int times) const {
            return queue.submit(count, cleat::range{.global = width, .local = 1}, counts, times);
        }
        int total() const { return queue.download(counts).get().front(); }
    };
    const counter first{ctx}, second{ctx}, wider{Rig::make_context({.cache_directory = utf8(cache)})};

    constexpr int rounds = 8, many = 20'000'000;
    for (std::size_t round = 0; round < rounds; ++round) {
        const std::array launches{first.run(1, many), second.run(1, many), wider.run(2 + round, 1)};
        for (const cleat::event& launch : launches) launch.wait();
    }
    EXPECT_EQ(first.total(), rounds * many);
    EXPECT_EQ(second.total(), rounds * many);
    EXPECT_EQ(wider.total(), rounds);
}

TEST_F(Programs, AContextGetsItsOwnBinaryOnlyWhileAnotherMayRunTheFirst) {
    const auto is_cached_for_a_new_context = [&] {
        return Rig::make_context({.cache_directory = utf8(cache)}).build(source, "-DVALUE=1").from_cache();
    };
    ctx.build(source, "-DVALUE=1");
    EXPECT_TRUE(is_cached_for_a_new_context());

    EXPECT_EQ(answer_of(ctx.build(source, "-DVALUE=1")), 1);
    const bool needs_its_own = cleat::detail::quirks::aborts_on_overlapping_launches(ctx.device());
    EXPECT_EQ(is_cached_for_a_new_context(), !needs_its_own);
    EXPECT_TRUE(is_cached_for_a_new_context());
    EXPECT_EQ(entries().size(), needs_its_own ? 2U : 1U);
}

TEST_F(Programs, AnUnwritableCacheIsNoErrorButAMissingFileIs) {
    save("cache", "a file in the directory's place");
    EXPECT_EQ(answer_of(ctx.build(source, "-DVALUE=1")), 1);
    EXPECT_ERROR(ctx.build_file(folder / "absent.cl"), invalid_argument, "absent.cl: No such file");
}

TEST_F(Programs, FilesMayHaveAByteOrderMarkAndLieInAFolderWithASpace) {
    if (is_windows && cleat::detail::quirks::needs_plain_include_paths(ctx.device()))
        GTEST_SKIP() << "this driver takes no quoted folder, and Windows has no symbolic link to stand in";
    save("my kernels/value.h", "\xEF\xBB\xBF#define VALUE 6\r\n");
    const std::string file =
        save("my kernels/a.cl", std::string("\xEF\xBB\xBF#include \"value.h\"\r\n") + source);
    EXPECT_EQ(answer_of(ctx.build_file(file)), 6);
    EXPECT_ERROR(ctx.build_file(save("wide.cl", std::string("\xFF\xFEk\0e\0", 6))), invalid_argument,
                 "UTF-16");
}

TEST_F(Programs, PathsMayHoldAnyUnicode) {
    // No code page has all of these, and the last takes two units of UTF-16.
    const std::filesystem::path name = u8"é-ядро-核-🧲";
    cache = folder / name / "cache";
    ctx = Rig::make_context({.cache_directory = utf8(cache)});
    const std::filesystem::path file = folder / name / name;
    save(file, "#include \"" + utf8(name) + ".h\"\n" + source);
    const auto header = std::filesystem::path{file}.concat(".h");
    save(header, "#define VALUE 7\n");
    EXPECT_EQ(answer_of(ctx.build_file(file)), 7);
    EXPECT_TRUE(ctx.build_file(utf8(file)).from_cache());
    EXPECT_EQ(entries().size(), 1U);
    save(header, "#define VALUE 8\n");
    EXPECT_EQ(answer_of(ctx.build_file(file)), 8);
    EXPECT_ERROR(ctx.build_file(file.parent_path()), invalid_argument, utf8(name) + ": Is a directory");
}

TEST_F(Programs, ANameThatIsNotUtf8IsRefusedOnlyOnWindows) {
    const std::string name = utf8(folder) + "/caf\xE9s";
    if (is_windows) {
        EXPECT_ERROR(ctx.build_file(name), invalid_argument, "not UTF-8");
        EXPECT_ERROR(Rig::make_context({.cache_directory = name}), invalid_argument, "not UTF-8");
    } else {
        EXPECT_EQ(answer_of(ctx.build_file(save(name, source), "-DVALUE=1")), 1);
    }
}

TEST_F(Programs, TheFolderOfAQuotedOptionKeepsItsSeparators) {
    const auto header = folder / "inner" / "value.h";
    const std::string options = "-DVALUE=1 -I \"" + utf8(header.parent_path()) + '"';
    const std::string text = std::string("#if 0\n#include <value.h>\n#endif\n") + source;
    save(header, "// one");
    ctx.build(text, options);
    EXPECT_TRUE(ctx.build(text, options).from_cache());
    save(header, "// two");
    EXPECT_FALSE(ctx.build(text, options).from_cache());
}

TEST_F(Programs, TheDefaultCacheIsAmongTheUsersCaches) {
    const std::filesystem::path home = folder / u8"Zoë-核";
    const scoped_variable unchosen{"CLEAT_CACHE_DIR", ""};
    // After the driver has started, since it may have a cache of its own there.
    const scoped_variable base{is_windows ? "LOCALAPPDATA" : "XDG_CACHE_HOME", home};
    Rig::make_context().build(source, "-DVALUE=1");
    cache = home / "cleat";
    EXPECT_EQ(entries().size(), 1U);

    cache = home / "chosen";
    const scoped_variable chosen{"CLEAT_CACHE_DIR", cache};
    Rig::make_context().build(source, "-DVALUE=1");
    EXPECT_EQ(entries().size(), 1U);
}

TEST_F(Programs, AnEntryThatIsBeingReadIsNoErrorToReplace) {
    ctx.build(source, "-DVALUE=1");
    std::filesystem::resize_file(entries().at(0), 10);
    std::ifstream reader{entries().at(0)};
    EXPECT_EQ(answer_of(ctx.build(source, "-DVALUE=1")), 1);
    EXPECT_EQ(entries().size(), 1U);
    reader.close();
    ctx.build(source, "-DVALUE=1");
    EXPECT_TRUE(ctx.build(source, "-DVALUE=1").from_cache());
}

TEST_F(Programs, SpirvIsBuiltOrRefusedByName) {
    // Assembled from `kernel void answer(global uint* result) { *result = 42; }`, for 64-bit addresses.
    // clang-format off
    constexpr std::uint32_t module[] = {
        0x07230203, 0x00010000, 0, 9, 0,                      // header
        0x00020011, 4, 0x00020011, 6,                         // capabilities: Addresses, Kernel
        0x0003000E, 2, 2,                                     // memory model: Physical64, OpenCL
        0x0005000F, 6, 6, 0x77736E61, 0x00007265,             // entry point %6 "answer"
        0x00020013, 1, 0x00040015, 2, 32, 0,                  // %1 = void, %2 = uint
        0x00040020, 3, 5, 2, 0x00040021, 4, 1, 3,             // %3 = global uint*, %4 = void(%3)
        0x0004002B, 2, 5, 42,                                 // %5 = 42
        0x00050036, 1, 6, 0, 4, 0x00030037, 3, 7, 0x000200F8, 8,  // function %6(%7), label
        0x0003003E, 7, 5, 0x000100FD, 0x00010038};            // store, return, end
    // clang-format on
    const auto bytes = std::as_bytes(std::span{module});
    if (!ctx.device().supports_spirv()) {
        EXPECT_ERROR(ctx.build_spirv(bytes), invalid_argument, "SPIR-V");
        return;
    }
    EXPECT_EQ(answer_of(ctx.build_spirv(bytes)), 42);
    EXPECT_ERROR(ctx.build_spirv(bytes.subspan(4)), invalid_argument, "SPIR-V");
}
