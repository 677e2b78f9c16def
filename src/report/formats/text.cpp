#include "report/formats/text.hpp"

#include <fmt/format.h>

#include <map>
#include <set>
#include <span>
#include <sstream>

#include "report/formats/profile_text.hpp"
#include "report/timeline/history.hpp"
#include "report/triage/lines.hpp"
#include "report/triage/merge.hpp"
#include "report/wording/callers.hpp"
#include "report/wording/printable.hpp"
#include "report/wording/repairs.hpp"
#include "report/wording/summary.hpp"

namespace cleat::report {
namespace {

constexpr std::size_t callers_of_first_site = 5;
constexpr std::size_t callers_of_other_sites = 2;
constexpr std::size_t most_detail_lines = 40;
constexpr std::size_t most_other_sites = 12;
constexpr std::size_t most_notes = 5;

namespace ansi {
constexpr std::string_view bold = "1";
constexpr std::string_view faint = "2";
constexpr std::string_view red = "1;31";
constexpr std::string_view green = "1;32";
constexpr std::string_view yellow = "1;33";
constexpr std::string_view blue = "1;34";
constexpr std::string_view cyan = "1;36";
}  // namespace ansi

std::string_view colour_of(Severity severity) {
    if (severity == Severity::error) return ansi::red;
    return severity == Severity::warning ? ansi::yellow : ansi::cyan;
}

/// Everything goes out through `line`, so nothing of the program's reaches the terminal raw.
class TextWriter {
public:
    explicit TextWriter(const TextStyle& style) : style_(style) {}

    std::string take() { return std::move(out_); }

    void line(std::string_view lead, std::string_view lead_colour, std::string_view rest = "",
              std::string_view rest_colour = "") {
        out_ += paint(lead, lead_colour) + paint(rest, rest_colour) + '\n';
    }

    void blank_line() { out_ += '\n'; }

    void write_finding(const Finding& finding, std::string_view kind, std::string_view colour,
                       const std::string& processes = "") {
        line(fmt::format("{}[{}]", kind, finding.rule), colour, ": " + finding.message, ansi::bold);
        for (const Site& site : finding.sites) {
            write_site(site,
                       &site == &finding.sites.front() ? callers_of_first_site : callers_of_other_sites);
        }
        if (!finding.note.empty()) line("  ", "", finding.note);
        write_ending(finding, processes);
    }

    /// The line once, and beneath it each way in which it was reached.
    void write_faulty_line(const FaultyLine& findings, const ProcessNames& names) {
        const Finding sum = sum_of(findings);
        if (findings.size() == 1)
            return write_finding(sum, severity_name(sum.severity), colour_of(sum.severity), names.of(sum));
        line(fmt::format("{}[{}]", severity_name(sum.severity), sum.rule), colour_of(sum.severity),
             ": " + sum.message, ansi::bold);
        write_site(sum.sites.front(), 0);
        for (const auto& [depth, text, has_share] : tree_of_callers(findings, style_.directory))
            line(std::string(8 + (2 * depth), ' '), "", text, has_share ? "" : ansi::faint);

        std::map<std::string, std::set<std::string>> paths;
        for (const Finding* finding : findings) {
            for (const Site& site : std::span(finding->sites).subspan(1))
                paths[site.role + line_of(site)].insert(identity(site));
        }
        std::set<std::string> shown;
        for (const Finding* finding : findings) {
            for (const Site& site : std::span(finding->sites).subspan(1)) {
                const std::string key = site.role + line_of(site);
                if (!shown.insert(key).second || shown.size() > most_other_sites) continue;
                write_site(site, callers_of_other_sites);
                if (const std::size_t ways = paths[key].size(); ways > 1)
                    line("        ", "",
                         fmt::format("the first of {} ways to this line; --json has all", ways), ansi::faint);
            }
        }
        if (shown.size() > most_other_sites)
            line("  ", "",
                 fmt::format("and {} more places; --json has all", shown.size() - most_other_sites));
        std::set<std::string> notes{""};
        for (const Finding* finding : findings) {
            if (notes.size() <= most_notes && notes.insert(finding->note).second)
                line("  ", "", finding->note);
        }
        write_ending(sum, names.of(sum));
    }

    void write_fixed(const Finding& entry) {
        line(fmt::format("fixed[{}]", entry.rule), ansi::green, ": " + describe_entry(entry), ansi::bold);
        const Frame* headline = entry.sites.empty() ? nullptr : entry.sites.front().headline();
        if (headline && !headline->source.empty()) line("      |", ansi::blue, " " + headline->source);
        blank_line();
    }

    void write_profile(const Profile& profile) { out_ += to_text(profile, style_); }

    void write_repair(const Finding& repair) {
        line(fmt::format("repaired[{}]", repair.rule), ansi::green, ": " + repair.message, ansi::bold);
        for (const Site& site :
             std::span{repair.sites}.first(std::min<std::size_t>(repair.sites.size(), 2))) {
            if (const Frame* headline = site.headline())
                line("  -->", ansi::blue, fmt::format(" {} ({})", place(*headline), site.role));
        }
        line("  ", "", describe_repair(repair));
        blank_line();
    }

    void write_history(const History& history) {
        line("  history", ansi::blue, " of " + history.title, ansi::bold);
        for (const HistoryLine& step : history.lines) {
            line(fmt::format("  {:>14} {}", step.time, step.in_repeat ? ':' : '|'), ansi::blue,
                 " " + step.text);
        }
        line(fmt::format("  {:>14} =", ""), ansi::blue, " " + history.ending);
        blank_line();
    }

    void write_wait(const Process& process, const Wait& wait) {
        const char* was = process.end == Process::End::running ? "is" : "was";
        line("waiting", ansi::yellow,
             fmt::format(": a thread of {} {} in {}", process_name(process), was, wait.in.call), ansi::bold);
        write_site(wait.in, callers_of_first_site);
        if (wait.awaited) write_site(*wait.awaited, callers_of_other_sites);
        blank_line();
    }

private:
    std::string paint(std::string_view text, std::string_view colour) const {
        if (!style_.colour || colour.empty() || text.empty()) return printable(text);
        return fmt::format("\x1b[{}m{}\x1b[0m", colour, printable(text));
    }

    std::string place(const Frame& frame) const { return describe_place(frame, style_.directory); }

    void write_site(const Site& site, std::size_t most_callers) {
        const Frame* headline = site.headline();
        line("  -->", ansi::blue, " " + (headline ? place(*headline) : "an unknown place"));
        if (headline && !headline->source.empty()) {
            line(fmt::format("{:5} |", headline->line), ansi::blue, " " + headline->source);
        }
        line("      =", ansi::blue, " " + describe_role(site));
        if (!headline) return;

        if (headline != &site.stack.front()) {
            const Frame& entry = *(headline - 1);
            line("        ", "", "through " + (entry.function.empty() ? place(entry) : entry.function),
                 ansi::faint);
        }
        for (const std::string& caller : describe_callers(site, most_callers, style_.directory))
            line("        ", "", caller, ansi::faint);
    }

    void write_ending(const Finding& finding, const std::string& processes) {
        write_detail(finding.detail);
        write_frequency(finding);
        if (!processes.empty()) line("  ", "", "in " + processes);
        if (!finding.fix.empty()) line("  fix:", ansi::green, " " + finding.fix);
        blank_line();
    }

    void write_detail(const std::string& detail) {
        std::istringstream lines(detail.substr(0, detail.find_last_not_of(std::string_view("\n \0", 3)) + 1));
        std::size_t count = 0;
        for (std::string text; std::getline(lines, text);) {
            if (text.ends_with('\r')) text.pop_back();
            if (++count <= most_detail_lines) line("  |", ansi::blue, " " + text);
        }
        if (count > most_detail_lines) {
            line("  |", ansi::blue,
                 fmt::format(" and {} more lines; --json has all", count - most_detail_lines));
        }
    }

    void write_frequency(const Finding& finding) {
        std::string text;
        if (finding.count > 1 && !is_counted_in_message(finding))
            text += fmt::format(" {} times", finding.count);
        if (const auto processes = finding.pids.size() + finding.unlisted_processes; processes > 1)
            text += fmt::format(" in {} processes", processes);
        if (!text.empty()) line("  ", "", "seen" + text);
    }

    const TextStyle& style_;
    std::string out_;
};

}  // namespace

std::string to_text(const Report& report, const TextStyle& style) {
    TextWriter writer(style);
    Historian historian(report, style.directory);
    const ProcessNames names(report);
    for (const FaultyLine& findings : faulty_lines(report)) {
        writer.write_faulty_line(findings, names);
        if (!style.histories) continue;
        for (const Finding* finding : findings) {
            for (const History& history : historian.histories_for(*finding)) writer.write_history(history);
        }
    }
    for (const Finding& repair : repairs_by_place(report)) writer.write_repair(repair);
    for (const Finding& entry : report.fixed) writer.write_fixed(entry);
    for (const Process& process : report.processes) {
        for (const Wait& wait : process.waits) writer.write_wait(process, wait);
    }
    if (report.profile) writer.write_profile(*report.profile);
    for (const std::string& caveat : caveats(report)) writer.line("cleat:", ansi::bold, " " + caveat);
    if (style.histories && !report.findings.empty() && !report.has_recording()) {
        writer.line("cleat:", ansi::bold,
                    " there are no histories; save the report with `cleat check --record`");
    }
    if (report.calls == 0) {
        writer.line("cleat: warning:", ansi::yellow, " no OpenCL call was seen, so nothing was checked",
                    ansi::bold);
        for (const std::string_view cause : causes_of_no_calls) writer.line("  ", "", cause);
    }
    if (is_mended(report)) {
        for (const std::string& line : mend_totals(report)) writer.line("cleat:", ansi::bold, " " + line);
    } else if (report.calls > 0 || !report.findings.empty()) {
        if (const std::string offer = offer_to_mend(report); !offer.empty())
            writer.line("cleat:", ansi::bold, " " + offer);
        writer.line("cleat:", ansi::bold, " " + totals(report), ansi::bold);
    }
    return writer.take();
}

std::string announcement(const Finding& finding, bool stuck, const TextStyle& style) {
    TextWriter writer(style);
    if (stuck) {
        writer.line("cleat:", ansi::bold, " this is no fault if the program goes on by itself");
        writer.write_finding(finding, "still waiting ", ansi::yellow);
    } else {
        writer.line("cleat:", ansi::bold, " found while the program runs; it may hang because of this");
        writer.write_finding(finding, severity_name(finding.severity), colour_of(finding.severity));
    }
    return writer.take();
}

}  // namespace cleat::report
