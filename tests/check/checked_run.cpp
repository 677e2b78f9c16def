#include "checked_run.hpp"

#include <algorithm>
#include <cstdlib>
#include <sstream>

namespace cleat::test {

std::vector<std::string> CheckedRun::findings() const {
    std::vector<std::string> names;
    for (const auto& finding : report.at("findings")) {
        names.push_back(finding.at("severity").get<std::string>() + "[" +
                        finding.at("rule").get<std::string>() + "]");
    }
    std::ranges::sort(names);
    return names;
}

Command on_default_driver(std::vector<std::string> arguments) {
    Command command{std::move(arguments)};
    if (!std::getenv("OCL_ICD_VENDORS") && !std::getenv("OCL_ICD_FILENAMES")) {
        command.environment["OCL_ICD_VENDORS"] = "/etc/OpenCL/vendors/pocl.icd";
    }
    return command;
}

Command on_rusticl(std::vector<std::string> arguments) {
    return {std::move(arguments),
            {{"OCL_ICD_VENDORS", "/etc/OpenCL/vendors/rusticl.icd"}, {"RUSTICL_ENABLE", "llvmpipe"}}};
}

CheckedRun run_under(const std::string& subcommand, Command command,
                     const std::vector<std::string>& options) {
    const TemporaryDirectory folder;
    std::vector<std::string> launcher{CLEAT_COMMAND, subcommand, "--json", folder / "report.json"};
    launcher.insert(launcher.end(), options.begin(), options.end());
    launcher.emplace_back("--");
    command.arguments.insert(command.arguments.begin(), launcher.begin(), launcher.end());
    Outcome outcome = run(command);
    return {std::move(outcome), nlohmann::json::parse(read_file(folder / "report.json"))};
}

std::string scenario_name(const testing::TestParamInfo<ScenarioRun>& info) {
    return std::string{info.param.name}.replace(info.param.name.find('.'), 1, "__");
}

std::vector<ScenarioRun> list_scenarios(const std::string& program, std::string_view trait,
                                        const std::vector<std::string>& options) {
    std::vector<ScenarioRun> all;
    std::istringstream lines{run({{program}}).out};
    ScenarioRun next{.on_strict_driver = trait == "strict", .options = options};
    while (std::getline(lines, next.name, '\t') && std::getline(lines, next.expected, '\t') &&
           std::getline(lines, next.traits)) {
        if (next.has(trait)) all.push_back(next);
    }
    return all;
}

bool leads_with_marked_line(const nlohmann::json& finding) {
    const nlohmann::json& site = finding.at("sites").at(0);
    return std::ranges::any_of(site.value("kernel_stack", site.at("stack")), [](const nlohmann::json& frame) {
        return frame.at("source").is_string() && frame.at("source").get<std::string>().ends_with("// here");
    });
}

}  // namespace cleat::test
