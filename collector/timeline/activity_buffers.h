// The buffers that CUPTI fills with activity records.
#pragma once

#include <cupti_activity.h>

#include <functional>
#include <mutex>
#include <unordered_map>
#include <unordered_set>
#include <utility>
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
    static constexpr Size large{.bytes = std::size_t{2} << 20, .records = 0};
    static constexpr Size single{.bytes = 512, .records = 1}; ///< Twice CUPTI's largest record.

    /// Moves to the next record, from null to the first. Returns false, and stays, before an
    /// unfinished one or the end.
    using Step =
        std::function<bool(std::uint8_t* buffer, std::size_t used, CUpti_Activity** record)>;
    /// Returns false for a record that is unfinished, and is to be offered again.
    using Take = std::function<bool(const CUpti_Activity&)>;
    using Notice = std::function<void(const CUpti_Activity&)>;

    ActivityBuffers(Step step, Size size) : step_(std::move(step)), size_(size) {}
    /// Only once CUPTI writes to none of them any more.
    ~ActivityBuffers();

    Size size() const { return size_; }

    /// All zeros; null if there is no memory. Buffers are used again, so that the program's threads
    /// meet no page faults.
    std::uint8_t* lend();
    /// Offers the records that have not been taken, for the last time, and ends the loan.
    void takeBack(std::uint8_t* buffer, std::size_t used, const Take& take);
    /// Offers only records that the previous call saw too, so none that a thread is still writing.
    /// `notice` gets those that CUPTI has marked as unfinished.
    void readLent(const Take& take, const Notice& notice);

private:
    static constexpr std::size_t mostSpareBytes = 4 * large.bytes;

    struct Loan {
        bool isNew = true;
        std::vector<bool> taken; ///< For each record that has been seen.
    };
    using Loans = std::unordered_map<std::uint8_t*, Loan>;

    Loans::node_type endLoan(std::uint8_t* buffer);
    void recycle(std::uint8_t* buffer);
    /// Those that the previous call saw too. They stay valid under `reading_`.
    std::vector<Loans::value_type*> findOldLoans();
    void readCopy(std::uint8_t* copy, Loan& loan, const Take& take, const Notice& notice) const;
    bool stepOntoUnfinished(std::uint8_t* copy, CUpti_Activity*& record) const;
    bool isUsedUp(const Loan& loan) const;

    Step step_;
    Size size_;

    std::mutex reading_;                       ///< Before `mutex_`.
    std::unordered_set<std::uint8_t*> usedUp_; ///< Still lent, but with nothing more to give.

    std::mutex mutex_; ///< The program's threads wait for it, so it is held briefly.
    Loans loans_;
    std::vector<std::uint8_t*> spares_;
};

} // namespace wg::collector
