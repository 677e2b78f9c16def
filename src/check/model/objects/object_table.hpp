#pragma once

#include <tsl/robin_map.h>

#include <array>
#include <deque>
#include <map>

#include "check/model/host.hpp"
#include "check/model/objects/objects.hpp"

namespace cleat::model {

/// Every live object, and the most recently released of each type, by handle.
class ObjectTable {
public:
    explicit ObjectTable(Host& host) : host_{host} {}

    /// The object, up to date.
    Object* find(Handle handle) const { return lending_.empty() ? peek(handle) : find_among_lent(handle); }
    /// The object as it stands, even if it is lent.
    Object* peek(Handle handle) const {
        const auto found = objects_.find(handle);
        return found == objects_.end() ? nullptr : found->second.get();
    }
    /// Like `find`, but also finds an event that only a borrower saw released.
    Object* find_even_released(Handle handle, Type expected);

    template <class T>
    T* find_as(Handle handle) const {
        Object* object = find(handle);
        return object && object->type == T::tag ? static_cast<T*>(object) : nullptr;
    }

    /// The live or recently freed allocation that the address lies in.
    Allocation* allocation_at(std::uint64_t address) const;

    /// Adds a new object in place of whatever had its handle. Its handle, origin and parent are set.
    void add(const Ref<Object>& object);

    /// Adds an object that cleat did not see being made.
    Object& adopt(Handle handle, Type type, Object::Origin origin);

    /// Gives the program back most of the memory, when checking has stopped for lack of it.
    void drop_data_objects();

    void retain(Object& object, SiteId site);
    void release(Object& object, SiteId site);
    /// Before a last release that the driver will not hear of until `let_go`.
    static void keep(Object& object);
    void let_go(Object& object);

    /// Whether the object still exists, by the specification, though the application may not hold it.
    static bool exists(const Object& object);
    /// Whether it has ceased to exist in the driver, as far as can be told.
    bool gone(const Object& object) const;

    std::uint32_t next_queue_number() { return ++queues_made_; }
    /// Needs no lock.
    std::uint64_t newest_serial() const { return objects_made_.load(std::memory_order_relaxed); }

    /// The borrower has to last as long as the table is used.
    void enrol(Borrower& borrower) { borrowers_.push_back(&borrower); }
    void begin_lending(Borrower& borrower) { lending_.push_back(&borrower); }
    void end_lending(Borrower& borrower) { std::erase(lending_, &borrower); }
    void write_back_all() const {
        while (!lending_.empty()) lending_.back()->write_back();
    }

    template <class Visit>
    void for_each(Visit&& visit) const {
        for (const auto& [handle, object] : objects_) visit(*object);
        for (const auto& [address, allocation] : allocations_) visit(*allocation);
    }

private:
    [[gnu::noinline]] Object* find_among_lent(Handle handle) const;
    std::uint64_t next_serial() {
        objects_made_.store(newest_serial() + 1, std::memory_order_relaxed);
        return newest_serial();
    }
    void add_allocation(const Ref<Allocation>& allocation);
    void list_dead(Object& object);
    void keep_released(Object& object);
    void forget(Object& object);

    Host& host_;
    tsl::robin_map<Handle, Ref<Object>, Scatter> objects_;
    std::map<std::uint64_t, Ref<Allocation>> allocations_;
    std::array<std::deque<Ref<Object>>, type_count> released_;
    std::vector<Borrower*> borrowers_;
    std::vector<Borrower*> lending_;  ///< Those of them that have borrowed something.
    alignas(64) std::atomic<std::uint64_t> objects_made_ = 0;
    std::uint32_t queues_made_ = 0;
};

}  // namespace cleat::model
