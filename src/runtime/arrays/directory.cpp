#include "directory.hpp"

namespace cleat::detail {
namespace {

void count_in(const whereabouts& places, std::size_t elements) {
    if (places.host) places.host->current += elements;
    for (replica* place : places.replicas) place->valid += elements;
}

void count_out(const whereabouts& places, std::size_t elements) {
    if (places.host) places.host->current -= elements;
    for (replica* place : places.replicas) place->valid -= elements;
}

}  // namespace

directory::directory(std::size_t size) {
    const whereabouts zeros{std::make_shared<host_copy>(host_copy{{0, size}})};
    count_in(zeros, size);
    segments_.emplace(size, segment{0, zeros});
}

directory::segments::iterator directory::cut_at(std::size_t element) {
    const auto found = segments_.upper_bound(element);
    if (found != segments_.end() && found->second.begin < element) {
        segments_.emplace_hint(found, element, found->second);
        found->second.begin = element;
    }
    return found;
}

void directory::join_around(stretch part) {
    for (auto left = segments_.lower_bound(part.begin); left->first <= part.end;) {
        const auto right = std::next(left);
        if (right == segments_.end()) return;
        if (left->second.places.host && left->second.places == right->second.places) {
            right->second.begin = left->second.begin;
            segments_.erase(left);
        }
        left = right;
    }
}

void directory::change(stretch part, const std::function<void(whereabouts&)>& edit) {
    // Freeing one may call the driver, or the user's allocator.
    std::vector<std::shared_ptr<host_copy>> kept;
    const std::lock_guard lock{mutex_};
    cut_at(part.end);
    for (auto next = cut_at(part.begin); next != segments_.end() && next->first <= part.end; ++next) {
        auto& [begin, places] = next->second;
        kept.push_back(places.host);
        count_out(places, next->first - begin);
        edit(places);
        count_in(places, next->first - begin);
        assert(places.host || !places.replicas.empty());
    }
    join_around(part);
}

std::vector<whereabouts> directory::overwrite(stretch part, whereabouts places) {
    std::vector<whereabouts> replaced;
    const std::lock_guard lock{mutex_};
    cut_at(part.end);
    auto next = cut_at(part.begin);
    while (next != segments_.end() && next->first <= part.end) {
        count_out(next->second.places, next->first - next->second.begin);
        replaced.push_back(std::move(next->second.places));
        next = segments_.erase(next);
    }
    count_in(places, part.size());
    segments_.emplace_hint(next, part.end, segment{part.begin, std::move(places)});
    return replaced;
}

}  // namespace cleat::detail
