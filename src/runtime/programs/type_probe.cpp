#include "type_probe.hpp"

#include "compiler.hpp"
#include "program_cache.hpp"
#include "runtime/devices/driver.hpp"

#include <algorithm>
#include <array>

namespace cleat::detail {
namespace {

// CLEAT_BUILTIN numbers the built-in types in the order of the two lists below, and gives 0 for others. An
// enum is compatible with int or uint but not with another enum, which tells them apart.
// An enum is numbered 67. The #undefs are for a source that changes its precision by `#define float double`.
// CLEAT_TELL spells a byte as a group of at most 256 work-items, which no compiler rejects. NVIDIA
// cannot give the signatures of a program that has a kernel without parameters.
constexpr std::string_view preamble = R"(

#undef half
#undef float
#undef double
enum cleat_int { cleat_negative = -1 };
enum cleat_uint { cleat_positive = 1 };
#define CLEAT_IS(T, U) __builtin_types_compatible_p(T, U)
#define CLEAT_ROW(T, SCALAR, V, N) \
    (CLEAT_IS(T, SCALAR) ? N : CLEAT_IS(T, V##2) ? N + 1 : CLEAT_IS(T, V##3) ? N + 2 : \
     CLEAT_IS(T, V##4) ? N + 3 : CLEAT_IS(T, V##8) ? N + 4 : CLEAT_IS(T, V##16) ? N + 5 : 0)
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define CLEAT_DOUBLE(T) CLEAT_ROW(T, double, double, 55)
#else
#define CLEAT_DOUBLE(T) 0
#endif
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define CLEAT_HALF(T) CLEAT_ROW(T, half, half, 61)
#else
#define CLEAT_HALF(T) 0
#endif
#ifdef __OPENCL_CPP_VERSION__
#undef CLEAT_IS
#define CLEAT_IS(T, U) __is_same(const T, const U)
#define CLEAT_INT int
#define CLEAT_UINT uint
#else
#define CLEAT_INT enum cleat_int
#define CLEAT_UINT enum cleat_uint
#endif
#define CLEAT_BUILTIN(T) \
    (CLEAT_ROW(T, char, char, 1) + CLEAT_ROW(T, uchar, uchar, 7) + CLEAT_ROW(T, short, short, 13) + \
     CLEAT_ROW(T, ushort, ushort, 19) + CLEAT_ROW(T, CLEAT_INT, int, 25) + CLEAT_ROW(T, CLEAT_UINT, uint, 31) + \
     CLEAT_ROW(T, long, long, 37) + CLEAT_ROW(T, ulong, ulong, 43) + CLEAT_ROW(T, float, float, 49) + \
     CLEAT_DOUBLE(T) + CLEAT_HALF(T) + \
     67 * (CLEAT_IS(T, int) + CLEAT_IS(T, uint) > CLEAT_IS(T, CLEAT_INT) + CLEAT_IS(T, CLEAT_UINT)))
#define CLEAT_TELL(N, BYTE) \
    __kernel __attribute__((reqd_work_group_size(1 + (BYTE) % 8, 1 + (BYTE) / 8 % 8, 1 + (BYTE) / 64 % 4))) \
    void cleat_probe_##N(int cleat_unused) {}
)";
constexpr std::array scalars{"char", "uchar", "short", "ushort", "int", "uint",
                             "long", "ulong", "float", "double", "half"};
constexpr std::array widths{"", "2", "3", "4", "8", "16"};

/// For a size or an offset, which is thus known up to 16 MiB.
constexpr std::size_t number_bytes = 3;

class probe_text {
public:
    void add(const type_question& question) {
        const std::string type = question.member.empty()
                                     ? question.type
                                     : "__typeof__(((" + question.type + "*)0)->" + question.member + ")";
        tell("CLEAT_BUILTIN(" + type + ")", 1);
        tell("sizeof(" + type + ")", number_bytes);
        if (!question.member.empty())
            tell("__builtin_offsetof(" + question.type + ", " + question.member + ")", number_bytes);
    }

    std::string text{preamble};
    std::size_t bytes = 0;

private:
    void tell(const std::string& expression, std::size_t length) {
        for (std::size_t place = length; place-- > 0;) {
            text += "CLEAT_TELL(" + std::to_string(bytes++) + ", " + expression + " >> " +
                    std::to_string(8 * place) + ")\n";
        }
    }
};

std::size_t take_number(std::string_view& told, std::size_t length) {
    std::size_t number = 0;
    for (const char byte : told.substr(0, length)) number = (number << 8) + static_cast<unsigned char>(byte);
    told.remove_prefix(length);
    return number;
}

type_answer take_answer(std::string_view& told, const type_question& question) {
    const std::size_t builtin = take_number(told, 1);
    type_answer answer{{{data_type::other, take_number(told, number_bytes)}, ""}};
    if (!question.member.empty()) answer.offset = take_number(told, number_bytes);
    constexpr std::size_t builtins = scalars.size() * widths.size();
    answer.type.is_enum = builtin == builtins + 1;
    if (builtin == 0 || builtin > builtins) return answer;
    const auto known = parse_builtin(std::string(scalars.at((builtin - 1) / widths.size())) +
                                     widths[(builtin - 1) % widths.size()]);
    // The source's macros may have given a vector's name to another type.
    if (known && known->layout.size == answer.type.layout.size) answer.type = *known;
    return answer;
}

}  // namespace

void type_probe::prepare(std::vector<type_question> questions) {
    const std::lock_guard lock{mutex_};
    std::ranges::sort(questions);
    questions.erase(std::ranges::unique(questions).begin(), questions.end());
    std::erase_if(questions, [&](const type_question& question) { return answers_.contains(question); });
    if (questions.empty() || recipe_.source.empty()) return;

    probe_text probe;
    for (const type_question& question : questions) probe.add(question);
    if (const auto told = evaluate(probe.text, probe.bytes)) {
        std::string_view rest = *told;
        for (const type_question& question : questions) answers_[question] = take_answer(rest, question);
    } else if (questions.size() == 1) {
        answers_[questions.front()] = std::nullopt;
    }
}

std::optional<type_answer> type_probe::ask(const type_question& question) {
    prepare({question});
    const std::lock_guard lock{mutex_};
    return answers_[question];
}

std::optional<std::string> type_probe::evaluate(const std::string& probe, std::size_t bytes) const {
    const bool is_cached = !recipe_.cache_directory.empty();
    const std::string key = recipe_.cache_key + probe;
    if (auto entry = is_cached ? load_program(recipe_.cache_directory, key) : std::nullopt)
        return std::move(entry->binary);

    // Drivers stop reading at a null character, as at the end of an embedded array.
    const std::string source = recipe_.source.substr(0, recipe_.source.find('\0'));
    const build_result built = build_source(context_, target_, source + probe, recipe_.options + " -w", {});
    if (built.status != CL_SUCCESS) return std::nullopt;
    std::string told;
    while (told.size() < bytes) {
        const std::string name = "cleat_probe_" + std::to_string(told.size());
        const auto kernel = create("clCreateKernel", {}, clCreateKernel, built.native.get(), name.c_str());
        const auto [x, y, z] = query_value<std::array<std::size_t, 3>>(
            "clGetKernelWorkGroupInfo", clGetKernelWorkGroupInfo, kernel.get(), target_.native(),
            CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
        if (x == 0) return std::nullopt;
        told += static_cast<char>((x - 1) + ((y - 1) * 8) + ((z - 1) * 64));
    }
    if (is_cached) store_program(recipe_.cache_directory, key, {told});
    return told;
}

}  // namespace cleat::detail
