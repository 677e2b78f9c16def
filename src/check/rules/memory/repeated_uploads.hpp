#pragma once

#include <algorithm>
#include <map>

#include "check/rules/rule.hpp"

namespace cleat::rules {

/// repeated-upload.
///
/// Hashing a large source takes about as long as sending it. So each upload is compared by samples, and now
/// and then whole; if the samples turn out to have missed a change, what they counted is taken back.
class RepeatedUploads : public Rule {
public:
    explicit RepeatedUploads(const Context& context)
        : Rule{context}, is_on_{!context.options.no_upload_hashes} {}

    void on(const Placed& e) {
        if (is_on_ && (follows_any_ || e.command.request.kind == Request::Kind::transfer)) take(e);
    }

    /// The launch is placed before anything else uses its memory.
    static SkipUntil may_skip(const Repeat& /*repeat*/) { return SkipUntil::for_ever(); }

    void on(const SightLost& /*event*/) { is_on_ = false; }

private:
    static constexpr std::uint64_t least_bytes = 256;
    static constexpr std::uint64_t least_streak = 4;
    static constexpr std::uint64_t least_repeats = 8;
    static constexpr std::uint64_t always_whole = 16;  ///< The first repeats.
    static constexpr std::uint64_t longest_unverified = 256;
    static constexpr std::size_t most_ranges = 1024;
    static constexpr std::uint32_t longest_rest = 255;

    /// The latest upload to one range of a buffer.
    struct Upload {
        Region target;
        std::optional<std::uint64_t> digest;  ///< None if the range may hold something else by now.
        std::uint64_t whole_hash = 0;
        std::uint64_t streak = 0;      ///< Repeats in a row.
        std::uint64_t verified = 0;    ///< Of those, the ones up to the latest whole comparison.
        std::uint64_t next_whole = 0;  ///< The repeat at which the next pair of them begins.
        bool samples_miss = false;     ///< They have missed a change, so only whole comparisons count.
        SiteId first_site = 0;
        std::uint32_t misses = 0;  ///< In a row.
        std::uint32_t rest = 0;    ///< Uploads to pass over, since this range's mostly differ.
        SmallVector<Tally, 1> unverified;
    };
    struct Contents {
        std::map<std::uint64_t, Upload> by_begin;  ///< Their extents do not overlap.
    };
    struct Waste {
        std::uint64_t repeats = 0;
        std::uint64_t bytes = 0;
        RetractableFinding finding;
    };

    static std::uint64_t size_of(const Region& region) {
        return region.row_bytes * region.rows * region.slices;
    }

    [[gnu::noinline]] void take(const Placed& e) {
        const auto& accesses = e.command.accesses;
        if (is_plain_upload(e.command)) return compare(e, accesses[0], accesses[1].region);
        for (const Access& access : accesses) {
            auto* contents = access.storage ? access.storage->notes.find<Contents>() : nullptr;
            // A native kernel gets plain pointers.
            if (!contents || (!writes(access.mode) && e.command.request.kind != Request::Kind::native))
                continue;
            const auto [first, last] = overlapping(*contents, access.region.extent());
            for (auto upload = first; upload != last; ++upload) upload->second.digest.reset();
        }
    }

    /// Whether it sends bytes that are final now to memory that only commands can change.
    bool is_plain_upload(const Command& command) {
        if (command.request.kind != Request::Kind::transfer || command.accesses.size() != 2) return false;
        const Access& target = command.accesses[0];
        const Access& source = command.accesses[1];
        if (!target.object || target.object->type != Type::memory || target.mode != Mode::write ||
            source.object || !target.storage || size_of(source.region) < least_bytes)
            return false;
        const Range bytes = source.region.extent();
        const Range block = host_.heap_block_at(bytes.begin);
        return target.storage->host_memory.empty() && target.storage->mappings.open_count() == 0 &&
               !model_.has_blind_spot && (block.empty() || bytes.end <= block.end) &&
               !command.position.blocked() && !source.storage->history.has_pending_writer(source.region) &&
               !model_.host_backings.backs_unmapped_object(bytes);
    }

    using Place = std::map<std::uint64_t, Upload>::iterator;
    static std::pair<Place, Place> overlapping(Contents& contents, Range range) {
        auto first = contents.by_begin.lower_bound(range.begin);
        if (first != contents.by_begin.begin() && std::prev(first)->second.target.extent().overlaps(range))
            --first;
        return {first, contents.by_begin.lower_bound(range.end)};
    }

    Upload& upload_to(const Access& target) {
        follows_any_ = true;
        auto& contents = target.storage->notes.of<Contents>();
        const auto [first, last] = overlapping(contents, target.region.extent());
        if (first != last && first->second.target == target.region) return first->second;
        contents.by_begin.erase(first, last);
        if (contents.by_begin.size() == most_ranges) contents.by_begin.erase(contents.by_begin.begin());
        return contents.by_begin[target.region.begin] = {target.region};
    }

    std::uint64_t hash_whole(const Region& source) {
        std::uint64_t hash = 0;
        source.for_each_row([&](Range row) {
            for (std::uint64_t at = row.begin; at < row.end; at += Host::most_bytes_hashed_whole) {
                const Range piece{at, std::min(row.end, at + Host::most_bytes_hashed_whole)};
                hash = mix({hash, host_.digest(Region::of(piece), true).value_or(0)});
            }
        });
        return hash;
    }

    void compare(const Placed& e, const Access& target, const Region& source) {
        Upload& upload = upload_to(target);
        if (upload.rest > 0) {
            --upload.rest;
            return;
        }
        const auto digest = host_.digest(source, true);
        const bool seems_equal = digest && std::exchange(upload.digest, digest) == digest;
        if (!seems_equal || !is_equal(upload, source)) return miss(upload, e.caller.site);

        ++upload.streak;
        if (upload.streak < least_streak) return;
        upload.misses = 0;
        const std::uint64_t repeats = upload.streak == least_streak ? least_streak : 1;
        Waste& waste = by_site_[e.caller.site];
        waste.repeats += repeats;
        waste.bytes += repeats * size_of(source);
        if (upload.verified < upload.streak) note_unverified(upload, e.caller.site);
        if (!waste.finding && waste.repeats >= least_repeats) waste.finding = report(e, upload, target);
        restate(waste);
    }

    /// For an upload whose digest is that of the one before.
    bool is_equal(Upload& upload, const Region& source) {
        const std::uint64_t repeat = upload.streak + 1;
        if (size_of(source) > Host::most_bytes_hashed_whole) {
            const bool is_sampled = repeat > always_whole && !upload.samples_miss;
            if (is_sampled && repeat < upload.next_whole) return true;
            const std::uint64_t hash = hash_whole(source);
            if (std::exchange(upload.whole_hash, hash) != hash && (repeat > 1 || upload.samples_miss)) {
                take_back(upload, size_of(source));
                upload.samples_miss = true;
                // Whole hashes are dear.
                upload.misses += 4;
                return false;
            }
            // Two in a row, at uneven distances, so that no periodic change keeps in step with them.
            if (is_sampled && repeat == upload.next_whole) return true;
            const std::uint64_t spread = std::clamp<std::uint64_t>(repeat / 4, 1, longest_unverified);
            upload.next_whole = repeat + 1 + (mix({repeat, hash}) % spread);
        }
        upload.verified = repeat;
        upload.unverified.clear();
        return true;
    }

    static void miss(Upload& upload, SiteId site) {
        upload.streak = upload.verified = 0;
        upload.unverified.clear();
        upload.first_site = site;
        constexpr std::uint32_t misses_without_rest = 4;
        if (++upload.misses <= misses_without_rest) return;
        // Only two uploads in a row can be compared.
        if (upload.misses % 2 == 0) return;
        upload.rest = std::min(upload.misses - misses_without_rest, longest_rest);
        upload.digest.reset();
    }

    static void note_unverified(Upload& upload, SiteId site) {
        const auto known = std::ranges::find(upload.unverified, site, &Tally::site);
        ++(known != upload.unverified.end() ? *known : upload.unverified.emplace_back(Tally{site})).times;
    }

    void take_back(const Upload& upload, std::uint64_t size) {
        for (const auto [site, times] : upload.unverified) {
            Waste& waste = by_site_[site];
            waste.repeats -= times;
            waste.bytes -= times * size;
            restate(waste);
        }
    }

    static void restate(const Waste& waste) {
        waste.finding.restate(waste.repeats >= least_repeats ? waste.repeats : 0, waste.bytes);
    }

    RetractableFinding report(const Placed& e, const Upload& upload, const Access& target) {
        Draft draft{Fault::repeated_upload, {{Role::enqueued, e.caller.site}}, "upload"};
        if (upload.first_site != e.caller.site)
            draft.parts.push_back({Role::enqueued, upload.first_site, "sent them first"});
        draft.parts.push_back(Findings::creation(*target.object));
        draft.tentative = true;
        return findings_.report(draft);
    }

    bool is_on_;
    bool follows_any_ = false;
    tsl::robin_map<SiteId, Waste, Scatter> by_site_;
};

}  // namespace cleat::rules
