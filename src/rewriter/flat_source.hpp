#pragma once

#include "rewriter/driver_macros.hpp"
#include "rewriter/linked_units.hpp"

namespace cleat::rewriter {

/// A program with its own macros and includes expanded, and the way back to its lines. The driver's macros
/// stay as they are.
class FlatSource {
public:
    /// Returns the first error, or nothing. An error may only mean that `macros` has to be asked about more.
    std::string append(const twin::Unit& unit, DriverMacros& macros, bool is_linked);

    const std::string& text() const { return text_; }
    twin::Place place_of(std::size_t offset, const std::string& function) const;

private:
    friend class Flattener;

    struct Mark {
        std::size_t offset;
        /// In `lines_`: where the token is used, and where it is spelt.
        std::uint32_t line;
        std::uint32_t spelling;
    };

    void apply(const std::vector<TextEdit>& edits);

    LinkedUnits units_;
    std::string text_;
    std::vector<Mark> marks_;
    std::vector<twin::Line> lines_;
};

}  // namespace cleat::rewriter
