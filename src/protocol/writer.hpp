#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "protocol/journal.hpp"
#include "protocol/mailbox.hpp"

namespace cleat::protocol {

/// Appends to one process's journal. Not thread-safe. When the journal is full, records are counted
/// as lost, and their ids are 0.
class Writer {
public:
    /// A journal in private memory.
    Writer();
    /// Hands the journal to the command. Where that fails, the command is told why, and the journal is
    /// private.
    explicit Writer(const MailboxAddress& mailbox);
    Writer(const Writer&) = delete;
    Writer& operator=(const Writer&) = delete;
    ~Writer();

    bool is_delivered() const { return is_delivered_; }
    std::uint64_t capacity() const { return capacity_; }
    Header& header() const { return *reinterpret_cast<Header*>(base_); }
    std::string_view used_bytes() const { return {base_, header().used}; }

    /// Equal texts get equal ids; the empty one gets 0.
    Id text(std::string_view text);

    /// Appends a record that `fill` sets up, trailed by `trailer`.
    template <class R, class Item = char, class Fill>
    Id append(std::span<const Item> trailer, Fill&& fill) {
        const Id id = reserve(R::tag, sizeof(R), std::as_bytes(trailer));
        if (id == 0) return 0;
        fill(at<R>(id));
        header().used.store(id + at<R>(id).record.size, std::memory_order_release);
        return id;
    }

    template <class R>
    R& at(Id id) const {
        return *reinterpret_cast<R*>(base_ + id);
    }
    std::string_view text_at(Id id) const;
    std::string_view call_at(Id site) const { return site ? text_at(at<Site>(site).call) : ""; }
    std::span<const Frame> frames_at(Id site) const;

private:
    /// Returns the reason if it cannot. With no `file`, the memory is private.
    std::string map(int file);
    void write_header();
    Id reserve(Kind kind, std::size_t fixed_size, std::span<const std::byte> trailer);
    bool back_with_space(std::uint64_t end);

    char* base_ = nullptr;
    std::uint64_t capacity_ = 0;
    std::uint64_t backed_ = 0;
    bool is_delivered_ = false;
    std::unordered_map<std::string_view, Id> texts_;
};

}  // namespace cleat::protocol
