#pragma once

#include <set>
#include <string>
#include <vector>

namespace cleat::rewriter {

struct TextEdit {
    std::size_t begin;
    std::size_t end;
    std::string text;
};

/// Lets units that were compiled apart stand in one source. Where they still clash, the parser says so.
class LinkedUnits {
public:
    /// The latest unit is `text` from `begin` on. Drops the declarations that an earlier unit has word for
    /// word, as from a shared header, and renames a static one whose name is taken. The edits are in order.
    std::vector<TextEdit> add(const std::string& text, std::size_t begin);

private:
    std::set<std::string> declarations_;
    std::set<std::string> names_;
};

/// Without the marks of renaming.
std::string as_written(const std::string& text);

}  // namespace cleat::rewriter
