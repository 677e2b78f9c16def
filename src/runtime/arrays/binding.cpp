#include "binding.hpp"

#include "runtime/transit/transit_lock.hpp"

namespace cleat::detail {
namespace {

[[noreturn, gnu::cold]] void refuse_overlap(std::size_t first, std::size_t second, site where) {
    refuse("arguments " + std::to_string(first) + " and " + std::to_string(second) +
               " (counting from 0) are overlapping slices of one array, and the command writes one of them",
           where);
}

/// Such slices would share memory on one device and not on another. Equal ones always do.
void refuse_overlaps(std::span<const array_binding> uses, site where) {
    for (auto later = uses.begin(); later != uses.end(); ++later) {
        for (auto earlier = uses.begin(); earlier != later; ++earlier) {
            const array_slice &left = *earlier->slice, &right = *later->slice;
            if (left.array == right.array && left.elements != right.elements &&
                left.elements.overlaps(right.elements) &&
                (earlier->use != mode::read || later->use != mode::read))
                refuse_overlap(earlier->index, later->index, where);
        }
    }
}

/// The replicas of one command.
class placement {
public:
    placement(const queue_view& queue, std::span<array_binding> uses, site where)
        : queue_(queue),
          core_(queue.core()),
          resident_(core_.device_memory.arrays()),
          uses_(uses),
          where_(where) {
        core_.require_open(where);
        resident_.begin_command();
    }

    /// Gives what has to end before there is room, if anything.
    std::vector<event_ptr> find_or_allocate() {
        bool has_all = true;
        for (array_binding& one : uses_) has_all &= find(one);
        return has_all ? std::vector<event_ptr>{} : allocate_missing();
    }

    void fill() {
        for (const array_binding& one : uses_)
            one.slice->array->refuse_overtaking(one.slice->elements, one.use, one.place, where_);
        for (array_binding& one : uses_) {
            if (one.use != mode::write) one.slice->array->fill(*one.place, one.slice->elements, where_);
            one.buffer = &one.place->view_of(one.slice->elements, where_);
        }
    }

    void commit() {
        for (const array_binding& one : uses_) {
            if (one.use != mode::read) one.slice->array->written_in(*one.place, one.slice->elements);
        }
        for (const array_binding& one : uses_) {
            if (one.place->is_new) one.slice->array->absorb_into(*one.place, where_);
        }
    }

private:
    bool find(array_binding& one) {
        one.place = one.slice->array->find_replica(core_, one.slice->elements);
        if (one.place) resident_.use(*one.place);
        return one.place != nullptr;
    }

    std::vector<event_ptr> allocate_missing() {
        if (const failure_ptr loss = loss_of(core_)) loss->rethrow();
        // The largest first, since the others may lie inside it.
        std::vector<array_binding*> missing;
        for (array_binding& one : uses_) {
            if (!one.place) missing.push_back(&one);
        }
        std::ranges::sort(missing, std::greater{}, [](const auto* one) { return one->slice->bytes(); });
        for (array_binding* one : missing) {
            if (find(*one)) continue;
            auto& [array, elements] = *one->slice;
            const std::size_t bytes =
                allocation_size(core_, "slice", elements.size(), array->element_size, where_);
            auto awaited = resident_.make_room(core_.device_memory.pool().size_class(bytes), where_);
            if (!awaited.empty()) return awaited;
            one->place =
                &array->add_replica(elements, allocate_buffer(queue_.lease->core, *queue_.lease->queue,
                                                              elements.size(), array->element_size, where_));
            resident_.use(*one->place);
        }
        // Equal slices must get the same buffer, though a new replica may suit one better than the old.
        for (array_binding& one : uses_) find(one);
        return {};
    }

    const queue_view& queue_;
    engine& core_;
    residency& resident_;
    const std::span<array_binding> uses_;
    const site where_;
};

}  // namespace

void give_with_arrays(const queue_view& queue, std::span<array_binding> uses, site where,
                      const std::function<void()>& give) {
    refuse_overlaps(uses, where);
    std::vector<event_ptr> awaited;
    for (bool has_evicted_all = false;; wait_for_room(std::exchange(awaited, {}), where)) {
        const transit_lock lock{where};
        placement places{queue, uses, where};
        try {
            awaited = places.find_or_allocate();
            if (!awaited.empty()) continue;
            places.fill();
            give();
        } catch (const error& problem) {
            // The device has less room than the budget says.
            const bool is_short = problem.kind() == errc::out_of_memory || may_lack_memory(problem);
            if (!is_short || std::exchange(has_evicted_all, true)) throw;
            queue.core().device_memory.arrays().evict_all(where);
            continue;
        }
        return places.commit();
    }
}

}  // namespace cleat::detail
