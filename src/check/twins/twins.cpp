#include "check/twins/twins.hpp"

#include <unistd.h>

#include "check/process/ask.hpp"
#include "check/twins/rewriter.hpp"
#include "check/twins/sources.hpp"

namespace cleat::intercept {
namespace {

constexpr std::size_t most_known_bytes = 64 << 20;
/// Some programs make hundreds of kernels that they never launch.
constexpr std::size_t most_kernels_read = 64;

struct QueueDevice {
    cl_device_id device = nullptr;
};

std::shared_ptr<KernelKnowledge> knowledge_from(twin::Plan plan) {
    return std::make_shared<KernelKnowledge>(std::move(plan));
}

/// It runs before the driver's own exit handlers, since it is registered after them.
void collect_at_exit() {
    if (passes_through() || !this_thread_state || this_thread_state->process.pid != getpid()) return;
    Session session;
    if (auto* twins = session.process().notes.find<Twins>())
        twins->reports.collect(session, twins->findings(session), true);
}

}  // namespace

void teach_accesses(const twin::Plan& plan, model::Kernel& kernel) {
    for (std::uint32_t index = 0; index < plan.parameters; ++index) {
        if (plan.objects[index].is_pointer())
            rules::KernelTracker::learn_access(kernel, index, plan.objects[index].may_write);
    }
}

void Twins::watch(Session& session, const model::Kernel& kernel) {
    protocol::Writer& journal = session.process().journal;
    protocol::KernelTally*& tally = tallies_[kernel.name];
    // Mending promises no look inside kernels, so the report need not say that it took none.
    if (const protocol::Options& options = session.process().options; options.mend && options.no_kernels)
        tally = &spare_tally_;
    if (!tally) {
        const protocol::Id id = journal.append<protocol::KernelTally>(
            {}, [&](protocol::KernelTally& record) { record.name = kernel.name; });
        tally = id != 0 ? &journal.at<protocol::KernelTally>(id) : &spare_tally_;
    }
    kernel.notes.of<KernelWatch>().start(tally, running, kernel.arguments.size());
}

void Twins::learn_accesses(Session& session, model::Kernel& kernel) {
    const model::Ref<model::Program> program = static_cast<model::Program*>(kernel.parent.get());
    if (!program || !program->parent || knowledge_.size() >= most_kernels_read) return;
    const auto devices = session.ask_driver([&] {
        return ask_list<cl_device_id>(clGetProgramInfo,
                                      static_cast<cl_program>(const_cast<void*>(program->handle)),
                                      CL_PROGRAM_DEVICES);
    });
    // Each device's macros could select other code.
    if (devices.size() != 1) return;
    const auto knowledge =
        knowledge_of(session, *program, std::string{session.process().journal.text_at(kernel.name)},
                     static_cast<cl_context>(const_cast<void*>(program->parent->handle)), devices.front());
    teach_accesses(knowledge->plan, kernel);
}

std::shared_ptr<Twin> Twins::twin_for(Session& session, const model::Kernel& kernel,
                                      const model::Queue& queue) {
    const model::Ref<model::Program> program = static_cast<model::Program*>(kernel.parent.get());
    if (!program || !program->parent) return nullptr;
    if (!queue.notes.find<QueueDevice>()) {
        auto* handle = static_cast<cl_command_queue>(const_cast<void*>(queue.handle));
        auto* const asked = session.ask_driver(
            [&] { return ask<cl_device_id>(clGetCommandQueueInfo, handle, CL_QUEUE_DEVICE); });
        queue.notes.of<QueueDevice>().device = asked;
    }
    auto* const device = queue.notes.of<QueueDevice>().device;
    const Key key{program->serial, program->notes.of<ProgramSource>().builds, kernel.name, device};
    if (const auto known = entries_.find(key); known != entries_.end()) return known->second.twin;

    auto* const context = static_cast<cl_context>(const_cast<void*>(program->parent->handle));
    const std::string name{session.process().journal.text_at(kernel.name)};
    const protocol::Options& options = session.process().options;
    auto knowledge = options.no_kernels
                         ? knowledge_from({.refusal = options.profile ? "of --profile" : "of --kernels off"})
                         : knowledge_of(session, *program, name, context, device);
    auto twin = std::make_shared<Twin>(std::move(knowledge), name, context, device);
    return entries_.try_emplace(key, Entry{program, std::move(twin)}).first->second.twin;
}

std::shared_ptr<KernelKnowledge> Twins::knowledge_of(Session& session, const model::Program& program,
                                                     const std::string& name, cl_context context,
                                                     cl_device_id device) {
    twin::Request request{source_of(program), name};
    const bool is_binary = program.source == model::Program::Source::binary;
    if (request.units.empty()) {
        return knowledge_from(
            {.refusal = is_binary
                            ? "its program came from a binary that cleat did not see being built; "
                              "empty the program's cache of kernels once, or, if that is in ~/.cache, run "
                              "`XDG_CACHE_HOME=$(mktemp -d) cleat check ...`"
                            : "its program has no OpenCL C source"});
    }
    // An included file may have changed between two builds.
    for (twin::Unit& unit : request.units) {
        if (!unit.may_read_files()) unit = {unit.source, unit.options, unit.headers};
    }
    const std::string bytes = protocol::packed(request);
    const std::uint64_t key = hash_bytes(bytes.data(), bytes.size(), model::address_of(device));
    if (const auto known = knowledge_.find(key); known != knowledge_.end()) return known->second;

    auto knowledge =
        session.ask_driver([&] { return knowledge_from(plan_for(std::move(request), context, device)); });
    known_bytes_ += knowledge->plan.source.size();
    if (known_bytes_ > most_known_bytes) {
        knowledge_.clear();
        known_bytes_ = 0;
    }
    return knowledge_.try_emplace(key, std::move(knowledge)).first->second;
}

kernels::KernelFindings& Twins::findings(Session& session) {
    if (!findings_) {
        findings_.emplace(session.process().checker.findings, session.process().options.mend);
        std::atexit(collect_at_exit);
    }
    return *findings_;
}

void Twins::after_wait(Session& session) {
    auto* twins = session.process().notes.find<Twins>();
    if (!twins) return;
    twins->running.forget_ended(session.known());
    if (twins->findings_) twins->reports.collect(session, *twins->findings_, false);
}

void Twins::after_release(Session& session) {
    auto* twins = session.process().notes.find<Twins>();
    if (!twins) return;
    const auto is_orphan = [](const auto& entry) {
        return entry.second.program->references == 0 && entry.second.program->children == 0;
    };
    if (std::ranges::none_of(twins->entries_, is_orphan)) return;
    if (twins->findings_) twins->reports.collect(session, *twins->findings_, true);

    std::vector<std::shared_ptr<Twin>> orphans;
    std::erase_if(twins->entries_, [&](const auto& entry) {
        if (!is_orphan(entry) || twins->reports.has_any_of(*entry.second.twin)) return false;
        orphans.push_back(entry.second.twin);
        return true;
    });
    for (const auto& twin : orphans) {
        const auto shares_context = [&](const auto& entry) {
            return entry.second.twin->context() == twin->context();
        };
        if (std::ranges::none_of(twins->entries_, shares_context))
            twins->reports.forget(session, twin->context());
        session.ask_driver([&] { twin->release(); });
    }
}

}  // namespace cleat::intercept
