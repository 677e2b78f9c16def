#include "random_kernel.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <map>
#include <vector>

#include "random_index.hpp"

namespace cleat::test {
namespace {

/// `$X` in a form stands for a form of symbol X. Expressions have no side effects, integers are unsigned and
/// floats stay finite, so the language leaves nothing open but whether a product is fused. No float is a
/// constant: an optimizer rounds the products that it can fold, and folds fewer in a twin.
struct Symbol {
    std::vector<std::string> leaves;
    std::vector<std::string> branches;
};

const std::map<char, Symbol>& grammar() {
    static const std::map<char, Symbol> symbols{
        {'d', {{"0", "1", "2", "3"}}},
        {'u', {{"u0", "u1", "u2"}}},
        {'f', {{"f0", "f1"}}},
        {'o', {{"=", "+=", "^=", "-=", "*=", "|="}}},
        // A uint.
        {'U',
         {{"$u", "$u", "($du + 7)", "v.s$d", "own[$d]", "p[$d]", "item->key", "row[$d]"},
          {"($U + $U)", "($U * $U)", "($U ^ ($U >> 3))", "($C ? $U : $U)", "in[$U % 256]", "$P[$U & 7]",
           "*$P", "own[$U % 5]", "item->values[$U % 3]", "table[min($U, 15u)]", "row[$U % 16]", "as_uint($F)",
           "$V.s$d", "(uint)((global const uchar*)$P)[$U % 32]", "(uint)($P - in)", "pick($P, own, $U)",
           "(uint)item->halves[$U % 2][$U % 2]", "rotate($U, $U)"}}},
        // A pointer to 8 or more elements of `in`.
        {'P', {{"p", "in"}, {"(in + $U % 249)", "(&in[248] - $U % 9)", "($C ? $P : $P)", "skip(in, $U)"}}},
        {'C', {{"($u & 1)", "($u % 3 == 0)"}, {"($U < $U)", "($C && $C)", "($C || $C)", "!$C", "($F > $F)"}}},
        {'F',
         {{"$f", "($d7 * unit)", "item->weight", "reals[$d]"},
          {"($F * $F + $F)", "($F - $F * $F)", "($U % 1000 * unit)", "reals[$U % 4]", "fma($F, $F, $F)",
           "($C ? $F : $F)", "(vload4(0, reals) * $F + $F).s$d"}}},
        // A uint4.
        {'V',
         {{"v", "item->lanes", "v.wzyx"},
          {"($V + $V)", "($V * $U)", "vload4($U % 2, $P)", "((global const uint4*)in)[$U % 64]",
           "((uint4)($U, $U, $V.hi))", "((uint4)($U))", "vload4(0, own + $U % 2)",
           "select($V, $V, $V > $V)"}}},
        // A uint to store to.
        {'L',
         {{"$u", "own[$d]", "row[$d]", "item->key", "v.s$d"},
          {"own[$U % 5]", "row[$U % 16]", "item->values[$U % 3]", "*(row + $U % 16)", "item->lanes.s$d",
           "((global uint4*)row)[$U % 4].s$d"}}},
        {'S',
         {{"$L $o $U;\n", "($L)++;\n", "--$L;\n", "p = $P;\n", "v $o $V;\n", "$f = tame($F);\n",
           "reals[$U % 4] += $F * $F;\nTAME(reals);\n", "item->weight = tame($F * $F + $F);\n",
           "vstore4($V, $U % 3, row + $d);\n", "item->lanes.zx $o $V.lo;\n",
           "item->halves[$U % 2][$d % 2] = $U;\n", "((global uchar*)row)[$U % 64] ^= $U;\n",
           "{ uint n = $U % 15; row[n++] $o $U; row[n] += n; }\n"},
          {"$S$S", "if ($C) {\n$S$S} else {\n$S}\n", "if ($C) {\n$S}\n",
           "for (uint n = $U % 4; n > 0; --n) {\n$Sif ($C) continue;\n$Sif ($C) break;\n}\n",
           "for (global const uint *q = $P, *end = q + $d; q != end;) {\n$u += *q++;\n$S}\n",
           "switch ($U % 3) {\ncase 0: $Scase 1: $Sbreak;\ndefault: $S}\n",
           "{ Item copy = *item;\n$Sitem->key += copy.values[$U % 3]; }\n"}}},
        // A condition that is the same for a whole group.
        {'G', {{"get_group_id(0) != $d", "in[get_group_id(0)] < $d + 1", "width > $d"}}},
        // The kernel's last statements, with barriers that only some groups reach.
        {'T',
         {{"if ($G) {\nu0 = sum_of(tile, $U);\nif (l == 0) {\nif ($C) row[0] = u0; else row[1] = u0;\n}\n}\n",
           "if (!($G)) return;\nu0 = sum_of(tile, $U);\nif (l > $d) return;\nrow[2] = u0;\n$S",
           "if ($G) {\n$Sbarrier(CLK_LOCAL_MEM_FENCE);\n}\nif (l == $d) {\n$S}\n",
           "for (int n = 0; n < get_group_id(0); ++n) row[3] += sum_of(tile, $U);\nif ($C) {\n$S}\n"}}},
        // A statement of the kernel itself.
        {'K',
         {{"$S", "$S", "row[$d] $o work(STATE);\n", "$u = work(STATE);\n", "items[me] = mine;\n",
           "mine.values[$U % 3] $o items[me].values[$U % 3] + tile[$U % GROUP];\n",
           "atomic_add(total, $U);\n",
           "$u += ((local uchar*)fixed)[$d] + vload2(1, fixed).y + (fixed + $d)[0];\n",
           "if (l == $d) {\n$S}\n", "{ View view = {fixed, $P};\n$u += view.near[$d] + view.far[$U % 8]; }\n",
           "$u += second_of($C ? tile : fixed + 1) + (primes + $d)[1];\n",
           "items[me].weight = tame(items[me].weight * $F + $F);\n"}}},
    };
    return symbols;
}

constexpr const char* opening = R"(
typedef struct {
    uint key, values[3];
    uint4 lanes;
    ushort halves[2][2];
    float weight;
    uint spare;
} Item;

typedef struct {
    local const uint* near;
    global const uint* far;
} View;

constant uint primes[5] = {2, 3, 5, 7, 11};

#define STATE in, p, table, row, own, reals, item, u0, u1, u2, f0, f1, v, unit
#define TAME(array) vstore4(clamp(vload4(0, array), -1.9f, 1.9f), 0, array)

float tame(float x) { return x - trunc(x); }
uint second_of(local const uint* values) { return values[1]; }
global const uint* skip(global const uint* from, uint count) { return from + count % 249; }
uint pick(global const uint* far, const uint* near, uint n) { return n % 2 ? far[n % 8] : near[n % 5]; }

uint sum_of(local uint* values, uint own) {
    uint l = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    values[l] = own;
    for (uint reach = 4; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < reach && l + reach < GROUP) values[l] += values[l + reach];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return values[0];
}

uint work(global const uint* in, global const uint* p, constant uint* table, global uint* row, uint* own,
          float* reals, Item* item, uint u0, uint u1, uint u2, float f0, float f1, uint4 v, float unit) {
$S$Sreturn $U;
}

kernel void generated(global const uint* in, constant uint* table, global uint* out, global Item* items,
                      global uint* marks, global uint* total, local uint* tile, int width) {
int i = get_global_id(0), l = get_local_id(0), me = i - get_global_offset(0);
uint u0 = i, u1 = in[l] * 2654435761u, u2 = width, own[5] = {1, 2, 3, 4, u1};
float unit = width / 2300.0f, f0 = i * unit, f1 = 537 * unit, reals[4] = {77 * unit, unit, f0, -f1};
uint4 v = (uint4)(i, l, 5, u1);
Item mine = {u1, {6, 7, 8}, v, {{1, 2}, {3, 4}}, 231 * unit, 0}, *item = &mine;
global const uint* p = in + l;
global uint* row = out + 32 * me;
local uint fixed[4];
if (l == 0) vstore4(v, 0, fixed);
tile[l] = u1;
barrier(CLK_LOCAL_MEM_FENCE);
)";

constexpr const char* closing = R"(vstore4((uint4)(u0, u1, u2, (uint)(p - in)), 4, row);
vstore4(v + mine.lanes, 5, row);
vstore4(as_uint4(vload4(0, reals)), 6, row);
vstore4(vload4(0, own) + (uint4)(as_uint(f0), as_uint(f1), as_uint(mine.weight), own[4]), 7, row);
items[me].key += mine.key + mine.values[me % 3] + mine.halves[me % 2][1];
$T}
)";

/// An access, with @ for its index.
struct Edge {
    const char* statement;
    const char* mark;
    /// 0 for the size of a group.
    int length;
};

constexpr auto edges = std::to_array<Edge>({
    {"u0 += in[@];", "read in", 256},
    {"u1 ^= *(in + 5 + (@ - 5));", "read in", 256},
    {"v += vload4(0, in + @);", "read in", 253},
    {"v += vload4(@, in);", "read in", 64},
    {"u2 += table[@];", "read table", 16},
    {"marks[@] = 1;", "write marks", 100},
    {"u0 += tile[@];", "read tile", 0},
    {"own[@] = u1;", "write own", 5},
    {"u1 += items[me].values[@];", "member items", 3},
});

/// The head of a loop, and the values of k in its body.
struct Loop {
    const char* text;
    std::vector<int> values;
};

class Generator {
public:
    Generator(unsigned seed, bool plant_faults) : random_{seed}, plant_faults_{plant_faults} {}

    std::string file() {
        std::string text = script() + "#define GROUP " + std::to_string(group_) + "\n" + expanded(opening, 3);
        for (int part = 0; part < 4; ++part) {
            text += expanded("$K$K", 4);
            text += edge();
            if (part == 1) text += exchange();
        }
        return text + expanded(closing, 2);
    }

private:
    int below(std::size_t limit) { return static_cast<int>(random_() % limit); }

    /// The first launches are traced, and the third is not.
    std::string script() const {
        using std::to_string;
        const int items = group_ * groups_;
        return "//> build\n//> buffer in 1024 read-only\n//> buffer table 64\n//> buffer marks 400\n"
               "//> buffer total 4\n//> buffer out " +
               to_string(128 * items) + "\n//> buffer items " + to_string(48 * items) + "\n//> repeat " +
               (plant_faults_ ? "1" : "3") + " generated " + to_string(items) + "/" + to_string(group_) +
               "+" + to_string(offset_) + " in table out items marks total local:" + to_string(4 * group_) +
               " " + to_string(width) + "\n//> print out items marks total\n";
    }

    std::string expanded(std::string_view form, int depth) {
        std::string text;
        for (std::size_t at = 0; at < form.size(); ++at) {
            if (form[at] != '$') {
                text += form[at];
                continue;
            }
            const Symbol& symbol = grammar().at(form[++at]);
            const bool goes_on = depth > 0 && !symbol.branches.empty() && below(2) == 0;
            const std::vector<std::string>& forms = goes_on ? symbol.branches : symbol.leaves;
            text += expanded(forms[below(forms.size())], goes_on ? depth - 1 : depth);
        }
        return text;
    }

    std::string exchange() {
        std::string text = expanded("for (int round = 0; round <= $d; ++round) {\n", 0);
        text += expanded("barrier(CLK_LOCAL_MEM_FENCE);\ntile[l] = $U;", 2);
        text += plant_faults_ ? "  //! kernel-race.group tile +2\n\n" : "\nbarrier(CLK_LOCAL_MEM_FENCE);\n";
        return text + expanded("$u += tile[(l + 1) % GROUP];\nbarrier(CLK_LOCAL_MEM_FENCE);\n$K}\n", 2);
    }

    /// The least and the greatest index among the work-items and rounds for which `guard` is below `limit`.
    std::pair<int, int> range_of(const RandomIndex& index, const Loop& loop, const RandomIndex& guard,
                                 int limit) const {
        std::pair range{INT_MAX, INT_MIN};
        for (int item = 0; item < group_ * groups_; ++item) {
            for (const int k : loop.values) {
                const IndexInputs inputs{item + offset_, item % group_, item / group_, k, width};
                if (guard.value(inputs) >= limit) continue;
                const int value = index.value(inputs);
                range = {std::min(range.first, value), std::max(range.second, value)};
            }
        }
        return range;
    }

    std::string edge() {
        static const std::vector<Loop> loops{{"for (int k = 0; k < width; ++k)", {0, 1, 2}},
                                             {"for (int k = -1; k <= width; k += 2)", {-1, 1, 3}},
                                             {"for (int k = width; k-- > 0;)", {2, 1, 0}},
                                             {"for (int k = 5; k > width; --k)", {5, 4}},
                                             {"for (int k = 1; k < 3 * width; k *= 2)", {1, 2, 4, 8}},
                                             {"for (int k = 0; k != width; k++)", {0, 1, 2}}};
        const Edge& access = edges.at(below(edges.size()));
        const int length = access.length > 0 ? access.length : group_;
        const Loop& loop = loops[below(loops.size())];
        for (;;) {
            const RandomIndex index = random_index(random_, 1 + below(3));
            const RandomIndex guard = below(2) == 0 ? index : random_index(random_, below(2));
            const int limit = below(40);
            const auto [least, greatest] = range_of(index, loop, guard, limit);
            if (least >= greatest || greatest - least >= length) continue;

            const int beyond = plant_faults_ ? 1 : 0;
            const int shift = below(2) == 0 ? -least - beyond : length - 1 - greatest + beyond;
            std::string statement = access.statement;
            statement.replace(statement.find('@'), 1, "(" + index.text + " + " + std::to_string(shift) + ")");
            if (plant_faults_) statement.append("  //! kernel-out-of-bounds.").append(access.mark);
            const std::string bound = std::to_string(limit);
            const std::array tests{"if (" + guard.text + " < " + bound + ")\n",
                                   "if (" + bound + " <= " + guard.text + ") continue;\n",
                                   "if (!(" + guard.text + " + 1 <= " + bound + ")) {} else\n"};
            return std::string{loop.text} + " {\n" + tests.at(below(tests.size())) + statement + "\n}\n";
        }
    }

    static constexpr int width = 3;
    std::mt19937 random_;
    bool plant_faults_;
    int group_ = 3 + below(6);
    int groups_ = 1 + below(4);
    int offset_ = 5 * below(2);
};

}  // namespace

std::string random_kernel(unsigned seed, bool plant_faults) { return Generator{seed, plant_faults}.file(); }

}  // namespace cleat::test
