#include "protocol/writer.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <new>

namespace cleat::protocol {
namespace {

constexpr std::uint64_t growth = 64 << 10;
static_assert(sizeof(Header) < growth);

std::uint64_t largest_file() {
    // Growing a file past this limit would kill the program.
    rlimit limit{};
    getrlimit(RLIMIT_FSIZE, &limit);
    return std::min<std::uint64_t>(limit.rlim_cur, largest_capacity) / growth * growth;
}

// Under `ulimit -v`, the program needs the room more.
std::uint64_t largest_mapping() {
    rlimit limit{};
    getrlimit(RLIMIT_AS, &limit);
    return std::min<std::uint64_t>(limit.rlim_cur / 64, largest_capacity) / growth * growth;
}

std::string cannot(std::string_view action) {
    return "it could not " + std::string(action) + ": " + std::strerror(errno);
}

}  // namespace

Writer::Writer() {
    if (!map(-1).empty()) throw std::bad_alloc{};
    write_header();
}

Writer::Writer(const MailboxAddress& mailbox) {
    const int file = memfd_create(journal_name, MFD_CLOEXEC);
    const std::string failure = file < 0 ? cannot("make its journal") : map(file);
    if (failure.empty()) write_header();
    is_delivered_ = post(mailbox, failure.empty() ? file : -1, failure);
    if (file >= 0) close(file);
    if (failure.empty()) return;
    if (!map(-1).empty()) throw std::bad_alloc{};
    write_header();
}

Writer::~Writer() { munmap(base_, capacity_); }

std::string Writer::map(int file) {
    const bool is_shared = file >= 0;
    capacity_ = is_shared ? std::min(largest_file(), largest_mapping()) : largest_mapping();
    if (capacity_ == 0) return "its limit on file size (ulimit -f) leaves no room for a journal";
    if (is_shared && ftruncate(file, static_cast<off_t>(capacity_)) != 0) return cannot("make its journal");
    void* memory = mmap(nullptr, capacity_, PROT_READ | PROT_WRITE,
                        is_shared ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, file, 0);
    if (memory == MAP_FAILED) return cannot("map its journal");
    madvise(memory, capacity_, MADV_DONTDUMP);
    base_ = static_cast<char*>(memory);
    return "";
}

void Writer::write_header() {
    backed_ = growth;
    std::array<char, 4096> program{};
    const auto length = std::max<ssize_t>(readlink("/proc/self/exe", program.data(), program.size()), 0);
    header().magic = journal_magic;
    header().pid = getpid();
    header().used = sizeof(Header);
    header().program = text({program.data(), static_cast<std::size_t>(length)});
}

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
    if (start + size > capacity_ || !back_with_space(start + size)) {
        ++header().lost;
        return 0;
    }
    at<Record>(static_cast<Id>(start)) = {kind, static_cast<std::uint32_t>(size)};
    std::ranges::copy(trailer, reinterpret_cast<std::byte*>(base_ + start + fixed_size));
    return static_cast<Id>(start);
}

bool Writer::back_with_space(std::uint64_t end) {
    for (; backed_ < end; backed_ += growth) {
        // Without memory this fails, where a plain store would raise SIGBUS. Old kernels don't know it.
        if (madvise(base_ + backed_, growth, MADV_POPULATE_WRITE) != 0 && errno != EINVAL) return false;
    }
    return true;
}

}  // namespace cleat::protocol
