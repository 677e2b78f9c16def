// The subcommands. Each returns cleat's exit status, or throws.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/commands/options.hpp"

namespace cleat::cli {

int check(const CheckOptions& options, const PolicyOptions& policy_options,
          const OutputOptions& output_options);
int mend(const MendOptions& options, const PolicyOptions& policy_options,
         const OutputOptions& output_options);
int merge_reports(const std::vector<std::string>& files, const PolicyOptions& policy_options,
                  const OutputOptions& output_options);
int snapshot(int pid, const PolicyOptions& policy_options, const OutputOptions& output_options);
int explain(const std::optional<std::string>& rule);
int doctor();

/// Run by the checker when it is a layer with no launcher. Reports on the journal that is its stdin.
int render_journal();

/// Run by `doctor` in processes of their own, since a broken driver may crash or hang.
int probe_devices();
int probe_fault();

}  // namespace cleat::cli
