#include "check/entry/deletes.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "check/process/allocator.hpp"
#include "platform/modules.hpp"

namespace cleat::intercept {
namespace {

/// Of an object or an array, each with or without a size and an alignment.
constexpr std::array<std::string_view, 8> delete_names{"_ZdlPv",
                                                       "_ZdaPv",
                                                       "_ZdlPvm",
                                                       "_ZdaPvm",
                                                       "_ZdlPvSt11align_val_t",
                                                       "_ZdaPvSt11align_val_t",
                                                       "_ZdlPvmSt11align_val_t",
                                                       "_ZdaPvmSt11align_val_t"};

/// A callee ignores the words that it has no parameters for.
using Delete = void (*)(void*, std::size_t, std::size_t) noexcept;
constinit std::array<std::atomic<Delete>, delete_names.size()> allocators_deletes{};

template <std::size_t form>
void checked_delete(void* block, std::size_t second, std::size_t third) noexcept {
    block_is_deleted(block, __builtin_dwarf_cfa());
    // The caller's plain read of its rebound slot orders nothing, so the value may still be on its way.
    Delete own = nullptr;
    while (!own) own = allocators_deletes[form].load(std::memory_order_acquire);
    own(block, second, third);
}

constexpr auto checked_deletes = []<std::size_t... Forms>(std::index_sequence<Forms...>) {
    return std::array<Delete, sizeof...(Forms)>{&checked_delete<Forms>...};
}(std::make_index_sequence<delete_names.size()>{});

}  // namespace

bool is_allocators_delete(const char* name) {
    return name[0] == '_' && name[1] == 'Z' && name[2] == 'd' && allocator_with_own_delete() &&
           std::ranges::count(delete_names, name) > 0;
}

void intercept_delete(const platform::Reference& reference) {
    void* const definition = platform::real_dlsym(RTLD_DEFAULT, reference.name.c_str());
    const void* const allocator = allocator_with_own_delete();
    const bool is_unbound = reference.use == platform::Reference::Use::call &&
                            platform::module_at(*reference.slot) == platform::module_at(reference.slot);
    if (platform::module_at(definition) != allocator || platform::module_at(reference.slot) == allocator ||
        (*reference.slot != definition && !is_unbound))
        return;
    const std::size_t form = std::ranges::find(delete_names, reference.name) - delete_names.begin();
    allocators_deletes[form] = reinterpret_cast<Delete>(definition);
    platform::rebind(reference, reinterpret_cast<void*>(checked_deletes[form]));
}

}  // namespace cleat::intercept
