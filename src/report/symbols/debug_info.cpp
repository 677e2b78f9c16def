#include "report/symbols/debug_info.hpp"

#include <dwarf.h>
#include <fmt/format.h>

#include <boost/core/demangle.hpp>
#include <cstdlib>
#include <filesystem>
#include <span>

#include "platform/cpu.hpp"
#include "report/symbols/function_name.hpp"

namespace cleat::report {
namespace {

const Dwfl_Callbacks dwfl_callbacks{.find_elf = dwfl_build_id_find_elf,
                                    .find_debuginfo = dwfl_standard_find_debuginfo,
                                    .section_address = dwfl_offline_section_address};

std::string installed_debug_file(const std::string& build_id) {
    const std::span bytes(reinterpret_cast<const unsigned char*>(build_id.data()), build_id.size());
    return fmt::format("/usr/lib/debug/.build-id/{:02x}/{:02x}.debug", bytes[0],
                       fmt::join(bytes.subspan(1), ""));
}

std::string string_attribute(Dwarf_Die die, unsigned name) {
    Dwarf_Attribute attribute;
    const char* value = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
    return value ? value : "";
}

std::optional<Dwarf_Word> number_attribute(Dwarf_Die die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    if (dwarf_formudata(dwarf_attr(&die, name, &attribute), &value) != 0) return std::nullopt;
    return value;
}

std::vector<Dwarf_Die> children_of(Dwarf_Die parent) {
    std::vector<Dwarf_Die> children;
    Dwarf_Die child;
    for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
        children.push_back(child);
    }
    return children;
}

/// Appends the inlined calls that hold `address`, outermost first.
void add_inlined_calls(Dwarf_Die scope, Dwarf_Addr address, std::vector<Dwarf_Die>& calls) {
    for (Dwarf_Die child : children_of(scope)) {
        if (dwarf_haspc(&child, address) != 1) continue;
        if (dwarf_tag(&child) == DW_TAG_inlined_subroutine) calls.push_back(child);
        add_inlined_calls(child, address, calls);
        return;
    }
}

std::string source_path(Dwarf_Die unit, const char* file) {
    if (!file) return {};
    return (std::filesystem::path(string_attribute(unit, DW_AT_comp_dir)) / file).lexically_normal();
}

Frame place_of_instruction(Dwarf_Die unit, Dwarf_Addr address) {
    Frame place;
    if (Dwarf_Line* line = dwarf_getsrc_die(&unit, address)) {
        place.file = source_path(unit, dwarf_linesrc(line, nullptr, nullptr));
        dwarf_lineno(line, &place.line);
    }
    return place;
}

Frame place_of_inlined_call(Dwarf_Die unit, Dwarf_Die call) {
    Frame place{.line = static_cast<int>(number_attribute(call, DW_AT_call_line).value_or(0))};
    Dwarf_Files* files = nullptr;
    const auto index = number_attribute(call, DW_AT_call_file);
    if (index && dwarf_getsrcfiles(&unit, &files, nullptr) == 0) {
        place.file = source_path(unit, dwarf_filesrc(files, *index, nullptr, nullptr));
    }
    return place;
}

std::string name_of_function(Dwarf_Die function, const std::string& symbol) {
    const std::string linkage_name = string_attribute(function, DW_AT_linkage_name);
    if (!linkage_name.empty()) return function_name(linkage_name);
    // GCC gives lambdas and static functions no linkage name; their symbol still has their scope.
    const std::string name = string_attribute(function, DW_AT_name);
    return symbol.starts_with("_Z") || name.empty() ? function_name(symbol) : name;
}

/// The operation that an attribute's location consists of at `code`, if it is just one.
std::optional<Dwarf_Op> simple_location(Dwarf_Die die, unsigned name, Dwarf_Addr code) {
    Dwarf_Attribute attribute;
    Dwarf_Op* operations = nullptr;
    std::size_t length = 0;
    if (!dwarf_attr(&die, name, &attribute) ||
        dwarf_getlocation_addr(&attribute, code, &operations, &length, 1) != 1 || length != 1)
        return std::nullopt;
    return *operations;
}

/// How far below the top of its frame a function keeps its frame pointer, by the rules for unwinding.
std::optional<std::int64_t> depth_of_frame_pointer(Dwfl_Module* module, Dwarf_Addr code) {
    Dwarf_Addr bias = 0;
    Dwarf_CFI* rules = dwfl_module_eh_cfi(module, &bias);
    Dwarf_Frame* frame = nullptr;
    if (!rules || dwarf_cfi_addrframe(rules, code - bias, &frame) != 0) return std::nullopt;
    const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> owner{frame, std::free};
    Dwarf_Op* top = nullptr;
    std::size_t length = 0;
    if (dwarf_frame_cfa(frame, &top, &length) != 0 || length != 1 || top->atom != DW_OP_bregx ||
        top->number != platform::frame_pointer_register)
        return std::nullopt;
    return static_cast<std::int64_t>(top->number2);
}

/// Of those in scope that have the byte at `offset` from `base`, it keeps the one with the most
/// room.
void find_variable(Dwarf_Die scope, Dwarf_Addr code, std::int64_t offset, std::optional<Variable>& found,
                   unsigned base = DW_OP_fbreg) {
    for (Dwarf_Die child : children_of(scope)) {
        if (dwarf_haspc(&child, code) == 1) find_variable(child, code, offset, found, base);
        const auto location = simple_location(child, DW_AT_location, code);
        Dwarf_Attribute attribute;
        Dwarf_Die type;
        Dwarf_Word size = 0;
        if (!location || location->atom != base ||
            !dwarf_formref_die(dwarf_attr_integrate(&child, DW_AT_type, &attribute), &type) ||
            dwarf_aggregate_size(&type, &size) != 0)
            continue;
        const auto start = static_cast<std::int64_t>(location->number);
        const std::int64_t room = start + static_cast<std::int64_t>(size) - offset;
        if (start <= offset && room > (found ? found->room : 0))
            found = {string_attribute(child, DW_AT_name), room};
    }
}

}  // namespace

DebugInfo::DebugInfo(const std::string& path, const std::string& build_id) {
    // With this set, libdw would ask servers for missing files.
    unsetenv("DEBUGINFOD_URLS");
    const bool opened =
        open(path, build_id) || (!build_id.empty() && open(installed_debug_file(build_id), build_id));
    // The C library is at the bottom of every stack. Its lines help nobody, and take 60 ms to unpack.
    if (!opened || std::filesystem::path{path}.filename().native().starts_with("libc.so")) return;

    Dwarf* dwarf = dwfl_module_getdwarf(module_, &bias_);
    Dwarf_CU* unit = nullptr;
    Dwarf_Die die;
    while (dwarf && dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &die, nullptr) == 0) {
        add_extents(die, units_);
    }
}

bool DebugInfo::open(const std::string& path, const std::string& build_id) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) return false;
    session_.reset(dwfl_begin(&dwfl_callbacks));
    Dwfl_Module* module = dwfl_report_elf(session_.get(), path.c_str(), path.c_str(), -1, 0, true);
    dwfl_report_end(session_.get(), nullptr, nullptr);
    if (!module) return false;

    const unsigned char* bits = nullptr;
    GElf_Addr where = 0;
    const int length = std::max(dwfl_module_build_id(module, &bits, &where), 0);
    if (!build_id.empty() && build_id != std::string(bits, bits + length)) return false;
    module_ = module;
    return true;
}

void DebugInfo::add_extents(Dwarf_Die die, Extents& extents) {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;) {
        // The linker moves code that it discards to address 0.
        if (start != 0 && start < end) extents.emplace(start, Extent{end, die});
    }
}

void DebugInfo::add_functions(Dwarf_Die parent, Extents& extents) {
    for (Dwarf_Die child : children_of(parent)) {
        if (dwarf_tag(&child) == DW_TAG_subprogram) add_extents(child, extents);
        add_functions(child, extents);
    }
}

std::optional<Dwarf_Die> DebugInfo::find(const Extents& extents, Dwarf_Addr address) {
    const auto after = extents.upper_bound(address);
    if (after == extents.begin() || address >= std::prev(after)->second.end) return std::nullopt;
    return std::prev(after)->second.die;
}

const DebugInfo::Extents& DebugInfo::functions_of(Dwarf_Die unit) {
    const auto [entry, is_new] = functions_.try_emplace(dwarf_dieoffset(&unit));
    if (is_new) {
        // With -gsplit-dwarf the functions are in a unit of their own.
        Dwarf_Die split{};
        dwarf_cu_info(unit.cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr);
        add_functions(split.addr ? split : unit, entry->second);
    }
    return entry->second;
}

std::string DebugInfo::symbol_at(std::uint64_t address) const {
    if (!module_) return {};
    GElf_Off offset = 0;
    GElf_Sym symbol;
    const char* name = dwfl_module_addrinfo(module_, address, &offset, &symbol, nullptr, nullptr, nullptr);
    // In a stripped file, the nearest symbol is often some other function.
    return name && offset < symbol.st_size ? name : "";
}

std::optional<Variable> DebugInfo::static_variable(std::uint64_t address) const {
    GElf_Off offset = 0;
    GElf_Sym symbol;
    const char* name =
        module_ ? dwfl_module_addrinfo(module_, address, &offset, &symbol, nullptr, nullptr, nullptr)
                : nullptr;
    if (!name || GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || offset >= symbol.st_size) return std::nullopt;
    // GCC numbers a function's static variables.
    const std::string plain = std::string{name}.substr(0, std::string_view{name}.find('.'));
    const std::string whole = plain.starts_with("_Z") ? boost::core::demangle(plain.c_str()) : plain;
    return Variable{whole.substr(whole.rfind(':') + 1), static_cast<std::int64_t>(symbol.st_size - offset)};
}

std::optional<Variable> DebugInfo::local_variable(std::uint64_t code, std::int64_t from_top,
                                                  std::int64_t from_bottom) {
    const Dwarf_Addr in_dwarf = code - bias_;
    const auto unit = find(units_, in_dwarf);
    const auto function = unit ? find(functions_of(*unit), in_dwarf) : std::nullopt;
    const auto base = function ? simple_location(*function, DW_AT_frame_base, in_dwarf) : std::nullopt;
    std::optional<Variable> found;
    if (!base) return found;
    // Clang gives some variables by the stack pointer, whatever the base is.
    find_variable(*function, in_dwarf, from_bottom, found, DW_OP_breg0 + platform::stack_pointer_register);
    if (base->atom == DW_OP_call_frame_cfa) find_variable(*function, in_dwarf, from_top, found);
    if (base->atom == DW_OP_reg0 + platform::stack_pointer_register)
        find_variable(*function, in_dwarf, from_bottom, found);
    if (base->atom == DW_OP_reg0 + platform::frame_pointer_register) {
        if (const auto depth = depth_of_frame_pointer(module_, code))
            find_variable(*function, in_dwarf, from_top + *depth, found);
    }
    return found;
}

std::vector<Frame> DebugInfo::frames_at(std::uint64_t address) {
    const std::string symbol = symbol_at(address);
    const Dwarf_Addr in_dwarf = address - bias_;
    const auto unit = find(units_, in_dwarf);
    if (!unit) return {Frame{.function = function_name(symbol)}};

    const auto function = find(functions_of(*unit), in_dwarf);
    std::vector<Dwarf_Die> inlined_calls;
    if (function) add_inlined_calls(*function, in_dwarf, inlined_calls);

    std::vector<Frame> frames{place_of_instruction(*unit, in_dwarf)};
    for (; !inlined_calls.empty(); inlined_calls.pop_back()) {
        frames.back().function = name_of_function(inlined_calls.back(), "");
        frames.back().inlined = true;
        frames.push_back(place_of_inlined_call(*unit, inlined_calls.back()));
    }
    frames.back().function = function ? name_of_function(*function, symbol) : function_name(symbol);
    return frames;
}

}  // namespace cleat::report
