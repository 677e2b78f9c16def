#pragma once

#include <map>
#include <set>

#include "report/data/report.hpp"

namespace cleat::cli {

/// The reports of a run's ended processes, in bounded memory. Past a limit a process is only counted, unless
/// it brings a new finding. Its findings are counted either way.
class EndedProcesses {
public:
    void add(report::Report report);

    /// One report of these and of `others`.
    report::Report merged_with(std::vector<report::Report> others) const&;
    report::Report merged_with(std::vector<report::Report> others) &&;

private:
    bool is_worth_listing(const report::Report& report);

    report::Report earlier_;
    std::multimap<int, report::Report>
        recent_;  ///< By pid, since the order of arrival differs from run to run.
    std::set<std::string> identities_;
    std::map<std::string, std::size_t> listed_;  ///< By how they ended.
};

}  // namespace cleat::cli
