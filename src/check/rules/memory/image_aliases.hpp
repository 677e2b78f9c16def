#pragma once

#include "check/rules/rule.hpp"

namespace cleat::rules {

/// image-alias.
class ImageAliases : public Rule {
public:
    using Rule::Rule;

    void on(const Enqueuing& e) {
        if (!e.command.kernel) return;
        const Kernel& kernel = *e.command.kernel;
        const auto alias = find_alias(kernel);
        if (!alias) return;
        const auto [read, written] = *alias;
        findings_.report({Fault::image_alias,
                          {{Role::enqueued, e.caller.site},
                           {Role::argument_set, kernel.arguments[read].setter.site, "for reading"},
                           {Role::argument_set, kernel.arguments[written].setter.site, "for writing"},
                           Findings::creation(*kernel.arguments[read].object)},
                          findings_.kernel_noun(kernel.name),
                          {read, written}});
    }

    static SkipUntil may_skip(const Repeat& repeat) {
        return SkipUntil::only_if(!find_alias(*repeat.command.kernel));
    }

private:
    static const Memory* image_of(const Argument& argument, Parameter::Access access) {
        if (argument.parameter.access != access || !argument.object || argument.object->type != Type::memory)
            return nullptr;
        const auto& memory = static_cast<const Memory&>(*argument.object);
        return memory.image.pixel_bytes != 0 && memory.storage ? &memory : nullptr;
    }

    /// The indices of the argument that is read, and of the one that is written.
    static std::optional<std::array<std::int64_t, 2>> find_alias(const Kernel& kernel) {
        const std::int64_t count = std::ssize(kernel.arguments);
        for (std::int64_t written = 0; written < count; ++written) {
            const Memory* output = image_of(kernel.arguments[written], Parameter::Access::writable);
            for (std::int64_t read = 0; output && read < count; ++read) {
                const Memory* input = image_of(kernel.arguments[read], Parameter::Access::read_only);
                if (input && input->storage == output->storage && input->extent().overlaps(output->extent()))
                    return {{read, written}};
            }
        }
        return std::nullopt;
    }
};

}  // namespace cleat::rules
