#pragma once

#include "report/data/report.hpp"

namespace cleat::report {

/// Words the facts of one process.
inline Finding finding_of(const Facts& facts, std::vector<Site> sites, int pid) {
    Wording wording = word(facts);
    return {.rule = std::string(wording.rule),
            .kind = std::string(wording.kind),
            .severity = wording.severity,
            .count = facts.count,
            .bytes = facts.bytes,
            .code = wording.code,
            .subject = facts.subject,
            .message = std::move(wording.message),
            .note = std::move(wording.note),
            .fix = std::move(wording.fix),
            .sites = std::move(sites),
            .pids = {pid},
            .facts = facts,
            .rate = facts.rate};
}

}  // namespace cleat::report
