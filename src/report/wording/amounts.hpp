// Amounts for people, with three digits.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cleat::report {

/// As "2 errors".
std::string counted(std::uint64_t count, std::string_view one, std::string_view many);

/// As "12.5 MiB".
std::string format_bytes(double bytes);

/// As "1.25 ms".
std::string format_seconds(double seconds);

/// How fast a number of objects and their bytes rise.
struct Rate {
    Rate& operator+=(const Rate& more) {
        objects += more.objects;
        bytes += more.bytes;
        return *this;
    }
    explicit operator bool() const { return objects > 0 || bytes > 0; }

    double objects = 0;  ///< In a second.
    double bytes = 0;
};

/// As "100 (400 KiB) a second", or "12 an hour".
std::string format_rate(Rate rate);

}  // namespace cleat::report
