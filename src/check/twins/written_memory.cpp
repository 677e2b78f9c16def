#include "check/twins/written_memory.hpp"

namespace cleat::intercept {
namespace {

/// Beyond these, following a buffer would cost more than it finds.
constexpr std::size_t most_ranges = 256;
constexpr std::size_t most_launches = 4;

}  // namespace

void follow_writes(model::Storage& storage, std::uint64_t size) {
    storage.notes.of<kernels::Written>() = {.size = size};
    storage.may_be_unwritten = true;
}

void attach_written(const model::Kernel& kernel, const twin::Plan& plan, kernels::Launch& launch) {
    for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
        kernels::Argument& argument = launch.arguments[index];
        if (argument.storage == 0 || !plan.objects[index].is_pointer()) continue;
        const model::Storage& storage =
            *static_cast<const model::Memory&>(*kernel.arguments[index].object).storage;
        if (!storage.may_be_unwritten) continue;
        argument.written = storage.notes.of<kernels::Written>();
        if (plan.objects[index].may_write) argument.writes = std::make_shared<kernels::Written::ByLaunch>();
    }
}

void note_writes(const model::Command& command, const kernels::Launch* traced) {
    using Kind = model::Request::Kind;
    for (const model::Access& access : command.accesses) {
        model::Storage* storage = access.storage.get();
        if (!storage || !storage->may_be_unwritten) continue;
        auto& written = storage->notes.of<kernels::Written>();
        const Kind kind = command.request.kind;
        if (kind == Kind::launch) {
            bool is_followed = traced && access.object->image.pixel_bytes == 0;
            for (const kernels::Argument& argument :
                 traced ? std::span{traced->arguments} : std::span<const kernels::Argument>{}) {
                if (argument.storage == storage->serial && argument.writes &&
                    std::ranges::count(written.launches, argument.writes) == 0) {
                    written.launches.push_back(argument.writes);
                }
            }
            const bool may_write =
                std::ranges::any_of(command.kernel->arguments, [&](const model::Argument& argument) {
                    return argument.object == access.object &&
                           argument.parameter.access != model::Parameter::Access::read_only;
                });
            if (may_write && !is_followed) storage->may_be_unwritten = false;
        } else if (kind == Kind::map || kind == Kind::native || writes(access.mode)) {
            const model::Region region = access.region.compact();
            (region.rows * region.slices <= most_ranges ? region : model::Region::of(region.extent()))
                .for_each_row([&](model::Range row) {
                    written.bytes += boost::icl::interval<std::uint64_t>::right_open(row.begin, row.end);
                });
        }
        const bool is_whole = boost::icl::contains(
            written.bytes, boost::icl::interval<std::uint64_t>::right_open(0, written.size));
        if (is_whole || written.bytes.iterative_size() > most_ranges ||
            written.launches.size() > most_launches)
            storage->may_be_unwritten = false;
    }
}

}  // namespace cleat::intercept
