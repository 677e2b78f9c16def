// Turns addresses into frames with names and source text. It opens files only when asked about them.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "report/data/report.hpp"
#include "report/read/journal_reader.hpp"

namespace cleat::report {

class DebugInfo;

class Symbolizer {
public:
    Symbolizer();
    ~Symbolizer();

    std::vector<Frame> stack(const std::vector<RawFrame>& raw_frames);
    DebugInfo& debug_info(const RawFrame& raw);

private:
    struct Module {
        std::unique_ptr<DebugInfo> debug_info;
        std::map<std::uint64_t, std::vector<Frame>> frames;
    };

    const std::vector<Frame>& frames_at(const RawFrame& raw);
    std::string source_line(const std::string& file, int line);

    std::map<std::pair<std::string, std::string>, Module> modules_;
    std::map<std::string, std::vector<std::string>> sources_;
};

}  // namespace cleat::report
