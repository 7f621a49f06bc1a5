// The categories of a Chrome trace: PyTorch's, and ours for what PyTorch has none.
#pragma once

#include "core/base/vocabulary.h"

namespace wg {

struct ChromeCategory {
    std::string_view name;
    EventKind kind;
    std::string_view row; ///< Of ranges that are not the user's own.
};

inline constexpr std::string_view operatorsRow = "Operators", pythonRow = "Python";

/// In lower case. The first of each kind is the one that is written.
inline constexpr std::array chromeCategories{
    ChromeCategory{"kernel", EventKind::Kernel},
    ChromeCategory{"cuda_runtime", EventKind::RuntimeCall},
    ChromeCategory{"user_annotation", EventKind::Range},
    ChromeCategory{"cpu_op", EventKind::Range, operatorsRow},
    ChromeCategory{"operator", EventKind::Range, operatorsRow},
    ChromeCategory{"python_function", EventKind::Range, pythonRow},
    ChromeCategory{"runtime", EventKind::RuntimeCall},
    ChromeCategory{"cuda_driver", EventKind::DriverCall},
    ChromeCategory{"driver", EventKind::DriverCall},
    ChromeCategory{"gpu_memcpy", EventKind::Copy},
    ChromeCategory{"memcpy", EventKind::Copy},
    ChromeCategory{"gpu_memset", EventKind::Memset},
    ChromeCategory{"memset", EventKind::Memset},
    ChromeCategory{"cuda_sync", EventKind::Synchronization},
    ChromeCategory{"overhead", EventKind::Overhead},
    ChromeCategory{"allocation", EventKind::Allocation},
    ChromeCategory{"release", EventKind::Release},
    ChromeCategory{"migration", EventKind::Migration},
    ChromeCategory{"page_fault", EventKind::PageFault},
    ChromeCategory{"pause", EventKind::Pause},
    ChromeCategory{"gpu_user_annotation", EventKind::GpuRange},
    ChromeCategory{"host_sample", EventKind::Sampled},
    ChromeCategory{"garbage_collection", EventKind::Collection},
};

} // namespace wg
