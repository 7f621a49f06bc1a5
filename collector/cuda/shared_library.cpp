#include "collector/cuda/shared_library.h"

#include <dlfcn.h>

namespace wg::collector {

void* SharedLibrary::load() const {
    void* handle = dlopen(name_.c_str(), RTLD_NOW | RTLD_NOLOAD);
    if (!handle) {
        handle = dlopen(path_.c_str(), RTLD_NOW);
    }
    if (!handle) {
        throw Failure(dlerror());
    }
    return handle;
}

void* SharedLibrary::find(const char* function) {
    if (!handle_) {
        handle_ = load();
    }
    void* const found = dlsym(handle_, function);
    if (!found) {
        throw Failure(dlerror(), capture::Problem::Unsupported);
    }
    return found;
}

} // namespace wg::collector
