#include "check/model/objects/object_table.hpp"

#include <algorithm>

namespace cleat::model {
namespace {

constexpr std::size_t most_tallied_sites = 32;

std::size_t most_released(Type type) { return type == Type::event || type == Type::memory ? 1024 : 256; }

void tally(SmallVector<Tally, 1>& tallies, SiteId site) {
    const auto known = std::ranges::find(tallies, site, &Tally::site);
    if (known != tallies.end()) {
        ++known->times;
        std::rotate(known, known + 1, tallies.end());
    } else if (tallies.size() < most_tallied_sites) {
        tallies.push_back({site, 1});
    } else {
        tallies.back() = {site, tallies.back().times + 1};
    }
}

void hold_parent(Object& object) {
    for (Object* child = &object; child->parent && !child->holds_parent; child = child->parent.get()) {
        child->holds_parent = true;
        ++child->parent->children;
    }
}

}  // namespace

Object* ObjectTable::find_among_lent(Handle handle) const {
    Object* object = peek(handle);
    if (object) object->write_back();
    if (!handle || (object && (object->references > 0 || object->origin == Object::Origin::permanent)))
        return object;
    const auto holder =
        std::ranges::find_if(lending_, [&](Borrower* each) { return each->holds_event(handle); });
    if (holder == lending_.end()) return object;
    (*holder)->write_back();
    return peek(handle);
}

Object* ObjectTable::find_even_released(Handle handle, Type expected) {
    Object* object = find(handle);
    if (object) {
        const bool may_be_stale =
            expected == Type::event && object->references <= 0 && object->origin == Object::Origin::created;
        // The driver keeps an event until its callbacks have returned.
        if (!may_be_stale || (object->type == Type::event && static_cast<Event*>(object)->callbacks > 0))
            return object;
    }
    Borrower* witness = nullptr;
    std::uint64_t latest = object ? object->serial : 0;
    for (Borrower* borrower : borrowers_) {
        if (const auto when = borrower->saw_released(handle); when && *when >= latest) {
            witness = borrower;
            latest = *when;
        }
    }
    const Ref<Event> event = witness ? witness->released_event(handle) : nullptr;
    if (!event) return peek(handle);
    event->serial = next_serial();
    event->platform = event->parent->platform;
    event->was_let_go = true;
    objects_.insert_or_assign(handle, event);
    keep_released(*event);
    return event.get();
}

Allocation* ObjectTable::allocation_at(std::uint64_t address) const {
    auto at = allocations_.upper_bound(address);
    if (at == allocations_.begin()) return nullptr;
    --at;
    return at->second->addresses().contains(address) ? at->second.get() : nullptr;
}

void ObjectTable::add(const Ref<Object>& object) {
    // After a release that went unseen, the address may be that of a lent object.
    if (const Object* old = lending_.empty() ? nullptr : peek(object->handle)) old->write_back();
    assert(object->handle && !object->borrower);
    object->serial = next_serial();
    if (object->parent && !object->platform) object->platform = object->parent->platform;
    hold_parent(*object);
    if (object->type == Type::allocation) {
        add_allocation(static_cast<Allocation*>(object.get()));
        return;
    }
    try {
        objects_.insert_or_assign(object->handle, object);
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): checking stops, and this call goes on.
    }
}

void ObjectTable::drop_data_objects() {
    write_back_all();
    for (auto at = objects_.begin(); at != objects_.end();) {
        const Type type = at->second->type;
        at = type == Type::event || type == Type::memory ? objects_.erase(at) : std::next(at);
    }
}

void ObjectTable::add_allocation(const Ref<Allocation>& allocation) {
    const Range addresses = allocation->addresses();
    const Allocation* straddling = allocation_at(addresses.begin);
    const auto at = allocations_.lower_bound(straddling ? straddling->addresses().begin : addresses.begin);
    allocations_.erase(at, allocations_.lower_bound(addresses.end));
    allocations_.emplace(addresses.begin, allocation);
}

Object& ObjectTable::adopt(Handle handle, Type type, Object::Origin origin) {
    Ref<Object> object;
    switch (type) {
        case Type::queue: object = make<Queue>(next_queue_number(), true); break;
        case Type::memory: object = make<Memory>(); break;
        case Type::program: object = make<Program>(); break;
        case Type::kernel: object = make<Kernel>(); break;
        case Type::event: object = make<Event>(); break;
        case Type::command_buffer: object = make<CommandBuffer>(); break;
        default: object = make<Resource>(type); break;
    }
    object->handle = handle;
    object->origin = origin;
    add(object);
    return *object;
}

void ObjectTable::retain(Object& object, SiteId site) {
    if (object.origin == Object::Origin::permanent) return;
    ++object.references;
    tally(object.retains, site);
    hold_parent(object);
}

void ObjectTable::release(Object& object, SiteId site) {
    if (object.origin == Object::Origin::permanent) return;
    assert(!object.borrower && (object.references > 0 || object.origin == Object::Origin::foreign));
    tally(object.releases, site);
    if (--object.references <= 0) list_dead(object);
}

void ObjectTable::keep(Object& object) {
    assert(!object.is_kept);
    object.is_kept = true;
    ++object.children;
}

void ObjectTable::let_go(Object& object) {
    assert(object.is_kept);
    object.is_kept = false;
    --object.children;
    if (object.references <= 0) list_dead(object);
}

void ObjectTable::list_dead(Object& object) {
    if (object.origin == Object::Origin::created)
        host_.keep_unique(object.handle, object.type == Type::event);

    for (Object* dead = &object; dead && dead->references <= 0 && dead->children == 0;) {
        if (dead->origin != Object::Origin::permanent) keep_released(*dead);
        if (!std::exchange(dead->holds_parent, false)) break;
        dead = dead->parent.get();
        assert(dead->children > 0);
        --dead->children;
    }
}

void ObjectTable::keep_released(Object& object) {
    if (object.origin == Object::Origin::created && !object.queried) object.strip();
    auto& released = released_[static_cast<std::size_t>(object.type)];
    ++object.times_listed;
    released.emplace_back(&object);
    if (released.size() <= most_released(object.type)) return;

    const Ref<Object> oldest = std::move(released.front());
    released.pop_front();
    // The next to go has left the cache by now.
    for (std::size_t line = 0; line < sizeof(Event); line += 64)
        __builtin_prefetch(reinterpret_cast<const char*>(released.front().get()) + line, 1);
    if (--oldest->times_listed == 0 && oldest->references <= 0 && oldest->children == 0) forget(*oldest);
}

void ObjectTable::forget(Object& object) {
    if (object.type == Type::allocation) {
        if (allocation_at(address_of(object.handle)) != &object) return;
        allocations_.erase(address_of(object.handle));
    } else {
        const auto found = objects_.find(object.handle);
        if (found == objects_.end() || found->second != &object) return;
        objects_.erase(found);
    }
}

bool ObjectTable::exists(const Object& object) {
    // Contexts and queues hold sub-devices in ways that the model doesn't follow.
    return object.references > 0 || object.children > 0 || object.type == Type::device || object.in_use();
}

bool ObjectTable::gone(const Object& object) const {
    if (object.references > 0 || object.origin != Object::Origin::created) return false;
    const Host::Fate fate = host_.fate(object.handle);
    return fate == Host::Fate::unknown ? !exists(object) : fate == Host::Fate::freed;
}

}  // namespace cleat::model
