#include "collector/timeline/activity_buffers.h"

#include <algorithm>
#include <cstdlib>

namespace wg::collector {

ActivityBuffers::~ActivityBuffers() {
    for (const auto& [buffer, loan] : loans_) {
        std::free(buffer);
    }
    for (auto* const buffer : usedUp_) {
        std::free(buffer);
    }
    for (auto* const buffer : spares_) {
        std::free(buffer);
    }
}

std::uint8_t* ActivityBuffers::lend() {
    const std::scoped_lock lock(mutex_);
    std::uint8_t* buffer = nullptr;
    if (spares_.empty()) {
        buffer = static_cast<std::uint8_t*>(std::calloc(size_.bytes, 1));
    } else {
        buffer = spares_.back();
        spares_.pop_back();
    }
    if (buffer) {
        loans_.try_emplace(buffer);
    }
    return buffer;
}

void ActivityBuffers::takeBack(std::uint8_t* buffer, std::size_t used, const Take& take) {
    const std::scoped_lock reading(reading_);
    if (usedUp_.contains(buffer)) {
        usedUp_.erase(buffer);
        recycle(buffer);
        return;
    }
    const auto loan = endLoan(buffer);
    if (!loan) {
        return; // another profiler's
    }
    const std::vector<bool>& taken = loan.mapped().taken;
    CUpti_Activity* record = nullptr;
    for (std::size_t i = 0; used > 0 && step_(buffer, used, &record); ++i) {
        if (i >= taken.size() || !taken[i]) {
            take(*record);
        }
    }
    recycle(buffer);
}

void ActivityBuffers::readLent(const Take& take, const Notice& notice) {
    const std::scoped_lock reading(reading_);
    std::vector<std::uint8_t> copy;
    for (auto* const entry : findOldLoans()) {
        std::uint8_t* const buffer = entry->first;
        Loan& loan = entry->second;
        copy.assign(buffer, buffer + size_.bytes);
        readCopy(copy.data(), loan, take, notice);
        if (isUsedUp(loan)) {
            usedUp_.insert(buffer);
            endLoan(buffer);
        }
    }
}

ActivityBuffers::Loans::node_type ActivityBuffers::endLoan(std::uint8_t* buffer) {
    const std::scoped_lock lock(mutex_);
    return loans_.extract(buffer);
}

void ActivityBuffers::recycle(std::uint8_t* buffer) {
    std::fill_n(buffer, size_.bytes, 0);
    const std::scoped_lock lock(mutex_);
    if (spares_.size() * size_.bytes < mostSpareBytes) {
        spares_.push_back(buffer);
    } else {
        std::free(buffer);
    }
}

std::vector<ActivityBuffers::Loans::value_type*> ActivityBuffers::findOldLoans() {
    const std::scoped_lock lock(mutex_);
    std::vector<Loans::value_type*> old;
    for (auto& entry : loans_) {
        if (!entry.second.isNew) {
            old.push_back(&entry);
        }
        entry.second.isNew = false;
    }
    return old;
}

void ActivityBuffers::readCopy(std::uint8_t* copy, Loan& loan, const Take& take,
                               const Notice& notice) const {
    CUpti_Activity* record = nullptr;
    for (std::size_t i = 0;; ++i) {
        const bool isFinished = step_(copy, size_.bytes, &record);
        const bool isRecord = isFinished || stepOntoUnfinished(copy, record);
        if (!isRecord || record->kind == CUPTI_ACTIVITY_KIND_INVALID) {
            return;
        }
        const bool isSeenFirst = i == loan.taken.size();
        if (isSeenFirst) {
            loan.taken.push_back(false);
        } else if (!isFinished) {
            notice(*record);
        } else if (!loan.taken[i]) {
            loan.taken[i] = take(*record);
        }
    }
}

/// CUPTI marks an unfinished record in the top bit of its kind, and refuses to step onto it. Where
/// it starts depends on the version, so each place that looks marked is tried. Without this we
/// would only stop sooner.
bool ActivityBuffers::stepOntoUnfinished(std::uint8_t* copy, CUpti_Activity*& record) const {
    constexpr std::size_t largestRecord = 1024;
    constexpr std::size_t alignment = 8;
    constexpr std::size_t topByteOfKind = 3;
    constexpr std::uint8_t mark = 0x80;
    std::size_t from = 0;
    if (record) {
        from = reinterpret_cast<std::uint8_t*>(record) - copy;
    }
    for (std::size_t at = from; at < std::min(from + largestRecord, size_.bytes); at += alignment) {
        std::uint8_t& top = copy[at + topByteOfKind];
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

bool ActivityBuffers::isUsedUp(const Loan& loan) const {
    return size_.records > 0 &&
           std::cmp_greater_equal(std::ranges::count(loan.taken, true), size_.records);
}

} // namespace wg::collector
