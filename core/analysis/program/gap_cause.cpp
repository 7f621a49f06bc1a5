#include "core/analysis/program/gap_cause.h"

#include <fmt/format.h>

namespace wg {

bool GapCause::isDataLoader() const {
    return kind == LoadingInProcess || kind == WaitingForWorkers || kind == StartingWorkers;
}

std::string GapCause::describe() const {
    switch (kind) {
    case Call: return std::string(name);
    case Range: return fmt::format("the range \"{}\"", name);
    case OwnCode: break;
    case NotTheHost: return "gaps with work queued";
    case Function: return fmt::format("{}()", name);
    case Line: return fmt::format("{}:{}", file.substr(file.rfind('/') + 1), line);
    case Collector: return "Python's garbage collector";
    case Importing: return "Python's imports";
    case LoadingInProcess:
    case WaitingForWorkers: return "the data loader";
    case StartingWorkers: return "starting the data loader";
    }
    return "the program's own code";
}

} // namespace wg
