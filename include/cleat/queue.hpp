#pragma once

#include <cleat/foreign.hpp>
#include <cleat/future.hpp>
#include <cleat/gate.hpp>
#include <cleat/host_data.hpp>
#include <cleat/kernel.hpp>
#include <cleat/mapping.hpp>

#include <array>

namespace cleat {

namespace detail {
struct queue_view;

/// A buffer or an array, with its type of element.
template <class Object>
concept buffer_or_array = std::derived_from<Object, array<typename Object::value_type>> ||
                          std::derived_from<Object, buffer<typename Object::value_type>>;

/// The two sides of a copy with an array.
template <class Source, class Target>
concept array_copy = buffer_or_array<Source> && buffer_or_array<Target> &&
                     std::same_as<typename Source::value_type, typename Target::value_type> &&
                     (std::derived_from<Source, array_handle> || std::derived_from<Target, array_handle>);

/// Elements of either. It borrows the handle.
struct copy_side {
    copy_side(const memory_handle& object, std::size_t first) : memory(&object), offset(first) {}
    copy_side(const array_handle& object, std::size_t first) : elements(&object), offset(first) {}

    const memory_handle* memory = nullptr;
    const array_handle* elements = nullptr;
    std::size_t offset;
};

void require_equal_sizes(std::size_t source, std::size_t target, site where);
}  // namespace detail

struct queue_options {
    /// Lets event::profile() give times.
    bool profiling = false;
    /// With more unfinished commands than this in the driver, giving another sleeps until half are done.
    std::size_t backlog = 4096;
};

/// Runs commands in the order given. Across queues, a command waits for exactly those earlier ones that
/// write what it uses, or read what it writes.
///
///     cleat::queue copy{ctx}, compute{ctx};
///     auto data = copy.upload(std::move(values));
///     compute.run(scale, data.size(), data, 2.0f);
///     values = copy.download(data).get();
///
/// A command that is refused throws and changes nothing. One that fails later fails its event and those
/// that read its output. One of zero length does nothing. Offsets and counts are in elements, and
/// host_data.hpp says which transfers block. Threads may share a queue.
class queue : public detail::handle<detail::queue_view> {
    using site = detail::site;

public:
    queue() = default;
    explicit queue(const context& owner, queue_options options = {}, site where = site::current());
    /// Works in an existing queue. An out-of-order one runs cleat's commands in order.
    queue(const context& owner, owned<cl_command_queue> native, site where = site::current());

    /// Launches a kernel over `n`, `{w, h}`, `{w, h, d}` or a range, at no cost for an event.
    template <class... Parameters, class... Arguments>
    void run(const kernel<Parameters...>& function, const detail::located_range& items,
             const Arguments&... arguments) const {
        if constexpr (detail::launch_check<Parameters...>::template accepts<Arguments...>()) {
            bind_and_launch(function, items, false, arguments...);
        }
    }

    /// As run(), with an event for the launch.
    template <class... Parameters, class... Arguments>
    [[nodiscard]] event submit(const kernel<Parameters...>& function, const detail::located_range& items,
                               const Arguments&... arguments) const {
        if constexpr (detail::launch_check<Parameters...>::template accepts<Arguments...>()) {
            return bind_and_launch(function, items, true, arguments...);
        } else {
            return {};
        }
    }

    /// A buffer with undefined contents from the heap. Any queue of the context may use it, but this one
    /// should be first: it may be memory that this queue's earlier commands are still using.
    template <class T>
    [[nodiscard]] buffer<T> alloc(std::size_t count, site where = site::current()) const {
        return detail::wrap<buffer<T>>(allocate(count, sizeof(T), where));
    }

    /// The same for an image.
    [[nodiscard]] image alloc_image(cl_image_format format, extent size, site where = site::current()) const;

    /// A new buffer with these contents. It does not wait for the queue, and has copied a named range when it
    /// returns. Large uploads overlap the queue's other commands.
    template <detail::host_range Range>
    [[nodiscard]] buffer<detail::element_t<Range>> upload(Range&& data, site where = site::current()) const {
        using element = detail::element_t<Range>;
        return detail::wrap<buffer<element>>(
            upload_buffer(detail::host_source(std::forward<Range>(data)), sizeof(element), where));
    }

    /// A new buffer of `count` elements, written from a future as by write().
    template <detail::moved_container Container>
    [[nodiscard]] buffer<detail::element_t<Container>> upload(const future<Container>& source,
                                                              std::size_t count,
                                                              site where = site::current()) const {
        auto target = alloc<detail::element_t<Container>>(count, where);
        write(target, source, where);
        return target;
    }

    /// Large downloads overlap the queue's later commands.
    template <class T>
    [[nodiscard]] future<std::vector<T>> download(const buffer<T>& source,
                                                  site where = site::current()) const {
        return download(source, detail::host_vector<T>(source.size(where), where), where);
    }

    /// `count` elements, from `offset` on.
    template <class T>
    [[nodiscard]] future<std::vector<T>> download(const buffer<T>& source, std::size_t offset,
                                                  std::size_t count, site where = site::current()) const {
        detail::require_within(source, offset, count, where);
        return detail::event_cast<future<std::vector<T>>>(
            download_part(source, offset, detail::host_source(detail::host_vector<T>(count, where)), where));
    }

    template <class T>
    [[nodiscard]] future<T> download_element(const buffer<T>& source, std::size_t index,
                                             site where = site::current()) const {
        const auto value = std::make_shared<T>();
        return detail::event_cast<future<T>>(
            download_part(source, index, {value.get(), sizeof(T), value}, where));
    }

    /// Takes a vector or a host_array of the buffer's size, and gives it back filled.
    template <class T, detail::moved_container Container>
        requires detail::host_range_of<Container, T>
    [[nodiscard]] future<Container> download(const buffer<T>& source, Container&& into,
                                             site where = site::current()) const {
        return detail::event_cast<future<Container>>(
            download_buffer(source, detail::host_source(std::forward<Container>(into)), where));
    }

    template <class T, detail::host_range_of<T> Range>
    event write(const buffer<T>& target, Range&& data, std::size_t offset = 0,
                site where = site::current()) const {
        return write_buffer(target, offset, detail::host_source(std::forward<Range>(data)), where);
    }

    /// Takes its place in the order now, and sends the future's value when that has come. It fails if the
    /// future does, or if the value has another size than the buffer.
    template <class T, detail::moved_container Container>
        requires detail::host_range_of<Container, T>
    event write(const buffer<T>& target, const future<Container>& source,
                site where = site::current()) const {
        const auto data = std::make_shared<host_data>();
        return write_when_ready(target, detail::take_when_ready(source, target.size(where), data, where),
                                data, where);
    }

    template <class T, detail::host_range_of<T> Range>
    event read(const buffer<T>& source, Range&& into, std::size_t offset = 0,
               site where = site::current()) const {
        return read_buffer(source, offset, detail::host_target(std::forward<Range>(into)), where);
    }

    /// The two must have the same size. They may belong to two different contexts, here and in every other
    /// copy(). Neither then has to be this queue's.
    template <class T>
    event copy(const buffer<T>& source, const buffer<T>& target, site where = site::current()) const {
        return copy_whole_buffer(source, target, where);
    }

    template <class T>
    event copy(const buffer<T>& source, std::size_t source_offset, const buffer<T>& target,
               std::size_t target_offset, std::size_t count, site where = site::current()) const {
        return copy_buffer(source, source_offset, target, target_offset, count, where);
    }

    template <class T>
    event fill(const buffer<T>& target, const std::type_identity_t<T>& value,
               site where = site::current()) const {
        return fill_buffer(target, &value, 0, target.size(where), where);
    }

    template <class T>
    event fill(const buffer<T>& target, const std::type_identity_t<T>& value, std::size_t offset,
               std::size_t count, site where = site::current()) const {
        return fill_buffer(target, &value, offset, count, where);
    }

    // Arrays. What is written is then on this queue's device. What is read comes from wherever it is.

    /// Starts to bring what this queue's device lacks, so that a later command need not wait for it.
    void prefetch(const detail::array_handle& source, site where = site::current()) const;

    template <class T>
    [[nodiscard]] future<std::vector<T>> download(const array<T>& source,
                                                  site where = site::current()) const {
        return download(source, detail::host_vector<T>(source.size(where), where), where);
    }

    template <class T>
    [[nodiscard]] future<std::vector<T>> download(const array<T>& source, std::size_t offset,
                                                  std::size_t count, site where = site::current()) const {
        return download(source.slice(offset, count, where), where);
    }

    template <class T>
    [[nodiscard]] future<T> download_element(const array<T>& source, std::size_t index,
                                             site where = site::current()) const {
        const auto value = std::make_shared<T>();
        return detail::event_cast<future<T>>(
            read_array(source.slice(index, 1, where), {value.get(), sizeof(T), value}, where));
    }

    template <class T, detail::moved_container Container>
        requires detail::host_range_of<Container, T>
    [[nodiscard]] future<Container> download(const array<T>& source, Container&& into,
                                             site where = site::current()) const {
        detail::require_equal_sizes(source.size(where), into.size(), where);
        return detail::event_cast<future<Container>>(
            read_array(source, detail::host_source(std::forward<Container>(into)), where));
    }

    template <class T, detail::host_range_of<T> Range>
    event read(const array<T>& source, Range&& into, std::size_t offset = 0,
               site where = site::current()) const {
        const array<T> part = source.slice(offset, std::size(into), where);
        return read_array(part, detail::host_target(std::forward<Range>(into)), where);
    }

    template <class T, detail::host_range_of<T> Range>
    event write(const array<T>& target, Range&& data, std::size_t offset = 0,
                site where = site::current()) const {
        const array<T> part = target.slice(offset, std::size(data), where);
        return write_array(part, detail::host_source(std::forward<Range>(data)), where);
    }

    template <class T, detail::moved_container Container>
        requires detail::host_range_of<Container, T>
    event write(const array<T>& target, const future<Container>& source, site where = site::current()) const {
        const auto data = std::make_shared<host_data>();
        return write_array_when_ready(
            target, detail::take_when_ready(source, target.size(where), data, where), data, where);
    }

    /// Between two arrays, or an array and a buffer of any context.
    template <class Source, class Target>
        requires detail::array_copy<Source, Target>
    event copy(const Source& source, const Target& target, site where = site::current()) const {
        detail::require_equal_sizes(source.size(where), target.size(where), where);
        return copy_array({source, 0}, {target, 0}, source.size(where), where);
    }

    template <class Source, class Target>
        requires detail::array_copy<Source, Target>
    event copy(const Source& source, std::size_t source_offset, const Target& target,
               std::size_t target_offset, std::size_t count, site where = site::current()) const {
        return copy_array({source, source_offset}, {target, target_offset}, count, where);
    }

    template <class T>
    event fill(const array<T>& target, const std::type_identity_t<T>& value,
               site where = site::current()) const {
        return fill_array(target, &value, where);
    }

    template <class T>
    event fill(const array<T>& target, const std::type_identity_t<T>& value, std::size_t offset,
               std::size_t count, site where = site::current()) const {
        return fill_array(target.slice(offset, count, where), &value, where);
    }

    // Rectangles of buffers. The host's rows are packed.

    template <class T, detail::host_range_of<T> Range>
    event write(const buffer<T>& target, Range&& data, const rect& part, site where = site::current()) const {
        return write_rect(target, part, detail::host_source(std::forward<Range>(data)), where);
    }

    template <class T, detail::host_range_of<T> Range>
    event read(const buffer<T>& source, Range&& into, const rect& part, site where = site::current()) const {
        return read_rect(source, part, detail::host_target(std::forward<Range>(into)), where);
    }

    template <class T>
    event copy(const buffer<T>& source, const rect& from, const buffer<T>& target, const rect& to,
               site where = site::current()) const {
        return copy_rect(source, from, target, to, where);
    }

    // Images. The pixels on the other side are packed, as bytes, channels or whole pixels, and must fit
    // exactly.

    template <class T>
    [[nodiscard]] future<std::vector<T>> download(const image& source, site where = site::current()) const {
        const std::size_t count = detail::size_in_bytes(source, where) / sizeof(T);
        return download(source, detail::host_vector<T>(count, where), where);
    }

    template <detail::moved_container Container>
    [[nodiscard]] future<Container> download(const image& source, Container&& into,
                                             site where = site::current()) const {
        return detail::event_cast<future<Container>>(
            download_image(source, detail::host_source(std::forward<Container>(into)), where));
    }

    template <detail::host_range Range>
    event write(const image& target, Range&& pixels, site where = site::current()) const {
        return write(target, std::forward<Range>(pixels), box{{}, target.size(where)}, where);
    }

    template <detail::host_range Range>
    event write(const image& target, Range&& pixels, const box& part, site where = site::current()) const {
        return write_image(target, part, detail::host_source(std::forward<Range>(pixels)), where);
    }

    template <detail::host_range Range>
    event read(const image& source, Range&& into, site where = site::current()) const {
        return read(source, std::forward<Range>(into), box{{}, source.size(where)}, where);
    }

    template <detail::host_range Range>
    event read(const image& source, Range&& into, const box& part, site where = site::current()) const {
        return read_image(source, part, detail::host_target(std::forward<Range>(into)), where);
    }

    event copy(const image& source, const image& target, site where = site::current()) const;
    event copy(const image& source, const box& part, const image& target, position corner,
               site where = site::current()) const;

    template <class T>
    event copy(const image& source, const buffer<T>& target, site where = site::current()) const {
        return copy_image_to_buffer(source, target, detail::describe<T>(), where);
    }

    template <class T>
    event copy(const buffer<T>& source, const image& target, site where = site::current()) const {
        return copy_buffer_to_image(source, detail::describe<T>(), target, where);
    }

    /// `color` is a cl_int4 or cl_uint4 for an image of unnormalized integers, and otherwise a cl_float4.
    template <class Color>
    event fill(const image& target, const Color& color, site where = site::current()) const {
        return fill(target, color, box{{}, target.size(where)}, where);
    }

    template <class Color>
    event fill(const image& target, const Color& color, const box& part, site where = site::current()) const {
        static_assert(sizeof(Color) == sizeof(cl_float4) && detail::describe<Color>().components == 4);
        return fill_image(target, &color, detail::describe<Color>().kind, part, where);
    }

    /// Blocks until the host can read and write the buffer.
    template <class T>
    [[nodiscard]] mapping<T> map(const buffer<T>& target, site where = site::current()) const {
        return detail::wrap<mapping<T>>(map_buffer(target, detail::mode::update, where));
    }

    template <class T>
    [[nodiscard]] mapping<const T> map_read(const buffer<T>& source, site where = site::current()) const {
        return detail::wrap<mapping<const T>>(map_buffer(source, detail::mode::read, where));
    }

    /// Calls `step` on a thread of the context, with a span for each buffer or array, when a kernel with
    /// those arguments would run. Later commands wait for it as for a kernel, and fail if it throws and they
    /// read its output. It does not block, so capture by value or use a scope().
    ///
    ///     queue.run_on_host([](std::span<float> all) { std::ranges::sort(all); }, cleat::updates(data));
    template <class Step, detail::spanned_use... Use>
    event run_on_host(Step step, const Use&... uses) const {
        static_assert(std::is_invocable_v<Step&, typename Use::span...>,
                      "the host step must take a std::span<const T> for each reads(), and a std::span<T> for "
                      "each writes() or updates()");
        const site where = std::get<0>(std::tuple{uses.where..., site::current()});
        auto call = [shared = std::make_shared<Step>(std::move(step)),
                     ... sizes = uses.size()](std::span<void* const> addresses) {
            [[maybe_unused]] auto next = addresses.begin();
            std::apply(*shared, std::tuple<typename Use::span...>{
                                    {static_cast<typename Use::span::pointer>(*next++), sizes}...});
        };
        return call_on_host({uses...}, std::move(call), where);
    }

    /// Lets other code enqueue, in order with the commands that use the same memory. `call` gets the raw
    /// queue and an empty slot for an event, which cleat adopts. It returns nothing, or a status that is
    /// 0 for success. When the queue is held it is called later, on any thread, so capture by value.
    template <std::invocable<cl_command_queue, cl_event*> Call>
    event foreign(const std::vector<memory_use>& uses, Call call, site where = site::current()) const {
        auto with_status = [shared = std::make_shared<Call>(std::move(call))](cl_command_queue raw,
                                                                              cl_event* slot) {
            if constexpr (std::is_void_v<std::invoke_result_t<Call&, cl_command_queue, cl_event*>>) {
                (*shared)(raw, slot);
                return cl_int{CL_SUCCESS};
            } else {
                return static_cast<cl_int>((*shared)(raw, slot));
            }
        };
        return call_foreign(uses, std::move(with_status), where);
    }

    /// The same queue, but commands given through the result also wait for `first`, and fail if it
    /// fails: `compute.after(loaded).run(...)`. The event may be of any kind and any context.
    [[nodiscard]] queue after(const event& first, site where = site::current()) const;

    /// Holds back all later commands until the gate opens.
    [[nodiscard]] gate hold(site where = site::current()) const;

    /// An event for the end of all commands given so far.
    [[nodiscard]] event mark(site where = site::current()) const;

    /// mark().wait()
    void finish(site where = site::current()) const;

    /// Borrowed. What is enqueued on it directly overtakes held commands; prefer foreign().
    cl_command_queue native(site where = site::current()) const;

private:
    using memory_handle = detail::memory_handle;
    using host_data = detail::host_data;

    /// A launch without arrays pays nothing for them.
    template <class... Parameters, class... Arguments>
    event bind_and_launch(const kernel<Parameters...>& function, const detail::located_range& items,
                          bool observed, const Arguments&... arguments) const {
        // One expression, since the arguments may be converted to temporaries.
        return launch_with<(detail::is_array<Arguments> || ...), sizeof...(Arguments)>(
            function, items,
            {detail::bind_argument<Parameters>(detail::resolve(items, arguments),
                                               detail::resolve(items, arguments))...},
            observed);
    }

    template <bool HasArrays, std::size_t Count>
    event launch_with(const detail::untyped_kernel& function, const detail::located_range& items,
                      std::array<detail::argument, Count> arguments, bool observed) const {
        if constexpr (HasArrays) {
            return launch_on_arrays(function, items, arguments, observed);
        } else {
            return launch(function, items, arguments, observed);
        }
    }

    event launch(const detail::untyped_kernel&, const detail::located_range&,
                 std::span<const detail::argument>, bool observed) const;
    event launch_on_arrays(const detail::untyped_kernel&, const detail::located_range&,
                           std::span<detail::argument>, bool observed) const;

    event read_array(const detail::array_handle&, const host_data&, site) const;
    event write_array(const detail::array_handle&, const host_data&, site) const;
    event write_array_when_ready(const detail::array_handle&, const event& ready,
                                 const std::shared_ptr<const host_data>&, site) const;
    event copy_array(detail::copy_side source, detail::copy_side target, std::size_t count, site) const;
    event fill_array(const detail::array_handle&, const void* value, site) const;
    std::shared_ptr<detail::memory_state> allocate(std::size_t count, std::size_t element_size, site) const;
    std::shared_ptr<detail::memory_state> upload_buffer(const host_data&, std::size_t element_size,
                                                        site) const;
    event download_buffer(const memory_handle&, const host_data&, site) const;
    event download_part(const memory_handle&, std::size_t offset, const host_data&, site) const;
    event write_buffer(const memory_handle&, std::size_t offset, const host_data&, site) const;
    event read_buffer(const memory_handle&, std::size_t offset, const host_data&, site) const;
    event copy_whole_buffer(const memory_handle& source, const memory_handle& target, site) const;
    event copy_buffer(const memory_handle& source, std::size_t source_offset, const memory_handle& target,
                      std::size_t target_offset, std::size_t count, site) const;
    event fill_buffer(const memory_handle&, const void* value, std::size_t offset, std::size_t count,
                      site) const;
    event write_rect(const memory_handle&, const rect&, const host_data&, site) const;
    event read_rect(const memory_handle&, const rect&, const host_data&, site) const;
    event copy_rect(const memory_handle& source, const rect&, const memory_handle& target, const rect&,
                    site) const;
    event download_image(const image&, const host_data&, site) const;
    event write_image(const image&, const box&, const host_data&, site) const;
    event read_image(const image&, const box&, const host_data&, site) const;
    event copy_image_to_buffer(const image&, const memory_handle&, const detail::data_type&, site) const;
    event copy_buffer_to_image(const memory_handle&, const detail::data_type&, const image&, site) const;
    event fill_image(const image&, const void* color, detail::data_type::family, const box&, site) const;
    std::shared_ptr<detail::mapping_state> map_buffer(const memory_handle&, detail::mode, site) const;
    event call_on_host(std::vector<detail::step_use>, std::function<void(std::span<void* const>)>,
                       site) const;
    event write_when_ready(const memory_handle&, const event& ready, std::shared_ptr<const host_data>,
                           site) const;
    event call_foreign(const std::vector<memory_use>&, std::function<cl_int(cl_command_queue, cl_event*)>,
                       site) const;
};

}  // namespace cleat
