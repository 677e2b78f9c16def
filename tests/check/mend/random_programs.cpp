// Random correct programs on three queues, each with at most one fault put in. Every value that they read is
// compared with what running the commands one after the other gives.
#include <deque>
#include <random>
#include <set>

#include "mend/slow.hpp"

namespace {

enum class Mutation { none, remove_flush, remove_edge, remove_release, add_release };

constexpr int programs = 60;
constexpr int commands_in_program = 24;
constexpr const char* mix_source = R"(kernel void run(global const uint* in, global uint* out, uint steps) {
    if (get_global_id(0) != 0) return;
    uint value = out[0];
    for (uint i = 0; i < steps; ++i) value = value * 3 + in[0];
    out[0] = value;
})";

class RandomProgram {
public:
    RandomProgram(World& w, cl_kernel mix, const std::array<cl_command_queue, 3>& queues, unsigned seed,
                  Mutation mutation)
        : w_{w}, mix_{mix}, queues_{queues}, random_{seed}, mutation_{mutation}, chances_left_{below(6)} {
        for (Buffer& buffer : buffers_) buffer.handle = w.new_buffer();
    }

    void run() {
        for (int command = 0; command < commands_in_program; ++command) step();
        for (Buffer& buffer : buffers_) read(buffer);
        for (cl_command_queue queue : queues_) ok(clFinish(queue));
        for (Buffer& buffer : buffers_) {
            if (!mutates(Mutation::remove_release)) ok(clReleaseMemObject(buffer.handle));
        }
        for (const Command& command : commands_) {
            if (!mutates(Mutation::remove_release)) ok(clReleaseEvent(command.event));
        }
    }

private:
    struct Command {
        cl_command_queue queue = nullptr;
        cl_event event = nullptr;
    };
    struct Buffer {
        cl_mem handle = nullptr;
        cl_uint value = 0;
        std::set<std::size_t> writer;
        std::set<std::size_t> readers;
    };

    unsigned below(unsigned limit) { return random_() % limit; }
    bool mutates(Mutation here) { return mutation_ == here && chances_left_-- == 0; }

    template <class Enqueue>
    void enqueue(cl_command_queue queue, Buffer* from, Buffer* to, Enqueue action) {
        std::set<std::size_t> earlier;
        if (from) earlier = from->writer;
        if (to) earlier.insert(to->writer.begin(), to->writer.end());
        if (to) earlier.insert(to->readers.begin(), to->readers.end());
        Events edges;
        for (const std::size_t index : earlier) {
            const Command& other = commands_[index];
            if (other.queue == queue || mutates(Mutation::remove_edge)) continue;
            edges.push_back(other.event);
            if (!mutates(Mutation::remove_flush)) ok(clFlush(other.queue));
        }
        cl_event event = nullptr;
        action(edges, &event);
        if (from) from->readers.insert(commands_.size());
        if (to) *to = {to->handle, to->value, {commands_.size()}, {}};
        commands_.push_back({queue, event});
    }

    void read(Buffer& buffer) {
        cl_command_queue queue = queues_.at(below(3));
        enqueue(queue, &buffer, nullptr, [&](const Events& edges, cl_event* event) {
            cl_uint value = 0;
            ok(clEnqueueReadBuffer(queue, buffer.handle, CL_TRUE, 0, sizeof value, &value, edges.size(),
                                   edges.empty() ? nullptr : edges.data(), event));
            require(value == buffer.value);
        });
    }

    void step() {
        const unsigned first = below(buffers_.size());
        Buffer& from = buffers_.at(first);
        Buffer& to = buffers_.at((first + 1 + below(buffers_.size() - 1)) % buffers_.size());
        if (mutates(Mutation::add_release))
            ok(commands_.empty() || below(2) == 0 ? clReleaseMemObject(from.handle)
                                                  : clReleaseEvent(commands_.back().event));
        cl_command_queue queue = queues_.at(below(3));
        switch (below(6)) {
            case 0: return read(from);
            case 1:
                sources_.emplace_back().front() = static_cast<int>(to.value = random_());
                return enqueue(queue, nullptr, &to, [&](const Events& edges, cl_event* event) {
                    upload(queue, to.handle, sources_.back().data(), edges, event);
                });
            case 2:
                to.value = from.value;
                return enqueue(queue, &from, &to, [&](const Events& edges, cl_event* event) {
                    ok(clEnqueueCopyBuffer(queue, from.handle, to.handle, 0, 0, bytes, edges.size(),
                                           edges.empty() ? nullptr : edges.data(), event));
                });
            case 3:
                // A new buffer may get the address of one that was released too early.
                ok(clReleaseMemObject(to.handle));
                to = {w_.new_buffer()};
                return;
            default: break;
        }
        const cl_uint steps = below(2) == 0 ? 1 : slow_steps;
        for (cl_uint i = 0; i < steps; ++i) to.value = (to.value * 3) + from.value;
        ok(clSetKernelArg(mix_, 0, sizeof(cl_mem), &from.handle));
        ok(clSetKernelArg(mix_, 1, sizeof(cl_mem), &to.handle));
        ok(clSetKernelArg(mix_, 2, sizeof steps, &steps));
        // Rusticl 22 gives wrong results when two queues run kernels at once.
        enqueue(queues_[0], &from, &to,
                [&](const Events& edges, cl_event* event) { launch(queues_[0], mix_, edges, event); });
    }

    World& w_;
    cl_kernel mix_;
    std::array<cl_command_queue, 3> queues_;
    std::mt19937 random_;
    Mutation mutation_;
    unsigned chances_left_;
    std::array<Buffer, 4> buffers_;
    std::vector<Command> commands_;
    std::deque<Ints> sources_;
};

void run_random_programs(World& w, Mutation mutation) {
    cl_kernel mix = kernel_from(w, mix_source, {});
    const std::array queues{w.q, w.queue(), w.queue()};
    for (unsigned seed = 1; seed <= programs; ++seed) {
        std::printf("seed %u\n", seed);
        RandomProgram{w, mix, queues, seed, mutation}.run();
    }
}

}  // namespace

SCENARIO(random, unchanged, "", "strict") { run_random_programs(w, Mutation::none); }
SCENARIO(random, less_a_flush, "*repaired[missing-flush]", "strict") {
    run_random_programs(w, Mutation::remove_flush);
}
SCENARIO(random, less_an_edge, "*repaired[race]", "strict") { run_random_programs(w, Mutation::remove_edge); }
SCENARIO(random, less_a_release, "*left[leak]", "strict") {
    run_random_programs(w, Mutation::remove_release);
}
SCENARIO(random, plus_a_release, "*repaired[use-after-release] *repaired[released-kernel-arg]", "strict") {
    run_random_programs(w, Mutation::add_release);
}
