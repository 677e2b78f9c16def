#include "check/actions/stand_ins.hpp"

#include "check/actions/held_queue.hpp"
#include "check/process/ask.hpp"

namespace cleat::intercept {

bool StandIns::Series::is_held(std::uint32_t index) const {
    const auto block = blocks.find(index / block_size);
    return block != blocks.end() && block->second.held[index % block_size];
}

std::uint32_t StandIns::number_of(model::Handle handle) {
    return (model::address_of(handle) >> (alignment_bits + index_bits)) % (1U << series_bits);
}

std::uint32_t StandIns::index_of(model::Handle handle) {
    return (model::address_of(handle) >> alignment_bits) % (1U << index_bits);
}

std::uint32_t StandIns::series_for(const model::Event& event) {
    const Series::Key key{event.created, event.parent->serial};
    if (const auto found = growing_.find(key); found != growing_.end()) {
        const Series& series = *series_.at(found->second);
        if (series.retired + series.pending.size() < 1U << index_bits) return found->second;
    }
    while (series_.contains(next_number_)) next_number_ = (next_number_ + 1) % (1U << series_bits);
    series_.emplace(next_number_, std::make_shared<Series>(Series{key}));
    return growing_[key] = std::exchange(next_number_, (next_number_ + 1) % (1U << series_bits));
}

cl_event StandIns::issue(Session& session, const model::Caller& caller, model::Event& event) {
    constexpr std::uint32_t events_between_looks = 16;
    if (series_.size() == 1U << series_bits) return handle_of<cl_event>(event);
    must_not_stop = true;
    const std::uint64_t number = series_for(event);
    const std::shared_ptr<Series> series = series_.at(number);
    const std::uint64_t index = series->retired + series->pending.size();
    series->pending.push_back(std::make_shared<model::Ref<model::Event>>(&event));
    series->blocks[index / block_size].held.set(index % block_size);

    if ((index + 1) % events_between_looks == 0 && !std::exchange(series->is_retiring, true)) {
        while (!series->pending.empty() && retire_some(session, caller, *series))
            free_unused(session, caller);
        series->is_retiring = false;
        free_unused(session, caller);
    }
    return reinterpret_cast<cl_event>((std::uint64_t{1} << tag_bit) |
                                      ((number << index_bits | index) << alignment_bits));
}

bool StandIns::retire_some(Session& session, const model::Caller& caller, Series& series) {
    struct Candidate {
        Real real;
        cl_event handle = nullptr;
        bool is_passed = false;
        cl_int status = CL_QUEUED;
        Times times{};
    };
    constexpr std::size_t most_behind_user_event = 4096;
    const model::Queue* queue = (*series.pending.front())->queue();
    const bool has_times = queue && queue->profiling;
    const bool in_order = queue && queue->order.in_order();
    std::vector<Candidate> candidates;
    for (const Real& real : series.pending) {
        // Rusticl locks an event while its callback runs.
        if (candidates.size() == block_size || (*real)->callbacks > 0) break;
        const bool is_passed = !in_order &&
                               series.pending.size() - candidates.size() > most_behind_user_event &&
                               (*real)->position.blocked();
        candidates.push_back({real, handle_of<cl_event>(**real), is_passed});
    }
    session.ask_driver([&] {
        for (Candidate& each : candidates) {
            if (each.is_passed) continue;
            each.status = ask<cl_int>(clGetEventInfo, each.handle, CL_EVENT_COMMAND_EXECUTION_STATUS);
            if (each.status > CL_COMPLETE) return;
            for (cl_uint moment = 0; has_times && moment < each.times.size(); ++moment)
                each.times[moment] =
                    ask<cl_ulong>(clGetEventProfilingInfo, each.handle, CL_PROFILING_COMMAND_QUEUED + moment);
        }
    });

    std::int64_t freed = 0;
    std::size_t taken = 0;
    for (Candidate& each : candidates) {
        // Another thread may have closed the series meanwhile.
        if (series.pending.empty() || (each.status > CL_COMPLETE && !each.is_passed)) break;
        ++taken;
        series.pending.pop_front();
        const std::uint32_t index = series.retired++;
        const bool is_held = series.is_held(index);
        if (each.status != CL_COMPLETE) {
            if (is_held) series.set_aside.emplace(index, std::move(each.real));
            if (!is_held) unused_.push_back(std::move(each.real));
            continue;
        }
        // In an in-order queue, a wait for the event that answers for this one tells the model as much.
        if (!in_order)
            session.tracker().progress.synchronize(session.thread(), (*each.real)->position, caller.site);
        if (Real older = std::exchange(series.finished, std::move(each.real)))
            unused_.push_back(std::move(older));
        freed += is_held ? 1 : 0;
        if (!is_held || !has_times) continue;
        std::vector<Times>& times = series.blocks.at(index / block_size).times;
        times.resize(block_size);
        times[index % block_size] = each.times;
    }
    if (freed > 0) session.tracker().tell(rules::EventsFreed{series.key.first, freed});
    return taken == block_size;
}

void StandIns::free_unused(Session& session, const model::Caller& caller) {
    std::vector<cl_event> handles;
    std::erase_if(unused_, [&](const Real& real) {
        if (real.use_count() > 1) return false;
        handles.push_back(handle_of<cl_event>(**real));
        session.tracker().lifetimes.release(
            {.thread = session.thread(), .site = caller.site, .is_cleats = true}, handles.back(),
            model::Type::event);
        return true;
    });
    if (!handles.empty()) session.ask_driver([&] { std::ranges::for_each(handles, clReleaseEvent); });
}

StandIns::Real StandIns::real(model::Handle handle) const {
    const auto found = is_stand_in(handle) ? series_.find(number_of(handle)) : series_.end();
    if (found == series_.end()) return nullptr;
    const Series& series = *found->second;
    const std::uint32_t index = index_of(handle);
    if (index >= series.retired)
        return index - series.retired < series.pending.size() ? series.pending[index - series.retired]
                                                              : nullptr;
    return series.is_freed(index) ? series.finished : series.set_aside.at(index);
}

void StandIns::retain(model::Handle handle) { ++series_.at(number_of(handle))->retains[index_of(handle)]; }

cl_uint StandIns::references(model::Handle handle) const {
    const Series& series = *series_.at(number_of(handle));
    const auto retains = series.retains.find(index_of(handle));
    return (series.is_held(index_of(handle)) ? 1 : 0) +
           (retains == series.retains.end() ? 0 : retains->second);
}

void StandIns::release(Session& session, const model::Caller& caller, model::Handle handle) {
    Series& series = *series_.at(number_of(handle));
    const std::uint32_t index = index_of(handle);
    if (const auto retains = series.retains.find(index); retains != series.retains.end()) {
        if (--retains->second == 0) series.retains.erase(retains);
        return;
    }
    if (!series.is_held(index))
        return session.tracker().tell(
            rules::ReleasedHandle{caller, **real(handle), rules::HandleUse::release, false});

    if (series.is_freed(index)) session.tracker().tell(rules::EventsFreed{series.key.first, -1});
    if (auto aside = series.set_aside.extract(index)) unused_.push_back(std::move(aside.mapped()));
    const auto block = series.blocks.find(index / block_size);
    if (block->second.held.reset(index % block_size).none()) series.blocks.erase(block);
    if (series.blocks.empty()) close(number_of(handle));
    free_unused(session, caller);
}

void StandIns::close(std::uint32_t number) {
    const std::shared_ptr<Series> series = std::move(series_.extract(number).mapped());
    if (const auto found = growing_.find(series->key); found != growing_.end() && found->second == number)
        growing_.erase(found);
    std::ranges::move(std::exchange(series->pending, {}), std::back_inserter(unused_));
    if (series->finished) unused_.push_back(std::move(series->finished));
}

std::optional<cl_ulong> StandIns::saved_time(model::Handle handle, cl_profiling_info name) const {
    const Series& series = *series_.at(number_of(handle));
    const std::uint32_t index = index_of(handle);
    const std::size_t moment = name - CL_PROFILING_COMMAND_QUEUED;
    if (!series.is_freed(index) || !series.is_held(index) || moment >= Times{}.size()) return std::nullopt;
    const std::vector<Times>& times = series.blocks.at(index / block_size).times;
    return times.empty() ? std::nullopt : std::optional{times[index % block_size][moment]};
}

}  // namespace cleat::intercept
