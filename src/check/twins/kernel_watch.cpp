#include "check/twins/kernel_watch.hpp"

#include "check/twins/twin.hpp"

namespace cleat::intercept {
namespace {

using Hold = platform::SpinLock::Hold;

constexpr std::int64_t unbounded = std::int64_t{1} << 58;
constexpr std::uint64_t buffer_alignment = 128;

void describe_memory(const model::Memory& memory, bool is_pointer, kernels::Argument& argument) {
    const bool is_lent =
        memory.storage && memory.storage->lent_bytes != 0 && memory.storage->serial == memory.serial;
    const auto size = static_cast<std::int64_t>(is_lent ? memory.storage->lent_bytes.load() : memory.size);
    const auto inside =
        static_cast<std::int64_t>(is_pointer ? argument.integer - model::address_of(memory.handle) : 0);
    const auto before = static_cast<std::int64_t>(memory.offset) + inside;
    const auto* whole = memory.parent && memory.parent->type == model::Type::memory
                            ? static_cast<const model::Memory*>(memory.parent.get())
                            : &memory;
    const int flags = (memory.kernels_only_read ? 1 : 0) + (memory.kernels_only_write ? 2 : 0);
    argument.bounds = {-inside, size - inside, -before * 4 + flags,
                       (static_cast<std::int64_t>(whole->size) - before) * 2};
    argument.is_aligned = !is_pointer || argument.integer % buffer_alignment == 0;
    argument.created = is_lent ? memory.storage->lent_at : memory.created;
    argument.serial = memory.serial;
    argument.storage = memory.storage ? memory.storage->serial : 0;
    argument.start = before;
}

}  // namespace

void KernelWatch::set(cl_uint index, std::size_t size, const void* value,
                      GivenArgument::PointerSetter setter) {
    const Hold hold{lock_};
    if (index >= given_.arguments.size()) return;
    GivenArgument& argument = given_.arguments[index];
    const std::span bytes{static_cast<const char*>(value), value ? size : 0};
    argument.setter = setter;
    if (argument.is_set && argument.size == size && std::ranges::equal(argument.bytes, bytes)) return;
    latest_objects_.reset();
    argument.is_set = true;
    argument.size = size;
    argument.bytes.assign(bytes.begin(), bytes.end());
}

void KernelWatch::set_exec_info(cl_kernel_exec_info name, std::size_t size, const void* value) {
    const Hold hold{lock_};
    const auto* bytes = static_cast<const char*>(value);
    std::erase_if(given_.exec_infos, [&](const auto& info) { return info.first == name; });
    given_.exec_infos.emplace_back(name, std::vector<char>(bytes, bytes + (bytes ? size : 0)));
}

GivenSettings KernelWatch::given() {
    const Hold hold{lock_};
    return given_;
}

std::optional<kernels::Launch> KernelWatch::describe(ArgumentObjects objects, const twin::Plan& plan,
                                                     const kernels::Geometry& range) {
    const Hold hold{lock_};
    kernels::Launch launch;
    if (!describe(objects, plan, range, launch)) return std::nullopt;
    return launch;
}

bool KernelWatch::describe(ArgumentObjects objects, const twin::Plan& plan, const kernels::Geometry& range,
                           kernels::Launch& launch) const {
    if (plan.parameters != given_.arguments.size() || plan.parameters != objects.size()) return false;
    launch.geometry = range;
    launch.arguments.resize(plan.parameters);
    for (std::size_t index = 0; index < plan.parameters; ++index) {
        const GivenArgument& given = given_.arguments[index];
        const twin::Object& parameter = plan.objects[index];
        kernels::Argument& argument = launch.arguments[index] = {.size = given.size};
        if (!given.is_set) return false;
        std::copy_n(given.bytes.begin(), std::min(given.bytes.size(), sizeof argument.integer),
                    reinterpret_cast<char*>(&argument.integer));
        if (parameter.kind == twin::Object::Kind::value) continue;

        const model::Resource* object = objects[index];
        if (object && object->type == model::Type::memory && object->was_let_go && object->references == 0)
            return false;
        const bool is_memory =
            object && (object->type == model::Type::memory || object->type == model::Type::allocation);
        if (parameter.kind == twin::Object::Kind::local) {
            const auto size = static_cast<std::int64_t>(given.size);
            argument.bounds = {0, size, 0, size * 2};
        } else if (argument.integer == 0) {
            argument.is_null = true;
        } else if (is_memory && object->origin != model::Object::Origin::foreign) {
            describe_memory(static_cast<const model::Memory&>(*object), given.setter != nullptr, argument);
        } else {
            argument.bounds = {-unbounded, unbounded, -4 * unbounded, 2 * unbounded};
        }
    }
    return true;
}

void KernelWatch::follow(model::Handle queue, const std::shared_ptr<Twin>& twin) {
    const Hold hold{lock_};
    if (twin != twin_) {
        twin_ = twin;
        queues_ = {};
        latest_objects_.reset();
    }
    if (std::ranges::count(queues_, queue) > 0) return;
    std::shift_right(queues_.begin(), queues_.end(), 1);
    queues_.front() = queue;
}

bool KernelWatch::may_run_unchanged(const model::Kernel& kernel, ArgumentObjects objects, model::Handle queue,
                                    model::SiteId site, const kernels::Geometry& range, bool& checked) {
    const Hold hold{lock_};
    if (!twin_ || std::ranges::find(queues_, queue) == queues_.end()) return false;
    const twin::Plan& plan = twin_->plan();
    checked = plan.refusal.empty();
    // A handle may name another buffer by now, or a pool may have lent it out again.
    std::uint64_t state = 0;
    for (std::size_t index = 0; index < objects.size(); ++index) {
        const auto* memory = objects[index] && objects[index]->type == model::Type::memory
                                 ? static_cast<const model::Memory*>(objects[index])
                                 : nullptr;
        if (objects[index])
            state = model::mix({state, objects[index]->serial, objects[index]->references > 0 ? 1U : 0U});
        if (!memory || !memory->storage) continue;
        state += memory->storage->lent_bytes.load(std::memory_order_relaxed);
        // A launch on a buffer with unwritten parts has to be noted there.
        if (memory->storage->may_be_unwritten &&
            kernel.arguments[index].parameter.access != model::Parameter::Access::read_only)
            return false;
    }
    if (!checked) return true;
    KernelKnowledge& known = twin_->knowledge();
    if (latest_objects_ != state || latest_.site != site || latest_.geometry != range) {
        latest_objects_.reset();
        latest_.site = site;
        if (!describe(objects, plan, range, latest_) || !known.has_proved(latest_)) return false;
        latest_objects_ = state;
    }
    return known.passes_untraced();
}

}  // namespace cleat::intercept
