// How rules emit findings.
#pragma once

#include <tsl/robin_map.h>

#include <functional>
#include <string>

#include "check/model/host.hpp"
#include "check/model/objects/objects.hpp"
#include "protocol/writer.hpp"

namespace cleat::rules {

using namespace model;
using protocol::Announce;
using protocol::Fault;
using protocol::Holds;
using protocol::Role;

struct Part {
    Role role{};
    SiteId site = 0;
    std::string label;
    std::uint32_t times = 0;
    std::uint64_t object = 0;
    std::uint64_t command = 0;
};

struct Draft {
    Fault fault{};
    std::vector<Part> parts;  ///< The headline first.
    std::string subject;
    std::array<std::int64_t, 3> numbers{};
    std::string detail;
    Holds holds = Holds::always;
    Announce announce = Announce::never;
    bool tentative = false;  ///< The rule may withdraw it.
    /// In place of the fault's own texts, if set.
    std::string note;
    std::string fix;
    bool repaired = false;
};

/// An occurrence of a finding that a rule may yet take back. Empty by default.
class RetractableFinding {
public:
    RetractableFinding() = default;
    RetractableFinding(protocol::Finding* record, Host& host) : record_{record}, host_{&host} {}

    explicit operator bool() const { return record_ != nullptr; }

    /// Takes the occurrence back, if there is one, and becomes empty.
    void withdraw(std::uint64_t count = 1);
    bool operator==(const RetractableFinding& other) const { return record_ == other.record_; }
    /// Counts the occurrence again, from a copy made before it was withdrawn.
    void reinstate() const {
        if (record_) ++record_->count;
    }
    /// For a finding that counts objects, not occurrences.
    void restate(std::uint64_t count, std::uint64_t bytes) const;

private:
    protocol::Finding* record_ = nullptr;
    Host* host_ = nullptr;
};

/// Writes findings to the journal as they arise. Equal ones share a record.
class Findings {
public:
    Findings(protocol::Writer& journal, Host& host) : journal_{journal}, host_{host} {}

    [[gnu::cold]] RetractableFinding report(const Draft& draft, std::uint64_t count = 1,
                                            std::uint64_t bytes = 0);

    [[gnu::cold]] RetractableFinding report_repair(Draft draft, std::uint64_t count = 1) {
        draft.repaired = true;
        return report(draft, count);
    }

    /// A command, labelled with its kernel and queue after `what`.
    [[gnu::cold]] Part command(Role role, const Point& point, std::string_view what = {}) const;
    static Part creation(const Object& object) {
        return {Role::created, object.created, {}, 0, object.serial};
    }
    static Part creation(const Storage& storage) {
        return {Role::created, storage.created, {}, 0, storage.serial};
    }
    static Part creation(const UserEventState& user_event) {
        return {Role::user_event_created, user_event.created, {}, 0, user_event.serial};
    }
    /// Adds the object's releases (the latest first), its retains and its creation.
    static void add_history(Draft& draft, const Object& object);

    /// Says that a finding accounts for this command and those before it never finishing.
    void explain_unfinished(const Position& command);
    bool explains_unfinished(const Point& command) const;

    std::string kernel_noun(NameId name) const;
    protocol::Writer& journal() const { return journal_; }

    /// Called for each occurrence of a finding that is certain to count.
    std::function<void(Fault)> on_certain;

private:
    protocol::Id append(const Draft& draft);

    protocol::Writer& journal_;
    Host& host_;
    tsl::robin_map<std::uint64_t, protocol::Id> known_;
    tsl::robin_map<std::uint64_t, Seq, Scatter> explained_;  ///< By the chain's rank.
};

/// "a buffer", "an image".
std::string with_article(std::string_view noun);

}  // namespace cleat::rules
