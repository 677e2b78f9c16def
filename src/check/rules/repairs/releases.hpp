#pragma once

#include <CL/cl.h>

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
        if (object.destructors > 0 && object.type == Type::memory) await_deletion(object);

        e.caller.plan.keep = put_off(object) || admit(object);

        Objects leaving;
        if (object.type == Type::context) take_dead_contexts(leaving, object);
        if (object.destructors > 0 || (object.type == Type::memory && !e.caller.plan.keep))
            take_holders(leaving, object);
        recent_.take_excess(leaving);
        used_.take_excess(leaving);
        let_go(e.caller, leaving);
    }

    void on(const ReleasedHandle& e) { renew(e.object); }
    void on(const ReleasedArgument& e) {
        renew(*e.argument.object);
        const auto* binding = e.argument.object->notes.find<Binding>();
        if (binding && binding->has_lost_memory) e.caller.plan.refuse(CL_INVALID_KERNEL_ARGS);
    }

    void on(const HostMemoryEnding& e) {
        e.matters |= std::ranges::any_of(over_host_,
                                         [&](const Backed& each) { return each.memory.overlaps(e.memory); });
    }
    void on(const HostMemoryFreed& e) {
        for (const Backed& each : over_host_)
            each.object->notes.of<Binding>().has_lost_memory |= each.memory.overlaps(e.memory);
    }

    void on(const ArgumentSetting& e) {
        if (e.argument.object) e.argument.object->notes.of<Binding>();
    }

    void on(const Placed& e) {
        if (!e.command.kernel) return;
        for (const Argument& argument : e.command.kernel->arguments) {
            if (auto* binding = argument.object ? argument.object->notes.find<Binding>() : nullptr)
                binding->was_launched = true;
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
        used_.take_if(leaving,
                      [](const Object& object, std::uint64_t /*turn*/) { return awaits_launch(object); });
        let_go(e.caller, leaving);
    }

private:
    using Objects = std::vector<Ref<const Object>>;

    /// Of a kernel's argument.
    struct Binding {
        bool was_launched = false;
        bool has_lost_memory = false;
    };
    struct Backed {
        Ref<const Object> object;
        Range memory;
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

    /// As an argument that no launch has had yet.
    static bool awaits_launch(const Object& object) {
        const auto* binding = object.notes.find<Binding>();
        return binding && !binding->was_launched;
    }

    /// One of the unset user events before the command. Gates mostly open in order, so the last is the best
    /// guess at which will open last.
    static const UserEventState& last_gate_of(const Position& command) {
        const Point& blocked = *command.first_before(Stage::unblocked);
        const auto& waits = blocked.chain->user_events;
        const auto later = std::upper_bound(
            waits.begin(), waits.end(), blocked.command.seq,
            [](Seq seq, const Chain::UserEventWait& wait) { return seq < wait.command.seq; });
        const UserEventState& last = *std::prev(later)->user_event;
        return last.state == UserEventState::State::unset ? last : *command.blockage().user_event;
    }

    /// Tells whether the release has to wait for a user event.
    bool put_off(const Object& object) {
        if (!options_.mends(Fault::release_before_user_event) || ReleaseWindow::room_for(object.type) == 0)
            return false;
        const auto* unset = object.type == Type::context ? object.notes.find<UnsetUserEvents>() : nullptr;
        const bool has_unset = unset && unset->count > 0;
        const Position command = has_unset ? Position{} : model_.blocked_user_of(object);
        if (!has_unset && !command) return false;
        put_off_[has_unset ? object.serial : last_gate_of(command).serial].emplace_back(&object);
        return true;
    }

    void await_deletion(const Object& object) {
        if (awaited_deletions_.size() >= prune_deletions_at_) {
            std::erase_if(awaited_deletions_,
                          [](const Ref<const Object>& old) { return old->destructors == 0; });
            prune_deletions_at_ = 2 * awaited_deletions_.size();
        }
        awaited_deletions_.emplace_back(&object);
    }

    /// Whether the program may be waiting for a destructor callback that the object would put off.
    bool delays_destructor(const Object& object) {
        if (object.destructors > 0) return true;
        for (const Object* owner = object.parent.get(); owner; owner = owner->parent.get()) {
            if (owner->destructors > 0 && owner->references <= 0) return true;
        }
        while (!awaited_deletions_.empty() && awaited_deletions_.back()->destructors == 0)
            awaited_deletions_.pop_back();
        return ReleaseWindow::may_hold_memory(object) && !awaited_deletions_.empty();
    }

    /// The program may free or hand back what such an object stands for, once it has released it.
    bool is_borrowed(const Object& object) const {
        const std::string_view call = findings_.journal().call_at(object.created);
        if (call.find("GL") != call.npos || call.starts_with("clCreateFrom") || call.starts_with("clImport"))
            return true;
        if (object.type != Type::memory) return false;
        const auto& memory = static_cast<const Memory&>(object);
        return (memory.storage && !memory.storage->host_memory.empty()) || memory.has_properties ||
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
        if (!awaits_launch(object)) return false;
        used_.add(object);
        if (object.type == Type::memory) watch_backing(static_cast<const Memory&>(object));
        return true;
    }

    /// Keeping the object is no repair if the program frees the memory that it works on.
    void watch_backing(const Memory& object) {
        std::erase_if(over_host_, [&](const Backed& old) {
            if (!used_.has(*old.object)) host_.unwatch_frees(old.memory.begin);
            return !used_.has(*old.object);
        });
        if (!object.storage || object.storage->host_memory.empty()) return;
        over_host_.push_back({&object, object.storage->host_memory});
        host_.watch_frees(object.storage->host_memory.begin);
    }

    void renew(const Object& object) {
        ReleaseWindow& window = recent_.has(object) ? recent_ : used_;
        if (!window.has(object)) return;
        const Ref<const Object> held = &object;
        window.remove(object);
        used_.add(object);
    }

    /// Takes those that may keep the object alive, or add to its count.
    void take_holders(Objects& leaving, const Object& object, bool spares_arguments = false) {
        const bool is_held_by_commands =
            object.type == Type::memory || object.type == Type::kernel || object.type == Type::program;
        recent_.take_if(leaving, [&](const Object& kept, std::uint64_t /*turn*/) {
            if (spares_arguments && awaits_launch(kept)) return false;
            return descends_from(kept, object) || (is_held_by_commands && kept.type == Type::event) ||
                   (object.type == Type::memory && kept.type == Type::kernel);
        });
    }

    /// A count that is too high does less harm than a launch that has lost its argument.
    void let_go_of_holders(const Caller& caller, const Object& object) {
        Objects leaving;
        take_holders(leaving, object, /*spares_arguments=*/true);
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
            if (!put_off(*object)) caller.plan.more().let_go.push_back(object);
        }
    }

    void user_event_ends(const Caller& caller, const Object& event) {
        Objects leaving;
        const auto resume = [&](std::uint64_t serial) {
            const auto waiting = put_off_.extract(serial);
            for (const Ref<const Object>& object : waiting ? waiting.mapped() : Objects{}) {
                if (!put_off(*object) && !admit(*object)) leaving.push_back(object);
            }
        };
        resume(event.serial);
        if (event.parent && !event.notes.find<Ended>()) {
            event.notes.of<Ended>();
            if (--event.parent->notes.of<UnsetUserEvents>().count == 0) resume(event.parent->serial);
        }
        recent_.take_excess(leaving);
        let_go(caller, leaving);
    }

    ReleaseWindow recent_;
    ReleaseWindow used_;
    /// By the serial number of the user event that they wait for, or of a context that waits for all of its
    /// own.
    std::map<std::uint64_t, Objects> put_off_;
    Objects awaited_deletions_;
    std::size_t prune_deletions_at_ = 0;
    std::vector<Backed> over_host_;
};

}  // namespace cleat::rules
