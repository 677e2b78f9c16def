// Lets the user say which code is theirs. Headlines follow.
#pragma once

#include "report/data/report.hpp"

namespace cleat::report {

class Ownership {
public:
    /// The patterns of --own and --not-own. Throws std::runtime_error if one is empty.
    Ownership(const std::vector<std::string>& own, const std::vector<std::string>& not_own);

    /// Sets `own` in every frame that a pattern matches. Gives the options that matched none.
    std::vector<std::string> apply(Report& report) const;

private:
    struct Pattern {
        bool is_own = false;
        std::string given;
        std::vector<std::string> forms;  ///< As given, and as absolute paths if it names something here.
    };
    struct Match {
        const Pattern* pattern = nullptr;
        std::size_t reach = 0;  ///< How much of the frame's path it takes.
    };

    static Pattern parse(const std::string& given, bool is_own);
    static Match match(const Pattern& pattern, const Frame& frame);

    std::vector<Pattern> patterns_;
};

}  // namespace cleat::report
