// The names that release 0.1 documents. Programs rely on each, so none may go. The other tests call the
// functions that take arguments.
#include <cleat/cleat.hpp>
#include <cleat/scheduler.hpp>

#define PIN(TYPE, ...) static_assert([]<class T = cleat::TYPE>() { return requires(T x) { __VA_ARGS__; }; }())

PIN(platform, x.name(); x.version(); x.devices(); x.native());
PIN(device, x.name(); x.type(); x.platform(); x.native());
PIN(context, x.trim(); x.statistics(); x.device(); x.native());
PIN(program, x.kernel_names(); x.build_log(); x.from_cache(); x.native());
PIN(kernel<int>, x.name(); x.max_group_size(); x.native());
PIN(buffer<int>, x.size(); x.native());
PIN(image, x.size(); x.format(); x.bytes_per_pixel(); x.native());
PIN(sampler, x.native());
PIN(host_array<int>, x.size(); x.empty(); x.data(); x.begin(); x.end());
PIN(mapping<int>, x.size(); x.data(); x.begin(); x.end());
PIN(queue, x.hold(); x.mark(); x.finish(); x.native());
PIN(extent, x.count(); x.empty());
PIN(event, x.wait(); x.ready(); x.profile(); x.native());
PIN(future<int>, x.get(); x.wait());
PIN(profile, x.duration());
PIN(gate, x.open(); x.cancel(); x.opened());
PIN(owned<cl_mem>, x.get());
PIN(error, x.what(); x.kind(); x.status(); x.call(); x.build_log(); x.where());
PIN(worker, x.index(); x.context(); x.queue());
PIN(batch, x.cancel(); x.statistics(); x.undone(); x.wait());
PIN(interval, x.size());

PIN(context_options, x.on_error; x.cache_directory; x.stall_notice; x.heap);
PIN(heap_options, x.enabled; x.device_budget; x.host_budget; x.max_idle);
PIN(memory_statistics, x.device; x.host);
PIN(heap_statistics, x.budget; x.bytes_in_use; x.bytes_idle; x.peak_bytes; x.created; x.reused);
PIN(local<int>, x.count);
PIN(sampler_options, x.addressing; x.filter; x.normalized_coordinates);
PIN(queue_options, x.profiling; x.backlog);
PIN(extent, x.x; x.y; x.z; x.dimensions);
PIN(position, x.x; x.y; x.z);
PIN(range, x.global; x.local; x.offset);
PIN(box, x.origin; x.size);
PIN(rect, x.origin; x.size; x.row_pitch; x.slice_pitch);
PIN(profile, x.queued; x.submitted; x.started; x.ended);
PIN(scheduler_options, x.jobs_per_device; x.context);
PIN(batch_options, x.in_order; x.max_in_flight; x.overtake; x.on_progress; x.stop);
PIN(progress, x.delivered; x.total);
PIN(split_range, x.count; x.grain; x.max_piece);
PIN(interval, x.begin; x.end);
PIN(device_statistics, x.device; x.completed; x.wasted; x.busy; x.failure);

PIN(device, x.has_extension(""); x.template info<cl_uint>(CL_DEVICE_VENDOR_ID); x = cleat::best_device();
    x = cleat::find_device(""); x = cleat::all_devices()[0]; cleat::all_platforms(); cleat::device_type::gpu);
PIN(context, x.build(""); x.build_file(""));
PIN(buffer<int>, typename T::value_type; x.slice(0, 1); x == x; x.reset(); bool(x); cleat::retain(x.native());
    cleat::adopt(x.native()));
PIN(event, x.wait_for({}); x.via(cleat::executor{}); x = when_all(x, x); x = when_any(x, x);
    x = when_all(cleat::future<int>{}, cleat::future<int>{}));
PIN(memory_use, x = cleat::reads(cleat::buffer<int>{}); x = cleat::writes(cleat::image{});
    x = cleat::updates(cleat::buffer<int>{}));
PIN(per_device<int>, x[cleat::worker{}]);
PIN(errc, T::driver; T::invalid_argument; T::no_device; T::build; T::cancelled; T::closed; T::deadlock;
    T::stalled; T::exception; T::out_of_memory; cleat::status_name(0));
