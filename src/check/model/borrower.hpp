#pragma once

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

    /// Brings the model up to date, and ends every loan.
    virtual void give_back() = 0;
    /// Whether it has made this event, which is still held and which the model doesn't know yet.
    virtual bool holds_event(Handle handle) = 0;
    /// An event that it saw made and released, later than the object with this serial number.
    virtual Ref<Event> released_event(Handle handle, std::uint64_t newer_than) = 0;
};

/// What can be lent.
struct Lendable {
    void take_back() const {
        if (borrower) borrower->give_back();
    }

    Borrower* borrower = nullptr;
};

}  // namespace cleat::model
