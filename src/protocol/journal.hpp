// The journal: how a checked process reports to the cleat command.
//
// Each process that calls OpenCL maps one sparse file in memory, hands it to the command (mailbox.hpp) and
// closes it. The file is a Header and then records, appended and never moved. So a crash, _exit or kill
// loses nothing, and there is no descriptor for the program to close. Both sides come from one build:
// this is not a stored format.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "protocol/faults.hpp"

namespace cleat::protocol {

inline constexpr std::uint64_t journal_magic = 0x316c'6e72'6a74'6c63;
/// A journal is smaller where the limits on file size or address space leave no room for this.
inline constexpr std::uint64_t largest_capacity = std::uint64_t{256} << 20;
inline constexpr char journal_name[] = "cleat-journal";

/// A record's offset in the file; 0 is "none". Records refer only to earlier ones.
using Id = std::uint32_t;

/// All times are nanoseconds of CLOCK_MONOTONIC.
using Time = std::uint64_t;

/// A slot is reused when its thread ends, and keeps its count of calls.
struct alignas(64) ThreadSlot {
    std::atomic<std::uint64_t> calls;
    std::atomic<Id> waiting_in;   ///< The Site of the blocking call that the thread is in, if any.
    std::atomic<Id> waiting_for;  ///< The Site that made the command or user event it waits for, if known.
};

struct Header {
    std::atomic<std::uint64_t> magic;
    std::int32_t pid;
    Id program;                         ///< Text: the path of the executable.
    std::atomic<std::uint64_t> used;    ///< The end of the last whole record.
    std::atomic<std::uint32_t> exited;  ///< The process got through its exit, and the exit's rules ran.
    std::atomic<std::int32_t> exit_status;
    std::atomic<std::uint32_t> lost;            ///< Records that did not fit.
    std::atomic<std::uint32_t> out_of_memory;   ///< The checker stopped for lack of it.
    std::atomic<std::uint32_t> lacked_keys;     ///< A watch on host memory ended early for that.
    std::atomic<std::uint32_t> lacked_steps;    ///< The system did not let a thread be watched.
    std::atomic<std::uint32_t> left_busy_page;  ///< A watch ended for the other data on its page.
    std::atomic<std::uint32_t>
        lacked_frames;                  ///< A thread could not tell whether another's function had returned.
    std::atomic<Time> recording_ended;  ///< When the recording reached its limit, if it did.
    std::atomic<std::uint64_t> unrecorded_commands;
    std::atomic<std::uint64_t> commands;  ///< So far, but for those that a launch cache still holds.
    std::atomic<std::uint32_t> kernel_ran;
    std::atomic<std::uint32_t> mends;
    /// What `cleat mend` did before it could know of a fault.
    std::atomic<std::uint64_t> awaited_transfers;
    std::atomic<std::uint64_t> staged_sources;
    std::array<ThreadSlot, 256> threads;
};

enum class Kind : std::uint32_t {
    text,
    module,
    site,
    finding,
    extension,
    script_line,
    kernel_tally,
    object,
    change,
    command,
    flush,
    span,
    census,
    time_sum
};

/// Starts every record. `size` includes what trails the record, and is a multiple of 8.
struct Record {
    Kind kind;
    std::uint32_t size;
};

/// Trailed by `length` bytes, which need not be UTF-8.
struct Text {
    static constexpr Kind tag = Kind::text;
    Record record;
    std::uint64_t length;
};

struct Module {
    static constexpr Kind tag = Kind::module;
    Record record;
    Id path;      ///< Text: absolute.
    Id build_id;  ///< Text: the raw bytes of the GNU build id, if it has one.
};

/// A line of a Python program, or of a kernel.
struct ScriptLine {
    static constexpr Kind tag = Kind::script_line;
    Record record;
    Id file;      ///< Text: absolute, or as "<string>" where there is no file.
    Id function;  ///< Text.
    Id source;    ///< Text: the line itself, for a kernel.
    std::uint32_t line;
};

struct Frame {
    /// Inside the instruction (a return address less one), as in the module's ELF file. Without a
    /// module, as in the process.
    std::uint64_t address;
    Id module;
    Id script_line;  ///< A ScriptLine, for an interpreted frame. It then has no address or module.
};

/// An OpenCL call and its stack. Trailed by `depth` Frames, innermost first, without those of the
/// checker and the loader.
struct Site {
    static constexpr Kind tag = Kind::site;
    Record record;
    Id call;  ///< Text: the function's name. None for the host's own access to memory.
    std::uint32_t depth;
};

struct Participant {
    Role role;
    Id site;
    Id label;               ///< Text: more about this call, such as its kernel and queue. Optional.
    std::uint32_t times;    ///< How often the call played this part, where that is more than once.
    std::uint64_t object;   ///< The serial number in this process of the object concerned, or 0.
    std::uint64_t command;  ///< The serial number in this process of the command that it made, or 0.
};

/// Trailed by `participants` Participants, the headline first. Equal findings share one record.
struct Finding {
    static constexpr Kind tag = Kind::finding;
    Record record;
    Fault fault;
    Holds holds;
    Announce announce;
    std::uint32_t participants;
    Id subject;                           ///< Text: a noun for the wording, such as "buffer".
    Id detail;                            ///< Text: a build log or the driver's own message.
    Id note;                              ///< Text, in place of the fault's own. Optional.
    Id fix;                               ///< Likewise.
    std::array<std::int64_t, 3> numbers;  ///< For the wording; of the first occurrence.
    /// Rises with each occurrence and falls when one is withdrawn. At 0 there is no finding.
    std::atomic<std::uint64_t> count;
    std::atomic<std::uint64_t> bytes;
    Time first;                 ///< When it first occurred.
    std::atomic<Time> changed;  ///< Kept only where `holds` or `announce` needs it.
    std::uint64_t repaired;     ///< Not 0 if `cleat mend` kept it from doing harm.
};

/// The launches of the kernels with one name.
struct KernelTally {
    static constexpr Kind tag = Kind::kernel_tally;
    Record record;
    Id name;                 ///< Text.
    std::atomic<Id> reason;  ///< Text: why some were not checked.
    std::atomic<std::uint64_t> checked;
    std::atomic<std::uint64_t> unchecked;
    std::atomic<std::uint64_t> running_on;  ///< A queue, or 0 if all launches are known to have ended.
    std::atomic<std::uint64_t> ran_at_failure;
    std::atomic<std::uint64_t> partly_traced;
};

/// The program called an extension function that the checker does not know.
struct Extension {
    static constexpr Kind tag = Kind::extension;
    Record record;
    Id name;  ///< Text.
    std::uint32_t padding;
};

}  // namespace cleat::protocol
