#include "replayer/graph_player.h"

#include "core/saved/cubin_contents.h"
#include "replayer/graph_transfers.h"

namespace wg::replayer {
namespace {

/// A file, and the views into it.
struct ParsedCubin {
    explicit ParsedCubin(const std::filesystem::path& file)
        : bytes(saved::readBytes(file)), contents(bytes) {}

    std::string bytes;
    saved::CubinContents contents;
};

/// Those that a graph frees early lend their addresses to later ones, so they are joined.
std::vector<saved::Region> regionsAllocatedBy(std::span<const saved::Step> steps) {
    std::multimap<saved::Address, saved::Address> ends;
    for (const saved::Step& step : steps) {
        if (const auto* memory = std::get_if<saved::GraphMemory>(&step)) {
            ends.emplace(memory->address, memory->address + memory->bytes);
        }
    }
    std::vector<saved::Region> regions;
    for (const auto& [start, end] : ends) {
        if (regions.empty() || !regions.back().holds(start)) {
            regions.emplace_back().address = start;
        }
        saved::Region& region = regions.back();
        region.bytes = std::max(region.bytes, end - region.address);
        region.pages.resize(region.pageCount());
    }
    return regions;
}

} // namespace

GraphPlayer::GraphPlayer(Workbench& bench, const saved::Folder& folder, saved::Launch launch)
    : bench_(bench), launch_(std::move(launch)), relay_(bench.gpu, launch_.steps) {
    addGraphMemory();
    loadMemory();
    loadKernels(folder);
}

/// An allocation that the launch before left behind was there to be saved.
void GraphPlayer::addGraphMemory() {
    for (saved::Region& added : regionsAllocatedBy(launch_.steps)) {
        const auto overlaps = [&](const saved::Region& region) {
            return region.holds(added.address) || added.holds(region.address);
        };
        if (std::ranges::none_of(launch_.regions, overlaps)) {
            graphMemory_.insert(added.address);
            launch_.regions.push_back(std::move(added));
        }
    }
    std::ranges::sort(launch_.regions, {}, &saved::Region::address);
}

/// The stage moves the modules' variables, and memsets and copies have to follow them.
void GraphPlayer::loadMemory() {
    std::vector<saved::Region> variables;
    std::ranges::copy_if(launch_.regions, std::back_inserter(variables),
                         [](const auto& region) { return region.home == saved::Home::Variable; });
    bench_.stage.load(launch_);

    const auto follow = [&](saved::Address& address) {
        const saved::Region* const old = regionWith(variables, {address, 1});
        if (!old) {
            return;
        }
        if (const auto now = bench_.modules.variable(old->code, old->symbol)) {
            address += now->address - old->address;
        }
    };
    for (saved::Step& step : launch_.steps) {
        if (auto* const fill = std::get_if<saved::Fill>(&step)) {
            follow(fill->address);
        } else if (auto* const copy = std::get_if<saved::Copy>(&step)) {
            follow(copy->from.address);
            follow(copy->to.address);
        }
    }
}

void GraphPlayer::loadKernels(const saved::Folder& folder) {
    const bool hasConditions = saved::hasStep<saved::Condition>(launch_.steps);
    std::map<saved::CodeId, ParsedCubin> cubins;
    for (std::size_t index = 0; index < launch_.steps.size(); ++index) {
        const auto* const kernel = std::get_if<saved::Kernel>(&launch_.steps[index]);
        if (!kernel) {
            continue;
        }
        kernels_.emplace(index, bench_.modules.prepare(*kernel));
        const auto cubin = cubins.try_emplace(kernel->code, folder.codeFile(kernel->code)).first;
        const saved::CubinContents& contents = cubin->second.contents;
        if (contents.callsThroughPointer(kernel->symbol) && !contents.hasSlotsForAllPointers()) {
            throw Refusal("Its graph has a kernel that calls through a function pointer that is "
                          "made at run time.");
        }
        for (const std::string_view function : contents.importsOf(kernel->symbol)) {
            if (function == "cudaGraphSetConditional") {
                if (hasConditions) {
                    setters_.insert(index);
                }
            } else if (function.starts_with("cudaGraph")) {
                throw Refusal("Its graph has a kernel that launches or updates graphs.");
            }
        }
    }
}

void GraphPlayer::run(std::size_t step, Conditions& conditions) {
    Gpu& gpu = bench_.gpu;
    const saved::Step& work = launch_.steps[step];
    if (const auto* fill = std::get_if<saved::Fill>(&work)) {
        gpu.engine().copy(movesOf(*fill, offer(patternOf(*fill)), launch_.regions));
    } else if (const auto* copy = std::get_if<saved::Copy>(&work)) {
        gpu.engine().copy(movesOf(*copy, offer(copy->hostBytes), launch_.regions));
    } else if (setsConditions(step)) {
        relay_.run(kernels_.at(step), conditions);
    } else if (kernels_.contains(step)) {
        kernels_.at(step).launch(gpu.stream());
    }
}

saved::Address GraphPlayer::offer(const std::string& bytes) {
    char* const buffer = bench_.gpu.engine().transferBuffer(0, bytes.size());
    std::ranges::copy(bytes, buffer);
    return reinterpret_cast<saved::Address>(buffer);
}

Stage::Hashes GraphPlayer::output() {
    return withoutGraphMemory(bench_.stage.hash());
}

Stage::Hashes GraphPlayer::originalOutput() const {
    return withoutGraphMemory(bench_.stage.originalOutput());
}

Stage::Hashes GraphPlayer::withoutGraphMemory(const Stage::Hashes& hashes) const {
    Stage::Hashes kept;
    std::span rest(hashes);
    for (const saved::Region& region : launch_.regions) {
        if (!graphMemory_.contains(region.address)) {
            std::ranges::copy(rest.first(region.pages.size()), std::back_inserter(kept));
        }
        rest = rest.subspan(region.pages.size());
    }
    return kept;
}

} // namespace wg::replayer
