#include "platform/references.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <span>

#include "platform/cpu.hpp"
#include "platform/modules.hpp"
#include "platform/region.hpp"

namespace cleat::platform {
namespace {

struct Search {
    bool (*is_wanted)(const char*);
    std::size_t modules_to_skip = 0;
    std::vector<Reference> found;
};

void search_module(const dl_phdr_info& module, Search& search) {
    const ElfW(Dyn)* dynamic = nullptr;
    Range read_only;
    for (const auto& segment : std::span{module.dlpi_phdr, module.dlpi_phnum}) {
        const std::uint64_t start = module.dlpi_addr + segment.p_vaddr;
        const std::uint64_t page = getpagesize();
        if (segment.p_type == PT_DYNAMIC) dynamic = reinterpret_cast<const ElfW(Dyn)*>(start);
        if (segment.p_type == PT_GNU_RELRO)
            read_only = {start / page * page, (start + segment.p_memsz) / page * page};
    }
    // Another thread may still be relocating the module; it is not found until that is done.
    if (!dynamic || !module_at(dynamic) || is_in_checker(dynamic)) return;
    const auto value_of = [&](ElfW(Sxword) tag) -> std::uint64_t {
        const ElfW(Dyn)* entry = dynamic;
        while (entry->d_tag != DT_NULL && entry->d_tag != tag) ++entry;
        return entry->d_tag == tag ? entry->d_un.d_val : 0;
    };
    const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(value_of(DT_SYMTAB));
    const auto* names = reinterpret_cast<const char*>(value_of(DT_STRTAB));
    // The kernel's own module keeps offsets here, and refers to nothing.
    if (address_of(symbols) < module.dlpi_addr) return;

    const auto search_table = [&](ElfW(Sxword) start, ElfW(Sxword) size, std::size_t without_symbol) {
        const std::span table{reinterpret_cast<const ElfW(Rela)*>(value_of(start)),
                              value_of(size) / sizeof(ElfW(Rela))};
        for (const ElfW(Rela) & entry : table.subspan(std::min(without_symbol, table.size()))) {
            const ElfW(Sym)& symbol = symbols[ELF64_R_SYM(entry.r_info)];
            if (!search.is_wanted(names + symbol.st_name)) continue;
            const std::uint32_t type = ELF64_R_TYPE(entry.r_info);
            const std::uint64_t slot = module.dlpi_addr + entry.r_offset;
            using enum Reference::Use;
            const Reference::Use use = type == call_relocation ? call : address;
            search.found.push_back({.module = module.dlpi_name,
                                    .name = names + symbol.st_name,
                                    .use = type == copy_relocation ? copy : use,
                                    .is_weak = ELF64_ST_BIND(symbol.st_info) == STB_WEAK,
                                    .is_to_function = ELF64_ST_TYPE(symbol.st_info) == STT_FUNC,
                                    .slot = reinterpret_cast<void**>(slot),
                                    .is_read_only = read_only.contains(slot)});
        }
    };
    search_table(DT_RELA, DT_RELASZ, value_of(DT_RELACOUNT));
    search_table(DT_JMPREL, DT_PLTRELSZ, 0);
}

// Runs for the first module, under the linker's lock, which also covers `seen`. New modules are the last.
int search_new_modules(dl_phdr_info* first, std::size_t /*size*/, void* state) {
    static constinit std::uint64_t seen = 0;
    if (first->dlpi_adds == seen) return 1;
    std::size_t loaded = 0;
    dl_iterate_phdr(
        [](dl_phdr_info*, std::size_t, void* count) { return ++*static_cast<std::size_t*>(count), 0; },
        &loaded);
    static_cast<Search*>(state)->modules_to_skip =
        loaded - std::min<std::size_t>(loaded, first->dlpi_adds - seen);
    seen = first->dlpi_adds;
    const auto visit = [](dl_phdr_info* module, std::size_t, void* pointer) {
        auto& search = *static_cast<Search*>(pointer);
        if (search.modules_to_skip == 0) {
            search_module(*module, search);
        } else {
            --search.modules_to_skip;
        }
        return 0;
    };
    dl_iterate_phdr(visit, state);
    return 1;
}

}  // namespace

std::vector<Reference> new_references(bool (*is_wanted)(const char* name)) {
    Search search{is_wanted};
    dl_iterate_phdr(search_new_modules, &search);
    return std::move(search.found);
}

void* definition_for(const Reference& reference) {
    if (void* global = real_dlsym(RTLD_NEXT, reference.name.c_str())) return global;
    void* module =
        reference.module.empty() ? nullptr : dlopen(reference.module.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (!module) return nullptr;
    void* local = real_dlsym(module, reference.name.c_str());
    dlclose(module);
    return is_in_checker(local) ? nullptr : local;
}

bool is_variable(const void* definition) {
    Dl_info info{};
    void* symbol = nullptr;
    return dladdr1(definition, &info, &symbol, RTLD_DL_SYMENT) != 0 && symbol &&
           ELF64_ST_TYPE(static_cast<const ElfW(Sym)*>(symbol)->st_info) == STT_OBJECT;
}

void rebind(const Reference& reference, void* definition) {
    const auto protect = [&](int rights) {
        const std::uint64_t page = address_of(reference.slot) / getpagesize() * getpagesize();
        return !reference.is_read_only || mprotect(reinterpret_cast<void*>(page), 1, rights) == 0;
    };
    if (!protect(PROT_READ | PROT_WRITE)) return;
    *reference.slot = reference.use == Reference::Use::copy ? *static_cast<void**>(definition) : definition;
    protect(PROT_READ);
}

}  // namespace cleat::platform
