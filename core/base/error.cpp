#include "core/base/error.h"

#include <cstring>
#include <filesystem>
#include <new>
#include <system_error>

namespace wg {

WriteError::WriteError(const std::string& file, int cause)
    : Error(fmt::format("Cannot write {}: {}.", file, std::strerror(cause))), cause_(cause) {}

std::string explainFailure(const std::exception& failure) {
    if (dynamic_cast<const std::bad_alloc*>(&failure)) {
        return "There is not enough memory. Close other programs, or raise the limit of the job "
               "or the shell (ulimit -v).";
    }
    if (const auto* error = dynamic_cast<const std::filesystem::filesystem_error*>(&failure)) {
        if (!error->path1().empty() && error->path2().empty()) {
            return fmt::format("Cannot use {}: {}.", error->path1().string(),
                               error->code().message());
        }
    }
    // This is how std::thread fails.
    const auto* error = dynamic_cast<const std::system_error*>(&failure);
    if (error && error->code() == std::errc::resource_unavailable_try_again) {
        return "There is not enough memory for another thread, or there are too many. Raise the "
               "limits of the job or the shell (ulimit -v, ulimit -u).";
    }
    return failure.what();
}

} // namespace wg
