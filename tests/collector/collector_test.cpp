#include "collector/launch_tracker.h"
#include "core/base/installation.h"
#include "core/base/text.h"
#include "tests/support/support.h"

namespace wg::test {
namespace {

constexpr Dim3 one{1, 1, 1}, warp{32, 1, 1};

TEST(LaunchTracker, ALaunchIsKnownByThreadShapeAndOrdinal) {
    collector::LaunchTracker tracker;
    tracker.want({{7, {0, 0, 0, one, warp}, 1}, "step"});
    tracker.want({{9, {0, 1, 0, one, warp}, 0}, "step"});
    EXPECT_FALSE(tracker.launch(0, "step", one, warp));
    EXPECT_FALSE(tracker.launch(0, "step", warp, warp));
    EXPECT_FALSE(tracker.launch(1, "step", one, warp));
    std::thread([&] {
        EXPECT_TRUE(tracker.wantsNext(0, "step", one, warp));
        EXPECT_EQ(tracker.launch(0, "step", one, warp)->launch, 9);
        EXPECT_FALSE(tracker.wantsNext(0, "step", one, warp));
    }).join();
    EXPECT_TRUE(tracker.wantsNext(0, "step", one, warp));
    EXPECT_EQ(tracker.launch(0, "step", one, warp)->launch, 7);
    tracker.retract(0, "step", one, warp);
    EXPECT_EQ(tracker.launch(0, "step", one, warp)->launch, 7);
    EXPECT_FALSE(tracker.launch(0, "step", one, warp));
}

std::string inspect(const char* tool, std::vector<std::string> arguments) {
    return runForOutput(findOnPath(tool, currentEnvironment()["PATH"]).value(),
                        std::move(arguments))
        .text;
}

TEST(Collector, BringsNoLibraryAndNoSymbolIntoTheTarget) {
    for (const auto& collector :
         fs::directory_iterator(collectorLibrary(Cuda::V13).parent_path())) {
        const auto libraries = inspect("ldd", {collector.path()});
        EXPECT_TRUE(contains(libraries, "libc.so"));
        for (const char* name : {"libstdc++", "libgcc", "libcu", "libfmt"}) {
            EXPECT_FALSE(contains(libraries, name)) << libraries;
        }
        const auto symbols = inspect(
            WARPGLASS_NM, {"-D", "--defined-only", "--format=just-symbols", collector.path()});
        EXPECT_EQ(symbols, "InitializeInjection\nInitializeInjectionNvtx2\n");
    }
}

TEST(Programs, TheCommandLineLinksNeitherCudaNorQt) {
    const auto libraries = inspect("ldd", {installationRoot() / "bin/warpglass"});
    EXPECT_TRUE(contains(libraries, "libsqlite3"));
    for (const char* name : {"libcuda", "libcupti", "libQt"}) {
        EXPECT_FALSE(contains(libraries, name)) << libraries;
    }
}

} // namespace
} // namespace wg::test
