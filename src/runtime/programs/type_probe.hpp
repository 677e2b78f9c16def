#pragma once

#include <cleat/device.hpp>

#include "builtin_types.hpp"

#include <map>
#include <mutex>
#include <vector>

namespace cleat::detail {

struct build_recipe {
    /// Empty for a program that was not built from source.
    std::string source;
    std::string options;
    /// Empty if answers are not to be cached.
    std::string cache_directory{};
    std::string cache_key{};
};

/// A type by its name, or one of its members by a path such as `place` or `corners[0].x`.
struct type_question {
    std::string type;
    std::string member{};

    friend auto operator<=>(const type_question&, const type_question&) = default;
};

struct type_answer {
    source_type type;
    std::size_t offset = 0;
};

/// Asks the driver's own compiler what a program's typedefs and structs are, since OpenCL tells only their
/// names. It builds the source again with empty kernels whose required group sizes spell the answers. Nothing
/// is launched, so it never waits for the device. Threads may share it.
class type_probe {
public:
    /// The context must outlive it.
    type_probe(cl_context context, device target, build_recipe recipe)
        : context_(context), target_(std::move(target)), recipe_(std::move(recipe)) {}

    /// Saves builds, by finding many answers in one.
    void prepare(std::vector<type_question> questions);

    /// Nothing if the compiler rejects the question, as for an incomplete type or a missing member.
    std::optional<type_answer> ask(const type_question& question);

private:
    /// One byte for each kernel of `probe`. Nothing if it does not build.
    std::optional<std::string> evaluate(const std::string& probe, std::size_t bytes) const;

    cl_context context_;
    const device target_;
    const build_recipe recipe_;
    std::mutex mutex_;
    std::map<type_question, std::optional<type_answer>> answers_;
};

}  // namespace cleat::detail
