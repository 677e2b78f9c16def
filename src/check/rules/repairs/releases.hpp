#pragma once

#include "check/rules/repairs/release_window.hpp"
#include "check/rules/repairs/repair_rule.hpp"

namespace cleat::rules {

/// Repairs releases that come too early: keeps last releases from the driver for a while.
///
/// Nothing tells which release was one too many, so every released object passes through a window. One that
/// is used there moves to a second window, where only other such objects displace it. An object is let go as
/// soon as a correct program could tell that it is still there.
class ReleaseRepairs : public RepairRule {
public:
    using RepairRule::RepairRule;

    void on(const LastRelease& e) {
        const Object& object = e.object;
        if (object.type == Type::event && static_cast<const Event&>(object).user_event)
            user_event_ends(e.caller, object);
        if (object.is_kept || e.caller.is_cleats || object.type == Type::allocation) return;
        if (object.destructors > 0 && object.type == Type::memory) awaited_deletions_.emplace_back(&object);

        e.caller.plan.keep = is_behind_user_event(object);
        if (e.caller.plan.keep) put_off_.emplace_back(&object);
        e.caller.plan.keep |= !e.caller.plan.keep && admit(object);

        Objects leaving;
        if (object.type == Type::context) take_dead_contexts(leaving, object);
        if (object.destructors > 0 || (object.type == Type::memory && !e.caller.plan.keep))
            take_holders(leaving, object);
        recent_.take_excess(leaving);
        used_.take_excess(leaving);
        let_go(e.caller, leaving);
    }

    void on(const ReleasedHandle& e) { renew(e.object); }
    void on(const ReleasedArgument& e) { renew(*e.argument.object); }

    void on(const ArgumentSetting& e) {
        if (e.argument.object) e.argument.object->notes.of<Binding>().awaits_launch = true;
    }

    void on(const Placed& e) {
        if (!e.command.kernel) return;
        for (const Argument& argument : e.command.kernel->arguments) {
            if (auto* binding = argument.object ? argument.object->notes.find<Binding>() : nullptr)
                binding->awaits_launch = false;
        }
    }

    void on(const Created& e) {
        if (e.object.type == Type::event && e.object.noun == "user event" && e.object.parent)
            ++e.object.parent->notes.of<UnsetUserEvents>().count;
    }

    void on(const UserEventSet& e) { user_event_ends(e.caller, e.event); }

    /// A program cannot be built again while it has kernels.
    void on(const BuildBegins& e) {
        if (e.program) let_go_of_holders(e.caller, *e.program);
    }
    void on(const CountAsked& e) { let_go_of_holders(e.caller, e.object); }

    void on(const MemoryShort& e) {
        Objects leaving;
        recent_.take_if(leaving, [](const Object& /*object*/, std::uint64_t /*turn*/) { return true; });
        let_go(e.caller, leaving);
    }

private:
    using Objects = std::vector<Ref<const Object>>;

    /// Of a kernel's argument.
    struct Binding {
        bool awaits_launch = false;
    };
    /// Of a context.
    struct UnsetUserEvents {
        std::uint64_t count = 0;
    };
    /// Of a user event that is no longer among those.
    struct Ended {};

    static bool descends_from(const Object& object, const Object& ancestor) {
        return object.parent && (object.parent == &ancestor || descends_from(*object.parent, ancestor));
    }

    bool is_behind_user_event(const Object& object) const {
        if (!options_.mends(Fault::release_before_user_event) || ReleaseWindow::room_for(object.type) == 0)
            return false;
        const auto* unset = object.type == Type::context ? object.notes.find<UnsetUserEvents>() : nullptr;
        return (unset && unset->count > 0) || model_.blocked_user_of(object);
    }

    /// Whether the program may be waiting for a destructor callback that the object would put off.
    bool delays_destructor(const Object& object) {
        if (object.destructors > 0) return true;
        for (const Object* owner = object.parent.get(); owner; owner = owner->parent.get()) {
            if (owner->destructors > 0 && owner->references <= 0) return true;
        }
        while (!awaited_deletions_.empty() && awaited_deletions_.front()->destructors == 0)
            awaited_deletions_.pop_front();
        return ReleaseWindow::may_hold_memory(object) && !awaited_deletions_.empty();
    }

    /// The program may free or hand back what such an object stands for, once it has released it.
    bool is_borrowed(const Object& object) const {
        const std::string_view call = findings_.journal().call_at(object.created);
        if (call.find("GL") != call.npos || call.starts_with("clCreateFrom") || call.starts_with("clImport"))
            return true;
        if (object.type != Type::memory) return false;
        const Storage* storage = static_cast<const Memory&>(object).storage.get();
        return (storage && !storage->host_memory.empty()) || call.find("WithProperties") != call.npos ||
               (object.parent && object.parent->type == Type::memory && is_borrowed(*object.parent));
    }

    bool admit(const Object& object) {
        const bool is_argument = object.type == Type::memory || object.type == Type::sampler;
        const bool is_wanted = options_.mends(Fault::use_after_release) ||
                               (is_argument && options_.mends(Fault::released_kernel_arg));
        if (!is_wanted || ReleaseWindow::room_for(object.type) == 0 || delays_destructor(object))
            return false;
        if (ReleaseWindow::bytes_held_by(object) <= protocol::most_kept_bytes && !is_borrowed(object)) {
            recent_.add(object);
            return true;
        }
        // An argument that is released before its launch is as good as a proof of the fault.
        const auto* binding = object.notes.find<Binding>();
        if (binding && binding->awaits_launch) used_.add(object);
        return used_.has(object);
    }

    void renew(const Object& object) {
        ReleaseWindow& window = recent_.has(object) ? recent_ : used_;
        if (!window.has(object)) return;
        const Ref<const Object> held = &object;
        window.remove(object);
        used_.add(object);
    }

    /// Takes those that may keep the object alive, or add to its count.
    void take_holders(Objects& leaving, const Object& object) {
        const bool is_held_by_commands =
            object.type == Type::memory || object.type == Type::kernel || object.type == Type::program;
        recent_.take_if(leaving, [&](const Object& kept, std::uint64_t /*turn*/) {
            return descends_from(kept, object) || (is_held_by_commands && kept.type == Type::event) ||
                   (object.type == Type::memory && kept.type == Type::kernel);
        });
    }

    void let_go_of_holders(const Caller& caller, const Object& object) {
        Objects leaving;
        take_holders(leaving, object);
        let_go(caller, leaving);
    }

    /// Any object keeps its context alive, and a context can take much of a device's memory.
    void take_dead_contexts(Objects& leaving, const Object& newest) {
        recent_.take_if(leaving, [&](const Object& kept, std::uint64_t /*turn*/) {
            const Object* context = context_of(kept);
            return context && context != &newest && context->references <= 0 && !used_.has(*context);
        });
    }

    void let_go(const Caller& caller, const Objects& leaving) {
        for (const Ref<const Object>& object : leaving) {
            if (is_behind_user_event(*object)) {
                put_off_.push_back(object);
            } else {
                caller.plan.more().let_go.push_back(object);
            }
        }
    }

    void user_event_ends(const Caller& caller, const Object& event) {
        if (event.parent && !event.notes.find<Ended>()) {
            event.notes.of<Ended>();
            --event.parent->notes.of<UnsetUserEvents>().count;
        }
        Objects leaving;
        std::erase_if(put_off_, [&](const Ref<const Object>& object) {
            if (is_behind_user_event(*object)) return false;
            if (!admit(*object)) leaving.push_back(object);
            return true;
        });
        recent_.take_excess(leaving);
        let_go(caller, leaving);
    }

    ReleaseWindow recent_;
    ReleaseWindow used_;
    Objects put_off_;  ///< Until a user event is set.
    std::deque<Ref<const Object>> awaited_deletions_;
};

}  // namespace cleat::rules
