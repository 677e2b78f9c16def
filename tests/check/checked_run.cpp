#include "checked_run.hpp"

#include <algorithm>
#include <cstdlib>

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

CheckedRun run_checked(Command command, const std::vector<std::string>& options) {
    const TemporaryDirectory folder;
    std::vector<std::string> launcher{CLEAT_COMMAND, "check", "--json", folder / "report.json"};
    launcher.insert(launcher.end(), options.begin(), options.end());
    launcher.emplace_back("--");
    command.arguments.insert(command.arguments.begin(), launcher.begin(), launcher.end());
    Outcome outcome = run(command);
    return {std::move(outcome), nlohmann::json::parse(read_file(folder / "report.json"))};
}

}  // namespace cleat::test
