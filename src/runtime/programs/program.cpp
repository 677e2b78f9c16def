#include "includes.hpp"
#include "kernel_state.hpp"
#include "program_cache.hpp"
#include "runtime/devices/quirks.hpp"

#include <cerrno>
#include <filesystem>
#include <iomanip>
#include <sstream>

namespace cleat {
namespace detail {
namespace {

std::string query_build_log(cl_program raw, const device& target) {
    std::string log = query_text("clGetProgramBuildInfo", clGetProgramBuildInfo, raw, target.native(),
                                 CL_PROGRAM_BUILD_LOG);
    log.erase(log.find_last_not_of(" \n") + 1);
    return log;
}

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

void compile(program_state& program, std::string_view source, const std::string& options, site where) {
    const engine& core = *program.core;
    // A length of 0 would mean a terminated string.
    const char* text = source.empty() ? "\n" : source.data();
    const std::size_t length = source.size();
    program.native = create("clCreateProgramWithSource", where, clCreateProgramWithSource, core.native.get(),
                            1, &text, &length);

    cl_device_id id = core.target.native();
    const cl_int status = clBuildProgram(program.native.get(), 1, &id, options.c_str(), nullptr, nullptr);
    program.log = query_build_log(program.native.get(), core.target);
    if (status != CL_SUCCESS) {
        throw error(errc::build, "the program did not build with the options '" + options + "'", where,
                    status, "clBuildProgram", program.log);
    }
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
    program.from_cache = true;
    return true;
}

}  // namespace
}  // namespace detail

program context::build(std::string_view source, std::string_view options, detail::site where) const {
    using namespace detail;
    const context_state& state = *require(*this, "context", where);
    const cleat::device& target = state.core->target;
    auto built = std::make_shared<program_state>();
    built->core = state.core;

    const std::optional<std::string> included = included_text(source, options);
    std::string all_options = "-cl-kernel-arg-info";
    if (!options.empty()) all_options.append(" ").append(options);
    if (included && !included->empty() && quirks::caches_stale_includes(target)) {
        all_options += " -DCLEAT_INCLUDED=" + short_hash(*included);
    }
    if (!included || state.cache_directory.empty()) {
        compile(*built, source, all_options, where);
        return wrap<program>(std::move(built));
    }

    const std::string key = cache_key(target, source, all_options, *included);
    auto entry = load_program(state.cache_directory, key);
    if (!entry || !load_binary(*built, std::move(*entry), all_options)) {
        compile(*built, source, all_options, where);
        std::string binary = query_binary(built->native.get(), target);
        // A file that changed during the build would leave an entry that belies its key.
        if (!binary.empty() && included_text(source, options) == included) {
            store_program(state.cache_directory, key, {std::move(binary), built->log, built->signatures});
        }
    }
    return wrap<program>(std::move(built));
}

program context::build_file(const std::string& path, std::string_view options, detail::site where) const {
    errno = 0;
    const std::optional<std::string> source = detail::read_file(path);
    if (!source) {
        detail::refuse("cannot read " + path + ": " + std::generic_category().message(errno ? errno : EISDIR),
                       where);
    }
    std::string directory = std::filesystem::absolute(path).parent_path();
    if (directory.find(' ') != directory.npos) directory = '"' + directory + '"';

    // The directive makes the compiler's messages name the file.
    std::ostringstream named;
    named << "#line 1 " << std::quoted(path) << '\n' << *source;
    return build(named.str(), "-I " + directory + " " + std::string(options), where);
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
    state_of(*this) = std::make_shared<program_state>(
        program_state{core, std::move(native), {}, query_build_log(raw, core->target)});
}

std::shared_ptr<detail::kernel_state> program::create_kernel(std::string_view name,
                                                             detail::parameter_list declared,
                                                             detail::site where) const {
    using namespace detail;
    const program_state& state = *require(*this, "program", where);
    state.core->require_open(where);
    const auto known = state.signatures.find(name);
    if (known == state.signatures.end()) {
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
    return make_kernel(state.core, std::move(raw), known == state.signatures.end() ? nullptr : &known->second,
                       declared, where);
}

std::vector<std::string> program::kernel_names() const { return detail::query_kernel_names(native()); }
std::string program::build_log() const { return detail::require(*this, "program")->log; }
bool program::from_cache() const { return detail::require(*this, "program")->from_cache; }
cl_program program::native() const { return detail::require(*this, "program")->native.get(); }

}  // namespace cleat
