// A loop whose rounds are shared among a few threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace wg {

/// Calls `work(i)` for each i below `count`, on a few threads, and throws what any of them threw.
template <class Work>
void forEachInParallel(std::size_t count, const Work& work) {
    constexpr std::size_t mostThreads = 8; // a login node has many cores, and many users
    const auto threads =
        std::min<std::size_t>({count, std::thread::hardware_concurrency(), mostThreads});
    std::atomic<std::size_t> next = 0;
    const auto drain = [&] {
        for (std::size_t i = next++; i < count; i = next++) {
            work(i);
        }
    };
    std::vector<std::future<void>> helpers;
    for (std::size_t thread = 1; thread < threads; ++thread) {
        helpers.push_back(std::async(std::launch::async, drain));
    }
    drain();
    for (auto& helper : helpers) {
        helper.get();
    }
}

} // namespace wg
