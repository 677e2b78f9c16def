#pragma once

#include <list>

#include "check/model/plan.hpp"
#include "protocol/repairs.hpp"

namespace cleat::rules {

using namespace model;

/// The most recently released objects of each type, within a bound on their number and their bytes.
class ReleaseWindow {
public:
    static std::uint64_t room_for(Type type) {
        switch (type) {
            case Type::event:
            case Type::memory: return protocol::most_kept_data_objects;
            case Type::kernel:
            case Type::sampler: return 64;
            case Type::program: return 16;
            case Type::queue: return 8;
            case Type::context: return 1;
            default: return 0;
        }
    }

    /// A part keeps its whole alive.
    static std::uint64_t bytes_held_by(const Object& object) {
        const bool is_part =
            object.type == Type::memory && object.parent && object.parent->type == Type::memory;
        return is_part && object.parent->references <= 0 ? bytes_held_by(*object.parent) : object.bytes;
    }

    bool has(const Object& object) const {
        const auto* place = object.notes.find<Place>();
        return place && place->window == this;
    }

    void add(const Object& object) {
        Entries& entries = entries_of(object.type);
        entries.push_back({&object, bytes_held_by(object), ++turns_});
        bytes_ += entries.back().bytes;
        object.notes.of<Place>() = {this, std::prev(entries.end())};
    }

    void remove(const Object& object) {
        const Place place = std::exchange(object.notes.of<Place>(), {});
        bytes_ -= place.entry->bytes;
        entries_of(object.type).erase(place.entry);
    }

    template <class Selects>
    void take_if(std::vector<Ref<const Object>>& taken, Selects selects) {
        const std::size_t first = taken.size();
        for (const Entries& entries : by_type_) {
            for (const Entry& entry : entries) {
                if (selects(*entry.object, entry.turn)) taken.push_back(entry.object);
            }
        }
        for (std::size_t index = first; index < taken.size(); ++index) remove(*taken[index]);
    }

    /// Takes the oldest until the rest fit. The newest always stays.
    void take_excess(std::vector<Ref<const Object>>& taken) {
        for (Entries& entries : by_type_) {
            while (!entries.empty() && entries.size() > room_for(entries.front().object->type)) {
                taken.push_back(entries.front().object);
                remove(*taken.back());
            }
        }
        // The small ones all fit, and would make no room.
        constexpr std::uint64_t small_bytes =
            protocol::most_kept_bytes / protocol::most_kept_data_objects / 4;
        std::uint64_t latest = 0;
        Entries& memory = entries_of(Type::memory);
        for (auto next = memory.begin();
             bytes_ > protocol::most_kept_bytes && std::next(next) != memory.end();) {
            const Entry& entry = *next++;
            if (entry.bytes <= small_bytes) continue;
            latest = entry.turn;
            taken.push_back(entry.object);
            remove(*taken.back());
        }
        if (latest == 0) return;
        take_if(taken, [&](const Object& object, std::uint64_t turn) {
            return turn < latest && may_hold_memory(object);
        });
    }

    /// On Rusticl, a kernel holds its arguments, and even a finished command's event its buffers.
    static bool may_hold_memory(const Object& object) {
        return object.type == Type::event || object.type == Type::kernel;
    }

private:
    struct Entry {
        Ref<const Object> object;
        std::uint64_t bytes = 0;
        std::uint64_t turn = 0;
    };
    using Entries = std::list<Entry>;
    struct Place {
        const ReleaseWindow* window = nullptr;
        Entries::iterator entry;
    };

    Entries& entries_of(Type type) { return by_type_[static_cast<std::size_t>(type)]; }

    std::array<Entries, type_count> by_type_;
    std::uint64_t bytes_ = 0;
    std::uint64_t turns_ = 0;
};

}  // namespace cleat::rules
