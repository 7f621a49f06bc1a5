#include "core/code/disassembly.h"

#include "core/base/error.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/code/mapping.h"

#include <algorithm>
#include <charconv>
#include <map>

namespace wg {
namespace {

template <class Number>
Number leadingNumber(std::string_view text, int base) {
    Number value = 0;
    std::from_chars(text.data(), text.data() + text.size(), value, base);
    return value;
}

class FunctionParser {
public:
    explicit FunctionParser(std::string_view symbol) { function_.symbol = symbol; }

    void read(std::string_view line) {
        if (line.starts_with("//## File \"")) {
            readLocation(line.substr(11));
        } else if (line.starts_with("/* 0x")) {
            readSecondWord(line.substr(5));
        } else if (line.starts_with("/*")) {
            readInstruction(line.substr(2));
        } else if (line.ends_with(':')) {
            labels_.emplace(line.substr(0, line.size() - 1), function_.instructions.size());
        }
    }

    Function finish() {
        auto& instructions = function_.instructions;
        for (auto& instruction : instructions) {
            resolveLabel(instruction);
        }
        while (!instructions.empty() && instructions.back().text == "NOP") {
            instructions.pop_back();
        }
        // The compiler ends each function with a jump to itself, which never runs.
        if (instructions.size() > 1 &&
            instructions.back().target == static_cast<int>(instructions.back().offset)) {
            instructions.pop_back();
        }
        return std::move(function_);
    }

private:
    /// `inner.h", line 1 inlined at "outer.cu", line 5`: each call site follows on a line of its
    /// own.
    void readLocation(std::string_view rest) {
        constexpr std::string_view separator = "\", line ";
        const auto end = rest.find(separator);
        if (end == std::string_view::npos) {
            return;
        }
        if (!continues_) {
            chain_.clear();
        }
        chain_.push_back({decodeSourcePath(rest.substr(0, end)),
                          leadingNumber<int>(rest.substr(end + separator.size()), 10)});
        continues_ = rest.find(" inlined at \"", end) != std::string_view::npos;
    }

    void readInstruction(std::string_view rest) {
        const auto start = rest.find("*/"), end = rest.rfind(';');
        if (start == std::string_view::npos || end == std::string_view::npos || end < start + 2) {
            return;
        }
        if (!chain_.empty()) {
            location_ = -1;
        }
        for (; !chain_.empty(); chain_.pop_back()) {
            chain_.back().caller = location_;
            const auto [known, isNew] = locationIndex_.try_emplace(
                chain_.back(), static_cast<int>(function_.locations.size()));
            if (isNew) {
                function_.locations.push_back(chain_.back());
            }
            location_ = known->second;
        }
        function_.instructions.push_back(
            {.offset = leadingNumber<std::uint32_t>(rest, 16),
             .text = std::string(trim(rest.substr(start + 2, end - start - 2))),
             .location = location_});
    }

    void readSecondWord(std::string_view rest) {
        constexpr int controlShift = 41;
        if (!function_.instructions.empty()) {
            function_.instructions.back().control =
                leadingNumber<std::uint64_t>(rest, 16) >> controlShift;
        }
    }

    /// "BRA `(.L_x_3)" becomes "BRA 0x120".
    void resolveLabel(Instruction& instruction) const {
        const auto start = instruction.text.find("`("), end = instruction.text.rfind(')');
        if (start == std::string::npos || end == std::string::npos || end < start) {
            return;
        }
        const auto name = instruction.text.substr(start + 2, end - start - 2);
        const auto label = labels_.find(name);
        if (label == labels_.end() || label->second >= function_.instructions.size() ||
            instruction.opcode() == "RET") {
            return;
        }
        instruction.target = static_cast<int>(function_.instructions[label->second].offset);
        instruction.text.replace(start, end + 1 - start, fmt::format("0x{:x}", instruction.target));
    }

    Function function_;
    std::map<std::string, std::size_t> labels_;
    std::map<Location, int> locationIndex_;
    std::vector<Location> chain_;
    bool continues_ = false;
    int location_ = -1;
};

Function withoutDisassembly(const Cubin::Code& code, Mapping cause, std::string detail) {
    Function function{.symbol = code.symbol, .mapping = cause, .mappingDetail = std::move(detail)};
    for (std::uint32_t offset = 0; offset < code.bytes.size(); offset += instructionBytes) {
        function.instructions.push_back({.offset = offset});
    }
    return function;
}

ProcessOutput runDisassembler(const fs::path& nvdisasm, const Cubin& cubin,
                              const std::vector<Cubin::Code>& pieces) {
    std::vector<std::string> indices;
    for (const auto& piece : pieces) {
        indices.push_back(std::to_string(piece.symbolIndex));
    }
    try {
        const TemporaryFolder folder;
        writeFile(folder.path() / "module.cubin", cubin.bytes());
        return runForOutput(nvdisasm, {"-c", "-gi", "-hex", "-fun", join(indices, ","),
                                       folder.path() / "module.cubin"});
    } catch (const Error& error) {
        return {error.exitStatus(), error.what()};
    }
}

std::string firstComplaint(std::string_view output) {
    for (const auto line : splitLines(output)) {
        if (!line.starts_with("nvdisasm warning")) {
            return std::string(trim(line.substr(0, 300)));
        }
    }
    return "no output";
}

/// The messages with which nvdisasm turns down an architecture or a cubin format from after its
/// time.
bool saysTooNew(std::string_view message) {
    return std::ranges::any_of(
        std::array{"Cannot decode architecture", "is not supported", "unsupported", "Unsupported",
                   "newer version"},
        [&](const char* words) { return message.find(words) != std::string_view::npos; });
}

} // namespace

std::vector<Function> parseDisassembly(std::string_view text) {
    std::vector<Function> functions;
    std::optional<FunctionParser> parser;
    for (auto line : splitLines(text)) {
        line = trim(line);
        if (const auto name = line.find(".text.");
            line.starts_with(".section") && name != std::string_view::npos) {
            if (parser) {
                functions.push_back(parser->finish());
            }
            parser.emplace(line.substr(name + 6, line.find(",\"") - name - 6));
        } else if (parser) {
            parser->read(line);
        }
    }
    if (parser) {
        functions.push_back(parser->finish());
    }
    return functions;
}

std::vector<Function> disassemble(const Cubin& cubin, const std::vector<Cubin::Code>& pieces,
                                  const std::optional<fs::path>& nvdisasm) {
    const auto output = nvdisasm ? runDisassembler(*nvdisasm, cubin, pieces) : ProcessOutput{};
    auto parsed = output.status == 0 ? parseDisassembly(output.text) : std::vector<Function>{};
    const std::string message = firstComplaint(output.text);
    std::vector<Function> functions;
    for (const auto& piece : pieces) {
        const auto found = std::ranges::find(parsed, piece.symbol, &Function::symbol);
        if (found != parsed.end()) {
            diagnoseMapping(functions.emplace_back(std::move(*found)), cubin);
        } else if (!nvdisasm) {
            functions.push_back(withoutDisassembly(piece, Mapping::NoDisassembler, ""));
        } else {
            functions.push_back(withoutDisassembly(
                piece, saysTooNew(message) ? Mapping::OldDisassembler : Mapping::DisassemblyFailed,
                message));
        }
        functions.back().fingerprint = fingerprintOf(piece);
    }
    return functions;
}

std::string fingerprintOf(const Cubin::Code& code) {
    return digest(code.symbol + std::string(code.bytes)).substr(0, 16);
}

} // namespace wg
