// Compares the race rule with a brute-force oracle on random programs.
#include <gtest/gtest.h>

#include <bitset>
#include <set>

#include "model/rig.hpp"
#include "support/choices.hpp"

namespace cleat::test {
namespace {

constexpr std::size_t buffer_bytes = 256;
constexpr std::size_t buffer_count = 2;
constexpr std::size_t most_steps = 64;
using Bytes = std::bitset<buffer_bytes * buffer_count>;
using Steps = std::bitset<most_steps>;

struct Footprint {
    std::size_t buffer = 0;
    std::size_t sub_buffer_offset = 0;
    std::size_t x = 0, y = 0, z = 0, width = 1, rows = 1, slices = 1;
    bool writes = false;

    static constexpr std::size_t row_pitch = 16;
    static constexpr std::size_t slice_pitch = 64;

    Bytes bytes() const {
        Bytes set;
        for (std::size_t i = 0; i < width * rows * slices; ++i) {
            set.set((buffer * buffer_bytes) + sub_buffer_offset + x + (i % width) +
                    ((y + (i / width % rows)) * row_pitch) + ((z + (i / width / rows)) * slice_pitch));
        }
        return set;
    }
};

struct Step {
    enum class Kind { command, marker, barrier, user_event, set, wait, finish };
    Kind kind = Kind::command;
    std::size_t queue = 0;
    std::vector<std::size_t> list;  ///< Earlier steps: the wait list, or what is set or waited for.
    std::vector<Footprint> footprints;

    bool is_enqueue() const { return kind <= Kind::barrier; }
};

struct RandomProgram {
    std::vector<bool> queue_in_order;
    std::vector<Step> steps;
};

/// Happens-before by transitive closure, straight from the specification's list of edges.
class Oracle {
public:
    explicit Oracle(const RandomProgram& program) : steps_{program.steps}, before_(steps_.size()) {
        std::optional<std::size_t> last_on_host;
        for (std::size_t b = 0; b < steps_.size(); ++b) {
            const Step& step = steps_[b];
            if (step.kind == Step::Kind::user_event) continue;
            if (last_on_host) before_[b].set(*last_on_host);
            if (!step.is_enqueue()) last_on_host = b;
            if (step.kind == Step::Kind::set) {
                before_[step.list[0]].set(b);
                continue;
            }
            for (const std::size_t a : step.list) before_[b].set(a);
            if (step.kind == Step::Kind::wait) continue;
            const bool follows_all =
                program.queue_in_order[step.queue] || (step.kind != Step::Kind::command && step.list.empty());
            for (std::size_t a = 0; a < b; ++a) {
                const bool same_queue = steps_[a].is_enqueue() && steps_[a].queue == step.queue;
                if (same_queue && (follows_all || steps_[a].kind == Step::Kind::barrier)) before_[b].set(a);
            }
        }
        for (std::size_t via = 0; via < steps_.size(); ++via) {
            for (Steps& set : before_) {
                if (set[via]) set |= before_[via];
            }
        }
    }

    bool before(std::size_t a, std::size_t b) const { return before_[b][a]; }

    bool conflict(std::size_t a, std::size_t b) const {
        for (const Footprint& one : steps_[a].footprints) {
            for (const Footprint& other : steps_[b].footprints) {
                if ((one.writes || other.writes) && (one.bytes() & other.bytes()).any()) return true;
            }
        }
        return false;
    }

    std::set<std::pair<std::size_t, std::size_t>> races() const {
        std::set<std::pair<std::size_t, std::size_t>> pairs;
        for (std::size_t b = 0; b < steps_.size(); ++b) {
            for (std::size_t a = 0; a < b; ++a) {
                if (!before(a, b) && !before(b, a) && conflict(a, b)) pairs.emplace(a, b);
            }
        }
        return pairs;
    }

private:
    std::vector<Step> steps_;
    std::vector<Steps> before_;
};

class Generator {
public:
    explicit Generator(Choices choices) : choices_{std::move(choices)} {}

    /// With `correct`, each command lists those that it would race with.
    RandomProgram program(bool correct) {
        // Past eight queues, a history has maps that they share.
        for (std::size_t queues = 1 + below(below(4) == 0 ? 16 : 4); queues > 0; --queues)
            program_.queue_in_order.push_back(below(2) == 0);
        for (std::size_t length = 4 + below(32); length > 0; --length) {
            add_step();
            if (correct && program_.steps.back().kind == Step::Kind::command) add_needed_edges();
        }
        while (!unset_.empty()) set_user_event();
        return program_;
    }

    std::size_t below(std::size_t limit) { return choices_.below(limit); }

private:
    Footprint footprint() {
        Footprint box{below(buffer_count), below(3) * 32, below(12), below(3), below(2)};
        box.width = 1 + below(Footprint::row_pitch - box.x);
        box.rows = 1 + below(4 - box.y);
        box.slices = 1 + below(2);
        box.writes = below(2) == 0;
        return box;
    }

    void set_user_event() {
        std::swap(unset_[below(unset_.size())], unset_.back());
        program_.steps.push_back({Step::Kind::set, 0, {unset_.back()}});
        unset_.pop_back();
    }

    void add_step() {
        auto& steps = program_.steps;
        const std::size_t queue = below(program_.queue_in_order.size());
        const std::size_t choice = below(20);
        if (choice == 0 || choice == 1) {
            unset_.push_back(steps.size());
            events_.push_back(steps.size());
            steps.push_back({Step::Kind::user_event});
        } else if (choice == 2 && !unset_.empty()) {
            set_user_event();
        } else if (choice >= 3 && choice <= 5 && !events_.empty()) {
            steps.push_back(choice == 3 ? Step{Step::Kind::finish, queue}
                                        : Step{Step::Kind::wait, 0, {any_event()}});
            // The host cannot wait for what it has yet to let go.
            const Oracle oracle{program_};
            const auto blocks = [&](std::size_t user_event) {
                return oracle.before(user_event, steps.size() - 1);
            };
            if (std::ranges::any_of(unset_, blocks)) steps.pop_back();
        } else {
            Step step{choice == 6   ? Step::Kind::marker
                      : choice == 7 ? Step::Kind::barrier
                                    : Step::Kind::command,
                      queue};
            for (std::size_t listed = events_.empty() ? 0 : below(3); listed > 0; --listed)
                step.list.push_back(any_event());
            if (step.kind == Step::Kind::command) step.footprints = {footprint()};
            if (step.kind == Step::Kind::command && below(3) == 0) step.footprints.push_back(footprint());
            events_.push_back(steps.size());
            steps.push_back(step);
        }
    }

    void add_needed_edges() {
        const std::size_t b = program_.steps.size() - 1;
        for (std::size_t a = b; a-- > 0;) {
            const Oracle oracle{program_};
            if (oracle.conflict(a, b) && !oracle.before(a, b)) program_.steps[b].list.push_back(a);
        }
    }

    std::size_t any_event() { return events_[below(events_.size())]; }

    Choices choices_;
    RandomProgram program_;
    std::vector<std::size_t> events_;
    std::vector<std::size_t> unset_;
};

Touch touch_of(Rig& rig, const Memory& buffer, const Footprint& box) {
    const Memory& part = rig.part(buffer, {box.sub_buffer_offset, buffer_bytes});
    return {.memory = part.handle,
            .mode = box.writes ? Mode::write : Mode::read,
            .origin = {box.x, box.y, box.z},
            .size = {box.width, box.rows, box.slices},
            .row_pitch = Footprint::row_pitch,
            .slice_pitch = Footprint::slice_pitch};
}

/// The pairs of steps that the checker reports, the earlier first.
std::set<std::pair<std::size_t, std::size_t>> reported_races(const RandomProgram& program) {
    Rig rig;
    std::vector<Queue*> queues;
    queues.reserve(program.queue_in_order.size());
    for (const bool in_order : program.queue_in_order) queues.push_back(&rig.queue(in_order));
    const std::array buffers{&rig.buffer(buffer_bytes), &rig.buffer(buffer_bytes)};
    std::vector<Event*> events(program.steps.size());
    std::map<SiteId, std::size_t> step_at;

    for (std::size_t index = 0; index < program.steps.size(); ++index) {
        const Step& step = program.steps[index];
        const Caller caller = rig.caller();
        step_at[caller.site] = index;
        if (step.kind == Step::Kind::user_event) events[index] = &rig.user_event();
        if (step.kind == Step::Kind::set)
            rig.checker.tracker.progress.set_user_event(caller, *events[step.list[0]], 0);
        if (step.kind == Step::Kind::wait)
            rig.checker.tracker.progress.synchronize(rig.thread, events[step.list[0]]->position, 0);
        if (step.kind == Step::Kind::finish)
            rig.checker.tracker.progress.synchronize(rig.thread, queues[step.queue]->order.tail(), 0);
        if (!step.is_enqueue()) continue;

        std::vector<Handle> list;
        list.reserve(step.list.size());
        for (const std::size_t listed : step.list) list.push_back(events[listed]->handle);
        const Handle variable = nullptr;
        Request request{.queue = queues[step.queue]->handle, .wait_list = list, .event_variable = &variable};
        if (step.kind == Step::Kind::marker) request.kind = Request::Kind::marker;
        if (step.kind == Step::Kind::barrier) request.kind = Request::Kind::barrier;
        for (const Footprint& box : step.footprints)
            request.touches.push_back(touch_of(rig, *buffers[box.buffer], box));
        events[index] = rig.enqueue(caller, request);
    }

    std::set<std::pair<std::size_t, std::size_t>> pairs;
    for (const Reported& finding : rig.findings()) {
        EXPECT_EQ(finding.fault, protocol::Fault::race);
        pairs.emplace(step_at.at(finding.sites[1]), step_at.at(finding.sites[0]));
    }
    return pairs;
}

TEST(RaceProperty, AgreesWithTheOracle) {
    std::size_t racy_programs = 0;
    constexpr unsigned programs = 1500;
    for_random_choices(programs, 700, [&](Choices choices) {
        const RandomProgram program = Generator{std::move(choices)}.program(false);
        const Oracle oracle{program};
        const auto real = oracle.races();
        const auto reported = reported_races(program);
        RC_ASSERT(std::ranges::includes(real, reported));
        // The history keeps only the latest of ordered commands, so a successor may stand in for one.
        for (const auto& race : real) {
            const auto stands_for_it = [&](const auto& pair) {
                return pair.second == race.second &&
                       (pair.first == race.first || oracle.before(race.first, pair.first));
            };
            RC_ASSERT(std::ranges::any_of(reported, stands_for_it));
        }
        racy_programs += real.empty() ? 0 : 1;
    });
    EXPECT_GT(racy_programs, programs / 4);
    EXPECT_LT(racy_programs, programs * 9 / 10);
}

TEST(RaceProperty, RemovingANeededEdgeFromACorrectProgramIsFound) {
    std::size_t broken_programs = 0;
    constexpr unsigned programs = 200;
    for_random_choices(programs, 700, [&](Choices choices) {
        Generator generator{std::move(choices)};
        const RandomProgram correct = generator.program(true);
        RC_ASSERT(reported_races(correct).empty());

        for (int tries = 0; tries < 20; ++tries) {
            RandomProgram broken = correct;
            Step& step = broken.steps[generator.below(broken.steps.size())];
            if (step.kind != Step::Kind::command || step.list.empty()) continue;
            step.list.pop_back();
            if (Oracle{broken}.races().empty()) continue;
            RC_ASSERT_FALSE(reported_races(broken).empty());
            ++broken_programs;
            break;
        }
    });
    EXPECT_GT(broken_programs, programs / 4);
}

}  // namespace
}  // namespace cleat::test
