#pragma once

#include <cleat/kernel.hpp>

#include <vector>

namespace cleat {

/// A built program. Made by context::build().
class program : public detail::handle<detail::program_state> {
public:
    program() = default;
    /// Takes a program that is already built for the context's device.
    program(const context& owner, owned<cl_program> native, detail::site where = detail::site::current());

    /// Throws errc::invalid_argument if there is no such kernel, or if the parameters are not its own.
    template <class... Parameters>
    cleat::kernel<Parameters...> kernel(std::string_view name,
                                        detail::site where = detail::site::current()) const {
        return detail::wrap<cleat::kernel<Parameters...>>(
            create_kernel(name, {detail::parameter_traits<Parameters>::description...}, where));
    }

    std::vector<std::string> kernel_names() const;
    /// The compiler's warnings.
    std::string build_log() const;
    bool from_cache() const;
    cl_program native() const;

private:
    std::shared_ptr<detail::kernel_state> create_kernel(std::string_view name,
                                                        detail::parameter_list declared,
                                                        detail::site where) const;
};

}  // namespace cleat
