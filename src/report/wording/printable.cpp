#include "report/wording/printable.hpp"

#include <fmt/format.h>

#include <boost/nowide/utf/utf.hpp>

namespace cleat::report {
namespace {

namespace utf = boost::nowide::utf;

bool is_shown_as_it_is(utf::code_point point) {
    const bool control = point < 0x20 || (point >= 0x7f && point < 0xa0);
    const bool reorders_text = (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
    return point != utf::illegal && point != utf::incomplete && !control && !reorders_text;
}

}  // namespace

std::string printable(std::string_view bytes) {
    std::string text;
    for (auto at = bytes.begin(); at != bytes.end();) {
        auto next = at;
        if (is_shown_as_it_is(utf::utf_traits<char>::decode(next, bytes.end()))) {
            text.append(at, next);
            at = next;
        } else {
            text += *at == '\t' ? " " : fmt::format("\\x{:02x}", static_cast<unsigned char>(*at));
            ++at;
        }
    }
    return text;
}

}  // namespace cleat::report
