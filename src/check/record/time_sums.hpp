#pragma once

#include <tsl/robin_map.h>

#include "check/model/types.hpp"
#include "protocol/profile.hpp"
#include "protocol/writer.hpp"

namespace cleat::rules {

/// Finds the journal's record for each sum of a profile.
class TimeSums {
public:
    struct Key {
        protocol::TimeSum::Of of{};
        protocol::IdleCause cause{};
        protocol::Direction direction{};
        protocol::Id device = 0;
        model::SiteId site = 0;
        model::NameId name = 0;
    };

    explicit TimeSums(protocol::Writer& journal) : journal_{journal} {}

    protocol::TimeSum& of(const Key& key) {
        protocol::Id& id =
            known_[model::mix({static_cast<std::uint64_t>(key.of), static_cast<std::uint64_t>(key.cause),
                               static_cast<std::uint64_t>(key.direction), key.device, key.site, key.name})];
        if (id == 0) id = append(key);
        return at(id);
    }

    /// A sum of its own, even where another has the same key.
    protocol::Id append(const Key& key) {
        return journal_.append<protocol::TimeSum>({}, [&](protocol::TimeSum& record) {
            record.of = key.of;
            record.cause = key.cause;
            record.direction = key.direction;
            record.device = key.device;
            record.site = key.site;
            record.name = key.name;
        });
    }

    protocol::TimeSum& at(protocol::Id id) { return id != 0 ? journal_.at<protocol::TimeSum>(id) : spare_; }

private:
    protocol::Writer& journal_;
    tsl::robin_map<std::uint64_t, protocol::Id> known_;
    protocol::TimeSum spare_{};  ///< For when the journal is full.
};

}  // namespace cleat::rules
