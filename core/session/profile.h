// What the analysis passes measured on one launch.
#pragma once

#include "core/base/vocabulary.h"
#include "core/code/listing.h"
#include "core/memory/access_site.h"

#include <map>
#include <memory>

namespace wg {

/// One instruction's figures from the instructions pass, exactly as CUPTI gave them.
struct InstructionCounts {
    std::uint64_t executions = 0; ///< By warps.
    std::uint64_t threads = 0;    ///< That reached it.
    std::uint64_t threadsOn = 0;  ///< That reached it with a true predicate.
    std::uint64_t divergentBranches = 0, uniformBranches = 0;
    std::uint64_t sharedWavefronts = 0, sharedIdeal = 0;
    std::uint64_t globalSectors = 0, globalIdeal = 0;
    std::uint64_t localSectors = 0;
};

struct CountField {
    const char* column;
    const char* sassMetric;
    std::uint64_t InstructionCounts::* member;
};
inline constexpr std::array countFields{
    CountField{"executions", "smsp__sass_inst_executed", &InstructionCounts::executions},
    CountField{"threads", "smsp__sass_thread_inst_executed", &InstructionCounts::threads},
    CountField{"threads_on", "smsp__sass_thread_inst_executed_pred_on",
               &InstructionCounts::threadsOn},
    CountField{"divergent_branches", "smsp__sass_branch_targets_threads_divergent",
               &InstructionCounts::divergentBranches},
    CountField{"uniform_branches", "smsp__sass_branch_targets_threads_uniform",
               &InstructionCounts::uniformBranches},
    CountField{"cupti_wavefronts", "smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared",
               &InstructionCounts::sharedWavefronts},
    CountField{"cupti_wavefronts_ideal", "smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared_ideal",
               &InstructionCounts::sharedIdeal},
    CountField{"cupti_sectors", "smsp__sass_sectors_mem_global", &InstructionCounts::globalSectors},
    CountField{"cupti_sectors_ideal", "smsp__sass_sectors_mem_global_ideal",
               &InstructionCounts::globalIdeal},
    CountField{"local_sectors", "smsp__sass_sectors_mem_local", &InstructionCounts::localSectors},
};

/// Samples by stall reason.
using Stalls = std::map<std::string, std::uint64_t, std::less<>>;

struct InstructionRow {
    const Function* function = nullptr;
    const Instruction* instruction = nullptr;
    InstructionCounts counts;
    Stalls stalls;
    std::vector<AccessSite> sites;
    std::vector<InstructionCounts> repeats; ///< Executions and threads in each further run.

    const AccessSite* site(Space space) const;
    const Location* location() const { return function->userLocation(*instruction); }
};

/// Sessions store these numbers.
enum class Match : std::uint8_t {
    Certain,
    Uncertain, ///< There are figures, but the pass saw another number of such launches than the
               ///< timeline.
    Missing,   ///< There are none, and the note says why.
};

struct MeasurementOutcome {
    Match match = Match::Missing;
    std::string note;
};

/// The best figures that any pass has for one instruction's accesses to one memory space.
struct Traffic {
    std::uint64_t accesses = 0, transactions = 0, ideal = 0;

    std::uint64_t extra() const { return transactions > ideal ? transactions - ideal : 0; }
    void add(const Traffic& other) {
        *this = {accesses + other.accesses, transactions + other.transactions, ideal + other.ideal};
    }
};

struct LaunchProfile {
    LaunchId launch = 0;
    std::map<Measurement, MeasurementOutcome> outcomes;
    std::vector<std::shared_ptr<const Function>>
        functions;                    ///< The kernel first, then what it called.
    std::vector<InstructionRow> rows; ///< Every instruction of those functions, in order.
    std::map<std::string, double, std::less<>> counters;
    std::uint32_t blockStride =
        1; ///< Above 1, the addresses pass saw one block in this many and is scaled up.
    std::uint32_t repeats = 0; ///< Further runs of the instructions pass.

    bool has(Measurement measurement) const;

    /// Appends a function's rows, and returns the index of the first.
    std::size_t addFunction(std::shared_ptr<const Function> function);

    /// The addresses pass where it saw every warp and its model applies, else the instructions
    /// pass, else the addresses pass's estimate.
    std::optional<Measurement> trafficSource(const InstructionRow& row, Space space) const;
    Traffic traffic(const InstructionRow& row, Space space) const;
};

std::uint64_t totalSamples(const Stalls& stalls);

} // namespace wg
