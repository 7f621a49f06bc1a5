// libFuzzer's entry points. scripts/fuzz runs it.
#include "core/base/files.h"
#include "tests/fuzz/damage.h"
#include "tests/fuzz/readers.h"

#include <cstdlib>

namespace {

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

} // namespace

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
    if (const wg::fs::path corpus = variable("FUZZ_CORPUS"); !corpus.empty()) {
        for (const auto& input : wg::test::soundInputs(variable("FUZZ_READER"))) {
            wg::writeFile(corpus / wg::digest(input), input);
        }
    }
    setenv("WARPGLASS_NVDISASM", "none", 1); // it takes half a second to start
    return 0;
}

/// Random bytes seldom get past SQLite, so a database is mostly changed through SQL.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
    std::mt19937 random(seed);
    const std::string bytes(reinterpret_cast<const char*>(data), size);
    const bool isDatabase = bytes.starts_with("SQLite format 3");
    if (random() % 8 < (isDatabase ? 1U : 5U)) {
        return LLVMFuzzerMutate(data, size, room);
    }
    return (isDatabase ? wg::test::damageTables(bytes, random)
                       : wg::test::damageBytes(bytes, random))
        .copy(reinterpret_cast<char*>(data), room);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const std::string reader = variable("FUZZ_READER");
    const std::string_view bytes(reinterpret_cast<const char*>(data), size);
    (reader == "capture"       ? wg::test::tryCapture
     : reader == "disassembly" ? wg::test::tryDisassembly
                               : wg::test::tryFile)(bytes);
    return 0;
}
