// Leads a failed call's arguments to the explanation for its function.
#pragma once

#include "check/api/arguments.hpp"
#include "check/entry/functions.hpp"
#include "check/explain/general.hpp"
#include "check/explain/image_formats.hpp"
#include "check/explain/kernels.hpp"
#include "check/explain/memory_objects.hpp"
#include "check/explain/programs.hpp"
#include "check/explain/transfers.hpp"

namespace cleat::intercept {

/// While it lives, Session::why_failed knows the call.
template <Function function, class R, class... A>
class Explainable {
public:
    Explainable(R (*next)(A...), A... arguments)
        : next_{next}, arguments_{arguments...}, outer_{std::exchange(this_calls_explainer, &explainer_)} {}
    Explainable(const Explainable&) = delete;
    Explainable& operator=(const Explainable&) = delete;
    ~Explainable() { this_calls_explainer = outer_; }

private:
    using Cause = model::Cause;
    using Inquiry = explain::Inquiry;
    using F = Function;

    template <Function... Any>
    static constexpr bool is = ((function == Any) || ...);
    static constexpr std::size_t arity = sizeof...(A);
    static constexpr bool is_query =
        std::string_view{name_of(function)}.ends_with("Info") &&
        !is<F::clGetKernelSubGroupInfo, F::clGetGLObjectInfo, F::clSetKernelExecInfo>;

    [[gnu::cold]] static Cause why(Session& session, std::int32_t code, const model::Command* command,
                                   const void* pointer) {
        const auto& self = *static_cast<const Explainable*>(pointer);
        const Inquiry inquiry{session, code, command};
        Cause cause = std::apply([&](A... each) { return of_handles(inquiry, each...); }, self.arguments_);
        if (!cause) cause = self.of_wait_list(inquiry);
        if (!cause) cause = self.of_pointers(inquiry, std::make_index_sequence<arity>{});
        if (!cause) cause = self.of_function(inquiry, std::make_index_sequence<arity>{});
        if (!cause && command && !command->kernel) cause = explain::transfer(inquiry);
        return cause ? cause : explain::by_code(inquiry);
    }

    static Cause of_handles(const Inquiry& inquiry, A... arguments) {
        std::array<explain::GivenHandle, arity> given{};
        std::size_t count = 0;
        [[maybe_unused]] const auto add = [&]<class T>(T argument) {
            if constexpr (type_of<T>.has_value()) given[count++] = {argument, *type_of<T>};
        };
        (add(arguments), ...);
        return explain::handles(inquiry, {given.data(), count});
    }

    template <std::size_t place>
    auto at() const {
        return std::get<place>(arguments_);
    }
    template <class T>
    T first() const {
        return at<place_of<T, A...>>();
    }

    Cause of_wait_list(const Inquiry& inquiry) const {
        if constexpr (is_among<const cl_event*, A...> && is_among<cl_command_queue, A...>)
            return explain::wait_list(inquiry, first<cl_command_queue>(),
                                      at<place_of<const cl_event*, A...> - 1>(), first<const cl_event*>());
        if constexpr (is<F::clWaitForEvents>) return explain::wait_list(inquiry, nullptr, at<0>(), at<1>());
        return {};
    }

    template <std::size_t place>
    Cause of_pointer([[maybe_unused]] const Inquiry& inquiry) const {
        using T = decltype(at<place>());
        if constexpr (std::is_function_v<std::remove_pointer_t<T>> && !is<F::clEnqueueNativeKernel>)
            return explain::callback(inquiry, at<place>() != nullptr, at<place + 1>());
        if constexpr (std::is_same_v<T, const cl_mem*> && !is<F::clEnqueueNativeKernel>)
            return explain::memory_list(inquiry, at<0>(), at<place - 1>(), at<place>());
        // Those are origins and regions.
        if constexpr (std::is_same_v<T, const std::size_t*> && is_among<cl_mem, A...>) {
            if (!at<place>())
                return {explain::say("argument ", place + 1, ", an origin or a region, is NULL"),
                        "pass an array of three size_t"};
        }
        return {};
    }

    template <std::size_t... All>
    Cause of_pointers([[maybe_unused]] const Inquiry& inquiry, std::index_sequence<All...> /*places*/) const {
        Cause cause;
        ((cause = cause ? cause : of_pointer<All>(inquiry)), ...);
        return cause;
    }

    /// Asks again, for the size alone.
    Cause of_query(const Inquiry& inquiry) const {
        std::size_t needed = 0;
        auto again = arguments_;
        std::get<arity - 3>(again) = 0;
        std::get<arity - 2>(again) = nullptr;
        std::get<arity - 1>(again) = &needed;
        const bool is_known =
            inquiry.session.ask_driver([&] { return std::apply(next_, again); }) == CL_SUCCESS;
        return explain::query(inquiry, at<arity - 4>(), at<arity - 3>(),
                              is_known ? std::optional{needed} : std::nullopt);
    }

    // clang-format off
    template <std::size_t... All>
    Cause of_function([[maybe_unused]] const Inquiry& in, std::index_sequence<All...> /*places*/) const {
        constexpr std::size_t one = 1;
        if constexpr (is<F::clEnqueueNDRangeKernel>)
            return explain::launch(in, at<0>(), at<1>(), at<2>(), at<3>(), at<4>(), at<5>());
        if constexpr (is<F::clEnqueueTask>) return explain::launch(in, at<0>(), at<1>(), 1, nullptr, &one, &one);
        if constexpr (is<F::clSetKernelArg>) return explain::argument(in, at<All>()...);
        if constexpr (is<F::clSetKernelArgSVMPointer, F::clSetKernelArgMemPointerINTEL, F::clGetKernelArgInfo>)
            if (Cause cause = explain::argument_index(in, at<0>(), at<1>())) return cause;
        if constexpr (is<F::clEnqueueFillBuffer>) return explain::fill_pattern(at<2>(), at<3>(), at<4>(), at<5>());
        if constexpr (is<F::clEnqueueSVMMemFill, F::clEnqueueMemFillINTEL>)
            return explain::fill_pattern(at<2>(), at<3>(), 0, at<4>());
        if constexpr (is<F::clEnqueueMapBuffer, F::clEnqueueMapImage>) return explain::map_flags(at<3>());
        if constexpr (is<F::clEnqueueFillImage>) return explain::fill_pattern(at<2>(), 1, 0, 0);
        if constexpr (is<F::clEnqueueMigrateMemObjects>) return explain::migration_flags(at<3>());
        if constexpr (is<F::clCreateSampler>) return explain::new_sampler(at<1>(), at<2>(), at<3>());
        if constexpr (is<F::clCreatePipe>) return explain::feature(in, "pipes", "CL_DEVICE_PIPE_SUPPORT");
        if constexpr (is<F::clCreateProgramWithIL, F::clCreateProgramWithILKHR>)
            return explain::feature(in, "intermediate language such as SPIR-V", "CL_DEVICE_IL_VERSION");
        if constexpr (is<F::clEnqueueNativeKernel>)
            return explain::feature(in, "native kernels", "CL_DEVICE_EXECUTION_CAPABILITIES");
        if constexpr (is<F::clEnqueueSVMMap>) return explain::map_flags(at<2>());
        if constexpr (is<F::clEnqueueUnmapMemObject>) return explain::unmap(in, at<1>());
        if constexpr (is<F::clCreateBuffer, F::clCreateBufferWithProperties, F::clCreateBufferWithPropertiesINTEL>)
            return explain::new_buffer(in, at<0>(), at<arity - 4>(), at<arity - 3>(), at<arity - 2>());
        if constexpr (is<F::clCreateSubBuffer>) return explain::new_sub_buffer(in, at<0>(), at<1>(), at<2>(), at<3>());
        if constexpr (is<F::clCreateImage, F::clCreateImageWithProperties, F::clCreateImage2D, F::clCreateImage3D>)
            return explain::new_image(in, at<0>(), first<cl_mem_flags>(), first<const cl_image_format*>(),
                                      shape_of_image(at<All>()...), first<void*>());
        if constexpr (is<F::clSVMAlloc>) return explain::new_svm(in, at<All>()...);
        if constexpr (is<F::clCreateProgramWithSource>) return explain::new_program(at<1>(), at<2>());
        if constexpr (is<F::clCreateProgramWithBinary>) return explain::new_program(in, at<1>(), at<3>(), at<4>());
        if constexpr (is<F::clCompileProgram, F::clLinkProgram>)
            if (Cause cause = explain::inputs(in, at<4>(), at<5>(), is<F::clLinkProgram>)) return cause;
        if constexpr (is<F::clBuildProgram, F::clCompileProgram>)
            return explain::build(in, at<0>(), at<1>(), at<2>(), at<3>());
        if constexpr (is<F::clLinkProgram>) return explain::build(in, nullptr, at<1>(), at<2>(), at<3>());
        if constexpr (is<F::clCreateKernel>) return explain::new_kernel(in, at<0>(), at<1>());
        if constexpr (is<F::clCreateKernelsInProgram>) return explain::new_kernel(in, at<0>(), nullptr);
        if constexpr (is<F::clGetDeviceIDs>) return explain::device_list(in, at<All>()...);
        if constexpr (is<F::clCreateContext>) return explain::new_context(in, at<1>(), at<2>());
        if constexpr (is<F::clCreateCommandQueue, F::clCreateCommandQueueWithProperties,
                         F::clCreateCommandQueueWithPropertiesKHR>)
            return explain::new_queue(in, at<0>(), at<1>(), at<2>());
        if constexpr (is<F::clSetUserEventStatus>) return explain::user_event_status(in, at<All>()...);
        if constexpr (is<F::clGetEventProfilingInfo>)
            if (Cause cause = explain::profiling(in, at<0>())) return cause;
        if constexpr (is_query) return of_query(in);
        return {};
    }
    // clang-format on

    R (*next_)(A...);
    std::tuple<A...> arguments_;
    const Explainer explainer_{why, this};
    const Explainer* outer_;
};

}  // namespace cleat::intercept
