#include "random_index.hpp"

#include <algorithm>
#include <array>

namespace cleat::test {
namespace {

/// In `text`, A and B stand for operands, and C for a constant from 1 to 5.
struct Operation {
    const char* text;
    int (*value)(int a, int b, int c);
};

constexpr auto operations = std::to_array<Operation>({
    {"(A + B)", [](int a, int b, int) { return a + b; }},
    {"(A - B)", [](int a, int b, int) { return a - b; }},
    {"(A * C + B)", [](int a, int b, int c) { return a * c + b; }},
    {"(C - A)", [](int a, int, int c) { return c - a; }},
    {"(A * (B % C))", [](int a, int b, int c) { return a * (b % c); }},
    {"(A / C)", [](int a, int, int c) { return a / c; }},
    {"(A / -C)", [](int a, int, int c) { return a / -c; }},
    {"(A % C)", [](int a, int, int c) { return a % c; }},
    {"(A >> C)", [](int a, int, int c) { return a >> c; }},
    {"((A & 3) << C)", [](int a, int, int c) { return (a & 3) << c; }},
    {"(A & B)", [](int a, int b, int) { return a & b; }},
    {"(A | B)", [](int a, int b, int) { return a | b; }},
    {"(A ^ C)", [](int a, int, int c) { return a ^ c; }},
    {"(~A)", [](int a, int, int) { return ~a; }},
    {"min(A, B)", [](int a, int b, int) { return std::min(a, b); }},
    {"max(A, B)", [](int a, int b, int) { return std::max(a, b); }},
    {"clamp(A, -C, C)", [](int a, int, int c) { return std::clamp(a, -c, c); }},
    {"(int)abs(A)", [](int a, int, int) { return std::abs(a); }},
    {"mad24(A, C, B)", [](int a, int b, int c) { return a * c + b; }},
    {"(A < C ? A : B)", [](int a, int b, int c) { return a < c ? a : b; }},
    {"(A != B ? C : A)", [](int a, int b, int c) { return a != b ? c : a; }},
    {"(A >= B)", [](int a, int b, int) { return a >= b ? 1 : 0; }},
    {"(int)(uchar)A", [](int a, int, int) { return a & 255; }},
    {"(int)((uint)A % C)", [](int a, int, int c) { return static_cast<int>(static_cast<unsigned>(a) % c); }},
    {"(int)min((uint)A, Cu)", [](int a, int, int c) { return a < 0 ? c : std::min(a, c); }},
    {"(int)((size_t)A + B)", [](int a, int b, int) { return a + b; }},
});

RandomIndex random_input(std::mt19937& random) {
    static const auto inputs = std::to_array<std::pair<const char*, int IndexInputs::*>>({
        {"i", &IndexInputs::i},
        {"(int)get_global_id(0)", &IndexInputs::i},
        {"l", &IndexInputs::l},
        {"(int)get_group_id(0)", &IndexInputs::group},
        {"k", &IndexInputs::k},
        {"width", &IndexInputs::width},
    });
    const auto& input = inputs.at(random() % inputs.size());
    return {input.first, [member = input.second](const IndexInputs& given) { return given.*member; }};
}

}  // namespace

RandomIndex random_index(std::mt19937& random, int depth) {
    if (depth == 0) return random_input(random);
    const Operation operation = operations.at(random() % operations.size());
    const RandomIndex a = random_index(random, depth - 1);
    const RandomIndex b = random_index(random, static_cast<int>(random() % depth));
    const int c = 1 + static_cast<int>(random() % 5);
    std::string text;
    for (const char letter : std::string_view{operation.text}) {
        text += letter == 'A'   ? a.text
                : letter == 'B' ? b.text
                : letter == 'C' ? std::to_string(c)
                                : std::string{letter};
    }
    return {text,
            [=](const IndexInputs& given) { return operation.value(a.value(given), b.value(given), c); }};
}

}  // namespace cleat::test
