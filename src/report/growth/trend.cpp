#include "report/growth/trend.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <thread>
#include <vector>

namespace cleat::report {
namespace {

using protocol::Census;

constexpr std::size_t least_stretches = 16;
constexpr double least_objects = 16;
constexpr std::uint64_t least_rises = 4;
/// From this many on, rises are no longer a few steps.
constexpr std::uint64_t many_rises = 8;
/// Growth that lasts fewer tenths of a second is only reported if it is plainly no set-up.
constexpr std::uint32_t least_spells = 8;
constexpr std::uint64_t least_rises_of_short_run = 500;
/// A shutdown has a few commands of its own.
constexpr double least_pause = 16;
constexpr double least_idle_ns = 500e6;
/// No warm-up takes this long, so it takes this share of the work without a rise to show that growth has
/// ended.
constexpr double long_growth_ns = 30e9;
constexpr double pause_share_of_long_growth = 0.05;
/// A warm-up with fewer commands may be all that a service does before its first request.
constexpr std::uint64_t most_commands_of_warm_up = 500;
/// A line gains twice as much in the last half as in the quarter before, and a cache that is filling less.
constexpr double least_steadiness = 1.25;
constexpr double steadiness_of_line = 1.85;
/// The last half's rate over the first's. A cache of keys that are ever rarer has 0.7 at most.
constexpr double least_pace = 0.75;

double number(std::uint64_t value) { return static_cast<double>(value); }
double since(std::uint64_t then, std::uint64_t now) { return now > then ? number(now - then) : 0; }

/// The longest pause that fits the earlier ones. They may be lengthening, as when a buffer doubles, but one
/// pause between two bursts is no pattern.
double longest_usual(std::vector<double> pauses) {
    std::ranges::sort(pauses, std::greater{});
    if (pauses.size() < 2 || pauses[1] == 0) return 0;
    return std::min(1.25 * pauses[0] * std::min(pauses[0] / pauses[1], 2.0), 5 * pauses[1]);
}

/// One measure of a population over its stretches.
class Series {
public:
    Series(const Population& population, Census::Measure measure)
        : population_(population), course_(population.course.at(measure)), measure_(measure) {
        for (const Census::Stretch& stretch : population.stretches) {
            const Census::Levels& levels = stretch.of.at(measure);
            if (stretch.began != 0) {
                points_.push_back({number(levels.floor), number(levels.peak), levels.rises,
                                   number(levels.longest_pause), stretch.began});
                length_ = points_.size();
            } else if (!points_.empty()) {
                // With no creation the level cannot rise. A fall shows in the next one's floor.
                points_.push_back({points_.back().peak, points_.back().peak, 0, 0, points_.back().began});
            }
        }
        points_.resize(length_);
        kept_.assign(length_ + 1, number(course_.after_creation));
        for (std::size_t place = length_; place-- > 0;)
            kept_[place] = std::min(kept_[place + 1], points_[place].floor);
    }

    std::uint64_t rises_from(std::size_t first) const {
        std::uint64_t rises = 0;
        for (const Point& point : from(first)) rises += point.rises;
        return rises;
    }

    bool grows(const Present& present) const {
        if (length_ < least_stretches || rises_from(0) < least_rises) return false;
        if (has_stalled(present)) return false;
        return is_calm() ? rises_steadily() : rises_under_its_swings();
    }

    bool has_stalled(const Present& present) const {
        std::vector<double> pauses;
        for (const Point& point : from(length_ / 8)) pauses.push_back(point.longest_pause);
        const double idle = since(course_.time_of_rise, present.time);
        const double usual_idle = length_ == 0
                                      ? 0
                                      : since(points_[length_ / 2].began, course_.time_of_rise) /
                                            number(std::max<std::uint64_t>(rises_from(length_ / 2), 1));
        // A set-up may be followed by no command for a long time. A service that has grown may be idle too.
        if (population_.rises_amid_work < least_rises && idle > std::max(4 * usual_idle, least_idle_ns))
            return true;
        const double lasted = length_ == 0 ? 0 : since(points_.front().began, course_.time_of_rise);
        if (present.commands < most_commands_of_warm_up && idle > std::max(4 * lasted, least_idle_ns))
            return true;

        const double lull =
            lasted >= long_growth_ns ? pause_share_of_long_growth * number(course_.commands_at_rise) : 0;
        return since(course_.commands_at_rise, present.commands) >
                   longest_usual(pauses) + least_pause + lull &&
               idle > 1.5 * usual_idle;
    }

    bool fills_ever_more_slowly() const {
        return length_ >= least_stretches &&
               gain_in_last_half() < least_steadiness * gain_in_second_quarter();
    }

    /// Over the latest stretches that are enough to tell, since the load may have changed.
    double per_second() const {
        constexpr double enough_ns = 250e6;
        if (length_ == 0) return 0;
        const std::size_t half = length_ / 2;
        const bool is_even =
            is_calm() && std::all_of(points_.begin() + static_cast<std::ptrdiff_t>(half), points_.end() - 1,
                                     [](const Point& point) { return point.rises > 0; });
        std::size_t first = is_even ? length_ - 1 : half;
        while (first > half && (rises_from(first) < many_rises ||
                                since(points_[first].began, course_.time_of_rise) < enough_ns))
            --first;
        if (!is_calm()) {
            const std::size_t last = length_ * 3 / 4;
            first = length_ / 4;
            return 1e9 * (kept_[last] - kept_[first]) /
                   std::max(since(points_[first].began, points_[last].began), 1.0);
        }
        return 1e9 * (kept_[length_] - kept_[first]) /
               std::max(since(points_[first].began, course_.time_of_rise), 1.0);
    }

private:
    struct Point {
        double floor = 0;
        double peak = 0;
        std::uint64_t rises = 0;
        double longest_pause = 0;
        protocol::Time began = 0;
    };

    bool is_count() const { return measure_ == Census::objects; }
    std::span<const Point> from(std::size_t first) const { return std::span{points_}.subspan(first); }
    double gain_in_last_half() const { return kept_[length_] - kept_[length_ / 2]; }
    double gain_in_second_quarter() const { return kept_[length_ / 2] - kept_[length_ / 4]; }

    /// The deepest fall since the first quarter, which may have held a start's spike.
    double swing() const {
        double deepest = 0;
        for (std::size_t place = length_ / 4; place < length_; ++place)
            deepest = std::max(deepest, points_[place].peak - kept_[place + 1]);
        return deepest;
    }
    bool is_calm() const { return gain_in_last_half() >= 4 * swing(); }

    /// The stretches whose peaks are clearly above all since the first eighth.
    std::vector<std::size_t> steps() const {
        const double least = gain_in_last_half() / number(2 * length_);
        std::vector<std::size_t> places;
        double height = points_[(length_ / 8) - 1].floor;
        for (std::size_t place = length_ / 8; place < length_; ++place) {
            if (points_[place].peak > height + least) places.push_back(place);
            height = points_[place].peak < height / 2 ? points_[place].peak
                                                      : std::max(height, points_[place].peak);
        }
        return places;
    }

    bool rises_steadily() const {
        const double gain = gain_in_last_half();
        const double gain_before = gain_in_second_quarter();
        const double level = kept_[length_];
        const std::vector<std::size_t> places = steps();
        if (gain <= 0 || places.size() < 3) return false;

        // Chance heights of a full cache keep it from stalling, but they are small.
        std::vector<double> pauses;
        for (std::size_t i = 1; i < places.size(); ++i) pauses.push_back(number(places[i] - places[i - 1]));
        if (number(length_ - 1 - places.back()) > longest_usual(pauses) + 1) return false;

        const auto late_steps =
            std::ranges::count_if(places, [&](std::size_t at) { return at >= length_ / 2; });
        if (rises_from(length_ / 2) >= many_rises && late_steps >= 4 &&
            longest_usual(pauses) < number(length_) / 4)
            return gain >= least_steadiness * gain_before && is_enough(gain) &&
                   (gain >= steadiness_of_line * gain_before || keeps_pace() || follows_power());
        // A few large steps. A pool that meets ever rarer peaks of load takes small ones.
        return 4 * gain_before >= gain && gain >= 0.3 * level && gain >= 0.9 * gain_before && is_enough(gain);
    }

    bool keeps_pace() const {
        const std::size_t first = length_ / 16;
        const std::size_t half = length_ / 2;
        return gain_in_last_half() / number(length_ - half) >=
               least_pace * (kept_[half] - kept_[first]) / number(half - first);
    }

    /// A root slows down too, but has no bound. A cache falls behind any power of the work.
    bool follows_power() const {
        const std::size_t last = length_ - 1;  // Its stretch is not over.
        const std::size_t half = last / 2;
        const double gain = kept_[last] - kept_[half];
        if (kept_[half] <= 0) return false;
        const double power = std::log(kept_[last] / kept_[half]) / std::log(number(last) / number(half));
        for (std::size_t place = length_ / 8; place < last; ++place) {
            const double expected = kept_[last] * std::pow(number(place) / number(last), power);
            if (std::abs(kept_[place] - expected) > 1 + (gain / 25)) return false;
        }
        return true;
    }

    bool is_enough(double gain) const {
        return is_count() ? kept_[length_] >= least_objects && gain >= least_objects / 4 : gain >= 256;
    }

    /// For batches and busy windows that leave some behind: floors and peaks rise from each slice to the
    /// next.
    bool rises_in_slices(std::size_t slices) const {
        std::vector<double> floors;
        std::vector<double> peaks;
        for (std::size_t slice = 0; slice < slices; ++slice) {
            const std::size_t first = length_ * slice / slices;
            const auto part = from(first).first((length_ * (slice + 1) / slices) - first);
            floors.push_back(std::ranges::min(part, {}, &Point::floor).floor);
            peaks.push_back(std::ranges::max(part, {}, &Point::peak).peak);
        }
        // The last slice may end before its batch is full.
        if (std::adjacent_find(floors.begin() + 1, floors.end(), std::greater_equal{}) != floors.end() ||
            std::adjacent_find(peaks.begin() + 1, peaks.end() - 1, std::greater_equal{}) != peaks.end() - 1)
            return false;
        const double early = floors[slices / 2] - floors[slices / 4];
        const double late = floors.back() - floors[(slices / 2) + (slices / 4) - 1];
        return late >= 0.4 * early && early >= 0.4 * late && is_enough(early + late);
    }

    /// Whether the level falls far at once, as when a batch ends, and not as a chance walk does.
    bool has_batches() const {
        int falls = 0;
        for (std::size_t place = length_ / 4; place + 1 < length_; ++place) {
            const double next = points_[place + 1].floor;
            if (next < points_[place].floor && points_[place].peak - next >= 0.7 * swing()) ++falls;
        }
        return falls >= 3;
    }

    bool rises_under_its_swings() const {
        return rises_in_slices(8) || (is_count() && has_batches() && rises_in_slices(4));
    }

    const Population& population_;
    const Census::Course& course_;
    Census::Measure measure_;
    std::size_t length_ = 0;
    std::vector<Point> points_;
    /// For each stretch, the level that it has never since fallen below; and then the latest level.
    std::vector<double> kept_;
};

}  // namespace

Population Population::copy_of(const Census& census) {
    Population copy;
    // The process may have died amid a change.
    for (int tries = 0; tries < 100; ++tries) {
        const std::uint32_t version = census.version;
        copy = {census.spells, census.rises_amid_work, census.course, census.stretches};
        std::atomic_thread_fence(std::memory_order_acquire);
        if (version % 2 == 0 && census.version == version) return copy;
        std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
    return {};
}

std::optional<Growth> growth_of(const Population& population, const Present& present) {
    const Series objects(population, Census::objects);
    const Series bytes(population, Census::bytes);
    const auto& [count, size] = population.course;

    // A buffer that is being replaced by a larger one is gone for a moment.
    const bool is_being_replaced = !present.has_exited && count.live + 1 == count.after_creation;
    const bool were_released = 2 * count.live < count.after_creation && !is_being_replaced;
    if (were_released != present.has_exited) return std::nullopt;
    const bool is_short = population.spells < least_spells;
    if (is_short &&
        population.rises_amid_work < (present.has_exited ? least_rises_of_short_run : least_rises))
        return std::nullopt;

    const bool objects_grow = objects.grows(present);
    // The bytes of a few objects rise with their number, which has been judged.
    const bool bytes_grow =
        !objects_grow && bytes.rises_from(0) > 2 * objects.rises_from(0) && bytes.grows(present);
    if (!objects_grow && !bytes_grow) return std::nullopt;
    const auto level =
        present.has_exited || is_being_replaced ? &Census::Course::after_creation : &Census::Course::live;
    return Growth{count.*level, size.*level, objects_grow ? objects.per_second() : 0,
                  std::max(bytes.per_second(), 0.0), is_short};
}

bool has_levelled_off(const Population& population, const Present& present) {
    const Series objects(population, Census::objects);
    return objects.has_stalled(present) || objects.fills_ever_more_slowly();
}

}  // namespace cleat::report
