// Where a run's time went, as plain data. Times are in seconds.
#pragma once

#include <array>
#include <string_view>

#include "protocol/profile.hpp"
#include "report/data/site.hpp"

namespace cleat::report {

struct Profile {
    /// Commands or calls that are counted together.
    struct Sum {
        Sum& operator+=(const Sum& more) {
            count += more.count;
            bytes += more.bytes;
            timed_count += more.timed_count;
            timed_bytes += more.timed_bytes;
            seconds += more.seconds;
            return *this;
        }
        /// 0 if it is unknown.
        double bytes_per_second() const {
            return seconds > 0 ? static_cast<double>(timed_bytes) / seconds : 0;
        }

        std::uint64_t count = 0;
        std::uint64_t bytes = 0;
        std::uint64_t timed_count = 0;  ///< Those that `seconds` covers.
        std::uint64_t timed_bytes = 0;
        double seconds = 0;
    };

    /// `name` is a kernel's, a transfer's direction or a cause of idleness. A kernel has no site.
    struct Row {
        std::string name;
        Site site;
        Sum sum;
    };
    using Rows = std::vector<Row>;

    struct Device {
        double busy_seconds() const { return running.seconds + driver_seconds; }
        double idle_seconds() const {
            double seconds = 0;
            for (const Row& row : idle) seconds += row.sum.seconds;
            return seconds;
        }

        std::string name;
        std::uint64_t processes = 1;
        Sum running;
        double driver_seconds = 0;  ///< The driver had a command that nothing held back.
        Rows idle;
        std::uint64_t denied_times = 0;  ///< Commands that the driver gave no times or takes no event for.
    };

    std::vector<Device> devices;
    Rows kernels;
    Rows transfers;
    Rows builds;
    Rows waits;  ///< The host's blocking calls, whether or not they left a device idle.
};

template <class Visit>
void for_each_site(Profile& profile, const Visit& visit) {
    std::vector<Profile::Rows*> tables{&profile.transfers, &profile.builds, &profile.waits};
    for (Profile::Device& device : profile.devices) tables.push_back(&device.idle);
    for (Profile::Rows* rows : tables) {
        for (Profile::Row& row : *rows) visit(row.site);
    }
}

/// In the order of their enumerations.
inline constexpr std::array<std::string_view, 6> idle_cause_words{
    "host-computing", "blocking-call", "unflushed-queue", "build", "other-queue", "user-event"};
inline constexpr std::array<std::string_view, 6> direction_words{"upload", "download", "copy",
                                                                 "fill",   "map",      "unmap"};

}  // namespace cleat::report
