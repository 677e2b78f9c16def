// Leaks events through opencl.hpp. Tests find lines by their "mark:" comments.
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>

namespace solver {

struct Stepper {
    cl::CommandQueue queue;

    template <class Count>
    void step(Count rounds) const {
        for (Count i = 0; i < rounds; ++i) {
            cl::Event done;
            queue.enqueueMarkerWithWaitList(nullptr, &done);  // mark: marker
            done() = nullptr;
        }
    }
};

}  // namespace solver

int main() {
    const cl::Context context(CL_DEVICE_TYPE_ALL);
    const solver::Stepper stepper{cl::CommandQueue(context)};
    stepper.step(5);
    return stepper.queue.finish();
}
