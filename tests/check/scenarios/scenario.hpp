// A scenario is a tiny whole program that carries the findings it must get, as "error[leak]".
// "*[leak]" allows any number.
// Each other finding must lead with a line that is marked `// here`. With none, it must also exit with 0.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "scenarios/world.hpp"

struct Scenario {
    std::string_view family;
    std::string_view name;
    std::string_view expected;
    /// Words: "watched" also runs without protection keys, and with --guard-host; "keys" needs those;
    /// "record" runs with --record, and "no-twins" with --kernels off; "hangs" may have to be stopped; "dies"
    /// may crash or fail; "sleeps" gets only a warning unless it hangs; "strict" runs on Rusticl as well;
    /// "compare" must print the same without cleat.
    std::string_view traits;
    void (*run)(World&);
};

inline std::vector<Scenario>& scenarios() {
    static std::vector<Scenario> all;
    return all;
}

#define SCENARIO(family, name, expected, traits)                                               \
    void family##_##name(World& w);                                                            \
    [[maybe_unused]] const auto& family##_##name##_entry =                                     \
        scenarios().emplace_back(Scenario{#family, #name, expected, traits, family##_##name}); \
    void family##_##name([[maybe_unused]] World& w)

#define REPORTS(family, name, expected) SCENARIO(family, name, expected, "")
#define SILENT(family, name) SCENARIO(family, name, "", "")
