#include "check/process/stacks.hpp"

#include <unwind.h>

#include <bit>
#include <filesystem>

#include "check/process/modules.hpp"

namespace cleat::intercept {
namespace {

using model::address_of;

constexpr std::size_t most_cached_frames = 1 << 16;

std::uint64_t key_of(Entrance entrance) {
    // The three products don't depend on each other, so they take the time of one.
    const std::uint64_t key = (address_of(entrance.call) * 0x9e37'79b9'7f4a'7c15) +
                              (address_of(entrance.frame) * 0xc2b2'ae3d'27d4'eb4f) +
                              (*return_slot(entrance.frame) * 0x1656'67b1'9e37'79f9);
    return std::rotl(key, 32);
}

}  // namespace

Stack unwind(const void* frame) {
    struct Walk {
        std::uintptr_t from;
        Stack stack;
    } walk{address_of(frame), {}};
    const auto visit = [](_Unwind_Context* context, void* state) {
        auto& [from, stack] = *static_cast<Walk*>(state);
        // For a frame, the unwinder gives the stack pointer with which it called the next one.
        const std::uintptr_t stack_pointer = _Unwind_GetCFA(context);
        if (stack.empty() && stack_pointer < from) return _URC_NO_REASON;

        int interrupted = 0;
        const std::uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
        if (address == 0) return _URC_END_OF_STACK;
        const std::uintptr_t* slot = return_slot(reinterpret_cast<const void*>(stack_pointer));
        stack.push_back({address, !interrupted && *slot == address ? slot : nullptr, interrupted != 0});
        return stack.size() < Stack::static_capacity ? _URC_NO_REASON : _URC_END_OF_STACK;
    };
    _Unwind_Backtrace(visit, &walk);
    return std::move(walk.stack);
}

const StackCache::Node* StackCache::root(Entrance entrance) const {
    const auto found = roots_.find(key_of(entrance));
    return found == roots_.end() ? nullptr : &nodes_[found->second];
}

std::uint32_t StackCache::caller_of(const Node& node, std::uintptr_t address) const {
    std::uint32_t caller = node.first_caller;
    while (caller != 0 && nodes_[caller].address != address) caller = nodes_[caller].sibling;
    return caller;
}

model::SiteId StackCache::search(Entrance entrance) {
    const Node* node = root(entrance);
    if (!node) return 0;
    Recent& recent = recent_[place_of(entrance)];
    recent.entrance = entrance;
    recent.slots.assign(1, {return_slot(entrance.frame), *return_slot(entrance.frame)});
    for (; node->next_slot; node = &nodes_[caller_of(*node, *node->next_slot)])
        recent.slots.emplace_back(node->next_slot, *node->next_slot);
    if (node->site == 0) recent.entrance = {};
    return recent.site = node->site;
}

model::FrameMark StackCache::frame_holding(Entrance entrance, std::uint64_t address) const {
    const Node* node = address >= address_of(entrance.frame) ? root(entrance) : nullptr;
    for (; node && node->next_slot; node = &nodes_[caller_of(*node, *node->next_slot)]) {
        if (address < address_of(node->next_slot)) return {address_of(node->next_slot), *node->next_slot};
    }
    return {};
}

void StackCache::add(Entrance entrance, const Stack& stack, model::SiteId site) {
    if (stack.empty() || stack.front().slot != return_slot(entrance.frame)) return;
    if (std::ranges::any_of(stack, [](const UnwoundFrame& frame) { return !frame.slot; })) return;
    if (nodes_.size() > most_cached_frames) *this = {};

    const auto add_node = [&](std::uintptr_t address) {
        nodes_.push_back({address});
        return static_cast<std::uint32_t>(nodes_.size() - 1);
    };
    std::uint32_t& known_root = roots_[key_of(entrance)];
    if (known_root == 0) known_root = add_node(stack.front().address);

    std::uint32_t at = known_root;
    for (const UnwoundFrame& frame : std::span{stack.data(), stack.size()}.subspan(1)) {
        // A frame of varying size has moved its slot.
        if (std::exchange(nodes_[at].next_slot, frame.slot) != frame.slot) nodes_[at].first_caller = 0;
        std::uint32_t caller = caller_of(nodes_[at], frame.address);
        if (caller == 0) {
            caller = add_node(frame.address);
            nodes_[caller].sibling = std::exchange(nodes_[at].first_caller, caller);
        }
        at = caller;
    }
    nodes_[at].next_slot = nullptr;
    nodes_[at].site = site;
}

protocol::Frame Sites::locate(std::uintptr_t address) {
    const auto* pointer = reinterpret_cast<const void*>(address);
    const link_map* module = module_at(pointer);
    if (!module) return {address, 0};

    protocol::Id& id = modules_[model::mix({module->l_addr, std::hash<std::string_view>{}(module->l_name)})];
    if (id == 0) {
        const protocol::Id path = journal_.text(path_of(*module));
        const protocol::Id build_id = journal_.text(build_id_at(pointer));
        id = journal_.append<protocol::Module>({}, [&](protocol::Module& record) {
            record.path = path;
            record.build_id = build_id;
        });
        if (python::present() && python::is_interpreter_code(pointer)) interpreter_ = id;
    }
    return {address - module->l_addr, id};
}

model::SiteId Sites::intern(const char* call, std::span<const UnwoundFrame> stack) {
    std::vector<protocol::Frame> frames;
    std::uint64_t key = address_of(call);
    for (const UnwoundFrame& frame : stack) {
        const std::uintptr_t address = frame.address - (frame.interrupted ? 0 : 1);
        const auto* pointer = reinterpret_cast<const void*>(address);
        const link_map* module = module_at(pointer);
        if (is_in_checker(pointer) || (module && looks_like_loader(*module))) continue;
        frames.push_back(locate(address));
        key = model::mix({key, frames.back().address, frames.back().module});
    }

    protocol::Id& id = sites_[key];
    if (id == 0) id = append(journal_.text(call ? call : ""), frames);
    return id;
}

protocol::Id Sites::append(protocol::Id call, std::span<const protocol::Frame> frames) {
    return journal_.append<protocol::Site>(frames, [&](protocol::Site& record) {
        record.call = call;
        record.depth = static_cast<std::uint32_t>(frames.size());
    });
}

protocol::Id Sites::append(const python::Line& line) {
    std::error_code ignored;
    const protocol::Id file = journal_.text(
        line.file.starts_with('<') ? line.file : std::filesystem::absolute(line.file, ignored).string());
    const protocol::Id function = journal_.text(line.function);
    return journal_.append<protocol::ScriptLine>({}, [&](protocol::ScriptLine& record) {
        record.file = file;
        record.function = function;
        record.line = line.number;
    });
}

model::SiteId Sites::with_script(model::SiteId native, std::span<const python::Line> lines) {
    // The interpreter's frames vary as it optimizes, so they are no part of the key.
    const auto all = journal_.frames_at(native);
    std::vector<protocol::Frame> frames{all.begin(),
                                        std::ranges::find(all, interpreter_, &protocol::Frame::module)};
    const protocol::Id call = journal_.at<protocol::Site>(native).call;
    std::uint64_t key = call;
    for (const protocol::Frame& frame : frames) key = model::mix({key, frame.address, frame.module});
    for (const python::Line& line : lines) {
        key = model::mix({key, std::hash<std::string>{}(line.file), static_cast<std::uint64_t>(line.number)});
    }

    protocol::Id& id = sites_[key];
    if (id != 0) return id;
    for (const python::Line& line : lines) frames.push_back({.script_line = append(line)});
    return id = append(call, frames);
}

}  // namespace cleat::intercept
