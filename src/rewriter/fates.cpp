#include "rewriter/fates.hpp"

#include "rewriter/catalogue.hpp"

namespace cleat::rewriter {

using namespace clang;

Fates::Fates(const Kernel& kernel) : kernel_{kernel} {
    kernel.walk_all([&](const Stmt& statement) {
        const auto* value = dyn_cast<Expr>(&statement);
        const auto* binary = dyn_cast<BinaryOperator>(&statement);
        const Expr* updated = binary && binary->getOpcode() == BO_Assign ? nullptr : target_of(statement);
        if (const Expr* source = loaded_by(value); source && is_shared(source->getType())) {
            add(*source, fate_of(kernel, *value));
        } else if (updated && is_shared(updated->getType())) {
            add(*updated->IgnoreParens(), fate_of_updated(kernel, *value));
        } else if (builtin_name(statement).startswith("vload")) {
            add(*value, fate_of(kernel, *value));
        }
    });
}

void Fates::add(const Expr& access, Fate fate) {
    if (fate.use >= Use::copied) {
        fate.holders.clear();
    } else if (fate.is_partial) {
        fate = {.holders = std::move(fate.holders)};
    }
    passages_.insert(fate.overwrites.begin(), fate.overwrites.end());
    std::erase_if(fate.holders, [&](const Fate::Holder& holder) {
        if (!lives_.contains(holder.variable)) lives_[holder.variable] = life_of(kernel_, *holder.variable);
        const Life& life = lives_[holder.variable];
        return life.uses.empty() || isa_and_nonnull<InitListExpr>(holder.variable->getInit());
    });
    for (Fate::Holder& holder : fate.holders) {
        const Life& life = lives_[holder.variable];
        passages_.insert(life.overwrites.begin(), life.overwrites.end());
        for (const auto& use : life.uses) passages_.insert(use.first);
        // A sum takes the value in at once, so its loop need not fill the trace with passages.
        const bool is_sum = !llvm::is_contained(life.overwrites, holder.definition) &&
                            contains(holder.definition, [&](const Stmt& inner) { return &inner == &access; });
        if (is_sum) holder.definition = nullptr;
        if (!is_sum) passages_.insert(holder.definition);
    }
    fates_[&access] = std::move(fate);
}

void Fates::link(const Catalogue& catalogue) const {
    for (const auto& [access, fate] : fates_) {
        const std::optional<std::uint32_t> number = catalogue.site_of(*access);
        if (!number) continue;
        twin::Site& site = catalogue.plan().sites[*number];
        site.use = fate.use;
        site.is_partly_used = fate.is_partial;
        if (fate.staged_in) site.staged_at = catalogue.site_of(*fate.staged_in);
        for (const Stmt* assignment : fate.overwrites) {
            const std::optional<std::uint32_t> traced = catalogue.passage_of(*assignment);
            if (traced) site.overwritten_at.push_back(*traced);
            if (!traced) site.use = Use::unknown;
        }
        for (const Fate::Holder& holder : fate.holders) link_holder(catalogue, holder, site);
    }
}

void Fates::link_holder(const Catalogue& catalogue, const Fate::Holder& holder, twin::Site& site) const {
    const Life& life = lives_.at(holder.variable);
    twin::Holder linked{.is_computed = holder.is_computed};
    if (holder.definition) linked.filled_at = catalogue.passage_of(*holder.definition);
    if (holder.definition && !linked.filled_at) return;
    for (const Expr* overwrite : life.overwrites) {
        const std::optional<std::uint32_t> traced = catalogue.passage_of(*overwrite);
        if (!traced) return;
        linked.emptied_at.push_back(*traced);
    }
    for (const auto& [load, use] : life.uses) {
        const std::optional<std::uint32_t> traced = catalogue.passage_of(*load);
        if (!traced) continue;
        catalogue.plan().sites[*traced].use = use;
        linked.used_at.push_back(*traced);
    }
    site.holders.push_back(std::move(linked));
}

}  // namespace cleat::rewriter
