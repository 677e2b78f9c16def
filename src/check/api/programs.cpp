#include "check/api/programs.hpp"

#include <cstring>

#include "check/api/callbacks.hpp"
#include "check/explain/programs.hpp"
#include "check/process/quirks.hpp"
#include "check/twins/sources.hpp"

namespace cleat::intercept {
namespace {

using model::Program;
using model::Ref;

constexpr std::string_view signature_option = "-cl-kernel-arg-info";
constexpr std::size_t longest_log = 64 << 10;

/// Adds a program made from these pieces of source or binary.
auto program_adder(Call& call, Program::Source source, auto pieces) {
    return [&call, source, pieces](cl_program handle, model::Object* context) {
        std::string text;
        const auto [hash, prints] = call.unlocked([&] {
            std::pair<std::uint64_t, bool> found{0, source != Program::Source::text};
            pieces([&](std::string_view piece) {
                found = {hash_bytes(piece.data(), piece.size(), found.first),
                         found.second || piece.find("printf") != std::string_view::npos};
                if (source == Program::Source::text) text += piece;
            });
            return found;
        });
        const auto program = new_object<Program>(handle, context);
        program->source = source;
        program->source_hash = hash;
        program->source_ending = text.substr(text.size() - std::min(text.size(), Program::kept_source_bytes));
        if (source == Program::Source::text && needs_sources(call.process().options))
            program->notes.of<ProgramSource>().units = {{std::move(text)}};
        program->identity = model::mix({hash, context ? context->serial : 0});
        program->prints = prints;
        call.tracker().lifetimes.created(call.caller, program);
    };
}

/// Whether the driver needs cleat to add the option that gives kernels' signatures to this step.
bool needs_signature_option(const Quirks& quirks, const char* options, bool from_source) {
    const std::string_view given = options ? options : "";
    if (given.find(signature_option) != std::string_view::npos) return false;
    if (from_source) return quirks.source_needs_option(options);
    return quirks.binary_and_link_need_option(options) &&
           given.find("-create-library") == std::string_view::npos;
}

/// In front, where an unfinished option such as "-D" cannot swallow it.
std::string with_signature_option(const char* options) {
    return std::string{signature_option} + (options && *options ? std::string{" "} + options : "");
}

void note_signature_option(Program* program, const Quirks& quirks, bool added) {
    if (!program) return;
    program->signatures_added = added;
    program->signatures_hidden = added && quirks.refuses_without_option();
}

/// A link's options that also mean something to a build.
std::string math_options_in(const char* options) {
    std::string found;
    for (const std::string_view name :
         {"-cl-denorms-are-zero", "-cl-no-signed-zeros", "-cl-unsafe-math-optimizations",
          "-cl-finite-math-only", "-cl-fast-relaxed-math"}) {
        if (options && std::string_view{options}.find(name) != std::string_view::npos)
            found.append(" ").append(name);
    }
    return found;
}

model::Cause cause_with_log(Call& call, cl_int code, cl_program program) {
    model::Cause cause = call.why_failed(code);
    if (!program) return cause;
    const std::string logs = call.ask_driver([&] {
        std::string all;
        for (const cl_device_id device :
             ask_list<cl_device_id>(clGetProgramInfo, program, CL_PROGRAM_DEVICES)) {
            const std::string one = ask_text(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
            if (all.find(one) == std::string::npos) all += one;
        }
        return all;
    });
    if (logs.find_first_not_of(" \n") != std::string::npos) cause.detail = logs.substr(0, longest_log);
    explain::by_build_log(cause);
    return cause;
}

template <class Forward>
auto run_build(Call& call, const Program* program, Forward forward) {
    Profiler::of(call).collect(call);
    call.tracker().kernels.build_begins(call.caller, program);
    Executor{call}.take_steps();
    const auto result = call.unlocked(forward);
    call.tracker().kernels.build_ended(call.caller);
    return result;
}

/// For clBuildProgram and clCompileProgram. `forward` takes the options and the callback.
/// A step is repeatable if its result is final, and no callback tells the program of it.
template <class Forward>
cl_int build_in_place(Call& call, cl_program handle, std::span<const cl_device_id> devices, const char* given,
                      BuildNotify notify, void* data, bool repeatable,
                      const std::vector<twin::Header>& headers, Forward forward) {
    const Ref<Program> program = call.tracker().handles.use<Program>(call.caller, handle);
    for (const cl_device_id device : devices) use(call, device);
    if (Executor{call}.stops()) return Executor{call}.code();

    const Quirks& quirks = Quirks::of(call, program.get());
    const bool added_before = program && program->signatures_added;
    // First, since the build's callback may already launch. With kernels attached, the build has to fail.
    if (program && program->children == 0) note_build(*program, given, headers);
    if (!notify) call.tracker().progress.may_block(call.caller);
    listen_to_build(call, notify, data, nullptr);
    const auto build = [&](bool adds_option) {
        // First, since the build's callback may already ask for the options.
        note_signature_option(program.get(), quirks, adds_option);
        const std::string extended = with_signature_option(given);
        return run_build(call, program.get(),
                         [&] { return forward(adds_option ? extended.c_str() : given, notify, data); });
    };

    const bool needed =
        program && needs_signature_option(quirks, given, program->source == Program::Source::text);
    const bool risky = needed && quirks.option_can_break_build();
    const bool passed_trial =
        risky && repeatable && on_trial(call, [&] { return build(true); }) == CL_SUCCESS;
    const cl_int code = passed_trial ? CL_SUCCESS : build(needed && !risky);

    const bool attempted =
        code == CL_SUCCESS || code == CL_BUILD_PROGRAM_FAILURE || code == CL_COMPILE_PROGRAM_FAILURE;
    if (!attempted) note_signature_option(program.get(), quirks, added_before);
    if (code != CL_SUCCESS) {
        call.tracker().failed(rules::BuildFailed{call.caller, program.get(), code,
                                                 cause_with_log(call, code, attempted ? handle : nullptr)});
    } else if (program) {
        call.tracker().kernels.built(*program, hash_bytes(devices.data(), devices.size_bytes(),
                                                          hash_bytes(given, given ? std::strlen(given) : 0)));
    }
    return code;
}

}  // namespace

cl_program create_program_with_source(Call& call, decltype(clCreateProgramWithSource)* next,
                                      cl_context context, cl_uint count, const char** strings,
                                      const std::size_t* lengths, cl_int* code) {
    const auto pieces = [=](auto take) {
        for (cl_uint i = 0; i < count; ++i) {
            take(lengths && lengths[i] != 0 ? std::string_view{strings[i], lengths[i]} : strings[i]);
        }
    };
    return create_and_add(call, program_adder(call, Program::Source::text, pieces), next, context, count,
                          strings, lengths, code);
}

cl_program create_program_with_binary(Call& call, decltype(clCreateProgramWithBinary)* next,
                                      cl_context context, cl_uint count, const cl_device_id* devices,
                                      const std::size_t* lengths, const unsigned char** binaries,
                                      cl_int* statuses, cl_int* code) {
    use_list(call, count, devices);
    const auto pieces = [=](auto take) {
        for (cl_uint i = 0; i < count; ++i) take({reinterpret_cast<const char*>(binaries[i]), lengths[i]});
    };
    return create_and_add(call, program_adder(call, Program::Source::binary, pieces), next, context, count,
                          devices, lengths, binaries, statuses, code);
}

cl_program create_program_with_built_ins(Call& call, decltype(clCreateProgramWithBuiltInKernels)* next,
                                         cl_context context, cl_uint count, const cl_device_id* devices,
                                         const char* names, cl_int* code) {
    use_list(call, count, devices);
    const auto pieces = [=](auto take) { take(names); };
    return create_and_add(call, program_adder(call, Program::Source::other, pieces), next, context, count,
                          devices, names, code);
}

cl_program create_program_with_il(Call& call, decltype(clCreateProgramWithIL)* next, cl_context context,
                                  const void* il, std::size_t length, cl_int* code) {
    const auto pieces = [=](auto take) { take({static_cast<const char*>(il), length}); };
    return create_and_add(call, program_adder(call, Program::Source::other, pieces), next, context, il,
                          length, code);
}

cl_int build_program(Call& call, decltype(clBuildProgram)* next, cl_program program, cl_uint count,
                     const cl_device_id* devices, const char* options, BuildNotify notify, void* data) {
    return build_in_place(call, program, list_of(count, devices), options, notify, data, !notify, {},
                          [&](auto... rest) { return next(program, count, devices, rest...); });
}

cl_int compile_program(Call& call, decltype(clCompileProgram)* next, cl_program program, cl_uint count,
                       const cl_device_id* devices, const char* options, cl_uint header_count,
                       const cl_program* headers, const char** header_names, BuildNotify notify, void* data) {
    use_list(call, header_count, headers);
    std::vector<twin::Header> texts;
    for (cl_uint index = 0; headers && header_names && index < header_count; ++index) {
        const auto* header = call.known().objects.find_as<Program>(headers[index]);
        if (!header || !header_names[index]) continue;
        for (const twin::Unit& unit : header->notes.of<ProgramSource>().units)
            texts.push_back({header_names[index], unit.source});
    }
    return build_in_place(call, program, list_of(count, devices), options, notify, data, false, texts,
                          [&](const char* text, auto... rest) {
                              return next(program, count, devices, text, header_count, headers, header_names,
                                          rest...);
                          });
}

cl_program link_program(Call& call, decltype(clLinkProgram)* next, cl_context context, cl_uint count,
                        const cl_device_id* devices, const char* given, cl_uint input_count,
                        const cl_program* inputs, BuildNotify notify, void* data, cl_int* code_ret) {
    const Ref<model::Object> parent = use(call, context);
    use_list(call, count, devices);
    const auto program = new_object<Program>(nullptr, parent.get());
    std::vector<twin::Unit>& units = program->notes.of<ProgramSource>().units;
    bool has_all_sources = true;
    for (const cl_program input : list_of(input_count, inputs)) {
        if (const auto* known = call.tracker().handles.use<Program>(call.caller, input)) {
            const std::vector<twin::Unit> its_units = source_of(*known);
            has_all_sources = has_all_sources && !its_units.empty();
            units.insert(units.end(), its_units.begin(), its_units.end());
            program->identity = model::mix({program->identity, known->identity});
            program->prints = program->prints || known->prints;
        }
    }
    if (!has_all_sources) units.clear();
    for (twin::Unit& unit : units) unit.options += math_options_in(given);
    if (Executor{call}.stops()) return refuse_with_code(call, code_ret);

    const Quirks& quirks = Quirks::of(call, parent.get());
    const bool adds_option = needs_signature_option(quirks, given, false);
    note_signature_option(program.get(), quirks, adds_option);
    const std::string extended = with_signature_option(given);
    const char* options = adds_option ? extended.c_str() : given;
    // The callback can get the program before this call returns it. Whoever is first adds it.
    const auto add = [program, site = call.caller.site](Session& session, cl_program handle) {
        if (!handle || std::exchange(program->handle, handle)) return;
        session.tracker().lifetimes.created({session.thread(), site}, program);
    };
    if (!notify) call.tracker().progress.may_block(call.caller);
    listen_to_build(call, notify, data, add);

    const auto [handle, code] = run_build(call, nullptr, [&] {
        return call_for_code(next,
                             {context, count, devices, options, input_count, inputs, notify, data, code_ret});
    });
    add(call, handle);
    if (code != CL_SUCCESS) {
        const bool held = program->references > 0;
        call.tracker().failed(rules::BuildFailed{call.caller, nullptr, code,
                                                 cause_with_log(call, code, held ? handle : nullptr)});
    }
    return handle;
}

cl_int get_program_info(Call& call, decltype(clGetProgramInfo)* next, cl_program program,
                        cl_program_info name, std::size_t room, void* value, std::size_t* size_ret) {
    const cl_int code = query(call, next, program, name, room, value, size_ret);
    if (code != CL_SUCCESS || name != CL_PROGRAM_BINARIES || !value) return code;
    call.lock();
    const auto* known = call.known().objects.find_as<Program>(program);
    if (!known || !needs_sources(call.process().options)) return code;
    const std::vector<twin::Unit> units = source_of(*known);
    call.ask_driver([&] {
        const auto sizes = ask_list<std::size_t>(next, program, CL_PROGRAM_BINARY_SIZES);
        const auto binaries =
            list_of(std::min(sizes.size(), room / sizeof(char*)), static_cast<const char* const*>(value));
        for (std::size_t index = 0; index < binaries.size() && !units.empty(); ++index) {
            if (binaries[index] && sizes[index] > 0)
                remember_source(hash_bytes(binaries[index], sizes[index], 0), units);
        }
    });
    return code;
}

cl_int get_program_build_info(Call& call, decltype(clGetProgramBuildInfo)* next, cl_program program,
                              cl_device_id device, cl_program_build_info name, std::size_t room, void* value,
                              std::size_t* size_ret) {
    const auto* known = call.known().objects.find_as<Program>(program);
    if (name != CL_PROGRAM_BUILD_OPTIONS || !known || !known->signatures_added) {
        return query(call, next, program, device, name, room, value, size_ret);
    }
    std::size_t size = 0;
    if (const cl_int code =
            query(call, next, program, device, name, std::size_t{0}, static_cast<void*>(nullptr), &size)) {
        return code;
    }
    std::string options = ask_text(next, program, device, name);
    if (const std::size_t at = options.find(signature_option); at != std::string::npos) {
        options.erase(at, signature_option.size() + 1);
    }
    return call.result(answer(options.c_str(), options.size() + 1, room, value, size_ret));
}

}  // namespace cleat::intercept
