#include "compiler.hpp"
#include "includes.hpp"
#include "kernel_state.hpp"
#include "paths.hpp"
#include "program_cache.hpp"
#include "runtime/devices/quirks.hpp"

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <iomanip>
#include <sstream>

namespace cleat {
namespace detail {
namespace {

std::vector<std::string> query_kernel_names(cl_program raw) {
    std::vector<std::string> names;
    if (query_value<std::size_t>("clGetProgramInfo", clGetProgramInfo, raw, CL_PROGRAM_NUM_KERNELS) == 0)
        return names;
    std::istringstream list{query_text("clGetProgramInfo", clGetProgramInfo, raw, CL_PROGRAM_KERNEL_NAMES)};
    for (std::string name; std::getline(list, name, ';');) names.push_back(name);
    std::sort(names.begin(), names.end());
    return names;
}

/// Empty if the driver has none.
std::string query_binary(cl_program raw, const device& target) {
    const auto devices =
        query_list<cl_device_id>("clGetProgramInfo", clGetProgramInfo, raw, CL_PROGRAM_DEVICES);
    const auto sizes =
        query_list<std::size_t>("clGetProgramInfo", clGetProgramInfo, raw, CL_PROGRAM_BINARY_SIZES);
    const std::size_t own = std::find(devices.begin(), devices.end(), target.native()) - devices.begin();
    if (own >= sizes.size() || sizes[own] == 0) return {};

    // All get room: not every driver skips a null entry.
    std::vector<std::string> binaries(sizes.size());
    std::vector<char*> addresses(sizes.size());
    for (std::size_t index = 0; index < sizes.size(); ++index) {
        binaries[index].resize(sizes[index]);
        addresses[index] = binaries[index].data();
    }
    check(clGetProgramInfo(raw, CL_PROGRAM_BINARIES, addresses.size() * sizeof(char*), addresses.data(),
                           nullptr),
          "clGetProgramInfo");
    return std::move(binaries[own]);
}

void take_build(program_state& program, build_result built, const std::string& options, site where) {
    if (built.status != CL_SUCCESS) {
        throw error(errc::build, "the program did not build with the options '" + options + "'", where,
                    built.status, "clBuildProgram", built.log);
    }
    program.native = std::move(built.native);
    program.log = std::move(built.log);
}

bool has_program_variables(cl_program raw, const device& target) {
    // OpenCL 1.2 has neither such variables nor the query.
    std::size_t bytes = 0;
    return target.info<std::string>(CL_DEVICE_VERSION) >= "OpenCL 2" &&
           clGetProgramBuildInfo(raw, target.native(), CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE,
                                 sizeof bytes, &bytes, nullptr) == CL_SUCCESS &&
           bytes > 0;
}

void compile(program_state& program, std::string_view source, const std::string& options, site where) {
    const engine& core = *program.core;
    take_build(program, build_source(core.native.get(), core.target, source, options, where), options, where);
    program.has_variables = has_program_variables(program.native.get(), core.target);
    for (const std::string& name : query_kernel_names(program.native.get())) {
        const auto kernel =
            create("clCreateKernel", where, clCreateKernel, program.native.get(), name.c_str());
        program.signatures[name] = query_signature(kernel.get(), core.target);
    }
}

/// Returns false if the driver will not have it.
bool load_binary(program_state& program, cached_program entry, const std::string& options) {
    cl_device_id id = program.core->target.native();
    const auto* bytes = reinterpret_cast<const unsigned char*>(entry.binary.data());
    const std::size_t size = entry.binary.size();
    cl_int status = CL_SUCCESS;
    auto raw =
        adopt(clCreateProgramWithBinary(program.core->native.get(), 1, &id, &size, &bytes, nullptr, &status));
    if (status != CL_SUCCESS ||
        clBuildProgram(raw.get(), 1, &id, options.c_str(), nullptr, nullptr) != CL_SUCCESS) {
        return false;
    }
    program.native = std::move(raw);
    program.log = std::move(entry.log);
    program.signatures = std::move(entry.signatures);
    program.has_variables = entry.has_variables;
    program.from_cache = true;
    return true;
}

std::string_view without_byte_order_mark(std::string_view text) {
    constexpr std::string_view mark = "\xEF\xBB\xBF";
    return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

bool is_spirv(std::span<const std::byte> module) {
    constexpr std::uint32_t magic = 0x07230203;
    constexpr std::size_t header_bytes = 5 * sizeof magic;
    return module.size() >= header_bytes && module.size() % sizeof magic == 0 &&
           std::memcmp(module.data(), &magic, sizeof magic) == 0;
}

}  // namespace

std::shared_ptr<program_state> import_program(const context_state& owner, owned<cl_program> native) {
    const device& target = owner.core->target;
    auto program = std::make_shared<program_state>();
    program->core = owner.core;
    program->log = query_build_log(native.get(), target);
    program->has_variables = has_program_variables(native.get(), target);
    program->types = std::make_unique<type_probe>(
        owner.core->native.get(), target,
        build_recipe{query_text("clGetProgramInfo", clGetProgramInfo, native.get(), CL_PROGRAM_SOURCE),
                     query_text("clGetProgramBuildInfo", clGetProgramBuildInfo, native.get(), target.native(),
                                CL_PROGRAM_BUILD_OPTIONS)});
    program->native = std::move(native);
    return program;
}

}  // namespace detail

program context::build(std::string_view source, std::string_view options, detail::site where) const {
    using namespace detail;
    const context_state& state = *require(*this, "context", where);
    const cleat::device& target = state.core->target;
    auto built = std::make_shared<program_state>();
    built->core = state.core;

    const std::string environment = quirks::build_environment();
    const std::string effective_options = std::string(options) + environment;
    const std::optional<std::string> included = included_text(source, effective_options);
    std::string all_options = "-cl-kernel-arg-info";
    if (!options.empty()) all_options.append(" ").append(options);
    if (included && !included->empty() && quirks::caches_stale_includes(target)) {
        all_options += " -DCLEAT_INCLUDED=" + short_hash(*included);
    }
    if (state.core->traits.one_grid_at_a_time) {
        built->copy = claim_program_copy(*state.core);
        all_options += built->copy->build_option();
    }
    const bool is_cached = included && !state.cache_directory.empty();
    const std::string key = is_cached ? cache_key(target, source, all_options + environment, *included) : "";
    built->types = std::make_unique<type_probe>(
        state.core->native.get(), target,
        build_recipe{std::string(source), all_options, is_cached ? state.cache_directory : "", key});
    if (!is_cached) {
        compile(*built, source, all_options, where);
        return wrap<program>(std::move(built));
    }

    auto entry = load_program(state.cache_directory, key);
    if (entry && load_binary(*built, std::move(*entry), all_options)) {
        if (const auto note = state.core->traits.checker.note_source)
            note(built->native.get(), std::string(source).c_str(), all_options.c_str());
    } else {
        compile(*built, source, all_options, where);
        std::string binary = query_binary(built->native.get(), target);
        // A file that changed during the build would leave an entry that belies its key.
        if (!binary.empty() && included_text(source, effective_options) == included) {
            store_program(state.cache_directory, key,
                          {std::move(binary), built->log, built->signatures, built->has_variables});
        }
    }
    return wrap<program>(std::move(built));
}

program context::build_file(const std::string& path, std::string_view options, detail::site where) const {
    const auto file = detail::path_of(path);
    if (!file) detail::refuse("the file's name is not UTF-8: " + path, where);
    const std::optional<std::string> source = detail::read_file(*file);
    if (!source) {
        const int reason = errno;
        std::error_code unknown;
        const bool is_directory = std::filesystem::is_directory(*file, unknown);
        detail::refuse(
            "cannot read " + path + ": " + std::generic_category().message(is_directory ? EISDIR : reason),
            where);
    }
    if (const auto bytes = std::as_bytes(std::span{*source}); detail::is_spirv(bytes))
        return build_spirv(bytes, options, where);
    if (source->starts_with("\xFF\xFE") || source->starts_with("\xFE\xFF"))
        detail::refuse(path + " is in UTF-16; save it as UTF-8", where);

    const std::string directory =
        detail::text_of(std::filesystem::absolute(*file).parent_path()).value_or(".");
    std::ostringstream searching;
    searching << "-I ";
    if (directory.find_first_of(" \t\"'") == directory.npos) {
        searching << directory;
    } else {
        searching << std::quoted(directory);
    }
    searching << ' ' << options;

    // The directive makes the compiler's messages name the file.
    std::ostringstream named;
    named << "#line 1 " << std::quoted(path) << '\n' << detail::without_byte_order_mark(*source);
    return build(named.str(), searching.str(), where);
}

program context::build_spirv(std::span<const std::byte> module, std::string_view options,
                             detail::site where) const {
    using namespace detail;
    const auto& core = require(*this, "context", where)->core;
    const cleat::device& target = core->target;
    if (!is_spirv(module))
        refuse("the " + std::to_string(module.size()) + " bytes are not a SPIR-V module", where);
    if (!target.supports_spirv()) refuse(target.name() + " takes no SPIR-V", where);

    auto built = std::make_shared<program_state>();
    built->core = core;
    const std::string flags{options};
    take_build(*built,
               build_native(create("clCreateProgramWithIL", where, il_creator_of(target.platform().native()),
                                   core->native.get(), module.data(), module.size()),
                            target, flags),
               flags, where);
    built->has_variables = has_program_variables(built->native.get(), target);
    // SPIR-V keeps neither const nor signedness, so what a driver says of the parameters is a guess.
    for (const std::string& name : query_kernel_names(built->native.get())) built->signatures[name] = {};
    return wrap<program>(std::move(built));
}

program::program(const context& owner, owned<cl_program> native, detail::site where) {
    using namespace detail;
    const auto& core = require(owner, "context", where)->core;
    cl_program raw = native.get();
    if (!raw) refuse("the raw program is null", where);
    require_same_context(
        *core, query_value<cl_context>("clGetProgramInfo", clGetProgramInfo, raw, CL_PROGRAM_CONTEXT),
        "raw program", where);
    if (query_value<cl_build_status>("clGetProgramBuildInfo", clGetProgramBuildInfo, raw,
                                     core->target.native(), CL_PROGRAM_BUILD_STATUS) != CL_BUILD_SUCCESS) {
        refuse("the raw program has not been built for " + core->target.name(), where);
    }
    state_of(*this) = import_program(*state_of(owner), std::move(native));
}

std::shared_ptr<detail::kernel_state> program::create_kernel(std::string_view name,
                                                             detail::parameter_list declared,
                                                             detail::site where) const {
    using namespace detail;
    const program_state& state = *require(*this, "program", where);
    state.core->require_open(where);
    if (!state.signatures.contains(name)) {
        const std::vector<std::string> names = kernel_names();
        if (std::find(names.begin(), names.end(), name) == names.end()) {
            std::string list;
            for (const std::string& other : names) list += (list.empty() ? "" : ", ") + other;
            refuse("the program has no kernel '" + std::string(name) + "'; it has " +
                       (list.empty() ? "none" : list),
                   where);
        }
    }
    auto raw = create("clCreateKernel", where, clCreateKernel, state.native.get(), std::string(name).c_str());
    return make_kernel(state, std::move(raw), declared, where);
}

std::vector<std::string> program::kernel_names() const { return detail::query_kernel_names(native()); }
std::string program::build_log() const { return detail::require(*this, "program")->log; }
bool program::from_cache() const { return detail::require(*this, "program")->from_cache; }
cl_program program::native() const { return detail::require(*this, "program")->native.get(); }

}  // namespace cleat
