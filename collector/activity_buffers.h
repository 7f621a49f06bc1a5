// The buffers that CUPTI fills with activity records.
#pragma once

#include <cupti_activity.h>

#include <functional>
#include <mutex>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace wg::collector {

/// CUPTI keeps a buffer for as long as one record in it is unfinished. Killing a program whose
/// kernel hangs would then lose all that ran just before, so buffers that stay out are read where
/// they are. Each record is taken once. Safe to call from any thread.
class ActivityBuffers {
public:
    struct Size {
        std::size_t bytes;
        std::size_t records; ///< Zero for as many as fit.
    };
    static constexpr Size large{std::size_t{2} << 20, 0};
    static constexpr Size single{512, 1}; ///< Twice CUPTI's largest record.

    /// Moves to the next record, from null to the first. Returns false, and stays, before an
    /// unfinished one or the end.
    using Step = bool (*)(std::uint8_t* buffer, std::size_t used, CUpti_Activity** record);
    /// Returns false for a record that is unfinished, and is to be offered again.
    using Take = std::function<bool(const CUpti_Activity&)>;

    ActivityBuffers(Step step, Size size) : step_(step), size_(size) {}

    Size size() const { return size_; }

    /// All zeros; null if there is no memory. Buffers are used again, so that the target's threads
    /// meet no page faults.
    std::uint8_t* lend();
    /// Offers the records that have not been taken, for the last time, and ends the loan.
    void takeBack(std::uint8_t* buffer, std::size_t used, const Take& take);
    /// Offers only records that the previous call saw too, so none that a thread is still writing.
    /// `notice` gets those that CUPTI has marked as unfinished.
    void readLent(const Take& take, const std::function<void(const CUpti_Activity&)>& notice);

private:
    static constexpr std::size_t mostSpareBytes = 4 * large.bytes;

    struct Loan {
        bool isNew = true;
        std::vector<bool> taken; ///< For each record that has been seen.
    };

    bool stepOntoUnfinished(std::uint8_t* copy, CUpti_Activity*& record) const;

    Step step_;
    Size size_;
    std::mutex
        reading_; ///< Before `mutex_`, which the target's threads wait for and so is held briefly.
    std::mutex mutex_;
    std::unordered_map<std::uint8_t*, Loan> loans_;
    std::unordered_set<std::uint8_t*>
        emptied_; ///< Still lent, but with nothing more to give. Under `reading_`.
    std::vector<std::uint8_t*> spares_;
};

} // namespace wg::collector
