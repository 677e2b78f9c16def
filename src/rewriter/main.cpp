// cleat-rewrite: reads a twin::Request on the standard input, and writes a twin::Plan on the standard output.
// It is a program of its own, so that no second compiler enters the checked process, and no crash of it harms
// that.
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <iterator>

#include "protocol/archive.hpp"
#include "rewriter/build_options.hpp"
#include "rewriter/program_scope.hpp"
#include "rewriter/prover.hpp"
#include "rewriter/refusal.hpp"
#include "rewriter/twin_writer.hpp"

namespace cleat::rewriter {
namespace {

constexpr unsigned most_seconds = 60;
constexpr rlim_t most_memory = rlim_t{4} << 30;

twin::Plan plan_for(const twin::Request& request) try {
    twin::Plan plan;
    DriverMacros macros{request.macros};
    FlatSource source;
    std::string error;
    for (const twin::Unit& unit : request.units) {
        const std::string its_error = source.append(unit, macros, request.units.size() > 1);
        if (error.empty()) error = its_error;
    }
    const BuildOptions options{request.units.at(0).options};
    plan.options = options.for_twin;
    if (macros.ask(plan)) return plan;
    if (!error.empty()) throw Refusal{error};
    for (const twin::Unit& unit : request.units) {
        if (BuildOptions{unit.options}.for_twin != options.for_twin)
            throw Refusal{"its parts were compiled with different options"};
    }

    const Kernel kernel{source, request, options.language};
    refuse_changing_variables(kernel);
    Catalogue catalogue{kernel, plan};
    survey(kernel, options, plan);
    plan.source = write_twin(kernel, catalogue);
    plan.longest_trace = longest_trace(kernel, plan);
    state_obligations(kernel, catalogue);
    return plan;
} catch (const Refusal& refusal) {
    return {.refusal = refusal.what()};
}

}  // namespace
}  // namespace cleat::rewriter

int main() {
    using namespace cleat;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    std::signal(SIGALRM, SIG_DFL);
    alarm(rewriter::most_seconds);
    for (const auto& [resource, most] : {std::pair{RLIMIT_DATA, rewriter::most_memory}, {RLIMIT_CORE, 0}}) {
        const rlimit limit{most, most};
        setrlimit(resource, &limit);
    }
    const auto request =
        protocol::unpacked<twin::Request>(std::string{std::istreambuf_iterator{std::cin}, {}});
    if (!request) {
        std::cerr << "cleat-rewrite is run by `cleat check`, and is no command of its own\n";
        return 2;
    }
    std::cout << protocol::packed(rewriter::plan_for(*request)) << std::flush;
    return std::cout ? 0 : 1;
}
