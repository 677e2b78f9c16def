#include "report/wording/amounts.hpp"

#include <fmt/format.h>

#include <initializer_list>

namespace cleat::report {
namespace {

std::string with_three_digits(double amount) {
    return amount >= 99.95 ? fmt::format("{:.0f}", amount) : fmt::format("{:.3g}", amount);
}

std::string in_largest_unit(double amount, double base, std::initializer_list<std::string_view> units) {
    const auto* unit = units.begin();
    for (; unit + 1 != units.end() && amount >= base - 0.5; ++unit) amount /= base;
    return fmt::format("{} {}", with_three_digits(amount), *unit);
}

}  // namespace

std::string counted(std::uint64_t count, std::string_view one, std::string_view many) {
    return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::string format_bytes(double bytes) {
    return in_largest_unit(bytes, 1024, {"B", "KiB", "MiB", "GiB", "TiB"});
}

std::string format_seconds(double seconds) {
    return seconds > 0 ? in_largest_unit(seconds * 1e9, 1000, {"ns", "us", "ms", "s"}) : "0 s";
}

std::string format_rate(Rate rate) {
    const double lead = rate.objects > 0 ? rate.objects : rate.bytes;
    const auto [seconds, period] = lead >= 1        ? std::pair(1, "a second")
                                   : lead * 60 >= 1 ? std::pair(60, "a minute")
                                                    : std::pair(3600, "an hour");
    const std::string bytes = format_bytes(rate.bytes * seconds);
    if (rate.objects <= 0) return fmt::format("{} {}", bytes, period);
    return fmt::format("{}{} {}", with_three_digits(rate.objects * seconds),
                       rate.bytes > 0 ? " (" + bytes + ")" : "", period);
}

}  // namespace cleat::report
