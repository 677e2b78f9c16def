#include "check/process/python.hpp"

#include <dlfcn.h>

#include <utility>

#include "platform/modules.hpp"

namespace cleat::intercept::python {
namespace {

using namespace platform;

// PyOpenCL's arrays put some 15 frames of their own above the user's.
constexpr std::size_t most_lines = 40;

/// The parts of Python's C interface (3.9 and later) that are used, found at run time.
struct Interface {
    int (*Py_IsInitialized)();
    void* (*PyGILState_GetThisThreadState)();
    int (*PyGILState_Check)();
    int (*PyGILState_Ensure)();
    void (*PyGILState_Release)(int);
    void (*PyErr_Fetch)(void**, void**, void**);
    void (*PyErr_Restore)(void*, void*, void*);
    void* (*PyThreadState_GetFrame)(void*);
    void* (*PyFrame_GetBack)(void*);
    void* (*PyFrame_GetCode)(void*);
    int (*PyFrame_GetLineNumber)(void*);
    void* (*PyObject_GetAttrString)(void*, const char*);
    void* (*PyUnicode_EncodeFSDefault)(void*);
    const char* (*PyBytes_AsString)(void*);
    void (*Py_DecRef)(void*);
};
constinit Interface api{};
[[gnu::tls_model("initial-exec")]] constinit thread_local bool reading_stack = false;

template <class F>
bool find(F*& function, const char* name) {
    function = reinterpret_cast<F*>(real_dlsym(RTLD_DEFAULT, name));
    return function != nullptr;
}

std::string text_attribute(void* object, const char* name) {
    void* attribute = api.PyObject_GetAttrString(object, name);
    void* bytes = attribute ? api.PyUnicode_EncodeFSDefault(attribute) : nullptr;
    std::string text = bytes ? api.PyBytes_AsString(bytes) : "";
    api.Py_DecRef(bytes);
    api.Py_DecRef(attribute);
    return text;
}

std::vector<Line> read_frames(void* thread) {
    std::vector<Line> lines;
    void* frame = api.PyThreadState_GetFrame(thread);
    while (frame && lines.size() < most_lines) {
        void* code = api.PyFrame_GetCode(frame);
        lines.push_back({text_attribute(code, "co_filename"), text_attribute(code, "co_name"),
                         api.PyFrame_GetLineNumber(frame)});
        api.Py_DecRef(code);
        api.Py_DecRef(std::exchange(frame, api.PyFrame_GetBack(frame)));
    }
    api.Py_DecRef(frame);
    return lines;
}

/// PyOpenCL and NumPy give up the interpreter's lock around some work, and hold no other lock then. Any
/// other module might, and taking the interpreter's could deadlock it.
bool holds_no_lock(const void* address) {
    const link_map* module = module_at(address);
    const std::string_view path = module ? module->l_name : "";
    return path.find("/pyopencl/") != path.npos || path.find("/numpy/") != path.npos;
}

}  // namespace

void detect() {
#define CLEAT_FIND(name) find(api.name, #name)
    is_present = CLEAT_FIND(Py_IsInitialized) && CLEAT_FIND(PyGILState_GetThisThreadState) &&
                 CLEAT_FIND(PyGILState_Check) && CLEAT_FIND(PyGILState_Ensure) &&
                 CLEAT_FIND(PyGILState_Release) && CLEAT_FIND(PyErr_Fetch) && CLEAT_FIND(PyErr_Restore) &&
                 CLEAT_FIND(PyThreadState_GetFrame) && CLEAT_FIND(PyFrame_GetBack) &&
                 CLEAT_FIND(PyFrame_GetCode) && CLEAT_FIND(PyFrame_GetLineNumber) &&
                 CLEAT_FIND(PyObject_GetAttrString) && CLEAT_FIND(PyUnicode_EncodeFSDefault) &&
                 CLEAT_FIND(PyBytes_AsString) && CLEAT_FIND(Py_DecRef);
#undef CLEAT_FIND
    // The program must not find the failed lookup's message.
    if (!is_present) dlerror();
}

bool is_interpreter_code(const void* address) {
    return module_at(address) == module_at(reinterpret_cast<const void*>(api.Py_IsInitialized));
}

std::vector<Line> current_stack(const void* native_caller) {
    void* thread =
        reading_stack || api.Py_IsInitialized() == 0 ? nullptr : api.PyGILState_GetThisThreadState();
    if (!thread || (api.PyGILState_Check() == 0 && !holds_no_lock(native_caller))) return {};

    reading_stack = true;
    const int lock = api.PyGILState_Ensure();
    void* error[3] = {};
    api.PyErr_Fetch(&error[0], &error[1], &error[2]);
    std::vector<Line> lines = read_frames(thread);
    api.PyErr_Restore(error[0], error[1], error[2]);
    api.PyGILState_Release(lock);
    reading_stack = false;
    return lines;
}

}  // namespace cleat::intercept::python
