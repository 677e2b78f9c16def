#pragma once

#include <cleat/parameters.hpp>

namespace cleat {

namespace detail {
struct kernel_state;
struct program_state;

class untyped_kernel : public handle<kernel_state> {
public:
    std::string name() const;
    /// The most work-items that one group of this kernel can have.
    std::size_t max_group_size() const;
    /// Borrowed. Arguments set through it last only until cleat's next launch.
    cl_kernel native() const;
};

std::shared_ptr<kernel_state> import_kernel(const context&, owned<cl_kernel>, parameter_list, site);
}  // namespace detail

/// A kernel with its signature, which is checked once, against the driver's, when the kernel is made.
///
///     auto blur = program.kernel<in<float>, out<float>, int>("blur");
///
/// Arguments travel with each launch, so threads and queues can share a kernel.
template <class... Parameters>
class kernel : public detail::untyped_kernel {
public:
    kernel() = default;
    kernel(const context& owner, owned<cl_kernel> native, detail::site where = detail::site::current()) {
        state_of(*this) = detail::import_kernel(
            owner, std::move(native), {detail::parameter_traits<Parameters>::description...}, where);
    }
};

}  // namespace cleat
