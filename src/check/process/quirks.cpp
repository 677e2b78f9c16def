#include "check/process/quirks.hpp"

#include "check/process/ask.hpp"

namespace cleat::intercept {

Quirks::Quirks(cl_platform_id platform) {
    if (!platform) return;
    name_ = ask_text(clGetPlatformInfo, platform, CL_PLATFORM_NAME);
    const std::string version = ask_text(clGetPlatformInfo, platform, CL_PLATFORM_VERSION);
    predates_1_2_ = version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1");
}

const Quirks& Quirks::of(Session& session, const model::Object* object) {
    auto* platform = static_cast<cl_platform_id>(object ? const_cast<void*>(object->platform) : nullptr);
    auto& known = session.process().notes.of<std::map<cl_platform_id, Quirks>>();
    if (!known.contains(platform))
        known.emplace(platform, session.ask_driver([&] { return Quirks{platform}; }));
    return known.at(platform);
}

}  // namespace cleat::intercept
