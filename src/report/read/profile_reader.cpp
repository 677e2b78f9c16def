#include "report/read/profile_reader.hpp"

#include <map>

#include "report/read/collect.hpp"

namespace cleat::report {
namespace {

// The program may have written over its journal.
template <class Enum>
std::string word_for(Enum value, std::span<const std::string_view> words) {
    return std::string(words[std::min(static_cast<std::size_t>(value), words.size() - 1)]);
}

}  // namespace

std::optional<Profile> read_profile(JournalReader& journal, Symbolizer& symbolizer) {
    if (journal.time_sums().empty()) return std::nullopt;
    Profile profile;
    std::map<protocol::Id, Profile::Device> devices;
    for (const protocol::Id id : journal.time_sums()) {
        const auto* raw = journal.record<protocol::TimeSum>(id);
        if (!raw) continue;
        const Profile::Sum sum{raw->count, raw->bytes, raw->timed_count, raw->timed_bytes,
                               static_cast<double>(raw->time) / 1e9};
        const auto site = [&] { return read_site(journal, protocol::Role::called, raw->site, symbolizer); };
        switch (raw->of) {
            using enum protocol::TimeSum::Of;
            case running: devices[id] = {.name = journal.text(raw->name), .running = sum}; break;
            case in_driver:
                devices[raw->device].driver_seconds = sum.seconds;
                devices[raw->device].denied_times = sum.count;
                break;
            case idle:
                devices[raw->device].idle.push_back({word_for(raw->cause, idle_cause_words), site(), sum});
                break;
            case kernel:
                // A native kernel or a command buffer goes by its call.
                profile.kernels.push_back({raw->site != 0 ? site().call : journal.text(raw->name), {}, sum});
                break;
            case transfer:
                profile.transfers.push_back({word_for(raw->direction, direction_words), site(), sum});
                break;
            case wait: profile.waits.push_back({"", site(), sum}); break;
            case build: profile.builds.push_back({"", site(), sum}); break;
        }
    }
    for (auto& [id, device] : devices) {
        if (device.running.count > 0) profile.devices.push_back(std::move(device));
    }
    return profile;
}

}  // namespace cleat::report
