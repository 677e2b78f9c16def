// The reference histories of the objects in findings, in words, for the terminal.
#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "report/data/report.hpp"
#include "report/timeline/lifetimes.hpp"

namespace cleat::report {

struct HistoryLine {
    std::string time;
    std::string text;
    bool in_repeat = false;
};

struct History {
    std::string title;
    std::vector<HistoryLine> lines;
    std::string ending;
};

/// The rows of the objects that the finding names, or else of the events of its commands.
std::vector<Row> objects_of(const Finding& finding, const Recording& recording);

/// When the finding's headline call was made, or `none` if histories need no step for it.
Time time_of_faulty_use(const Finding& finding, const Recording& recording);

class Historian {
public:
    /// Files below `directory` are shown by their relative path.
    Historian(const Report& report, std::string directory)
        : report_(report), directory_(std::move(directory)) {}

    /// Leaves out the objects that an earlier finding had.
    std::vector<History> histories_for(const Finding& finding);

private:
    const Report& report_;
    std::string directory_;
    std::map<const Recording*, Lifetimes> lifetimes_;
    std::set<std::pair<const Recording*, Row>> told_;
};

}  // namespace cleat::report
