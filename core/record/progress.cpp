#include "core/record/progress.h"

#include <sstream>

namespace wg {

Progress Progress::parse(const std::string& message) {
    Progress progress;
    std::istringstream words(message);
    words >> progress.step >> progress.steps >> std::ws;
    std::getline(words, progress.text);
    return progress;
}

} // namespace wg
