#include "report/read/growth_reader.hpp"

#include <chrono>

#include "report/growth/trend.hpp"
#include "report/read/finding_of.hpp"
#include "report/triage/merge.hpp"

namespace cleat::report {
namespace {

using protocol::Fault;

bool is_guess_at_leak(const Finding& finding) {
    return finding.facts && finding.facts->fault == Fault::leak_growing;
}

bool were_overwritten(const Finding& guess) { return guess.facts->numbers[0] != 0; }

}  // namespace

void add_growth(JournalReader& journal, const Ending& ending, Symbolizer& symbolizer,
                std::vector<Finding>& findings) {
    const protocol::Header& header = journal.header();
    // They speak of a program that has ended.
    if (ending.is_snapshot) std::erase_if(findings, is_guess_at_leak);
    if (header.out_of_memory) return;

    const bool has_guesses = std::ranges::any_of(findings, is_guess_at_leak);
    for (const protocol::Id id : journal.censuses()) {
        const auto* census = journal.record<protocol::Census>(id);
        if (!census) continue;
        // The commands first: the process may run on, and must not seem to have worked without growing.
        const Present present{
            static_cast<protocol::Time>(
                std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count()),
            header.commands, header.exited != 0};
        const Population population = Population::copy_of(*census);
        const auto site = [&] {
            return read_site(journal, protocol::Role::created, census->site, symbolizer);
        };

        const auto is_guess_here = [&](const Finding& finding) {
            return is_guess_at_leak(finding) && !finding.sites.empty() &&
                   identity(finding.sites.front()) == identity(site());
        };

        if (const auto growth = growth_of(population, present)) {
            // A pile at a crash is the rule leak's, and so is one burst of events that overwrite each other.
            const auto guess = std::ranges::find_if(findings, is_guess_here);
            if (guess != findings.end() && (!ending.stop || (growth->is_brief && were_overwritten(*guess))))
                continue;
            const bool ended_by_itself = present.has_exited && !(ending.stop && ending.stop->is_timeout);
            const Facts facts{.fault = ended_by_itself ? Fault::growth_until_exit : Fault::growth,
                              .count = growth->objects,
                              .bytes = growth->bytes,
                              .subject = journal.text(census->noun),
                              .rate = {growth->objects_per_second, growth->bytes_per_second}};
            std::vector<Site> sites{site()};
            if (const protocol::Id retain = census->retain)
                sites.push_back(read_site(journal, protocol::Role::retained, retain, symbolizer));
            findings.push_back(finding_of(facts, std::move(sites), header.pid));
        } else if (has_guesses && ending.stop && has_levelled_off(population, present)) {
            std::erase_if(findings, [&](const Finding& finding) {
                return is_guess_here(finding) && !were_overwritten(finding);
            });
        }
    }
}

}  // namespace cleat::report
