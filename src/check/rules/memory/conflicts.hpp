#pragma once

#include "check/model/command.hpp"

namespace cleat::rules {

using namespace model;

/// Whether two unordered commands are taken to use the same bytes by right.
inline bool may_share(const Storage& storage, Mode a, Mode b) {
    if (storage.kernels_may_share) return is_guess(a) && is_guess(b);
    // Most likely both only read.
    return is_guess(a) && is_guess(b) && a != Mode::may_write && b != Mode::may_write;
}

/// Visits each access of the command with each pending command that it would race with from this position.
template <class Visit>
void for_each_conflict(const Command& command, const Position& position, Visit visit) {
    const auto check = [&](const Access& access) {
        for (const Conflict& conflict :
             access.storage->history.conflicts(access.region, access.mode, position)) {
            if (!may_share(*access.storage, access.mode, conflict.mode)) visit(access, conflict);
        }
    };
    for (const Access& access : command.accesses) {
        if (!access.storage) continue;
        check(access);
        if (access.storage->allocation) check(access.in_allocation());
    }
}

}  // namespace cleat::rules
