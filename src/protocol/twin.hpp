// What the checker asks of the rewriter, and what it gets: a kernel's checked twin, and what is known of it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/archive.hpp"

namespace cleat::twin {

struct Header {
    std::string name;
    std::string text;

    CLEAT_FIELDS(a, b)
};

/// The source of one clBuildProgram or clCompileProgram.
struct Unit {
    std::string source;
    std::string options;
    std::vector<Header> headers;
    std::string directory;
    /// Nanoseconds since 1970. A file that has changed since is not what the driver read.
    std::int64_t built_at = 0;

    /// If not, the same text always gives the same program.
    bool may_read_files() const { return (source + options).find("include") != std::string::npos; }

    CLEAT_FIELDS(a, b, c, d, e)
};

/// What the driver's own compiler predefines.
struct DriverMacros {
    std::vector<std::string> asked;
    /// The names of the kernels that the probes for those turned out to have.
    std::vector<std::string> answers;

    CLEAT_FIELDS(a, b)
};

struct Request {
    std::vector<Unit> units;
    std::string kernel;
    std::uint32_t address_bits = 64;
    DriverMacros macros;

    CLEAT_FIELDS(a, b, c, d)
};

struct Line {
    std::string file;
    std::string function;
    std::string text;
    std::uint32_t number = 0;

    CLEAT_FIELDS(a, b, c, d)
};

/// A line, then that of the macro that it comes from, and then its callers, as far as each is the only one.
using Place = std::vector<Line>;

/// A parameter, or a variable that has an address. Parameters come first, in their order.
struct Object {
    enum class Kind : std::uint8_t { value, global, constant, local, image, other, variable, local_variable };

    std::string name;
    std::string type;
    Kind kind = Kind::other;
    /// Of a value or a variable, or of what a pointer points to.
    std::uint64_t bytes = 0;
    bool points_to_struct = false;
    bool may_write = true;

    bool is_pointer() const { return kind == Kind::global || kind == Kind::constant || kind == Kind::local; }
    bool is_local() const { return kind == Kind::local || kind == Kind::local_variable; }

    CLEAT_FIELDS(a, b, c, d, e, f)
};
inline constexpr std::uint32_t unknown_object = 0xFFFF;
inline constexpr std::uint32_t null_object = 0xFFFE;

/// What surely becomes of a value. Real kernels load undefined values that they never use, so where the
/// source leaves any doubt, it is `unknown`.
enum class Use : std::uint8_t {
    unknown,
    /// It goes to local memory as it is, or a result from it does.
    staged,
    staged_result,
    /// It goes to global memory as it is.
    copied,
    /// It decides a branch or an address, or a result that goes to global memory.
    used,
};

/// A private variable that a loaded value surely gets into, and that only some ways through the kernel use.
/// The numbers are sites.
struct Holder {
    /// None if it takes the value at once.
    std::optional<std::uint32_t> filled_at;
    std::vector<std::uint32_t> emptied_at;
    std::vector<std::uint32_t> used_at;
    /// It holds a result, and not the value as it is.
    bool is_computed = false;

    CLEAT_FIELDS(a, b, c, d)
};

/// Somewhere that the twin checks or traces.
struct Site {
    enum class Kind : std::uint8_t {
        read,
        write,
        update,
        atomic,
        atomic_read,
        /// The two sides of an asynchronous copy.
        copy_from,
        copy_to,
        /// Writes bytes that the trace cannot tell.
        opaque_write,
        /// Or any other call that a whole group makes.
        barrier,
        /// A branch has been taken that is sure to lead to the barrier at this place.
        heading_for_barrier,
        /// A branch has been taken that is sure to end the work-item.
        leaving,
        /// The other way of such a branch, or where a loaded value is moved, used or replaced.
        passing,
    };

    Kind kind = Kind::read;
    Place place;
    /// The accessed expression, as text.
    std::string expression;
    std::uint32_t bytes = 0;
    std::uint32_t alignment = 1;
    Use use = Use::unknown;
    /// For a staged value: the site that stores it.
    std::optional<std::uint32_t> staged_at;
    /// The use is only as one component of a vector, or holds only if the work-item passes none of these
    /// sites.
    bool is_partly_used = false;
    std::vector<std::uint32_t> overwritten_at;
    /// Where the use is not sure.
    std::vector<Holder> holders;
    /// For each byte of a loaded struct or vector, whether the kernel may use it. Empty for all.
    std::vector<std::uint8_t> used_bytes;
    bool is_scalar = false;
    /// The trace has a hash of the stored or loaded value.
    bool has_value = false;
    /// It may choose the value that is there. For an update, the trace has 1 if it did.
    bool may_store_back = false;
    /// No launch's sizes can show it to be in bounds.
    bool is_unprovable = true;

    /// An atomic whose result can tell a work-item that another has got on, as a lock's does.
    bool may_acquire = false;
    /// A compare-and-exchange, for which a plain read is the usual first guess.
    bool compares = false;
    /// An atomic such as a maximum, and a plain read that only decides whether to make one.
    bool is_idempotent = false;
    bool is_filter = false;
    bool is_strided = false;
    bool awaits_copies = false;
    /// Of a copy or a wait: a number for its event's variable, or 0 if it may be any event.
    std::uint32_t event = 0;

    bool is_copy() const { return kind == Kind::copy_from || kind == Kind::copy_to; }
    bool is_atomic() const { return kind == Kind::atomic || kind == Kind::atomic_read; }
    bool reads() const { return kind != Kind::write && kind < Kind::copy_to; }
    bool writes() const {
        return kind != Kind::read && kind != Kind::atomic_read && kind != Kind::copy_from &&
               kind < Kind::barrier;
    }

    CLEAT_FIELDS(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v)
};

/// An integer of the kernel, in terms of the launch. Operands are earlier terms.
struct Term {
    enum class Op : std::uint8_t {
        constant,
        argument,
        /// Any value of its type.
        any,
        global_id,
        local_id,
        group_id,
        global_size,
        local_size,
        groups,
        global_offset,
        add,
        subtract,
        multiply,
        divide,
        remainder,
        shift_left,
        shift_right,
        bit_and,
        bit_or,
        minimum,
        maximum,
        convert,
        either,
        /// Starts as a, and has b added any number of times.
        counter,
        /// Starts as a, and is divided or multiplied any number of times.
        shrinking,
        growing,
        /// a, where b is known to be less than c, and so on. b is a, or a conversion of it.
        less,
        at_most,
        greater,
        at_least,
        equal,
        unequal,
    };

    Op op = Op::any;
    std::uint8_t bits = 64;
    bool is_signed = true;
    std::uint32_t a = 0, b = 0, c = 0;
    /// A constant, a parameter's index, or a dimension.
    std::int64_t number = 0;
};

/// A site is in bounds if `bytes` bytes at `offset` lie inside the object, for each of its obligations.
struct Obligation {
    std::uint32_t site = 0;
    std::uint32_t offset = 0;
    std::uint64_t bytes = 0;
    /// A pointer parameter, or unknown_object for something of `size` bytes.
    std::uint32_t object = unknown_object;
    std::uint64_t size = 0;
};

/// Where the kernel multiplies its id in a dimension by a parameter, as for the start of a row.
struct RowIndex {
    Place place;
    std::uint32_t dimension = 0;
    std::uint32_t width = 0;

    CLEAT_FIELDS(a, b, c)
};

/// The first call that reads an image argument, or writes it.
struct ImageUse {
    Place place;
    std::uint32_t argument = 0;
    bool writes = false;

    CLEAT_FIELDS(a, b, c)
};

struct Plan {
    /// Why there is no twin.
    std::string refusal;
    /// If set, the rewriter has to be asked again, with what building this shows about those macros.
    std::string probe;
    std::vector<std::string> probed;

    /// It needs a definition of __CLEAT_TRACE and __CLEAT_MISALIGNED_TRAPS, and of __cleat_skip_N for each
    /// site.
    std::string source;
    std::string options;
    Place place;
    std::uint32_t parameters = 0;
    std::vector<Object> objects;
    std::vector<Site> sites;
    std::vector<Term> terms;
    std::vector<Obligation> obligations;

    /// No work-item's trace is longer. 0 if there are loops.
    std::uint64_t longest_trace = 0;

    /// It may order the work-items of a group in ways that the trace does not show.
    bool has_sub_groups = false;
    bool has_assembly = false;
    bool has_untraced_writes = false;
    /// It prints, or changes something else than buffers.
    bool has_other_effects = false;
    /// Its options let the compiler regroup its arithmetic, and it may do so otherwise in the twin.
    bool may_reassociate = false;
    /// Bit d: it asks for an id in dimension d, or for a size.
    std::uint32_t ids_asked = 0;
    std::uint32_t sizes_asked = 0;
    std::vector<RowIndex> rows;
    std::vector<ImageUse> image_uses;
    /// Set if it needs NaN or infinity, and its options promise that there are none.
    Place unsafe_math;

    CLEAT_FIELDS(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v)
};

// The twin's hidden parameters follow the kernel's: the report, the trace, the launch's number, the number of
// work-items to trace, the trace's length, a further id to trace, and a Bounds for each pointer parameter.
// prelude.cl has the other side.

/// Offsets from the pointer: of its object, and of the allocation that this is part of.
struct Bounds {
    std::int64_t low;
    std::int64_t high;
    /// Times 4, + 1 if the kernel may not write the object, + 2 if it may not read it.
    std::int64_t floor_and_flags;
    /// Times 2, + 1 if its accesses need not be traced.
    std::int64_t ceiling_and_flag;
};

enum class Breach : std::uint32_t { bounds, member, alignment, flags, image, uninitialized };
inline constexpr std::uint32_t breach_kinds = 8;

/// The first breach of one kind at one site.
struct ReportSlot {
    /// site * breach_kinds + breach + 1, or 0.
    std::uint32_t key;
    std::uint32_t count;
    std::uint32_t launch;
    std::uint32_t object;
    std::int64_t offset;
    std::int64_t low;
    std::int64_t high;
    std::uint64_t item[3];
};
inline constexpr std::size_t report_slots = 251;

struct TraceRecord {
    /// The site + 1, or 0 after a work-item's last.
    std::uint32_t site;
    std::uint32_t object;
    /// For a barrier, 1 if it fences local memory, + 2 for global.
    std::uint32_t offset;
    /// A hash of the stored value. A copy's two sides have its count, and its barrier has its stride.
    std::uint32_t value;

    bool operator==(const TraceRecord&) const = default;
};

/// One of so many records goes to the launch's first work-item on top of its slice, since that one often sums
/// up.
inline constexpr std::uint32_t bonus_share = 17;

/// The trace starts with this. A slice of records follows for each work-item of the first and last groups.
struct TraceHeader {
    std::uint32_t local_size[3];
    std::uint32_t slice;
    std::uint32_t groups[3];
    std::uint32_t traced_groups;
};

}  // namespace cleat::twin
