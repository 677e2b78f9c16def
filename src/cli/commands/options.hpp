// What the command line asks for. main.cpp declares each flag.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/data/severity.hpp"

namespace cleat::cli {

/// Which findings count, and what they mean for the exit status.
struct PolicyOptions {
    std::vector<std::string> disabled_rules;
    std::vector<std::string> suppression_files;
    std::optional<std::string> baseline_file;
    report::Severity fail_on = report::Severity::error;
    int error_exitcode = 66;
    bool require_calls = false;
    bool require_kernels = false;
    std::vector<std::string> own_code;
    std::vector<std::string> other_code;
};

struct OutputOptions {
    std::optional<std::string> json_file;
    std::optional<std::string> sarif_file;
    std::optional<std::string> html_file;
    std::optional<std::string> trace_file;
    std::optional<std::string> suppressions_file;
    std::optional<std::string> baseline_file;
    std::optional<std::string> source_root;
    bool history = false;
};

struct CheckOptions {
    std::vector<std::string> command;
    std::optional<double> timeout_seconds;
    std::string kernels = "fast";
    bool guard_host = false;
    bool record = false;
    bool profile = false;
    bool as_gpu = false;
    bool break_in_debugger = false;
    bool no_launch_cache = false;
    bool no_protection_keys = false;
};

struct MendOptions {
    std::vector<std::string> command;
    std::optional<double> timeout_seconds;
    std::optional<double> patience_seconds;
    bool skip_out_of_bounds = false;
};

}  // namespace cleat::cli
