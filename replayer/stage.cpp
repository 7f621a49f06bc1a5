#include "replayer/stage.h"

#include "replayer/page_loader.h"

#include <cstring>
#include <utility>

namespace wg::replayer {
namespace {

using collector::Move;

struct MovedVariable {
    collector::Span old;
    saved::Address address = 0;
};

void relocate(std::string& arguments, const std::vector<MovedVariable>& variables) {
    for (std::size_t at = 0; at + sizeof(saved::Address) <= arguments.size();
         at += sizeof(saved::Address)) {
        saved::Address word = 0;
        std::memcpy(&word, &arguments[at], sizeof word);
        const auto moved = std::ranges::find_if(variables, [&](const MovedVariable& variable) {
            return word - variable.old.address < variable.old.bytes;
        });
        if (moved != variables.end()) {
            word += moved->address - moved->old.address;
            std::memcpy(&arguments[at], &word, sizeof word);
        }
    }
}

} // namespace

void Stage::load(saved::Launch& launch) {
    gpu_.wait();
    gpu_.adopt(launch.setting);
    relocateVariables(launch);
    regions_ = launch.regions;
    places_ = collector::pagesOf(regions_);
    pages_.clear();
    for (const saved::Region& region : regions_) {
        pages_.insert(pages_.end(), region.pages.begin(), region.pages.end());
    }
    isKnownToChange_.clear();
    for (const saved::Page& page : pages_) {
        isKnownToChange_.push_back(page.after != page.before);
    }

    // The launch's own memory comes first, and a large backup may be in its way.
    constexpr std::uint64_t smallBackup = std::uint64_t{256} << 20;
    if (backupBytes_ > smallBackup) {
        gpu_.driver().memFree(std::exchange(backup_, 0));
        backupBytes_ = 0;
    }
    addresses_.provide(regions_);
    fill(findChanged());
    if (!findChanged().empty()) {
        throw Refusal("Its saved memory is damaged.");
    }
    hasMovedFunctions_ = false;
    for (saved::Step& step : launch.steps) {
        if (auto* const kernel = std::get_if<saved::Kernel>(&step)) {
            relocateFunctions(*kernel);
        }
    }
    adoptLoadedWords();
    backUp();
}

void Stage::relocateVariables(saved::Launch& launch) {
    loadedWords_.clear();
    std::vector<MovedVariable> moved;
    std::vector<saved::Region> regions;
    for (saved::Region& region : launch.regions) {
        if (region.home == saved::Home::Variable) {
            const auto variable = modules_.variable(region.code, region.symbol);
            if (!variable || variable->bytes != region.bytes) {
                continue;
            }
            moved.push_back({.old = {region.address, region.bytes}, .address = variable->address});
            region.address = variable->address;
            for (const auto [offset, value] : variable->loadedWords) {
                loadedWords_[region.address + offset] = value;
            }
        }
        regions.push_back(std::move(region));
    }
    std::ranges::sort(regions, {}, &saved::Region::address);
    launch.regions = std::move(regions);
    for (saved::Step& step : launch.steps) {
        if (auto* const kernel = std::get_if<saved::Kernel>(&step)) {
            relocate(kernel->arguments, moved);
        }
    }
}

/// The replay calls what the loader has put into the table. That is what the program called if all
/// its pointers lie the same way from ours: one that it had set to another function would not.
void Stage::relocateFunctions(saved::Kernel& kernel) {
    std::vector<MovedVariable> moved;
    std::set<std::uint64_t> distances;
    for (const saved::Address slot : modules_.functionTableOf(kernel)) {
        const auto loaded = loadedWords_.find(slot);
        if (loaded == loadedWords_.end()) {
            throw Refusal("It calls through a function pointer that the driver has not filled in.");
        }
        saved::Address old = 0;
        gpu_.driver().memcpyDtoH(&old, slot, sizeof old);
        moved.push_back({.old = {old, 1}, .address = loaded->second});
        distances.insert(loaded->second - old);
    }
    hasMovedFunctions_ = hasMovedFunctions_ || distances.size() > 1;
    relocate(kernel.arguments, moved);
}

Stage::Hashes Stage::hash() {
    return gpu_.engine().hash(places_).hashes;
}

Stage::Hashes Stage::originalOutput() const {
    Hashes hashes;
    for (const saved::Page& page : pages_) {
        hashes.push_back(page.after);
    }
    return hashes;
}

std::vector<std::size_t> Stage::findChanged() {
    const Hashes hashes = hash();
    std::vector<std::size_t> changed;
    for (std::size_t index = 0; index < pages_.size(); ++index) {
        if (hashes[index] != pages_[index].before) {
            changed.push_back(index);
        }
    }
    return changed;
}

void Stage::fill(const std::vector<std::size_t>& pages) try {
    std::vector<PageToLoad> wanted;
    for (const std::size_t index : pages) {
        wanted.push_back({.place = places_[index], .page = pages_[index]});
    }
    loadPages(wanted, folder_, gpu_.engine());
} catch (const saved::Unreadable& error) {
    throw Refusal(std::string("It is no longer saved: ") + error.what() + ".");
}

void Stage::putLoadedWords() {
    auto* word = reinterpret_cast<std::uint64_t*>(
        wordsBuffer_.reserve(gpu_.driver(), loadedWords_.size() * sizeof(std::uint64_t)));
    std::vector<Move> moves;
    for (const auto [address, value] : loadedWords_) {
        *word = value;
        moves.push_back(
            {.from = reinterpret_cast<std::uintptr_t>(word), .to = address, .bytes = sizeof value});
        ++word;
    }
    gpu_.engine().copy(moves);
}

/// A hash is a sum over words, so a word that the launch leaves alone changes both by as much.
void Stage::adoptLoadedWords() {
    if (loadedWords_.empty()) {
        return;
    }
    putLoadedWords();
    const Hashes hashes = hash();
    for (std::size_t index = 0; index < pages_.size(); ++index) {
        saved::Page& page = pages_[index];
        page.after += hashes[index] - page.before;
        page.before = hashes[index];
    }
}

void Stage::backUp() {
    const Driver& driver = gpu_.driver();
    std::vector<Move> moves;
    std::uint64_t bytes = 0;
    for (std::size_t index = 0; index < pages_.size(); ++index) {
        if (isKnownToChange_[index]) {
            const collector::Span place = places_[index];
            moves.push_back({.from = place.address, .to = bytes, .bytes = place.bytes});
            bytes += collector::alignedForCopy(place.bytes);
        }
    }
    reset_.reset();
    if (bytes > backupBytes_) {
        if (backup_ != 0) {
            driver.memFree(std::exchange(backup_, 0));
        }
        backupBytes_ = 0;
        if (!driver.memAlloc.succeeds(&backup_, bytes)) {
            backup_ = 0;
            return;
        }
        backupBytes_ = bytes;
    }
    for (Move& move : moves) {
        move.to += backup_;
    }
    gpu_.engine().copy(moves);

    auto* const reset =
        reinterpret_cast<Move*>(resetBuffer_.reserve(driver, moves.size() * sizeof(Move)));
    std::ranges::transform(moves, reset, [](const Move& move) {
        return Move{.from = move.to, .to = move.from, .bytes = move.bytes};
    });
    reset_ = std::span<const Move>(reset, moves.size());
}

void Stage::startReset() {
    if (reset_) {
        gpu_.engine().startCopy(*reset_, /*sparesEqualWords=*/true);
    } else {
        restore();
    }
}

void Stage::restore() {
    if (reset_) {
        startReset();
    }
    const std::vector<std::size_t> changed = findChanged();
    if (changed.empty()) {
        return;
    }
    fill(changed);
    if (!loadedWords_.empty()) {
        putLoadedWords();
    }
    for (const std::size_t index : changed) {
        isKnownToChange_[index] = true;
    }
    if (reset_) {
        backUp();
    }
}

} // namespace wg::replayer
