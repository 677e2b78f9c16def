#pragma once

#include <optional>

#include "check/model/types.hpp"

namespace cleat::model {

struct Event;

/// A thread that works on some objects without the model's lock, so that the model is behind on them.
/// Whoever needs such an object first takes it back.
class Borrower {
public:
    Borrower() = default;
    Borrower(const Borrower&) = delete;
    Borrower& operator=(const Borrower&) = delete;
    virtual ~Borrower() = default;

    /// Brings the model up to date, and borrows nothing any more.
    virtual void write_back() = 0;
    /// Whether it has made this event, which is still held and which the model doesn't know yet.
    virtual bool holds_event(Handle handle) = 0;
    /// If it saw an event with this handle made and released: the newest object's serial number at that time.
    virtual std::optional<std::uint64_t> saw_released(Handle handle) = 0;
    /// That event, or null if it has been forgotten since.
    virtual Ref<Event> released_event(Handle handle) = 0;
};

/// What can be lent.
struct Lendable {
    void write_back() const {
        if (borrower) borrower->write_back();
    }

    Borrower* borrower = nullptr;
};

}  // namespace cleat::model
