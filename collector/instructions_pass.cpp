// SASS metrics: exact counts for each instruction, from code that CUPTI patches around one launch.
#include "collector/launch_hooks.h"
#include "collector/libraries.h"

#include <cupti_sass_metrics.h>

#include <set>

namespace wg::collector {
namespace {

class InstructionCounter : public Instrument {
public:
    void begin(const Bracket& bracket) override {
        if (staysEnabled_.contains(bracket.context)) {
            drain(bracket, false);
        } else {
            enable(bracket.context, bracket.device);
        }
    }

    void end(const Bracket& bracket) override {
        drain(bracket, true);
        if (staysEnabled_.contains(bracket.context)) {
            return;
        }
        CUpti_SassMetricsDisable_Params disable{CUpti_SassMetricsDisable_Params_STRUCT_SIZE,
                                                nullptr, bracket.context};
        WG_CUPTI(cuptiSassMetricsDisable, &disable);
    }

    /// A graph holds on to the code that it was instantiated with, so from here on everything is
    /// patched.
    void expectGraph(CUcontext context, std::uint32_t device) override {
        if (staysEnabled_.insert(context).second) {
            enable(context, device);
        }
    }

private:
    void enable(CUcontext context, std::uint32_t device) {
        if (devices_.insert(device).second) {
            configure(device);
        }

        CUpti_SassMetricsEnable_Params enabling{CUpti_SassMetricsEnable_Params_STRUCT_SIZE, nullptr,
                                                context, 1};
        WG_CUPTI(cuptiSassMetricsEnable, &enabling);
    }

    void configure(std::uint32_t device) {
        initializeProfiler();
        const char* chip = chipName(device);
        std::vector<CUpti_SassMetrics_Config> configs;
        for (const auto& metric : Collector::instance().metrics()) {
            CUpti_SassMetrics_GetProperties_Params properties{
                CUpti_SassMetrics_GetProperties_Params_STRUCT_SIZE, nullptr, chip,
                metric.name.c_str()};
            WG_CUPTI(cuptiSassMetricsGetProperties, &properties);
            configs.push_back(
                {properties.metric.metricId, CUPTI_SASS_METRICS_OUTPUT_GRANULARITY_GPU});
            names_[properties.metric.metricId] = metric.name;
        }
        CUpti_SassMetricsSetConfig_Params config{CUpti_SassMetricsSetConfig_Params_STRUCT_SIZE,
                                                 nullptr, configs.size(), configs.data(), device};
        WG_CUPTI(cuptiSassMetricsSetConfig, &config);
    }

    /// Reading the counts resets them.
    void drain(const Bracket& bracket, bool keep) {
        CUpti_SassMetricsGetDataProperties_Params size{
            CUpti_SassMetricsGetDataProperties_Params_STRUCT_SIZE, nullptr, bracket.context};
        WG_CUPTI(cuptiSassMetricsGetDataProperties, &size);
        const std::size_t count = size.numOfPatchedInstructionRecords,
                          instances = size.numOfInstances;
        if (count == 0) {
            return;
        }
        std::vector<CUpti_SassMetrics_InstanceValue> values(count * instances);
        std::vector<CUpti_SassMetrics_Data> records(count);
        for (std::size_t i = 0; i < count; ++i) {
            records[i] = {.structSize = sizeof records[i],
                          .pInstanceValues = &values[i * instances]};
        }
        CUpti_SassMetricsFlushData_Params flush{CUpti_SassMetricsFlushData_Params_STRUCT_SIZE,
                                                nullptr,
                                                bracket.context,
                                                count,
                                                instances,
                                                records.data()};
        WG_CUPTI(cuptiSassMetricsFlushData, &flush);
        if (!keep) {
            return;
        }

        Collector::instance().write([&](capture::FrameWriter& frames) {
            for (const auto& record : records) {
                const auto* owner =
                    record.functionName ? bracket.ownerOf(record.functionName) : nullptr;
                if (!owner) {
                    continue;
                }
                const capture::CodePlace place{record.cubinCrc, frames.text(record.functionName),
                                               record.pcOffset};
                for (std::size_t i = 0; i < instances; ++i) {
                    if (const auto [metric, value] = record.pInstanceValues[i]; value > 0) {
                        frames.add(capture::Figure{owner->launch, place, value,
                                                   frames.text(names_[metric])});
                    }
                }
            }
        });
    }

    std::set<std::uint32_t> devices_;
    std::set<CUcontext> staysEnabled_;
    std::map<std::uint64_t, std::string> names_;
};

} // namespace

AtExit startInstructionsPass() {
    hookLaunches(std::make_unique<InstructionCounter>());
    return {};
}

} // namespace wg::collector
