#pragma once

namespace cleat::report {

/// In rising order.
enum class Severity { advice, warning, error };

}  // namespace cleat::report
