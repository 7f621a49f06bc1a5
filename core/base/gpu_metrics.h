// What `record --gpu-metrics` follows over time. Each is a counter on the timeline, whose series
// has the metric's title for its name and its key for its symbol.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace wg {

/// In the order in which they are shown. Captures hold these numbers, and sessions the keys.
enum class GpuMetric : std::uint32_t {
    // From the GPU's counters.
    MultiprocessorsActive,
    TensorCoresActive,
    DramRead,
    DramWrite,
    BusToGpu,
    BusFromGpu,
    // From its sensors.
    MultiprocessorClock,
    MemoryClock,
    Power,
    Temperature,
    ThrottledForPower,
    ThrottledForHeat,
};

/// A counter's level is a whole number, of a step that is smaller than the unit where need be.
struct GpuMetricUnit {
    std::string_view symbol;
    std::int64_t levelsInOne = 1;
    bool operator==(const GpuMetricUnit&) const = default;
};

namespace gpu_units {
inline constexpr GpuMetricUnit percent{"%", 10};
inline constexpr GpuMetricUnit gigabytesPerSecond{"GB/s", 1000};
inline constexpr GpuMetricUnit megahertz{"MHz"};
inline constexpr GpuMetricUnit watts{"W"};
inline constexpr GpuMetricUnit celsius{"°C"};
/// The level of 100%.
inline constexpr std::int64_t allTheTime = 100 * percent.levelsInOne;
} // namespace gpu_units

struct GpuMetricKind {
    GpuMetric metric;
    std::string_view key; ///< In sessions, CSV and JSON.
    std::string_view title;
    GpuMetricUnit unit;

    constexpr double valueOf(double level) const {
        return level / static_cast<double>(unit.levelsInOne);
    }
};

/// By GpuMetric.
inline constexpr std::array<GpuMetricKind, 12> gpuMetricKinds{{
    {GpuMetric::MultiprocessorsActive, "sm_active", "Multiprocessors", gpu_units::percent},
    {GpuMetric::TensorCoresActive, "tensor_active", "Tensor cores", gpu_units::percent},
    {GpuMetric::DramRead, "dram_read", "DRAM reads", gpu_units::gigabytesPerSecond},
    {GpuMetric::DramWrite, "dram_write", "DRAM writes", gpu_units::gigabytesPerSecond},
    {GpuMetric::BusToGpu, "pcie_to_gpu", "PCIe to the GPU", gpu_units::gigabytesPerSecond},
    {GpuMetric::BusFromGpu, "pcie_from_gpu", "PCIe from the GPU", gpu_units::gigabytesPerSecond},
    {GpuMetric::MultiprocessorClock, "sm_clock", "Clock", gpu_units::megahertz},
    {GpuMetric::MemoryClock, "memory_clock", "Memory clock", gpu_units::megahertz},
    {GpuMetric::Power, "power", "Power", gpu_units::watts},
    {GpuMetric::Temperature, "temperature", "Temperature", gpu_units::celsius},
    {GpuMetric::ThrottledForPower, "throttled_power", "Throttled for power", gpu_units::percent},
    {GpuMetric::ThrottledForHeat, "throttled_heat", "Throttled for heat", gpu_units::percent},
}};

constexpr const GpuMetricKind& kindOf(GpuMetric metric) {
    return gpuMetricKinds.at(static_cast<std::size_t>(metric));
}

/// Null for a key that this version does not know.
constexpr const GpuMetricKind* findGpuMetric(std::string_view key) {
    for (const GpuMetricKind& kind : gpuMetricKinds) {
        if (kind.key == key) {
            return &kind;
        }
    }
    return nullptr;
}

} // namespace wg
