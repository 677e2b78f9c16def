#include "platform/modules.hpp"

#include <dlfcn.h>

#include <atomic>
#include <cstring>
#include <filesystem>
#include <span>
#include "platform/cpu.hpp"

namespace cleat::platform {
namespace {

std::string build_id_in(const char* notes, std::size_t size) {
    const auto padded = [](std::size_t length) { return (length + 3) & ~std::size_t{3}; };
    for (std::size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(notes + at);
        const std::size_t description = at + sizeof note + padded(note.n_namesz);
        at = description + padded(note.n_descsz);
        if (note.n_type == NT_GNU_BUILD_ID && at <= size) return {notes + description, note.n_descsz};
    }
    return {};
}

}  // namespace

const link_map* module_at(const void* address) {
    dl_find_object found;
    return _dl_find_object(const_cast<void*>(address), &found) == 0 ? found.dlfo_link_map : nullptr;
}

Dlsym system_dlsym() {
    static constinit std::atomic<Dlsym> found = nullptr;
    if (!found.load(std::memory_order_relaxed))
        found = reinterpret_cast<Dlsym>(dlvsym(RTLD_NEXT, "dlsym", dlsym_version));
    return found.load(std::memory_order_relaxed);
}

void* real_dlsym(void* handle, const char* name) {
    void* found = system_dlsym()(handle, name);
    // No tail call, or dlsym would search from the caller's module.
    asm volatile("" : "+r"(found));
    return found;
}

bool is_in_checker(const void* address) {
    return module_at(address) == module_at(reinterpret_cast<const void*>(&is_in_checker));
}

bool looks_like_loader(const link_map& module) {
    const std::string_view path = module.l_name;
    return path.substr(path.rfind('/') + 1).starts_with("libOpenCL");
}

std::string path_of(const link_map& module) {
    std::error_code ignored;
    const auto path = std::filesystem::canonical(*module.l_name ? module.l_name : "/proc/self/exe", ignored);
    return path.empty() ? module.l_name : path.string();
}

std::string build_id_at(const void* address) {
    dl_find_object found;
    if (_dl_find_object(const_cast<void*>(address), &found) != 0) return {};
    const auto* start = static_cast<const char*>(found.dlfo_map_start);
    if (std::memcmp(start, ELFMAG, SELFMAG) != 0) return {};

    const auto& header = *reinterpret_cast<const ElfW(Ehdr)*>(start);
    // Tools that edit a module may move its headers out of the first page.
    if (header.e_phoff + (header.e_phnum * sizeof(ElfW(Phdr))) > 4096) return {};
    for (const auto& segment :
         std::span{reinterpret_cast<const ElfW(Phdr)*>(start + header.e_phoff), header.e_phnum}) {
        if (segment.p_type != PT_NOTE) continue;
        const auto* notes = reinterpret_cast<const char*>(found.dlfo_link_map->l_addr + segment.p_vaddr);
        if (std::string id = build_id_in(notes, segment.p_filesz); !id.empty()) return id;
    }
    return {};
}

}  // namespace cleat::platform
