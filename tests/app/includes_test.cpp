// scripts/check_includes.py, on a small tree of its own.
#include "core/base/text.h"
#include "tests/support/support.h"

namespace wg::test {
namespace {

class Includes : public InFolder {
protected:
    Includes() {
        write("docs/architecture.md", R"(# Architecture

| Folder | Job | May include | Libraries |
|---|---|---|---|
| `collector/` | Collects | `core/base/words.h` | |
| `core/base/` | Helps | | zlib |
| `core/session/` | Stores | base | |
| `ui/` | Shows | session | Qt |
)");
        write("core/base/words.h", "");
        write("core/base/files.h", include("core/base/words.h"));
        write("core/session/session.h", "#include <vector>\n" + include("core/base/files.h"));
        write("collector/entry.cpp", include("core/base/words.h"));
        write("ui/view/view.cpp", include("core/session/session.h"));
    }

    static std::string include(const std::string& header) {
        return "#include \"" + header + "\"\n";
    }

    static void write(const fs::path& file, const std::string& text) {
        fs::create_directories(file.parent_path());
        writeFile(file, text);
    }

    static ProcessOutput check() {
        return runForOutput(sourcePath("scripts/check_includes.py"), {"."});
    }

    static void expectOnlyFault(const char* words) {
        const auto result = check();
        EXPECT_EQ(result.status, 1);
        EXPECT_TRUE(contains(result.text, words));
        EXPECT_EQ(splitLines(result.text).size(), 1) << result.text;
    }
};

TEST_F(Includes, WhatTheTableAllowsPasses) {
    const auto result = check();
    EXPECT_EQ(result.status, 0);
    EXPECT_EQ(result.text, "");
}

TEST_F(Includes, AHigherLayerIsReportedWithItsLine) {
    write("core/base/files.cpp", "\n" + include("core/session/session.h"));
    expectOnlyFault(
        R"(core/base/files.cpp:2: core/base/ may not include "core/session/session.h")");
}

TEST_F(Includes, AFolderDoesNotInheritWhatItsFoldersMayInclude) {
    write("ui/view/view.h", include("core/base/files.h"));
    expectOnlyFault(R"(ui/view/view.h:1: ui/ may not include "core/base/files.h")");
}

TEST_F(Includes, ASingleHeaderAllowsNoOther) {
    write("collector/patch.cu", include("core/base/files.h"));
    expectOnlyFault("collector/patch.cu:1: collector/ may not include");
}

TEST_F(Includes, ASingleHeaderCannotBringOthersIn) {
    write("core/base/words.h", include("core/base/files.h"));
    expectOnlyFault(R"(core/base/words.h:1: collector/ may not include "core/base/files.h")");
}

TEST_F(Includes, ARelativePathIsNoWayAround) {
    write("core/base/files.cpp", include("core/base/../session/session.h"));
    expectOnlyFault("is not a path from the root");
}

TEST_F(Includes, TheTableHasEveryFolderAndNoOther) {
    write("core/new/new.h", "");
    expectOnlyFault("core/new/new.h: its folder has no row");
    fs::remove_all("core/new");
    fs::remove_all("ui");
    expectOnlyFault("names ui/, which does not exist");
}

} // namespace
} // namespace wg::test
