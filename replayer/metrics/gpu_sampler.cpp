#include "replayer/metrics/gpu_sampler.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace wg::sampler {

GpuSampler::GpuSampler(const Libraries& libraries, collector::Sink& sink, Clock now)
    : driver_(libraries.driver), cupti_(libraries.cupti), nvml_(libraries.nvml), sink_(sink),
      now_(std::move(now)) {}

void GpuSampler::withSensors(Watched& gpu, const std::function<void()>& work) {
    try {
        work();
    } catch (const collector::Failure& failure) {
        gpu.sensors.reset();
        gpu.log.report(capture::SamplingProblem::NoSensors, failure.what(), failure.cause());
    }
}

void GpuSampler::withCounters(Watched& gpu, const std::function<void()>& work) {
    try {
        work();
    } catch (const collector::Failure& failure) {
        gpu.counters.reset();
        gpu.log.report(capture::SamplingProblem::NoCounters, failure.what(), failure.cause());
    }
}

void GpuSampler::watch(int device, Nanoseconds interval) {
    CUuuid uuid{};
    driver_.deviceGetUuid(&uuid, device);
    frames_.add(capture::DeviceIdentity{
        .ordinal = device, .uuid = std::bit_cast<capture::DeviceIdentity::Uuid>(uuid)});
    Watched& gpu = gpus_.emplace_back(frames_, device);
    withSensors(gpu, [&] {
        std::array<char, 32> busId{};
        driver_.deviceGetPciBusId(busId.data(), busId.size() - 1, device);
        gpu.sensors.emplace(nvml_, busId.data(), gpu.log);
    });
    withCounters(gpu, [&] {
        const CounterSampler::Settings settings{
            .device = device, .capability = driver_.capabilityOf(device), .interval = interval};
        gpu.counters.emplace(cupti_, settings, now_, gpu.log);
    });
}

void GpuSampler::start(const capture::GpuSampling& plan) {
    try {
        int count = 0;
        driver_.init(0);
        driver_.deviceGetCount(&count);
        for (int device = 0; device < count; ++device) {
            watch(device, shortestInterval * std::max(1, count / 2));
        }
    } catch (const collector::Failure& failure) {
        frames_.add(capture::SamplingProblem{.device = capture::SamplingProblem::allDevices,
                                             .effect = capture::SamplingProblem::NoGpu},
                    failure.what());
    }
    // Only now, or the first GPU's buffer would fill up while the others are made ready.
    for (Watched& gpu : gpus_) {
        if (gpu.counters) {
            withCounters(gpu, [&] { gpu.counters->start(); });
        }
    }
    const Nanoseconds from = now_() + plan.delay;
    for (Watched& gpu : gpus_) {
        gpu.log.keepOnly(from, plan.duration > 0 ? from + plan.duration : INT64_MAX);
    }
    read();
}

void GpuSampler::read() {
    for (Watched& gpu : gpus_) {
        if (gpu.sensors) {
            withSensors(gpu, [&] { gpu.sensors->read(now_()); });
        }
        if (gpu.counters) {
            withCounters(gpu, [&] { gpu.counters->read(); });
        }
    }
    save();
}

void GpuSampler::finish() {
    read();
    for (Watched& gpu : gpus_) {
        if (gpu.counters) {
            withCounters(gpu, [&] { gpu.counters->stop(); });
        }
        if (gpu.sensors) {
            gpu.sensors->finish();
        }
        gpu.log.finish();
    }
    frames_.add(capture::End{});
    save();
    gpus_.clear();
}

void GpuSampler::save() {
    sink_.append(frames_.bytes());
    frames_.clear();
}

} // namespace wg::sampler
