#include "check/process/sites.hpp"

#include <filesystem>

#include "platform/modules.hpp"

namespace cleat::intercept {

using model::address_of;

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
