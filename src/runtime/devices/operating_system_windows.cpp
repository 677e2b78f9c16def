#include "operating_system.hpp"

#include "runtime/programs/paths.hpp"

#include <process.h>
#include <windows.h>

#include <cstdlib>

namespace cleat::detail::operating_system {
namespace {

template <class Function>
Function exported_by(const wchar_t* module, const char* name) {
    const HMODULE loaded = GetModuleHandleW(module);
    const FARPROC found = loaded ? GetProcAddress(loaded, name) : nullptr;
    return reinterpret_cast<Function>(reinterpret_cast<void (*)()>(found));
}

}  // namespace

std::string default_cache_directory() {
    if (const wchar_t* chosen = _wgetenv(L"CLEAT_CACHE_DIR")) return text_of(chosen).value_or("");
    const wchar_t* base = _wgetenv(L"LOCALAPPDATA");
    return base && *base ? text_of(std::filesystem::path{base} / "cleat").value_or("") : "";
}

std::uint64_t process_id() { return GetCurrentProcessId(); }

void call_at_exit(void (*finish)()) {
    // A DLL's atexit() runs after the other threads have died, so this takes the whole process's table.
    // That outlasts a FreeLibrary, and so the function has to.
    HMODULE own = nullptr;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       reinterpret_cast<const wchar_t*>(finish), &own);
#ifdef _UCRT
    _crt_atexit(finish);
#else
    exported_by<int (*)(void (*)())>(L"msvcrt.dll", "atexit")(finish);
#endif
}

bool other_threads_are_gone() noexcept {
    // It is documented, but no header declares it.
    static const auto is_shutting_down =
        exported_by<BOOLEAN(NTAPI*)()>(L"ntdll.dll", "RtlDllShutdownInProgress");
    return is_shutting_down() != FALSE;
}

create_with_il loaders_create_with_il() {
    return exported_by<create_with_il>(L"OpenCL.dll", "clCreateProgramWithIL");
}

}  // namespace cleat::detail::operating_system
