// Makes the driver refuse one call, as a stricter driver or a smaller device would.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <tuple>
#include <utility>

#include "scenarios/world.hpp"
// After the definitions that bring back deprecated functions.
#include <CL/cl_icd.h>

template <auto entry,
          class Function = std::remove_reference_t<decltype(std::declval<cl_icd_dispatch>().*entry)>>
struct Refusal;

template <auto entry, class R, class... A>
struct Refusal<entry, R (*)(A...)> {
    static inline cl_icd_dispatch* table = nullptr;
    static inline R (*original)(A...) = nullptr;
    static inline cl_int code = CL_SUCCESS;

    static R once([[maybe_unused]] A... arguments) {
        table->*entry = original;
        if constexpr (std::is_same_v<R, cl_int>) {
            return code;
        } else if constexpr (std::is_same_v<R, void*> && sizeof...(A) == 4) {
            return nullptr;
        } else {
            if (cl_int* result = std::get<sizeof...(A) - 1>(std::tuple{arguments...})) *result = code;
            return nullptr;
        }
    }

    static void arrange(const World& w, cl_int its_code) {
        const std::uintptr_t page = getpagesize();
        table = *reinterpret_cast<cl_icd_dispatch**>(w.context);
        const auto address = reinterpret_cast<std::uintptr_t>(&(table->*entry));
        require(mprotect(reinterpret_cast<void*>(address / page * page), page, PROT_READ | PROT_WRITE) == 0);
        original = std::exchange(table->*entry, once);
        code = its_code;
    }
};

#define REFUSE_NEXT(function, code) Refusal<&cl_icd_dispatch::function>::arrange(w, code)
