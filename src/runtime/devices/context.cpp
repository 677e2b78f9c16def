#include "operating_system.hpp"
#include "process_exit.hpp"
#include "runtime/programs/paths.hpp"
#include "runtime/states.hpp"

namespace cleat {
namespace detail {
namespace {

const context_options& checked(const context_options& options, site where) {
    if (options.cache_directory && !path_of(*options.cache_directory))
        refuse("the cache directory's name is not UTF-8: " + *options.cache_directory, where);
    return options;  // NOLINT(bugprone-return-const-ref-from-parameter): it is used at once.
}

}  // namespace

context_state::context_state(owned<cl_context> native, const device& target, const context_options& options)
    : core(std::make_shared<engine>(std::move(native), target, options)),
      outsiders(std::make_shared<outside_events>(core->dispatcher)),
      cache_directory(options.cache_directory.value_or(operating_system::default_cache_directory())) {
    finish_at_exit(core);
}

// NOLINTNEXTLINE(bugprone-exception-escape): the driver's errors are caught inside, which leaves bad_alloc.
context_state::~context_state() {
    if (operating_system::other_threads_are_gone()) {
        // Nothing could finish, and a dead thread may hold any lock, so the context is left as it is.
        new (std::nothrow) std::pair{core, outsiders};  // NOLINT(bugprone-unused-raii)
        return;
    }
    core->shut_down();
    core->device_memory.pool().close();
    core->host_memory.pool().close();
    outsiders->stop();
    core->dispatcher->stop();
}

std::uint64_t new_identity() noexcept {
    static std::atomic<std::uint64_t> last = 0;
    return ++last;
}

void require_same_context(const engine& core, cl_context its_context, const char* noun, site where) {
    if (its_context != core.native.get())
        refuse(std::string("the ") + noun + " belongs to another context", where);
}

}  // namespace detail

context::context(const cleat::device& target, const context_options& options, detail::site where) {
    detail::require(target, "device", where);
    cl_device_id id = target.native();
    const cl_context_properties properties[] = {
        CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(target.platform().native()), 0};
    auto raw =
        detail::create("clCreateContext", where, clCreateContext, properties, 1, &id, nullptr, nullptr);
    state_of(*this) =
        std::make_shared<detail::context_state>(std::move(raw), target, detail::checked(options, where));
}

context::context(owned<cl_context> native, const cleat::device& target, const context_options& options,
                 detail::site where) {
    if (!native) detail::refuse("the raw context is null", where);
    const auto members = detail::query_list<cl_device_id>("clGetContextInfo", clGetContextInfo, native.get(),
                                                          CL_CONTEXT_DEVICES);
    const cleat::device chosen = target ? target : cleat::device{retain(members.at(0))};
    if (std::find(members.begin(), members.end(), chosen.native()) == members.end()) {
        detail::refuse(chosen.name() + " is not a device of the raw context", where);
    }
    state_of(*this) =
        std::make_shared<detail::context_state>(std::move(native), chosen, detail::checked(options, where));
}

void context::trim() const { detail::require(*this, "context")->core->device_memory.trim_both_heaps(); }

memory_statistics context::statistics() const {
    const detail::engine& core = *detail::require(*this, "context")->core;
    return {core.device_memory.pool().statistics(), core.host_memory.pool().statistics()};
}

device context::device() const { return detail::require(*this, "context")->core->target; }

cl_context context::native() const { return detail::require(*this, "context")->core->native.get(); }

}  // namespace cleat
