#include "core/base/text.h"
#include "core/report/table.h"
#include "tests/support/support.h"

namespace wg::test {
namespace {

TEST(Text, ABomAndWindowsLineEndsChangeNothing) {
    EXPECT_EQ(splitLines("\xEF\xBB\xBFone\r\n\r\ntwo"), splitLines("one\n\ntwo\n"));
}

TEST(Text, FiguresAreRoundedIntoTheRightUnit) {
    EXPECT_EQ(formatTime(999'999), "1 ms");
    EXPECT_EQ(formatTime(12'345), "12.3 µs");
    EXPECT_EQ(formatBytes(4 << 20), "4 MiB");
    EXPECT_EQ(formatCount(1 << 20), "1,048,576");
}

TEST(Text, KernelNamesAreShortened) {
    EXPECT_EQ(shortName(demangle("_Z7stridedILi0EEvjPj")), "strided<0>");
    EXPECT_EQ(shortName("(anonymous namespace)::step(void (*)(int))").find("step"),
              shortName("(anonymous namespace)::step(int)").size() - 4);
    EXPECT_EQ(demangle("f"), "f");
    EXPECT_TRUE(contains(
        shortName(
            "void at::native::vectorized_elementwise_kernel<4, at::native::GeluCUDAKernelImpl(at::"
            "TensorIteratorBase&, at::native::GeluType)::{lambda()#2}::operator()() "
            "const::{lambda(float)#1}, "
            "std::array<char*, 2ul> >(int, std::array<char*, 2ul>)"),
        "vectorized_elementwise_kernel<GeluCUDAKernelImpl, "));
}

TEST(Text, AShellGetsBackTheWordsThatWereJoined) {
    const std::vector<std::string> words{"plain", "",     "two words", "it's", "$HOME",
                                         "`id`",  "a\nb", "*",         "é;"};
    const auto output = runForOutput("/bin/sh", {"-c", "printf '%s|' " + shellJoin(words)});
    EXPECT_EQ(output.text, join(words, "|") + "|");
}

TEST(Text, NamesCannotDriveATerminalOrASpreadsheet) {
    const Table table{"t",
                      {{"name", "Name"}, {"change", "Change"}},
                      {{textCell("=1+1,\"\x1b[2J"), numberCell(-2)}}};
    EXPECT_EQ(toText(table).find('\x1b'), std::string::npos);
    EXPECT_TRUE(contains(toCsv(table), "t,\"'=1+1,\"\""));
    EXPECT_TRUE(contains(toCsv(table), "\",-2"));
}

} // namespace
} // namespace wg::test
