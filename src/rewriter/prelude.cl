// What every twin starts with. protocol/twin.hpp has the host's side of the report and the trace.
// It keeps to OpenCL C 1.1, which has no `static`.

// What a pointer was derived from. The limits are offsets from `base`. `id` is 4 times the object's number,
// + 1 if it may not be written, + 2 if it may not be read. It `is_guessed` if only its address tells, and
// `is_inert` if no access to it can be a race or a use of unwritten memory.
typedef struct {
    ulong base;
    long low, high, floor, ceiling;
    uint id;
    ushort is_guessed, is_inert;
} __cleat_origin;

typedef struct {
    __global uint* report;
    uint launch;
    __global uint4* trace;
    uint room, is_traced, has_noted;
    __cleat_origin returned;
#if __CLEAT_TABLE
    __cleat_origin buffers[__CLEAT_TABLE];
#endif
} __cleat_state;

#define __CLEAT_ADDRESS(pointer) ((ulong)(size_t)(pointer))
// On NVIDIA a pointer that names no address space is generic even in OpenCL C 1.2, and has other numbers.
#define __CLEAT_PRIVATE_ADDRESS(pointer) __CLEAT_ADDRESS((const volatile void*)(pointer))
// PoCL 3 crashes on nested constant expressions of a local variable's address, so this adds a 0 that it cannot see.
#define __CLEAT_LOCAL_ADDRESS(pointer) (__CLEAT_ADDRESS(pointer) ^ __cleat->launch >> 31)
// Makes the paths after a barrier meet, before they meet those that never reached it. Without this PoCL takes
// every branch on the way to go alike for the whole group, and a twin can hang.
#define __CLEAT_JOIN { volatile int __cleat_joined = 0; }
// Where a branch leads to a barrier, PoCL 7 can give a group's first work-item the global id of the next group's. The
// twin's own loops bring that out. Its local ids are right.
#if __CLEAT_HAS_BARRIERS && defined(POCL_DEVICE_ADDRESS_BITS)
size_t __cleat_global_id(uint axis) {
    return get_global_offset(axis) + get_group_id(axis) * get_local_size(axis) + get_local_id(axis);
}
#undef get_global_id
#define get_global_id __cleat_global_id
// A compiler that knows the trace to stay full makes a second copy of the branches that follow. PoCL 7 then sends a
// whole group the way of its first work-item.
#define __CLEAT_ROOM(state) (*(volatile uint*)&state->room)
#else
#define __CLEAT_ROOM(state) state->room
#endif
#define __CLEAT_UNKNOWN __cleat_make(0, -0x4000000000000000L, 0x4000000000000000L, 0xFFFF)

__cleat_origin __cleat_make(ulong base, long low, long high, uint object) {
    __cleat_origin origin = {base, low, high, low, high, object * 4};
    return origin;
}

__cleat_origin __cleat_argument(ulong base, long4 bounds, uint object) {
    __cleat_origin origin = {base, bounds.x, bounds.y, bounds.z >> 2, bounds.w >> 1,
                             object * 4 + (uint)(bounds.z & 3), 0, bounds.w & 1};
    return origin;
}

// For an array inside a struct.
__cleat_origin __cleat_narrow(__cleat_origin origin, ulong address, long bytes) {
    long start = (long)(address - origin.base);
    if (start >= origin.low && start + bytes <= origin.high) {
        origin.low = start;
        origin.high = start + bytes;
    }
    return origin;
}

#if __CLEAT_TABLE

#define __CLEAT_ENTER(index, origin) __cleat->buffers[index] = origin;

// The one argument that has the address. The end of one may be the start of the next, and then it is unknown.
__cleat_origin __cleat_look_up(__cleat_state* state, ulong address) {
    __cleat_origin found = __CLEAT_UNKNOWN;
    int matches = 0;
    for (int index = 0; index < __CLEAT_TABLE; ++index) {
        __cleat_origin buffer = state->buffers[index];
        long offset = (long)(address - buffer.base);
        if (offset < buffer.low || offset > buffer.high) continue;
        found = buffer;
        ++matches;
    }
    if (matches != 1) found = __CLEAT_UNKNOWN;
    found.is_guessed = 1;
    if (address == 0) found = __cleat_make(0, 0, 0, 0xFFFE);
    return found;
}

// A pointer may be kept outside its buffer, as with indices that start at 1, and so seem to be another's.
int __cleat_is_in_other(__cleat_state* state, __cleat_origin origin, ulong address, long bytes) {
    int is_inside = 0;
    for (int index = 0; origin.is_guessed && index < __CLEAT_TABLE; ++index) {
        __cleat_origin buffer = state->buffers[index];
        long offset = (long)(address - buffer.base);
        is_inside |= buffer.base != origin.base && offset >= buffer.low && offset <= buffer.high - bytes;
    }
    return is_inside;
}

#else
#define __CLEAT_ENTER(index, origin)
#define __cleat_is_in_other(state, origin, address, bytes) 0
#endif

void __cleat_report(__cleat_state* state, uint site, uint breach, uint object, long offset, long low, long high) {
    uint key = site * 8 + breach + 1;
    __global uint* slot = state->report + key % 251 * 16;
    if (slot[1] >= 1000000) return;
    uint first = atomic_cmpxchg(slot, 0, key);
    if (first == 0) {
        __global long* numbers = (__global long*)slot;
        slot[2] = state->launch;
        slot[3] = object;
        numbers[2] = offset;
        numbers[3] = low;
        numbers[4] = high;
        numbers[5] = get_global_id(0);
        numbers[6] = get_global_id(1);
        numbers[7] = get_global_id(2);
    }
    if (first == 0 || first == key) atomic_inc(slot + 1);
}

// `use` is 1 for a write, + 2 for a read. `member` and `members` are an index into an array inside a struct,
// and that array's length. Returns 0 if the access has to be skipped, 2 if it is misaligned, and otherwise 1.
int __cleat_check(__cleat_state* state, uint site, __cleat_origin origin, ulong address, long bytes, uint use,
                  uint alignment, long member, long members) {
    long offset = (long)(address - origin.base);
    int outside = (offset < origin.low) | (offset > origin.high - bytes);
    int outside_member = (ulong)member >= (ulong)members;
    int misaligned = (address & (alignment - 1)) != 0;
    if (__builtin_expect(!(outside | outside_member | misaligned | ((origin.id & use) != 0)), 1)) return 1;
    if (outside && __cleat_is_in_other(state, origin, address, bytes)) return 1;
    int of_member = !outside & outside_member;
    __cleat_report(state, site, outside ? 0 : of_member ? 1 : misaligned ? 2 : 3, origin.id / 4,
                   of_member ? member : offset, origin.low, of_member ? members : origin.high);
    int would_trap = misaligned & __CLEAT_MISALIGNED_TRAPS;
    return would_trap | (offset < origin.floor) | (offset > origin.ceiling - bytes) ? 0 : 1 + misaligned;
}

// A size of 0 stands for any.
int __cleat_check_pixel(__cleat_state* state, uint site, uint object, int4 at, int4 size) {
    int4 outside = ((at < 0) | (at >= size)) & (size != 0);
    if (__builtin_expect(!any(outside), 1)) return 1;
    __cleat_report(state, site, 4, object, outside.x ? at.x : outside.y ? at.y : at.z,
                   outside.x ? 0 : outside.y ? 1 : 2, outside.x ? size.x : outside.y ? size.y : size.z);
    return 0;
}

#if __CLEAT_TRACE

// The first and the last groups are traced, as many as have `items` work-items together. The group with the
// id `edge` takes the place of one of them. The launch's first work-item has a bonus of room.
void __cleat_start_trace(__cleat_state* state, __global uint4* trace, uint items, uint records, uint edge) {
    uint size = get_local_size(0) * get_local_size(1) * get_local_size(2);
    ulong groups = (ulong)get_num_groups(0) * get_num_groups(1) * get_num_groups(2);
    ulong group = ((ulong)get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0);
    uint item = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
    uint traced = (uint)min(groups, (ulong)max(2u, items / size));
    uint bonus = records / 17, slice = (records - bonus) / (traced * size);
    ulong from_end = groups - group;
    uint edge_group = edge / (uint)get_local_size(0), last = traced - traced / 2;
    int has_edge = (traced > 2) & (edge_group >= traced / 2) & (groups - edge_group > last);
    int is_edge = has_edge & (group == edge_group), is_first = (group == 0) & (item == 0);
    int is_traced = (group < traced / 2) | is_edge | (from_end <= last - has_edge);
    ulong place = group < traced / 2 ? group : is_edge ? traced / 2 : traced - from_end;
    state->trace = trace + (is_first ? 2 : is_traced ? 2 + bonus + (place * size + item) * slice : 0);
    state->room = is_first ? slice + bonus : is_traced ? slice : 0;
    state->is_traced = is_traced;
    if (is_first) {
        trace[0] = (uint4)((uint)get_local_size(0), (uint)get_local_size(1), (uint)get_local_size(2), slice);
        trace[1] = (uint4)((uint)get_num_groups(0), (uint)get_num_groups(1), (uint)get_num_groups(2), traced);
    }
}

void __cleat_note(__cleat_state* state, uint site, uint object, uint offset, uint value) {
    if (__CLEAT_ROOM(state) == 0) return;
    --state->room;
    *state->trace++ = (uint4)(site + 1, object, offset, value);
}

void __cleat_note_access(__cleat_state* state, uint site, __cleat_origin origin, ulong address, uint value) {
    if (origin.is_inert) return;
    state->has_noted = 1;
    long offset = (long)(address - origin.base);
    int is_known = offset == (int)offset && !(origin.is_guessed && (offset < origin.low || offset >= origin.high));
    __cleat_note(state, site, is_known ? origin.id / 4 : 0xFFFF, (uint)offset, value);
}

// A passage only tells what became of a traced load's value.
void __cleat_note_passage(__cleat_state* state, uint site) {
    if (state->has_noted) __cleat_note(state, site, 0, 0, 0);
}

// A private variable's shadow. Its first word is 1 + the site that first updated an element without a value.
// A bit follows for each element, which is set while that has none.

void __cleat_undefine(uint* shadow, uint words) {
    shadow[0] = 0;
    for (uint word = 1; word <= words; ++word) shadow[word] = ~0u;
}

void __cleat_define(uint* shadow, uint first, uint count) {
    for (uint bit = first; bit < first + count; ++bit) shadow[1 + bit / 32] &= ~(1u << bit % 32);
}

// A vector or a struct may have parts that are never used, so one element with a value is enough.
uint __cleat_is_undefined(const uint* shadow, uint first, uint count) {
    uint all = 1;
    for (uint bit = first; bit < first + count; ++bit) all &= shadow[1 + bit / 32] >> bit % 32;
    return all;
}

void __cleat_update(uint* shadow, uint first, uint count, __cleat_state* state, uint site, uint object) {
    shadow[0] = shadow[0] == 0 && __cleat_is_undefined(shadow, first, count) ? site + 1 : shadow[0];
}

void __cleat_use(uint* shadow, uint first, uint count, __cleat_state* state, uint site, uint object) {
    if (!__cleat_is_undefined(shadow, first, count)) return;
    __cleat_report(state, shadow[0] ? shadow[0] - 1 : site, 5, object, 0, 0, 0);
    __cleat_define(shadow, first, count);
}

// It is even, and the same for any width, if the value repeats one word.
uint __cleat_hash(const uchar* bytes, int count) {
    uint word = 0, rest = 0;
    for (int i = 0; i < 4; ++i) word |= (uint)bytes[i % count] << 8 * i;
    for (int i = 4; i < count; ++i) rest = rest * 16777619u + (bytes[i] ^ bytes[i % 4]);
    return (word ^ word >> 15 ^ rest * 0x9E3779B1u) << 1 | (rest != 0);
}

#define __CLEAT_TRACED(code) code
#else
#define __CLEAT_TRACED(code)
#endif
