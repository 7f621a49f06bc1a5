// The hardware counters that findings and metrics use.
#pragma once

#include <array>

namespace wg::counters {

inline constexpr auto duration = "gpu__time_duration.sum";
inline constexpr auto cyclesElapsed = "sm__cycles_elapsed.avg";
inline constexpr auto cyclesActive = "sm__cycles_active.avg";
inline constexpr auto occupancy = "sm__warps_active.avg.pct_of_peak_sustained_active";
inline constexpr auto instructions = "sm__inst_executed.sum";
inline constexpr auto issueBusy = "sm__inst_executed.avg.pct_of_peak_sustained_elapsed";

inline constexpr auto integerBusy = "sm__inst_executed_pipe_alu.avg.pct_of_peak_sustained_elapsed";
inline constexpr auto floatBusy = "sm__inst_executed_pipe_fma.avg.pct_of_peak_sustained_elapsed";
inline constexpr auto doubleBusy = "sm__inst_executed_pipe_fp64.avg.pct_of_peak_sustained_elapsed";
inline constexpr auto tensorBusy =
    "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed";
inline constexpr auto specialBusy = "sm__inst_executed_pipe_xu.avg.pct_of_peak_sustained_elapsed";
inline constexpr auto loadStoreBusy =
    "sm__inst_executed_pipe_lsu.avg.pct_of_peak_sustained_elapsed";

inline constexpr auto dramRead = "dram__bytes_read.sum";
inline constexpr auto dramWritten = "dram__bytes_write.sum";
inline constexpr auto dramPeak = "dram__bytes.sum.peak_sustained_elapsed.per_second";
inline constexpr auto dramBusy = "dram__bytes.sum.pct_of_peak_sustained_elapsed";
inline constexpr auto l2Busy = "lts__t_sectors.avg.pct_of_peak_sustained_elapsed";
inline constexpr auto l2TagsBusy = "lts__t_tag_requests.avg.pct_of_peak_sustained_elapsed";
inline constexpr auto l2Sectors = "lts__t_sectors_srcunit_tex.sum";
inline constexpr auto l2Hits = "lts__t_sectors_srcunit_tex_lookup_hit.sum";
inline constexpr auto l1Busy = "l1tex__data_pipe_lsu_wavefronts.avg.pct_of_peak_sustained_elapsed";
inline constexpr auto l1Sectors = "l1tex__t_sectors.sum";
inline constexpr auto l1Hits = "l1tex__t_sectors_lookup_hit.sum";

// Constants of the chip, for each cycle of all its multiprocessors. They cost no replay.
inline constexpr auto floatFmaPeak =
    "sm__sass_thread_inst_executed_op_ffma_pred_on.sum.peak_sustained";
inline constexpr auto doubleFmaPeak =
    "sm__sass_thread_inst_executed_op_dfma_pred_on.sum.peak_sustained";
inline constexpr auto tensorSparsePeak = "sm__ops_path_tensor_src_fp16.sum.peak_sustained";

// Each list is read in a run of its own, and is all that a Hopper GPU can count at once. To count
// more, CUPTI would replay the launch, and restoring memory between replays fills L2 with lines
// that the kernel then has to write back: a kernel that only reads would seem to write hundreds of
// GB/s.
inline constexpr std::array firstRun{
    duration,   cyclesElapsed, cyclesActive, occupancy,     instructions,    issueBusy, integerBusy,
    tensorBusy, dramRead,      dramWritten,  dramPeak,      dramBusy,        l2Busy,    l2TagsBusy,
    l2Sectors,  l1Busy,        floatFmaPeak, doubleFmaPeak, tensorSparsePeak};
inline constexpr std::array secondRun{floatBusy, doubleBusy, specialBusy, loadStoreBusy,
                                      l1Sectors, l1Hits,     l2Hits};

} // namespace wg::counters
