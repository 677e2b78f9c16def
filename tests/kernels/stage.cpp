#include "stage.hpp"

#include <gmock/gmock.h>

#include <sstream>

namespace cleat::test {
namespace {

using nlohmann::json;

struct Mark {
    std::filesystem::path file;
    int line = 0;
    std::string code;
    std::string kind;
    std::string name;
    std::optional<int> second_line;
    std::vector<std::string> texts;
};

std::string trimmed(const std::string& text) {
    const std::size_t first = text.find_first_not_of(' ');
    return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(' ') + 1 - first);
}

std::vector<std::string> split(const std::string& text, const std::string& separator) {
    std::vector<std::string> parts;
    for (std::size_t start = 0, end = 0; end != std::string::npos; start = end + separator.size()) {
        end = text.find(separator, start);
        parts.push_back(trimmed(text.substr(start, end - start)));
    }
    return parts;
}

void add_marks(const std::filesystem::path& file, std::vector<Mark>& marks) {
    int number = 0;
    for (const std::string& line : split(read_file(file), "\n")) {
        ++number;
        const std::vector<std::string> parts = split(line, "//!");
        for (std::size_t index = 1; index < parts.size(); ++index) {
            Mark mark{.file = file, .line = number, .code = parts[0], .texts = split(parts[index], "|")};
            std::istringstream words{mark.texts.front()};
            mark.texts.erase(mark.texts.begin());
            words >> mark.kind >> mark.name;
            if (int distance = 0; words >> distance) mark.second_line = number + distance;
            marks.push_back(std::move(mark));
        }
    }
}

bool has(const json& text, const std::string& part) {
    return text.is_string() && text.get<std::string>().find(part) != std::string::npos;
}

bool is_marked_by(const json& finding, const Mark& mark) {
    const json& site = finding.at("sites").at(0);
    if (finding.at("kind") != mark.kind || site.at("role") != "in-kernel") return false;
    const json& frame = site.at("kernel_stack").at(0);
    return frame.at("line") == mark.line && has(frame.at("source"), mark.code);
}

/// Without the lines of source, which have the marks themselves.
std::string words_of(const json& finding) {
    json words{finding.at("severity"), finding.at("message")};
    for (const json& site : finding.at("sites")) {
        words.insert(words.end(), {site.at("call"), site.at("label")});
        for (const json& frame : site.value("kernel_stack", json::array()))
            words.insert(words.end(), {frame.at("file"), frame.at("function")});
    }
    return words.dump();
}

void expect_details(const json& finding, const Mark& mark) {
    SCOPED_TRACE(mark.file.filename().string() + ":" + std::to_string(mark.line) + ": " + mark.kind);
    const json& sites = finding.at("sites");
    if (mark.file.extension() == ".h") {
        EXPECT_TRUE(has(sites[0]["kernel_stack"][0].at("file"), mark.file.filename()));
    }
    EXPECT_TRUE(mark.name.empty() || has(finding.at("subject"), "'" + mark.name + "'"))
        << finding.at("subject");
    if (mark.second_line) {
        EXPECT_EQ(sites.at(1).at("kernel_stack").at(0).at("line"), *mark.second_line);
    }
    for (const std::string& text : mark.texts) EXPECT_THAT(words_of(finding), testing::HasSubstr(text));

    const auto launch =
        std::ranges::find_if(sites, [](const json& site) { return site["role"] == "enqueued"; });
    ASSERT_TRUE(launch != sites.end());
    EXPECT_EQ(launch->at("call"), "clEnqueueNDRangeKernel");
    EXPECT_TRUE(has(launch->at("stack").at(0).at("source"), "clEnqueueNDRangeKernel("));
}

std::vector<json> faults_in(const CheckedRun& run) {
    std::vector<json> faults;
    for (const json& finding : run.report.at("findings")) {
        if (finding.at("severity") != "advice") faults.push_back(finding);
    }
    return faults;
}

}  // namespace

Stage::Stage(const std::filesystem::path& file, const std::vector<std::string>& script)
    : command{on_default_driver({CLEAT_PLAYER, file})} {
    command.arguments.insert(command.arguments.end(), script.begin(), script.end());
    command.environment["CLEAT_CACHE_DIR"] = folder / "cache";
    command.directory = file.parent_path();
}

CheckedRun Stage::checked(std::vector<std::string> options) const {
    options.insert(options.begin(), {"--error-exitcode", "0"});
    return run_checked(command, options);
}

std::filesystem::path case_file(const std::string& name) { return std::filesystem::path{CLEAT_CASES} / name; }

std::vector<std::string> kinds_in(const CheckedRun& run) {
    std::vector<std::string> kinds;
    for (const json& finding : faults_in(run)) kinds.push_back(finding.at("kind"));
    std::ranges::sort(kinds);
    return kinds;
}

void expect_all_checked(const CheckedRun& run) {
    EXPECT_EQ(run.outcome.status, 0) << run.outcome.err;
    EXPECT_FALSE(run.report.at("kernels").empty());
    for (const json& kernel : run.report.at("kernels")) {
        EXPECT_GT(kernel.at("launches"), 0) << kernel;
        EXPECT_EQ(kernel.at("checked"), kernel.at("launches")) << kernel;
    }
}

void expect_marked_findings(const CheckedRun& run, const std::vector<std::filesystem::path>& files) {
    std::vector<Mark> marks;
    for (const std::filesystem::path& file : files) add_marks(file, marks);
    std::vector<json> left = faults_in(run);
    for (const Mark& mark : marks) {
        const auto found =
            std::ranges::find_if(left, [&](const json& one) { return is_marked_by(one, mark); });
        if (found == left.end()) {
            ADD_FAILURE_AT(mark.file.c_str(), mark.line) << "no " << mark.kind << " in: " << mark.code;
            continue;
        }
        expect_details(*found, mark);
        left.erase(found);
    }
    for (const json& finding : left) {
        const json& site = finding.at("sites").at(0);
        ADD_FAILURE() << "not marked: " << finding.at("kind") << ": " << finding.at("message") << " at "
                      << site.value("kernel_stack", site.at("stack"))[0];
    }
}

}  // namespace cleat::test
