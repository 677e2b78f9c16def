#include "protocol/writer.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <new>

namespace cleat::protocol {
namespace {

constexpr std::uint64_t growth = 64 << 10;
static_assert(sizeof(Header) < growth);

void* map_new_file(const char* directory) {
    // Growing a file past this limit would kill the program.
    rlimit limit{};
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < capacity) return MAP_FAILED;

    std::string path = std::string{directory} + "/" + std::to_string(getpid()) + "-XXXXXX";
    const int file = mkostemp(path.data(), O_CLOEXEC);
    if (file < 0) return MAP_FAILED;
    void* memory = MAP_FAILED;
    if (ftruncate(file, capacity) == 0 && posix_fallocate(file, 0, growth) == 0) {
        memory = mmap(nullptr, capacity, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    }
    close(file);
    return memory;
}

}  // namespace

Writer::Writer(const char* directory) {
    void* memory = directory ? map_new_file(directory) : MAP_FAILED;
    if (memory == MAP_FAILED) {
        memory = mmap(nullptr, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                      -1, 0);
    }
    if (memory == MAP_FAILED) throw std::bad_alloc{};
    madvise(memory, capacity, MADV_DONTDUMP);
    // Read-ahead over a sparse file costs milliseconds.
    madvise(memory, capacity, MADV_RANDOM);
    base_ = static_cast<char*>(memory);
    backed_ = growth;

    std::array<char, 4096> program{};
    const auto length = std::max<ssize_t>(readlink("/proc/self/exe", program.data(), program.size()), 0);
    header().pid = getpid();
    header().used = sizeof(Header);
    header().program = text({program.data(), static_cast<std::size_t>(length)});
    header().magic.store(journal_magic, std::memory_order_release);
}

Writer::~Writer() { munmap(base_, capacity); }

Id Writer::text(std::string_view text) {
    if (text.empty()) return 0;
    if (const auto known = texts_.find(text); known != texts_.end()) return known->second;
    const Id id = append<Text>(std::span{text}, [&](Text& record) { record.length = text.size(); });
    if (id != 0) texts_.emplace(text_at(id), id);
    return id;
}

std::string_view Writer::text_at(Id id) const {
    if (id == 0) return {};
    return {base_ + id + sizeof(Text), at<Text>(id).length};
}

std::span<const Frame> Writer::frames_at(Id site) const {
    if (site == 0) return {};
    return {&at<Frame>(site + sizeof(Site)), at<Site>(site).depth};
}

Id Writer::reserve(Kind kind, std::size_t fixed_size, std::span<const std::byte> trailer) {
    const std::uint64_t start = header().used;
    const std::uint64_t size = (fixed_size + trailer.size() + 7) & ~std::uint64_t{7};
    if (start + size > capacity || !back_with_space(start + size)) {
        ++header().lost;
        return 0;
    }
    at<Record>(static_cast<Id>(start)) = {kind, static_cast<std::uint32_t>(size)};
    std::ranges::copy(trailer, reinterpret_cast<std::byte*>(base_ + start + fixed_size));
    return static_cast<Id>(start);
}

bool Writer::back_with_space(std::uint64_t end) {
    for (; backed_ < end; backed_ += growth) {
        // On a full disk this fails, where a plain store would raise SIGBUS. Old kernels don't know it.
        if (madvise(base_ + backed_, growth, MADV_POPULATE_WRITE) != 0 && errno != EINVAL) return false;
    }
    return true;
}

}  // namespace cleat::protocol
