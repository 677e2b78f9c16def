#pragma once

#include "runtime/states.hpp"
#include "stretch.hpp"

#include <list>
#include <set>

namespace cleat::detail {

class array_state;

/// A block of a device's heap that has room for a stretch of an array. The directory says what is valid in
/// it.
class replica {
public:
    replica(array_state& array, stretch room, std::shared_ptr<memory_state> block);

    array_state& owner;
    const stretch elements;

    engine& core() const { return *memory().core; }
    memory_state& memory() const { return *state_of(whole_); }

    /// Whether it, or a sub-buffer, could be exactly these elements.
    bool can_show(stretch part) const {
        return part == elements ||
               (step_ > 0 && elements.contains(part) && (part.begin - elements.begin) % step_ == 0);
    }
    /// A buffer of exactly those. The reference lasts until trim_views().
    const memory_handle& view_of(stretch part, site where) {
        return part == elements ? whole_ : sub_buffer(part, where);
    }
    /// The same elements for a move, in as small a buffer as is cheap to have: order is kept by buffer.
    access access_to(stretch part, mode use, site where);
    void trim_views();

    /// Where an element lies in the block.
    std::size_t offset_of(std::size_t element) const {
        return (element - elements.begin) * memory().element_size;
    }

    /// Whether no command that writes it is held or has failed.
    bool is_sound() const;

    /// A move to it that is held may fail later, though its source is good.
    void note_move(event_ptr move) { moves_.push_back(std::move(move)); }
    bool has_missed_move() {
        if (!moves_.empty()) review_moves();
        return has_missed_move_;
    }
    bool take_missed_move() { return has_missed_move() && std::exchange(has_missed_move_, false); }

    /// How many elements are valid in it.
    std::size_t valid = 0;
    /// The number of the last command that needed it.
    std::uint64_t last_command = 0;
    std::list<replica*>::iterator place_in_line;
    /// Smaller replicas inside it have yet to be dropped.
    bool is_new = true;

private:
    const memory_handle& sub_buffer(stretch part, site where);
    void review_moves();
    bool has_held_users() const;

    const memory_handle whole_;
    /// Sub-buffers start at multiples of so many elements. 0 if the device gets none.
    const std::size_t step_;
    std::map<stretch, memory_handle> views_;
    std::size_t views_for_moves_ = 0;
    std::vector<event_ptr> moves_;
    bool has_missed_move_ = false;
};

/// The replicas of one array on one device. They may overlap.
class replica_set {
public:
    replica& add(array_state& array, stretch room, std::shared_ptr<memory_state> block);
    void remove(replica& gone);
    bool empty() const { return by_begin_.empty(); }

    /// The largest that can show these elements, or null.
    replica* find(stretch part);
    std::vector<replica*> overlapping(stretch part);

private:
    std::multimap<std::size_t, replica> by_begin_;
    /// The largest bounds a search.
    std::multiset<std::size_t, std::greater<>> sizes_;
};

}  // namespace cleat::detail
