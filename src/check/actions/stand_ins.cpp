#include "check/actions/stand_ins.hpp"

#include "check/actions/executor.hpp"
#include "check/actions/held_queue.hpp"
#include "check/process/ask.hpp"

namespace cleat::intercept {
namespace {

StandIns::Real share(const model::Ref<model::Event>& event) {
    return std::make_shared<model::Ref<model::Event>>(event);
}

}  // namespace

std::uint32_t StandIns::number_of(model::Handle handle) {
    return (model::address_of(handle) >> (alignment_bits + index_bits)) % (1U << series_bits);
}

std::uint32_t StandIns::index_of(model::Handle handle) {
    return (model::address_of(handle) >> alignment_bits) % (1U << index_bits);
}

StandIns::Series* StandIns::holder_of(model::Handle handle) const {
    const auto series = is_stand_in(handle) ? series_.find(number_of(handle)) : series_.end();
    if (series == series_.end()) return nullptr;
    const auto block = series->second->blocks.find(index_of(handle) / block_size);
    const bool is_held =
        block != series->second->blocks.end() && block->second.held[index_of(handle) % block_size];
    return is_held ? series->second.get() : nullptr;
}

std::uint32_t StandIns::series_for(const model::Event& event) {
    const Series::Key key{event.created, event.parent->serial};
    const auto found = growing_.find(key);
    if (found != growing_.end() && series_.at(found->second)->issued < 1U << index_bits) return found->second;
    while (series_.contains(next_number_)) next_number_ = (next_number_ + 1) % (1U << series_bits);
    series_.emplace(next_number_, std::make_shared<Series>(Series{key}));
    return growing_[key] = std::exchange(next_number_, (next_number_ + 1) % (1U << series_bits));
}

cl_event StandIns::issue(Session& session, const model::Caller& caller, model::Event& event) {
    constexpr std::uint32_t events_between_looks = 16;
    if (series_.size() == 1U << series_bits) return handle_of<cl_event>(event);
    must_not_stop = true;
    const std::uint64_t number = series_for(event);
    const std::shared_ptr<Series>& series = series_.at(number);
    const std::uint64_t index = series->issued++;
    series->events.emplace(index, share(&event));
    series->blocks[index / block_size].held.set(index % block_size);
    if (!std::exchange(series->is_due, true)) due_.push_back(series);
    if (++issued_ % events_between_looks == 0) retire_due(session, caller);
    return reinterpret_cast<cl_event>((std::uint64_t{1} << tag_bit) |
                                      ((number << index_bits | index) << alignment_bits));
}

void StandIns::retire_due(Session& session, const model::Caller& caller) {
    constexpr std::size_t most_series = 32;
    for (std::size_t turns = std::min(due_.size(), most_series); turns > 0 && !due_.empty(); --turns) {
        // While it is out of the list, no other thread retires its events.
        const std::shared_ptr<Series> series = std::move(due_.front());
        due_.pop_front();
        while (retire_some(session, caller, *series)) free_unused(session, caller);
        series->is_due = series->events.lower_bound(series->examined) != series->events.end();
        if (series->is_due) due_.push_back(series);
    }
    free_unused(session, caller);
}

std::vector<StandIns::Candidate> StandIns::find_ended(Session& session, const Series& series) {
    constexpr std::uint32_t most_behind_user_event = 4096;
    std::vector<Candidate> candidates;
    bool has_times = false;
    for (auto next = series.events.lower_bound(series.examined); next != series.events.end(); ++next) {
        const model::Event& event = **next->second;
        // Rusticl locks an event while its callback runs.
        if (candidates.size() == block_size || event.callbacks > 0) break;
        const model::Queue* queue = event.queue();
        has_times = queue && queue->profiling;
        const bool is_passed = !(queue && queue->order.in_order()) &&
                               series.issued - next->first > most_behind_user_event &&
                               event.position.blocked();
        candidates.push_back({next->first, next->second, handle_of<cl_event>(event), is_passed});
    }
    const auto is_pending = [&](Candidate& each) {
        if (each.is_passed) return false;
        each.status = ask<cl_int>(clGetEventInfo, each.handle, CL_EVENT_COMMAND_EXECUTION_STATUS);
        for (cl_uint moment = 0; has_times && each.status == CL_COMPLETE && moment < each.times.size();
             ++moment)
            each.times[moment] =
                ask<cl_ulong>(clGetEventProfilingInfo, each.handle, CL_PROFILING_COMMAND_QUEUED + moment);
        return each.status > CL_COMPLETE;
    };
    const auto pending = session.ask_driver([&] { return std::ranges::find_if(candidates, is_pending); });
    candidates.erase(pending, candidates.end());
    return candidates;
}

void StandIns::make_proxy(Session& session, Series& series, const model::Event& first) {
    const auto proxy = model::make<model::Event>();
    Saved saved;
    proxy->handle = session.ask_driver([&saved, event = handle_of<cl_event>(first)] {
        saved = {ask<cl_command_type>(clGetEventInfo, event, CL_EVENT_COMMAND_TYPE),
                 ask<cl_command_queue>(clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE)};
        auto* const made =
            clCreateUserEvent(ask<cl_context>(clGetEventInfo, event, CL_EVENT_CONTEXT), nullptr);
        if (made) clSetUserEventStatus(made, CL_COMPLETE);
        return made;
    });
    if (!proxy->handle) return;
    proxy->parent = first.parent;
    session.tracker().lifetimes.created(
        {.thread = session.thread(), .site = series.key.first, .is_cleats = true}, proxy);
    series.saved = saved;
    // Another thread may have closed the series meanwhile.
    (series.blocks.empty() ? unused_.emplace_back().real : series.proxy) = share(proxy);
}

bool StandIns::retire_some(Session& session, const model::Caller& caller, Series& series) {
    const std::vector<Candidate> ended = find_ended(session, series);
    if (!ended.empty() && !series.proxy) make_proxy(session, series, **ended.front().real);
    if (!series.proxy) return false;

    std::int64_t freed = 0;
    for (const Candidate& each : ended) {
        series.examined = each.index + 1;
        if (each.status != CL_COMPLETE || series.events.erase(each.index) == 0) continue;
        ++freed;
        unused_.push_back({each.real});
        const model::Event& event = **each.real;
        session.tracker().progress.answer_for(caller, **series.proxy, event);
        if (!event.queue() || !event.queue()->profiling) continue;
        std::vector<Times>& times = series.blocks.at(each.index / block_size).times;
        times.resize(block_size);
        times[each.index % block_size] = each.times;
    }
    if (freed > 0) session.tracker().tell(rules::EventsFreed{series.key.first, freed});
    return ended.size() == block_size;
}

void StandIns::free_unused(Session& session, const model::Caller& caller) {
    std::vector<cl_event> handles;
    for (Unused& each : std::exchange(unused_, {})) {
        if (each.real.use_count() > 1) {
            unused_.push_back(std::move(each));
            continue;
        }
        const model::Event& event = **each.real;
        const model::Caller releaser{
            .thread = caller.thread, .site = caller.site, .is_cleats = !each.is_released};
        session.tracker().lifetimes.release(releaser, event.handle, model::Type::event);
        if (Executor{session, releaser}.forwards_release(&event))
            handles.push_back(handle_of<cl_event>(event));
    }
    if (!handles.empty()) session.ask_driver([&] { std::ranges::for_each(handles, clReleaseEvent); });
}

StandIns::Real StandIns::real(model::Handle handle) const {
    if (const Series* series = holder_of(handle)) {
        const auto found = series->events.find(index_of(handle));
        return found == series->events.end() ? series->proxy : found->second;
    }
    const auto found = std::ranges::find(released_, handle, [](const auto& entry) { return entry.first; });
    const bool exists =
        found != released_.end() && ((*found->second)->references > 0 || (*found->second)->is_kept);
    return exists ? found->second : nullptr;
}

cl_uint StandIns::references(model::Handle handle) const {
    const Series* series = holder_of(handle);
    if (!series) return 0;
    const auto retains = series->retains.find(index_of(handle));
    return retains == series->retains.end() ? 1 : 1 + retains->second;
}

std::optional<StandIns::Saved> StandIns::saved(model::Handle handle) const {
    const Series* series = holder_of(handle);
    const std::uint32_t index = index_of(handle);
    if (!series || series->events.contains(index)) return std::nullopt;
    Saved saved = series->saved;
    const std::vector<Times>& times = series->blocks.at(index / block_size).times;
    if (!times.empty()) saved.times = times[index % block_size];
    return saved;
}

void StandIns::retain(model::Handle handle) {
    if (Series* series = holder_of(handle)) ++series->retains[index_of(handle)];
}

void StandIns::release(Session& session, const model::Caller& caller, model::Handle handle) {
    const model::Ref<model::Event> event = real(handle) ? *real(handle) : nullptr;
    if (!event) return;
    Series* series = holder_of(handle);
    if (!series)
        return session.tracker().tell(
            rules::ReleasedHandle{caller, *event, rules::HandleUse::release, false});
    const std::uint32_t index = index_of(handle);
    if (const auto retains = series->retains.find(index); retains != series->retains.end()) {
        if (--retains->second == 0) series->retains.erase(retains);
        return;
    }

    while (released_.size() >= protocol::most_kept_data_objects && released_.front().second.use_count() == 1)
        released_.pop_front();
    released_.emplace_back(handle, share(event));
    if (auto own = series->events.extract(index)) {
        unused_.push_back({std::move(own.mapped()), true});
    } else {
        session.tracker().tell(rules::EventsFreed{series->key.first, -1});
    }
    const auto block = series->blocks.find(index / block_size);
    if (block->second.held.reset(index % block_size).none()) series->blocks.erase(block);
    if (series->blocks.empty()) {
        if (series->proxy) unused_.push_back({std::move(series->proxy), true});
        const auto growing = growing_.find(series->key);
        if (growing != growing_.end() && growing->second == number_of(handle)) growing_.erase(growing);
        series_.erase(number_of(handle));
    }
    free_unused(session, caller);
}

}  // namespace cleat::intercept
