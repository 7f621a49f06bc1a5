// A warp as the address patch sees it: each thread holds its own lane's address, and learns of the
// others through the warp's intrinsics. It is the device's twin of core/memory/host_warp.h.
#pragma once

#include "core/memory/access.h"

namespace wg::collector {

__device__ __forceinline__ int laneId() {
    int lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}

/// A value for each lane, of which a thread holds only its own.
template <class T>
struct Own {
    T value;
    __device__ T operator[](int /*lane*/) const { return value; }
};

constexpr std::uint32_t wholeWarp = ~0U;

/// The lanes that take part in an access, as core/memory/bank_model.h expects a warp.
struct DeviceWarp {
    std::uint32_t mask;
    int lane;
    Own<std::int64_t> address;

    __device__ std::uint32_t active() const { return mask; }
    __device__ const Own<std::int64_t>& addresses() const { return address; }
    template <class Function>
    __device__ auto each(Function function) const {
        return Own<decltype(function(0))>{function(lane)};
    }
    template <class T>
    __device__ Own<std::uint32_t> peers(Own<T> values) const {
        return {__match_any_sync(mask, values.value)};
    }
    template <class Predicate>
    __device__ std::uint32_t ballot(Predicate predicate) const {
        return __ballot_sync(mask, predicate(lane));
    }

    __device__ int leader() const { return __ffs(mask) - 1; }
    __device__ bool leads() const { return lane == leader(); }
    template <class T>
    __device__ T fromLeader(T value) const {
        return __shfl_sync(mask, value, leader());
    }

    /// The leader gets the sum over the active lanes; in a whole warp, every lane does. A patch may
    /// not use the hardware's own reduction.
    __device__ unsigned long long sum(unsigned long long value) const {
        if (mask == wholeWarp) {
            for (int distance = warpLanes / 2; distance > 0; distance /= 2) {
                value += __shfl_xor_sync(wholeWarp, value, distance);
            }
            return value;
        }
        // Each lane adds what the next active one has gathered, and then skips as far ahead as that
        // one does.
        int next = __ffs(mask & ~1U << lane) - 1;
        for (int reach = 1; reach < __popc(mask); reach *= 2) {
            const int source = next < 0 ? lane : next;
            const unsigned long long gathered = __shfl_sync(mask, value, source);
            if (next >= 0) {
                value += gathered;
            }
            next = __shfl_sync(mask, next, source);
        }
        return value;
    }
};

} // namespace wg::collector
