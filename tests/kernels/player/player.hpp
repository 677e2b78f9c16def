// A host program that follows the lines of an OpenCL C file that start with `//>`:
//
//     //> build -D TILE=8
//     //> buffer in 256 read-only
//     //> buffer out 256 blank
//     //> launch scale 64/8 in out 3
//     //> print out
//
// Each verb is the method of that name.
#pragma once

#include <CL/cl.h>

#include <map>
#include <string>
#include <vector>

namespace player {

/// The status when the device lacks what the script needs.
constexpr int skipped = 77;

/// A line's words after its verb.
struct Words : std::vector<std::string> {
    std::size_t number(std::size_t index) const { return std::stoul(at(index)); }
    bool has(const char* word) const;
    std::string joined_from(std::size_t index) const;
};

/// Ends the process unless `code` is CL_SUCCESS.
void require(cl_int code);
std::string contents_of(const std::string& file);

struct Device {
    cl_device_id id = nullptr;
    cl_context context = nullptr;
    /// The one that commands go to.
    cl_command_queue queue = nullptr;
};

/// Buffers, images and SVM allocations, by name. Unless `blank`, each holds the ints 0, 1, 2 and so on.
class Memory {
public:
    struct Object {
        cl_mem handle = nullptr;
        char* svm = nullptr;
        std::size_t bytes = 0;
    };

    explicit Memory(const Device& device) : device_{device} {}
    const Object* find(const std::string& name) const;
    void release();

    void buffer(const Words& words);      ///< NAME BYTES [read-only|write-only] [blank]
    void sub_buffer(const Words& words);  ///< NAME PARENT OFFSET BYTES [read-only|write-only]
    void svm(const Words& words);         ///< NAME BYTES [read-only|write-only] [blank]
    void image(const Words& words);       ///< NAME WIDTH HEIGHT [DEPTH] [read-only|write-only], of int4
    void fill(const Words& words);        ///< NAME OFFSET BYTES
    void write(const Words& words);       ///< NAME OFFSET BYTES
    void map(const Words& words);         ///< NAME OFFSET BYTES, which it writes and unmaps
    void copy(const Words& words);        ///< NAME OFFSET BYTES SOURCE
    void write_rect(const Words& words);  ///< NAME X Y WIDTH HEIGHT PITCH, in bytes and rows
    void print(const Words& words);       ///< NAME...

private:
    const Device& device_;
    std::map<std::string, Object> objects_;
};

/// Makes programs. Launches use the latest.
class Programs {
public:
    Programs(const Device& device, std::string source) : device_{device}, source_{std::move(source)} {}
    /// The same object each time, until the next program is made.
    cl_kernel kernel(const std::string& name);
    void release();

    void build(const Words& words);            ///< OPTION...; prints the status if it fails
    void build_in_pieces(const Words& words);  ///< BYTES OPTION..., from unterminated strings of that length
    void build_cached(const Words& words);     ///< FILE OPTION..., which keeps the binary for the next run
    void build_or_skip(const Words& words);    ///< OPTION..., for a language that a driver may lack
    void rebuild(const Words& words);          ///< OPTION...
    void header(const Words& words);           ///< NAME FILE, for the compilations that follow
    void compile(const Words& words);          ///< FILE OPTION...
    void link(const Words& words);             ///< OPTION...
    void clone(const Words& words);            ///< KERNEL NAME
    void describe(const Words& words);         ///< KERNEL; prints what can be asked of it and its program

private:
    cl_program from_text(const std::string& text) const;
    std::string binary() const;
    void release_kernels();
    void adopt(cl_program program);

    const Device& device_;
    std::string source_;
    cl_program program_ = nullptr;
    std::vector<cl_program> compiled_;
    std::map<std::string, cl_program> headers_;
    std::map<std::string, cl_kernel> kernels_;
};

}  // namespace player
