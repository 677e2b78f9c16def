#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "player.hpp"

namespace player {
namespace {

/// The numbers after `mark` in a range such as `16x4/8x2+1x0`: the global size, the local one and the offset.
std::vector<std::size_t> sizes_in(const std::string& range, char mark) {
    std::vector<std::size_t> sizes;
    const std::size_t start = ('=' + range).find(mark);
    if (start == std::string::npos) return sizes;
    std::istringstream text{range.substr(start)};
    for (std::size_t size = 0; text >> size;) {
        sizes.push_back(size);
        if (text.get() != 'x') break;
    }
    return sizes;
}

class Player {
public:
    explicit Player(std::string source) : programs_{device_, std::move(source)} {
        cl_platform_id platform = nullptr;
        require(clGetPlatformIDs(1, &platform, nullptr));
        const char* wanted = std::getenv("PLAYER_DEVICES");
        devices_.resize(wanted ? std::stoul(wanted) : 1);
        require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, devices_.size(), devices_.data(), nullptr));
        if (!devices_.back()) std::_Exit(skipped);
        device_.id = devices_.front();
        device_.context =
            clCreateContext(nullptr, devices_.size(), devices_.data(), nullptr, nullptr, nullptr);
        queue({{"first"}});
    }

    void follow(const std::string& verb, const Words& words) {
        static const std::map<std::string, void (Memory::*)(const Words&)> on_memory{
            {"buffer", &Memory::buffer}, {"sub-buffer", &Memory::sub_buffer},
            {"svm", &Memory::svm},       {"image", &Memory::image},
            {"fill", &Memory::fill},     {"write", &Memory::write},
            {"map", &Memory::map},       {"write-rect", &Memory::write_rect},
            {"copy", &Memory::copy},     {"print", &Memory::print}};
        static const std::map<std::string, void (Programs::*)(const Words&)> on_programs{
            {"build", &Programs::build},
            {"build-in-pieces", &Programs::build_in_pieces},
            {"build-cached", &Programs::build_cached},
            {"build-or-skip", &Programs::build_or_skip},
            {"rebuild", &Programs::rebuild},
            {"header", &Programs::header},
            {"compile", &Programs::compile},
            {"link", &Programs::link},
            {"clone", &Programs::clone},
            {"describe", &Programs::describe}};
        static const std::map<std::string, void (Player::*)(const Words&)> on_player{
            {"launch", &Player::launch}, {"try", &Player::attempt},   {"repeat", &Player::repeat},
            {"queue", &Player::queue},   {"finish", &Player::finish}, {"crash", &Player::crash}};
        if (on_memory.contains(verb)) {
            (memory_.*on_memory.at(verb))(words);
        } else if (on_programs.contains(verb)) {
            (programs_.*on_programs.at(verb))(words);
        } else {
            (this->*on_player.at(verb))(words);
        }
    }

    void end() {
        finish({});
        programs_.release();
        memory_.release();
        for (const auto& [name, one] : queues_) require(clReleaseCommandQueue(one));
        require(clReleaseContext(device_.context));
    }

private:
    /// KERNEL RANGE ARGUMENT...; arguments that are left out keep their values.
    void launch(const Words& words) { require(enqueue(words)); }

    /// As `launch`, but prints the status.
    void attempt(const Words& words) { std::printf("the launch gave %d\n", enqueue(words)); }

    /// TIMES KERNEL RANGE ARGUMENT...
    void repeat(const Words& words) {
        const Words rest{{words.begin() + 1, words.end()}};
        for (std::size_t left = words.number(0); left > 0; --left) launch(rest);
    }

    /// NAME [DEVICE], for the commands that follow. PLAYER_DEVICES says how many devices the context has.
    void queue(const Words& words) {
        cl_device_id id = devices_.at(words.size() > 1 ? words.number(1) : 0);
        cl_command_queue& named = queues_[words.at(0)];
        if (!named) named = clCreateCommandQueueWithProperties(device_.context, id, nullptr, nullptr);
        device_.queue = named;
    }

    void finish(const Words& /*words*/) {
        for (const auto& [name, one] : queues_) require(clFinish(one));
    }

    /// Dies at once, as a program does whose kernel traps.
    void crash(const Words& /*words*/) { std::raise(SIGKILL); }

    cl_int enqueue(const Words& words) {
        cl_kernel kernel = programs_.kernel(words.at(0));
        for (cl_uint index = 0; index + 2 < words.size(); ++index) {
            if (const cl_int code = set_argument(kernel, index, words[index + 2])) return code;
        }
        const auto global = sizes_in(words.at(1), '=');
        const auto local = sizes_in(words[1], '/');
        const auto offset = sizes_in(words[1], '+');
        return clEnqueueNDRangeKernel(device_.queue, kernel, global.size(), offset.data(), global.data(),
                                      local.data(), 0, nullptr, nullptr);
    }

    /// An int, `null`, a name, `SVM_NAME:OFFSET`, `local:BYTES`, or `zeros:BYTES`.
    cl_int set_argument(cl_kernel kernel, cl_uint index, const std::string& word) {
        const std::string name = word.substr(0, word.find(':'));
        const std::size_t number = name == word ? 0 : std::stoul(word.substr(name.size() + 1));
        if (const Memory::Object* object = memory_.find(name)) {
            if (object->svm) return clSetKernelArgSVMPointer(kernel, index, object->svm + number);
            const cl_int code = clSetKernelArg(kernel, index, sizeof(cl_mem), &object->handle);
            // For an image whose flags don't fit its parameter.
            if (code == CL_INVALID_ARG_VALUE) std::_Exit(skipped);
            return code;
        }
        if (name == "null") return clSetKernelArg(kernel, index, sizeof(cl_mem), nullptr);
        if (name == "local") return clSetKernelArg(kernel, index, number, nullptr);
        if (name == "zeros") {
            const cl_int code = clSetKernelArg(kernel, index, number, std::string(number, '\0').data());
            if (code == CL_INVALID_ARG_SIZE) std::_Exit(skipped);
            return code;
        }
        const cl_int value = std::stoi(word);
        return clSetKernelArg(kernel, index, sizeof value, &value);
    }

    std::vector<cl_device_id> devices_;
    Device device_;
    std::map<std::string, cl_command_queue> queues_;
    Memory memory_{device_};
    Programs programs_;
};

}  // namespace

bool Words::has(const char* word) const {
    for (const std::string& one : *this) {
        if (one == word) return true;
    }
    return false;
}

std::string Words::joined_from(std::size_t index) const {
    std::string text;
    for (; index < size(); ++index) text.append(text.empty() ? "" : " ").append(at(index));
    return text;
}

void require(cl_int code) {
    if (code == CL_SUCCESS) return;
    std::fprintf(stderr, "a call of the player gave %d\n", code);
    std::exit(3);
}

std::string contents_of(const std::string& file) {
    std::ostringstream text;
    text << std::ifstream{file, std::ios::binary}.rdbuf();
    return text.str();
}

}  // namespace player

/// Takes a file with source and script. Further arguments are lines of a script that replaces the file's.
int main(int count, char** arguments) {
    if (count < 2) return 2;
    const std::string source = player::contents_of(arguments[1]);
    std::string script = count == 2 ? source : "";
    for (int index = 2; index < count; ++index) script.append("//> ").append(arguments[index]).append("\n");

    player::Player player{source};
    std::istringstream lines{script};
    for (std::string line; std::getline(lines, line);) {
        std::istringstream text{line};
        std::string mark;
        std::string verb;
        if (!(text >> mark >> verb) || mark != "//>") continue;
        player::Words words;
        for (std::string word; text >> word;) words.push_back(word);
        player.follow(verb, words);
    }
    player.end();
}
