// One launch as plain data, for the proofs and the findings about it.
#pragma once

#include <boost/icl/interval_set.hpp>

#include <memory>

#include "check/model/records.hpp"
#include "protocol/twin.hpp"

namespace cleat::kernels {

struct Geometry {
    std::uint32_t dimensions = 1;
    std::array<std::uint64_t, 3> global{1, 1, 1};
    /// 0 where the driver chooses.
    std::array<std::uint64_t, 3> local{};
    std::array<std::uint64_t, 3> offset{};

    bool operator==(const Geometry&) const = default;
};

/// The bytes of a buffer that commands have written. A traced launch's are known only when its trace is read.
struct Written {
    struct ByLaunch {
        bool is_known = false;
        boost::icl::interval_set<std::uint64_t> bytes;
    };

    boost::icl::interval_set<std::uint64_t> bytes;
    std::vector<std::shared_ptr<ByLaunch>> launches;
    std::uint64_t size = 0;

    /// Whether any of the range may have been written, or all of it.
    bool may_cover(std::uint64_t begin, std::uint64_t end, bool all) const {
        const auto range = boost::icl::interval<std::uint64_t>::right_open(begin, end);
        boost::icl::interval_set<std::uint64_t> found = bytes & range;
        for (const auto& launch : launches) {
            if (!launch->is_known) return true;
            found += launch->bytes & range;
        }
        return all ? boost::icl::contains(found, range) : !found.empty();
    }
};

struct Argument {
    std::uint64_t size = 0;     ///< As given to clSetKernelArg.
    std::uint64_t integer = 0;  ///< Its first bytes.
    twin::Bounds bounds{};
    bool is_null = false;
    bool is_aligned = true;
    /// Of a buffer or an allocation. Parts of one share the storage, and `start` is the pointer's offset in
    /// it.
    model::SiteId created = 0;
    std::uint64_t serial = 0;
    std::uint64_t storage = 0;
    std::uint64_t start = 0;
    /// For a traced launch on a buffer that may have unwritten parts: its state before, and what the launch
    /// adds.
    std::optional<Written> written;
    std::shared_ptr<Written::ByLaunch> writes;
};

struct Launch {
    model::SiteId site = 0;
    Geometry geometry;
    std::vector<Argument> arguments;
    /// For a traced launch: an id in dimension 0, less the offset, whose group is in the sample too.
    std::uint32_t edge = 0;
};

}  // namespace cleat::kernels
