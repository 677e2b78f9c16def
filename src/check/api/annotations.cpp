#include "check/api/annotations.hpp"

#include "check/actions/call.hpp"
#include "check/twins/sources.hpp"
#include "check/twins/written_memory.hpp"

namespace cleat::intercept {
namespace {

void CL_API_CALL note_lease(cl_mem buffer, std::size_t bytes) {
    if (passes_through()) return;
    Session session;
    const auto* memory = session.known().objects.find_as<model::Memory>(buffer);
    if (!memory || !memory->storage || memory->storage->serial != memory->serial || bytes > memory->size ||
        memory->image.pixel_bytes != 0 || session.process().options.no_kernels)
        return;
    memory->storage->lent_bytes = bytes;
    memory->storage->lent_at = session.site_of({"clNoteLeaseCLEAT", __builtin_dwarf_cfa()});
    follow_writes(*memory->storage, bytes);
}

void CL_API_CALL note_source(cl_program handle, const char* source, const char* options) {
    if (passes_through() || !source) return;
    Session session;
    const auto* program = session.known().objects.find_as<model::Program>(handle);
    if (program) adopt_source(*program, source, options);
}

}  // namespace

void* annotation_named(std::string_view name) {
    if (name == "clNoteLeaseCLEAT") return reinterpret_cast<void*>(&note_lease);
    return name == "clNoteSourceCLEAT" ? reinterpret_cast<void*>(&note_source) : nullptr;
}

}  // namespace cleat::intercept
