// The two functions through which the CUDA driver and NVTX load us.
#include "collector/collector.h"
#include "collector/exit_hook.h"
#include "collector/nvtx.h"

namespace wg::collector {
namespace {

AtExit startPass(Measurement pass) {
    switch (pass) {
    case Measurement::Timeline: return startTimelinePass();
    case Measurement::Samples: return startSamplesPass();
    case Measurement::Instructions: return startInstructionsPass();
    case Measurement::Addresses: return startAddressesPass();
    case Measurement::Counters: return startCountersPass();
    }
    throw Failure("the plan names an unknown pass");
}

void startWithCuda() {
    static Collector& collector = Collector::instance();
    static AtExit* const atExit = new AtExit;
    collector.claimKey();
    guarded([] { *atExit = startPass(collector.pass()); });
    // After the pass's library was loaded, so that this runs before that library's own handlers.
    saveAtExit([](Ending ending) {
        static std::once_flag once;
        if (!collector.inOwnProcess()) {
            return;
        }
        std::call_once(once, [&] {
            if (*atExit) {
                guarded(*atExit);
            }
            guarded(
                [&] { ending == Ending::Exit ? collector.finish() : collector.writeQueued(true); });
        });
    });
    if (collector.pass() == Measurement::Timeline) {
        saveAtFatalSignals(); // the other passes hold nothing back
    }
}

} // namespace
} // namespace wg::collector

extern "C" int InitializeInjection() {
    [[maybe_unused]] static const bool started =
        wg::collector::guarded(wg::collector::startWithCuda);
    return 1;
}

extern "C" int InitializeInjectionNvtx2(void* getExportTable) {
    return wg::collector::injectNvtx(getExportTable) ? 1 : 0;
}
