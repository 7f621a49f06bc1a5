#include "collector/activity_buffers.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace wg::collector {

std::uint8_t* ActivityBuffers::lend() {
    const std::scoped_lock lock(mutex_);
    if (spares_.empty()) {
        spares_.push_back(static_cast<std::uint8_t*>(std::calloc(size_.bytes, 1)));
    }
    auto* const buffer = spares_.back();
    spares_.pop_back();
    if (buffer) {
        loans_.try_emplace(buffer);
    }
    return buffer;
}

void ActivityBuffers::takeBack(std::uint8_t* buffer, std::size_t used, const Take& take) {
    const std::scoped_lock reading(reading_);
    std::unique_lock lock(mutex_);
    const auto loan = loans_.extract(buffer);
    lock.unlock();
    if (loan) {
        const auto& taken = loan.mapped().taken;
        CUpti_Activity* record = nullptr;
        for (std::size_t i = 0; used > 0 && step_(buffer, used, &record); ++i) {
            if (i >= taken.size() || !taken[i]) {
                take(*record);
            }
        }
    } else if (emptied_.erase(buffer) == 0) {
        return;
    }
    std::fill_n(buffer, size_.bytes, 0);
    lock.lock();
    if (spares_.size() * size_.bytes < mostSpareBytes) {
        spares_.push_back(buffer);
    } else {
        std::free(buffer);
    }
}

void ActivityBuffers::readLent(const Take& take,
                               const std::function<void(const CUpti_Activity&)>& notice) {
    const std::scoped_lock reading(reading_);
    std::vector<std::pair<std::uint8_t*, Loan*>> old;
    std::unique_lock lock(mutex_);
    for (auto& [buffer, loan] : loans_) {
        if (!std::exchange(loan.isNew, false)) {
            old.emplace_back(buffer, &loan);
        }
    }
    lock.unlock();
    std::vector<std::uint8_t> copy;
    for (const auto& [buffer, loan] : old) {
        copy.assign(buffer, buffer + size_.bytes);
        CUpti_Activity* record = nullptr;
        for (std::size_t i = 0;; ++i) {
            const bool finished = step_(copy.data(), size_.bytes, &record);
            if (!(finished || stepOntoUnfinished(copy.data(), record)) ||
                record->kind == CUPTI_ACTIVITY_KIND_INVALID) {
                break;
            }
            if (i == loan->taken.size()) {
                loan->taken.push_back(false);
            } else if (!finished) {
                notice(*record);
            } else if (!loan->taken[i]) {
                loan->taken[i] = take(*record);
            }
        }
        if (size_.records == 0 ||
            std::cmp_less(std::ranges::count(loan->taken, true), size_.records)) {
            continue;
        }
        emptied_.insert(buffer);
        const std::scoped_lock changing(mutex_);
        loans_.erase(buffer);
    }
}

/// CUPTI marks an unfinished record in the top bit of its kind, and refuses to step onto it. Where
/// it starts depends on the version, so each place that looks marked is tried. Without this we
/// would only stop sooner.
bool ActivityBuffers::stepOntoUnfinished(std::uint8_t* copy, CUpti_Activity*& record) const {
    constexpr std::size_t largestRecord = 1024, alignment = 8;
    constexpr std::uint8_t mark = 0x80;
    const std::size_t from = record ? reinterpret_cast<std::uint8_t*>(record) - copy : 0;
    for (std::size_t at = from; at < std::min(from + largestRecord, size_.bytes); at += alignment) {
        std::uint8_t& top = copy[at + 3];
        if (top != mark) {
            continue;
        }
        top = 0;
        if (step_(copy, size_.bytes, &record)) {
            return true;
        }
        top = mark;
    }
    return false;
}

} // namespace wg::collector
