// The host side of a transfer is any contiguous range. How it is passed says who keeps it alive:
//
//     queue.write(buffer, std::move(vector));          // or a host_array: cleat owns it; does not block
//     queue.write(buffer, vector);                     // or any span or array: blocks until copied
//     queue.write(buffer, borrow_until_done(vector));  // returns at once; yours to keep alive
#pragma once

#include <cleat/data_type.hpp>
#include <cleat/error.hpp>
#include <cleat/host_array.hpp>

#include <exception>
#include <memory>
#include <new>
#include <span>
#include <type_traits>
#include <vector>

namespace cleat {

namespace detail {
template <class T>
struct borrowed : std::span<T> {};

template <class Range>
using pointee_t = std::remove_pointer_t<decltype(std::data(std::declval<Range&>()))>;

template <class Range>
using element_t = std::remove_const_t<pointee_t<Range>>;

template <class Range>
concept host_range =
    std::is_trivially_copyable_v<element_t<Range>> && requires(Range& range) { std::size(range); };

template <class Range, class T>
concept host_range_of = host_range<Range> && std::is_same_v<element_t<Range>, T>;

struct host_data {
    void* address = nullptr;
    std::size_t bytes = 0;
    std::shared_ptr<void> owner{};
    bool blocks = false;
    data_type element{};
};

[[noreturn]] void throw_out_of_host_memory(std::size_t bytes, site where);

/// For a vector whose size is the user's choice.
template <class T>
std::vector<T> host_vector(std::size_t count, site where) {
    try {
        return std::vector<T>(count);
    } catch (const std::bad_alloc&) {
        throw_out_of_host_memory(count * sizeof(T), where);
    }
}

template <class Range>
inline constexpr bool is_borrowed = std::is_same_v<std::remove_cvref_t<Range>, borrowed<pointee_t<Range>>>;

template <class Range>
inline constexpr bool is_moved_container = false;
template <class T, class Allocator>
inline constexpr bool is_moved_container<std::vector<T, Allocator>> = true;
template <class T>
inline constexpr bool is_moved_container<host_array<T>> = true;

template <class Range>
concept moved_container = host_range<Range> && is_moved_container<Range>;

/// Takes a container for a transfer, and puts it back if the transfer is refused.
template <class Container>
class taken_container : public host_data {
public:
    explicit taken_container(Container& source) : source_(source) {
        auto taken = std::make_shared<Container>(std::move(source));
        address = taken->data();
        bytes = taken->size() * sizeof(element_t<Container>);
        owner = std::move(taken);
        element = describe<element_t<Container>>();
    }
    taken_container(const taken_container&) = delete;
    taken_container& operator=(const taken_container&) = delete;
    ~taken_container() {
        if (std::uncaught_exceptions() <= exceptions_ || owner.use_count() != 1) return;
        // Unlike reading the count, lowering it comes after all that the former owners did.
        std::shared_ptr<void>{owner}.reset();
        source_ = std::move(*static_cast<Container*>(owner.get()));
    }

private:
    Container& source_;
    int exceptions_ = std::uncaught_exceptions();
};

template <class Range>
auto host_source(Range&& range) {
    using element = element_t<Range>;
    if constexpr (is_moved_container<Range>) {
        return taken_container<Range>{range};
    } else {
        return host_data{const_cast<element*>(std::data(range)), std::size(range) * sizeof(element), nullptr,
                         !is_borrowed<Range>, describe<element>()};
    }
}

template <class Range>
host_data host_target(Range&& range) {
    static_assert(!std::is_const_v<pointee_t<Range>>, "cannot read into const memory");
    static_assert(!is_moved_container<Range>, "the data would be lost with the temporary; use download()");
    return host_source(std::forward<Range>(range));
}
}  // namespace detail

/// Makes a transfer of the caller's memory asynchronous. Until its event has ended, the memory must
/// stay alive and unchanged, and the target of a read must not be looked at.
template <detail::host_range Range>
detail::borrowed<detail::pointee_t<Range>> borrow_until_done(Range& range) {
    return {{std::data(range), std::size(range)}};
}

template <class T, std::size_t Size>
detail::borrowed<T> borrow_until_done(std::span<T, Size> range) {
    return {range};
}

}  // namespace cleat
