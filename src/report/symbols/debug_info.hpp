// The symbols and DWARF of one executable or library.
#pragma once

#include <elfutils/libdwfl.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "report/data/report.hpp"

namespace cleat::report {

struct Variable {
    std::string name;
    /// Its bytes from the address that was asked about.
    std::int64_t room = 0;
};

class DebugInfo {
public:
    /// A file that is gone, or no longer has `build_id`, gives no names rather than wrong ones.
    DebugInfo(const std::string& path, const std::string& build_id);

    /// At least one frame, innermost first, each with what is known of function, file and line.
    std::vector<Frame> frames_at(std::uint64_t address);

    std::optional<Variable> static_variable(std::uint64_t address) const;
    /// In the frame of a function that stands at `code`. The offsets are from the stack pointer with which
    /// that was called, and from its present one.
    std::optional<Variable> local_variable(std::uint64_t code, std::int64_t from_top,
                                           std::int64_t from_bottom);

private:
    struct Extent {
        Dwarf_Addr end;
        Dwarf_Die die;
    };
    using Extents = std::map<Dwarf_Addr, Extent>;

    bool open(const std::string& path, const std::string& build_id);
    std::string symbol_at(std::uint64_t address) const;
    const Extents& functions_of(Dwarf_Die unit);

    static void add_extents(Dwarf_Die die, Extents& extents);
    static void add_functions(Dwarf_Die parent, Extents& extents);
    static std::optional<Dwarf_Die> find(const Extents& extents, Dwarf_Addr address);

    std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_{nullptr, dwfl_end};
    Dwfl_Module* module_ = nullptr;
    Dwarf_Addr bias_ = 0;
    // Indexed here because libdw's own look-ups need .debug_aranges, which clang leaves out, and miss
    // functions that are nested in namespaces or other functions.
    Extents units_;
    std::map<Dwarf_Off, Extents> functions_;
};

}  // namespace cleat::report
