#pragma once

#include <cleat/native.hpp>

#include <source_location>
#include <stdexcept>
#include <string>
#include <string_view>

namespace cleat {

/// Later versions may add kinds, at the end.
enum class errc {
    driver,            ///< An OpenCL call or command failed; status() has its code.
    invalid_argument,  ///< Refused before it reached the driver. Nothing changed.
    no_device,
    build,          ///< build_log() has the compiler's output.
    cancelled,      ///< A gate was cancelled or dropped, or the context was destroyed first.
    closed,         ///< The handle has outlived its context.
    deadlock,       ///< The wait could never have ended.
    stalled,        ///< For the error handler only: a wait has been behind a closed gate for a while.
    exception,      ///< For the error handler only: a continuation threw something else, and nobody looked.
    out_of_memory,  ///< Even after waiting for pending commands and freeing all idle memory.
    data_lost,      ///< Elements of an array were only on a device that has been lost.
};

/// The one exception type. what() holds everything that the accessors give.
class error : public std::runtime_error {
public:
    /// `call` is not copied, so it should be a literal.
    error(errc kind, const std::string& message, std::source_location where = std::source_location::current(),
          cl_int status = CL_SUCCESS, const char* call = "", std::string_view build_log = {});

    errc kind() const noexcept { return kind_; }
    /// The OpenCL error code, or CL_SUCCESS if the error is not the driver's.
    cl_int status() const noexcept { return status_; }
    /// The OpenCL function that failed, or "".
    const char* call() const noexcept { return call_; }
    std::string_view build_log() const noexcept;
    /// The call into cleat that led to the error.
    std::source_location where() const noexcept { return where_; }

private:
    errc kind_;
    cl_int status_;
    const char* call_;
    std::size_t log_size_;
    std::source_location where_;
};

/// "CL_INVALID_VALUE" for -30.
std::string status_name(cl_int status);

namespace detail {
using site = std::source_location;
}

}  // namespace cleat
