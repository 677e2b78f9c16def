#pragma once

#include <concepts>
#include <tuple>

#include "check/track/context.hpp"

namespace cleat::rules {

template <class R, class News>
concept listens_to = requires(R rule, const News& event) { rule.on(event); };

template <class R>
concept sees_launches = listens_to<R, Enqueuing> || listens_to<R, Placed> || listens_to<R, Enqueued> ||
                        listens_to<R, EventOverwritten>;
template <class R>
concept sees_arguments = listens_to<R, KernelChanging> || listens_to<R, ArgumentSetting>;

template <class R>
concept keeps_launch_contract =
    (!sees_launches<R> || requires(R rule, const Repeat& repeat) {
        { rule.may_skip(repeat) } -> std::same_as<SkipUntil>;
    }) && (!sees_arguments<R> || requires(R rule, const RepeatedArguments& repeat) {
        { rule.may_skip(repeat) } -> std::same_as<bool>;
    });

/// Tells each rule of `Rules` the events that it listens to, in that order.
template <class... Rules>
class RuleSet final : public Listener {
public:
    explicit RuleSet(const Context& context)
        : rules_{same_for<Rules>(context)...}, verdicts_{context.verdicts} {}

#define CLEAT_FORWARD(Type) \
    void on(const Type& event) override { tell(event); }
    CLEAT_EVENTS(CLEAT_FORWARD)
#undef CLEAT_FORWARD

    SkipUntil may_skip(const Repeat& repeat) override {
        SkipUntil earliest = SkipUntil::for_ever();
        for_each([&]<class R>(R& rule) {
            if constexpr (sees_launches<R>) earliest.seq = std::min(earliest.seq, rule.may_skip(repeat).seq);
        });
        return earliest;
    }

    bool may_skip(const RepeatedArguments& repeat) override {
        bool may = true;
        for_each([&]<class R>(R& rule) {
            if constexpr (sees_arguments<R>) may = may && rule.may_skip(repeat);
        });
        return may;
    }

private:
    static_assert((keeps_launch_contract<Rules> && ...),
                  "a rule that sees launches or arguments must say when the launch cache may skip them");

    template <class>
    static const Context& same_for(const Context& context) {
        return context;  // NOLINT(bugprone-return-const-ref-from-parameter): it is used at once.
    }

    template <class Visit>
    [[gnu::always_inline]] void for_each(const Visit& visit) {
        (visit(std::get<Rules>(rules_)), ...);
    }

    template <class News>
    [[gnu::always_inline]] void tell(const News& event) {
        for_each([&]<class R>(R& rule) {
            if constexpr (listens_to<R, News>) rule.on(event);
        });
        if constexpr (std::is_same_v<News, UserEventSet>) verdicts_.user_event_set();
    }

    std::tuple<Rules...> rules_;
    Verdicts& verdicts_;
};

}  // namespace cleat::rules
