#pragma once

#include "matcher.hpp"

namespace stereo {

/// Cuts the frames of one pair into bands of rows, and puts their disparity together.
class footage {
public:
    footage(std::size_t width, std::size_t height, std::size_t frames);

    /// One frame's rows, for the scheduler to cut.
    cleat::split_range rows() const;

    /// All frames as a stream of equal bands. Many frames are a band each. A few are cut finer, as a whole
    /// one on a slow device might outlast the run.
    std::size_t bands() const { return frames_ * bands_per_frame_; }
    cleat::interval rows_of(std::size_t band) const;

    /// Takes the disparity of some rows of any frame. Throws if another frame's was different.
    void keep(cleat::interval rows, std::span<const std::uint8_t> band);

    const picture& disparity() const { return disparity_; }

private:
    const std::size_t frames_, strips_per_frame_, bands_per_frame_;
    picture disparity_;
    std::vector<bool> has_strip_;
};

}  // namespace stereo
