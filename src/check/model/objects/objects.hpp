// OpenCL's objects, as the calls describe them.
#pragma once

#include <atomic>
#include <string>
#include <string_view>
#include <vector>

#include "check/model/memory/storage.hpp"
#include "check/model/order/order.hpp"
#include "check/model/recycled.hpp"

namespace cleat::model {

struct Caller;
struct Command;

enum class Type : std::uint8_t {
    platform,
    device,
    context,
    queue,
    memory,
    sampler,
    program,
    kernel,
    event,
    command_buffer,
    allocation,
};
inline constexpr std::size_t type_count = static_cast<std::size_t>(Type::allocation) + 1;

std::string_view noun_of(Type type);

struct Tally {
    SiteId site = 0;
    std::uint32_t times = 0;
};

struct Object : Counted<Object>, Lendable {
    enum class Origin : std::uint8_t {
        created,
        permanent,  ///< A platform or root device: it has no count.
        foreign,    ///< Made where cleat could not see, so its count is unknown and it is never judged.
    };

    explicit Object(Type its_type) : type{its_type}, noun{noun_of(its_type)} {}
    Object(const Object&) = delete;
    Object& operator=(const Object&) = delete;
    virtual ~Object() = default;

    /// Whether the driver still needs the object for a command or a callback.
    virtual bool in_use() const { return false; }
    /// Frees what is not needed to describe a dead object.
    virtual void strip() {}

    Type type;
    Origin origin = Origin::created;
    bool queried = false;  ///< A query returned it, and the program may use that while the object lives.
    bool holds_parent = false;
    bool was_let_go = false;  ///< Its count has been 0, though a query and a retain may have revived it.
    bool is_kept = false;     ///< The driver has not been told of its last release. That counts as a child.
    std::uint32_t children = 0;
    std::uint32_t destructors = 0;   ///< Callbacks for its deletion that are yet to come.
    std::uint32_t times_listed = 0;  ///< In the table's list of released objects.
    ThreadId creator = 0;
    SiteId created = 0;
    std::int64_t references = 0;  ///< The application's own.
    Handle handle = nullptr;
    Handle platform = nullptr;
    Ref<Object> parent;
    std::string_view noun;
    std::uint64_t serial = 0;
    std::uint64_t bytes = 0;
    std::uint64_t identity = 0;         ///< Equal for objects made from the same description.
    std::uint64_t commands_before = 0;  ///< How many the process had enqueued when it was made.
    SmallVector<Tally, 1> retains;
    SmallVector<Tally, 1> releases;  ///< The latest last.
    Notes notes;
};

/// The context that a queue, kernel or memory object belongs to, if known.
const Object* context_of(const Object& object);

/// An object that commands use.
struct Resource : Object {
    using Object::Object;

    bool in_use() const override { return !last_use.settled() || blocked_use() != nullptr; }
    void note_use(const Position& command, bool blocked);
    /// A command that uses the object and waits behind an unset user event.
    const Position* blocked_use() const;

    Position last_use;
    std::vector<Position> blocked_uses;
};

struct Queue : Resource {
    static constexpr Type tag = Type::queue;
    Queue(std::uint32_t number, bool in_order) : Resource{tag}, order{number, in_order} {}

    bool in_use() const override { return !order.idle(); }
    /// Whether cleat knows that one of its commands has ended.
    bool has_finished(const Point& command) const {
        return command.command.seq <= finished_on_device || command.seen_complete();
    }

    QueueOrder order;
    /// Blocking enqueues that have yet to return. They go before any command that is enqueued meanwhile.
    std::vector<std::pair<const Caller*, Command*>> blocked_enqueues;
    bool profiling = false;        ///< The program asked for it.
    bool profiling_added = false;  ///< cleat did, and hides that.
    std::vector<std::uint64_t> given_properties;
    Handle device = nullptr;
    NameId device_name = 0;
    Seq finished_on_device = 0;  ///< What the driver told cleat, and the program may not know.
};

/// A buffer, image or pipe; or, with its own type, an SVM or USM allocation.
struct Memory : Resource {
    static constexpr Type tag = Type::memory;
    explicit Memory(Type its_type = tag) : Resource{its_type} {}

    void strip() override { storage = nullptr; }
    Range extent() const { return {offset, offset + size}; }

    Ref<Storage> storage;  ///< Null where cleat doesn't follow the contents, as for a pipe.
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    ImageLayout image;
    bool kernels_only_read = false;
    bool kernels_only_write = false;
    bool has_properties = false;  ///< They may import the memory of another API.
};

struct Allocation : Memory {
    static constexpr Type tag = Type::allocation;
    Allocation() : Memory{tag} {}

    Range addresses() const { return {address_of(handle), address_of(handle) + size}; }

    bool needs_map = false;      ///< Coarse-grained SVM.
    bool host_readable = false;  ///< At any time, with no map.
    bool freed_by_callback = false;
};

struct Program : Object {
    static constexpr Type tag = Type::program;
    static constexpr std::size_t kept_source_bytes = 2048;
    enum class Source : std::uint8_t { text, binary, other };
    Program() : Object{tag} {}

    Source source = Source::other;
    std::uint64_t source_hash = 0;
    std::string source_ending;  ///< Enough of its end to know the same source behind another prelude.
    bool prints = false;
    /// cleat added the option that gives kernels' signatures, and hides it from the program.
    bool signatures_added = false;
    bool signatures_hidden = false;
};

struct Parameter {
    enum class Kind : std::uint8_t { unknown, value, memory, sampler, queue };
    enum class Access : std::uint8_t { unknown, read_only, writable };
    Kind kind = Kind::unknown;
    Access access = Access::unknown;
    bool is_from_source = false;  ///< Otherwise `access` only has the qualifiers to go by.
};

inline Type type_of(Parameter::Kind kind) {
    if (kind == Parameter::Kind::sampler) return Type::sampler;
    return kind == Parameter::Kind::queue ? Type::queue : Type::memory;
}

struct Argument {
    struct Setter {
        ThreadId thread = 0;
        SiteId site = 0;
    };

    Parameter parameter;
    bool guessed = false;      ///< Taken for an object only because its bytes equal a handle.
    bool is_pointer = false;   ///< Set as an SVM or USM pointer.
    bool was_refused = false;  ///< The driver did not take its latest value.
    bool launched = false;     ///< Its setter has since enqueued the kernel.
    Setter setter;
    std::uint64_t value = 0;  ///< Or a hash of it.
    Ref<Resource> object;
};

struct Kernel : Resource {
    static constexpr Type tag = Type::kernel;
    Kernel() : Resource{tag} {}

    void strip() override { arguments = {}; }

    void begin_launch(ThreadId thread, SiteId site) {
        for (Argument& argument : arguments) argument.launched |= argument.setter.thread == thread;
        ++launches_in_progress;
        launching_at = site;
    }
    void end_launch() {
        assert(launches_in_progress > 0);
        --launches_in_progress;
    }

    NameId name = 0;
    bool prints = false;
    std::vector<Argument> arguments;
    std::vector<Argument> indirect;    ///< Allocations declared with clSetKernelExecInfo.
    bool follows_any_pointer = false;  ///< clSetKernelExecInfo has allowed it memory that is not declared.
    std::atomic<SiteId> being_set_at = 0;  ///< Cleared without the lock when the call returns.
    std::uint32_t launches_in_progress = 0;
    SiteId launching_at = 0;
};

struct Event final : Object, Recycled<Event> {
    static constexpr Type tag = Type::event;
    Event() : Object{tag} {}

    bool in_use() const override { return callbacks > 0 || (!user_event && !position.settled()); }

    /// Null for a user event.
    Queue* queue() const {
        return parent && parent->type == Type::queue ? static_cast<Queue*>(parent.get()) : nullptr;
    }

    Position position;
    Ref<UserEventState> user_event;  ///< For a user event.
    const void* variable = nullptr;  ///< Where the program had it stored.
    bool overwritten = false;        ///< That variable got another event while this one was held.
    bool polled = false;
    bool polled_unflushed = false;
    std::uint32_t callbacks = 0;  ///< Not yet returned.
};

struct CommandBuffer : Resource {
    static constexpr Type tag = Type::command_buffer;
    CommandBuffer() : Resource{tag} {}

    struct Launch {
        NameId kernel = 0;
        std::vector<Argument> arguments;
    };

    void strip() override { launches = {}; }

    std::vector<Ref<Queue>> queues;
    std::vector<Launch> launches;
};

}  // namespace cleat::model
