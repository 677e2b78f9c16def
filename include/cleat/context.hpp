#pragma once

#include <cleat/device.hpp>
#include <cleat/heap.hpp>
#include <cleat/program.hpp>

#include <chrono>
#include <functional>
#include <optional>

namespace cleat {

namespace detail {
struct context_state;
}

struct context_options {
    /// Gets the errors that nobody observed, and errc::stalled notices. It may be called from any
    /// thread, until the context is destroyed. The default prints to stderr.
    std::function<void(const error&)> on_error{};

    /// Where built programs are kept; "" turns the cache off. The default is $CLEAT_CACHE_DIR, or else
    /// cleat/ in the user's cache directory. On Windows, this and every other path is in UTF-8.
    std::optional<std::string> cache_directory{};

    /// How long a wait stays behind a closed gate before on_error is told.
    std::chrono::milliseconds stall_notice{5000};

    heap_options heap{};
};

/// One device, and everything that runs on it.
///
///     cleat::context ctx{cleat::best_device()};
///
/// Letting go of the last copy is the only destructor in cleat that blocks. It cancels held commands,
/// waits for the others and runs the continuations that are due. Handles that outlive it are safe to
/// destroy, finished events keep their results, and new work throws errc::closed.
class context : public detail::handle<detail::context_state> {
public:
    context() = default;
    explicit context(const cleat::device& target, const context_options& options = {},
                     detail::site where = detail::site::current());

    /// Works in an existing context, on `target` or else on its first device.
    explicit context(owned<cl_context> native, const cleat::device& target = {},
                     const context_options& options = {}, detail::site where = detail::site::current());

    /// Compiles OpenCL C, or loads the result from the cache. Throws errc::build with the log.
    program build(std::string_view source, std::string_view options = {},
                  detail::site where = detail::site::current()) const;

    /// The same for a file, whose directory is searched for includes. It may also hold SPIR-V.
    program build_file(const std::string& path, std::string_view options = {},
                       detail::site where = detail::site::current()) const;

    /// The same for a std::filesystem::path, which does not turn into a string on Windows.
    template <class Path>
        requires requires(const Path& path) { path.u8string(); }
    program build_file(const Path& path, std::string_view options = {},
                       detail::site where = detail::site::current()) const {
        const auto text = path.u8string();
        return build_file(std::string(text.begin(), text.end()), options, where);
    }

    /// Builds a SPIR-V module, if the device supports_spirv(). Its kernels' parameters are only counted.
    program build_spirv(std::span<const std::byte> module, std::string_view options = {},
                        detail::site where = detail::site::current()) const;

    /// Frees the idle memory of both heaps now.
    void trim() const;
    memory_statistics statistics() const;

    cleat::device device() const;
    cl_context native() const;
};

}  // namespace cleat
