#pragma once

#include <cleat/buffer.hpp>
#include <cleat/future.hpp>
#include <cleat/host_data.hpp>

#include <cstdint>

namespace cleat {

/// What cleat has moved by itself for an array and all of its slices. Commands of yours are not counted.
struct array_statistics {
    std::uint64_t bytes_to_devices = 0;
    std::uint64_t bytes_to_host = 0;
    /// Between two places on one device.
    std::uint64_t bytes_within_devices = 0;
    /// How often a device has given up a part of it to make room.
    std::uint64_t evictions = 0;
};

namespace detail {
struct array_slice;
using array_handle = handle<array_slice>;

std::shared_ptr<array_slice> create_array(std::size_t count, std::size_t element_size, site);
std::shared_ptr<array_slice> slice_array(const array_handle&, std::size_t offset, std::size_t count, site);
std::size_t size_of_array(const array_handle&, site);
array_statistics statistics_of_array(const array_handle&, site);
void write_array(const array_handle&, const host_data&, site);
/// `data` is filled in before `ready` ends.
void write_array_when_ready(const array_handle&, const event& ready, std::shared_ptr<const host_data> data,
                            site);
void read_array(const array_handle&, const host_data&, site);
event download_array(const array_handle&, const host_data&, site);
event write_array_back(const array_handle&, site);
void require_count(std::size_t given, std::size_t needed, site where);

/// Fills in `data` from a future's value, which must have `count` elements.
template <moved_container Container>
event take_when_ready(const future<Container>& source, std::size_t count, std::shared_ptr<host_data> data,
                      site where) {
    return attach(source, trigger::at_once, where,
                  [into = std::move(data), count, where](const event& ended) {
                      Container values = event_cast<future<Container>>(ended).get(where);
                      require_count(values.size(), count, where);
                      *into = host_source(std::move(values));
                  });
}
}  // namespace detail

/// Elements that belong to no device, or a slice of them. Any queue of any context takes it where it takes
/// a buffer, and cleat moves what that device lacks.
///
///     cleat::array<float> data{std::move(values)};
///     on_gpu.run(scale_on_gpu, n, data, 2.0f);
///     on_cpu.run(scale_on_cpu, 8, data.slice(0, 8), 3.0f);  // moves eight elements
///     values = data.download().get();
///
/// Uses take effect in the order given, on whatever device or the host. It may outlive any context, and be
/// larger than any device. Threads may share it.
template <class T>
class array : public detail::array_handle {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T> && !std::is_same_v<T, bool>,
                  "an array holds plain data other than bool");
    using site = detail::site;

public:
    using value_type = T;

    array() = default;
    /// All bytes are 0. That takes no memory, anywhere, until they are used. A count of 0 is fine.
    explicit array(std::size_t count, site where = site::current()) {
        state_of(*this) = detail::create_array(count, sizeof(T), where);
    }
    /// Takes over a moved vector or host_array, and copies any other range.
    template <detail::host_range_of<T> Range>
    explicit array(Range&& values, site where = site::current()) : array(std::size(values), where) {
        write(std::forward<Range>(values), 0, where);
    }

    std::size_t size(site where = site::current()) const { return detail::size_of_array(*this, where); }

    /// Some of the same elements. Slices may start anywhere and overlap, and making one asks no driver.
    array slice(std::size_t offset, std::size_t count, site where = site::current()) const {
        return detail::wrap<array>(detail::slice_array(*this, offset, count, where));
    }

    /// Replaces elements from the host, and never waits. It takes or copies as the constructor does.
    template <detail::host_range_of<T> Range>
    void write(Range&& values, std::size_t offset = 0, site where = site::current()) const {
        const array part = slice(offset, std::size(values), where);
        detail::write_array(part, detail::host_source(std::forward<Range>(values)), where);
    }

    /// Takes its place in the order now. Readers wait for the future, and fail if it does, or if its value
    /// has another size.
    template <detail::moved_container Container>
        requires detail::host_range_of<Container, T>
    void write(const future<Container>& source, site where = site::current()) const {
        const auto data = std::make_shared<detail::host_data>();
        detail::write_array_when_ready(*this, detail::take_when_ready(source, size(where), data, where), data,
                                       where);
    }

    /// Blocks until `into` is filled.
    template <detail::host_range_of<T> Range>
    void read(Range&& into, std::size_t offset = 0, site where = site::current()) const {
        const array part = slice(offset, std::size(into), where);
        detail::read_array(part, detail::host_target(std::forward<Range>(into)), where);
    }

    /// The elements as they are after all uses so far. It does not block.
    [[nodiscard]] future<std::vector<T>> download(site where = site::current()) const {
        return detail::event_cast<future<std::vector<T>>>(detail::download_array(
            *this, detail::host_source(detail::host_vector<T>(size(where), where)), where));
    }

    /// Copies to the host what only a device has. Once that has ended, losing the device loses none of it.
    event write_back(site where = site::current()) const { return detail::write_array_back(*this, where); }

    array_statistics statistics(site where = site::current()) const {
        return detail::statistics_of_array(*this, where);
    }
};

template <detail::host_range Range>
array(Range&&) -> array<detail::element_t<Range>>;

/// What a host step or a scheduler's job does with an array. Made by reads(), writes() or updates().
class array_use {
protected:
    array_use(detail::array_handle object, detail::mode use) : object_(std::move(object)), use_(use) {}

private:
    friend const detail::array_handle& array_of(const array_use& self) { return self.object_; }
    friend detail::mode mode_of(const array_use& self) { return self.use_; }

    detail::array_handle object_;
    detail::mode use_;
};

namespace detail {
/// An array_use that knows which span a host step gets for it.
template <class T, mode Use>
struct typed_array_use : array_use {
    using span = std::span<std::conditional_t<Use == mode::read, const T, T>>;

    typed_array_use(const array<T>& object, site caller) : array_use(object, Use), where(caller) {}
    std::size_t size() const { return size_of_array(array_of(*this), where); }

    site where;
};
}  // namespace detail

template <class T>
detail::typed_array_use<T, detail::mode::read> reads(const array<T>& object,
                                                     detail::site where = detail::site::current()) {
    return {object, where};
}

template <class T>
detail::typed_array_use<T, detail::mode::write> writes(const array<T>& object,
                                                       detail::site where = detail::site::current()) {
    return {object, where};
}

template <class T>
detail::typed_array_use<T, detail::mode::update> updates(const array<T>& object,
                                                         detail::site where = detail::site::current()) {
    return {object, where};
}

}  // namespace cleat
