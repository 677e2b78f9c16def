// Property tests whose random programs shrink. A generator draws from a list of numbers, and RapidCheck makes
// a failing list shorter and its numbers smaller.
#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <sstream>
#include <vector>

namespace cleat::test {

class Choices {
public:
    explicit Choices(std::vector<std::uint16_t> numbers) : numbers_{std::move(numbers)} {}

    /// 0 once the list is used up.
    std::size_t below(std::size_t limit) { return next_ < numbers_.size() ? numbers_[next_++] % limit : 0; }

private:
    std::vector<std::uint16_t> numbers_;
    std::size_t next_ = 0;
};

/// `property` takes Choices and uses RC_ASSERT. The seed is fixed.
template <class Property>
void for_random_choices(int cases, std::size_t length, Property property) {
    const auto lists = rc::gen::shrink(
        rc::gen::container<std::vector<std::uint16_t>>(
            length, rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint16_t>())),
        [](const std::vector<std::uint16_t>& list) { return rc::shrink::removeChunks(list); });
    rc::detail::TestParams settings;
    settings.seed = 1;
    settings.maxSuccess = cases;
    const auto result =
        rc::detail::checkTestable([&] { property(Choices{*lists}); }, rc::detail::TestMetadata{}, settings);
    std::ostringstream message;
    rc::detail::printResultMessage(result, message);
    EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << message.str();
}

}  // namespace cleat::test
