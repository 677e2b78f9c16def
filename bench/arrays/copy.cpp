// A copy of 64 MiB between two contexts, beside every route that the C API offers.
#include <cstring>
#include <numeric>

#include "contest.hpp"

namespace {

class copy_contest {
public:
    copy_contest(const cleat::device& source, const cleat::device& target) : from_(source), to_(target) {
        std::iota(values_.begin(), values_.end(), 0);
        from_.queue.write(from_.data, values_);
    }

    variant ours() {
        return timed("cleat", [this] { to_.queue.copy(from_.data, to_.data).wait(); });
    }

    std::vector<variant> routes() {
        std::vector<variant> all{timed("through plain memory", [this] { through(plain_.data(), bytes); }),
                                 timed("source mapped", [this] { map_source(); }),
                                 timed("target mapped", [this] { map_target(); }),
                                 timed("both mapped", [this] { map_both(); })};
        for (side* owner : {&from_, &to_}) {
            for (const std::size_t piece : {bytes, bytes / 16}) {
                all.push_back(timed(std::string("through the ") + (owner == &to_ ? "target" : "source") +
                                        "'s pinned memory" + (piece < bytes ? ", in pieces" : ""),
                                    [this, owner, piece] { through(owner->pinned.data(), piece); }));
            }
        }
        return all;
    }

private:
    static constexpr std::size_t bytes = std::size_t{64} << 20, count = bytes / sizeof(int);

    struct side {
        explicit side(const cleat::device& device) : ctx(device) {}

        void* map(cl_map_flags flags) const {
            cl_int status = CL_SUCCESS;
            void* address =
                clEnqueueMapBuffer(raw, memory, CL_TRUE, flags, 0, bytes, 0, nullptr, nullptr, &status);
            require_success(status);
            return address;
        }
        void unmap(void* address) const {
            require_success(clEnqueueUnmapMemObject(raw, memory, address, 0, nullptr, nullptr));
            require_success(clFinish(raw));
        }

        cleat::context ctx;
        cleat::queue queue{ctx}, for_raw{ctx};
        cleat::buffer<int> data{ctx, count};
        cleat::host_array<int> pinned{ctx, count};
        cl_command_queue raw = for_raw.native();
        cl_mem memory = data.native();
    };

    variant timed(std::string name, const std::function<void()>& copy) {
        return {std::move(name), [this, copy] {
                    to_.queue.fill(to_.data, -1);
                    cleat::when_all(from_.queue.mark(), to_.queue.mark()).wait();
                    const seconds time = time_of(copy);
                    to_.queue.read(to_.data, plain_);
                    require_right(plain_ == values_);
                    return time;
                }};
    }

    /// Each piece is written while the next is read.
    void through(void* host, std::size_t piece) const {
        auto* const start = static_cast<std::byte*>(host);
        std::vector<cl_event> reads(bytes / piece);
        for (std::size_t at = 0; at < bytes; at += piece) {
            require_success(clEnqueueReadBuffer(from_.raw, from_.memory, CL_FALSE, at, piece, start + at, 0,
                                                nullptr, &reads[at / piece]));
            require_success(clFlush(from_.raw));
        }
        cl_event written = nullptr;
        for (std::size_t at = 0; at < bytes; at += piece) {
            wait_and_release(reads[at / piece]);
            require_success(clEnqueueWriteBuffer(to_.raw, to_.memory, CL_FALSE, at, piece, start + at, 0,
                                                 nullptr, at + piece == bytes ? &written : nullptr));
            require_success(clFlush(to_.raw));
        }
        wait_and_release(written);
    }

    void map_source() const {
        void* const source = from_.map(CL_MAP_READ);
        require_success(
            clEnqueueWriteBuffer(to_.raw, to_.memory, CL_TRUE, 0, bytes, source, 0, nullptr, nullptr));
        require_success(clFinish(to_.raw));
        from_.unmap(source);
    }

    void map_target() const {
        void* const target = to_.map(CL_MAP_WRITE_INVALIDATE_REGION);
        require_success(
            clEnqueueReadBuffer(from_.raw, from_.memory, CL_TRUE, 0, bytes, target, 0, nullptr, nullptr));
        to_.unmap(target);
    }

    void map_both() const {
        void* const source = from_.map(CL_MAP_READ);
        void* const target = to_.map(CL_MAP_WRITE_INVALIDATE_REGION);
        std::memcpy(target, source, bytes);
        to_.unmap(target);
        from_.unmap(source);
    }

    side from_, to_;
    std::vector<int> values_ = std::vector<int>(count), plain_ = values_;
};

}  // namespace

void compare_copies(const settings& given) {
    for (const std::size_t source : {0, 1}) {
        copy_contest contest{given.devices[source], given.devices[1 - source]};
        compare(given, source == 0 ? "copy, first to second" : "copy, second to first", contest.ours(),
                {{"the C API's best", contest.routes()}});
    }
}
