#include "core/analysis/shared_arrays.h"

#include "core/analysis/authorship.h"
#include "core/code/ptx_variables.h"

#include <algorithm>
#include <bit>

namespace wg {
namespace {

bool passesThrough(const InstructionRow& row, std::initializer_list<std::string_view> pathParts) {
    return std::ranges::any_of(row.function->callChain(*row.instruction), [&](const Location* at) {
        return isLibraryFile(at->file) && std::ranges::any_of(pathParts, [&](auto part) {
                   return at->file.find(part) != std::string::npos;
               });
    });
}

/// What the code says of the array that one instruction accesses.
struct ArrayIdentity {
    std::string name;
    std::int64_t bytes = 0; ///< 0 if PTX does not tell.
    std::optional<SharedDeclaration> declaration;
    const Location* seenFrom = nullptr; ///< The line from which the declaration was found.
};

std::int64_t lowestAddressIn(const SharedArray& array) {
    std::int64_t lowest = array.end;
    for (const AccessSite* site : array.sites) {
        for (const LanePattern& pattern : site->patterns) {
            for (int lane = 0; lane < warpLanes; ++lane) {
                if (pattern.isActive(lane)) {
                    lowest = std::min(lowest, pattern.address[lane]);
                }
            }
        }
    }
    return lowest;
}

/// The size of the whole variable, or 0 if neither PTX nor the declaration tells.
std::int64_t variableBytes(const NamedArray& named, const ArrayIdentity& identity) {
    if (identity.bytes > 0 || !named.elementNames) {
        return identity.bytes;
    }
    std::int64_t bytes = named.elementNames->declaredBytes;
    for (const std::int64_t dimension : named.elementNames->dimensions) {
        bytes *= dimension;
    }
    return bytes;
}

/// An array is taken to start at the lowest address that was seen in it. It may start earlier, if
/// its first elements went untouched, and all indices would then be off. So it keeps the names of
/// its elements only if there is no room for that. Arrays come in the order of their addresses.
class ArrayStartCheck {
public:
    explicit ArrayStartCheck(const LaunchFacts& launch) {
        constexpr int hopper = 9;
        constexpr std::int64_t bytesReservedFromHopper = 1024;
        if (launch.device && launch.device->properties.major >= hopper) {
            firstFreeByte_ = bytesReservedFromHopper;
        }
    }

    void dropDoubtfulNames(NamedArray& named, const ArrayIdentity& identity, std::int64_t seenEnd) {
        const std::int64_t bytes = variableBytes(named, identity);
        std::int64_t earliest = firstFreeByte_;
        if (!previousName_.empty() && previousName_ != named.name) {
            earliest = std::max(earliest, previousEnd_);
        }
        if (bytes > 0) {
            earliest = std::max(earliest, seenEnd - bytes);
        }
        previousName_ = named.name;
        previousEnd_ = earliest + bytes;
        if (named.elementNames && !hasOneStart(named, earliest)) {
            named.elementNames.reset();
        }
    }

private:
    static bool hasOneStart(const NamedArray& named, std::int64_t earliest) {
        const SharedArray& array = named.array;
        const int alignment = named.isTyped ? array.elementBytes : 1;
        return array.begin >= earliest && array.begin - alignment < earliest &&
               array.begin + alignment > lowestAddressIn(array);
    }

    std::int64_t firstFreeByte_ = 0;
    std::string previousName_;
    std::int64_t previousEnd_ = 0; ///< At the earliest.
};

class ArrayNamer {
public:
    explicit ArrayNamer(const LaunchFacts& launch) : launch_(launch) {
        for (const auto& row : launch.profile.rows) {
            const AccessSite* site = row.site(Space::Shared);
            if (site && !passesThrough(row, {"/cub/", "/thrust/", "/cutlass/", "/cute/"})) {
                sites_.push_back(site);
                rows_[site] = &row;
            }
        }
    }

    std::vector<NamedArray> arrays() {
        std::vector<SharedArray> arrays;
        std::vector<ArrayIdentity> identities;
        for (SharedArray& piece : inferArrays(sites_)) {
            ArrayIdentity identity = identify(piece);
            // Instructions may cover separate parts of one array.
            if (!arrays.empty() && isSameArray(identity, identities.back())) {
                arrays.back().absorb(piece);
            } else {
                arrays.push_back(std::move(piece));
                identities.push_back(std::move(identity));
            }
        }
        std::vector<NamedArray> named;
        ArrayStartCheck starts(launch_);
        for (std::size_t index = 0; index < arrays.size(); ++index) {
            const std::int64_t seenEnd = arrays[index].end;
            named.push_back(nameArray(std::move(arrays[index]), identities[index]));
            starts.dropDoubtfulNames(named.back(), identities[index], seenEnd);
        }
        return named;
    }

private:
    /// Dynamic shared memory has one name, but is mostly carved into several arrays.
    static bool isSameArray(const ArrayIdentity& one, const ArrayIdentity& other) {
        if (one.name.empty() || one.name != other.name) {
            return false;
        }
        if (one.declaration && other.declaration) {
            return one.declaration->line == other.declaration->line &&
                   std::ranges::count(one.declaration->dimensions, "") == 0;
        }
        return one.bytes > 0 && one.bytes == other.bytes;
    }

    const SourceText* sourceOf(const Location& location) {
        const auto file = launch_.session.sources.find(location.file);
        // Lines of a file that has changed may be other lines than the compiler saw.
        if (file == launch_.session.sources.end() || !file->second.text ||
            file->second.state == SourceState::Changed) {
            return nullptr;
        }
        auto known = sources_.find(location.file);
        if (known == sources_.end()) {
            known = sources_.emplace(location.file, SourceText(*file->second.text)).first;
        }
        return &known->second;
    }

    const std::vector<SharedDeclaration>& declarationsAt(const Location& location) {
        const auto [known, isNew] = declarations_.try_emplace({location.file, location.line});
        if (const SourceText* source = sourceOf(location); source && isNew) {
            known->second = source->sharedDeclarationsAt(location.line);
        }
        return known->second;
    }

    /// The shared variables that a line mentions.
    std::vector<std::string> sharedNamesOn(const Location& location) {
        std::vector<std::string> names;
        for (const auto& declaration : declarationsAt(location)) {
            const auto words = sourceOf(location)->namesOn(location.line);
            if (std::ranges::count(words, declaration.name) > 0) {
                names.push_back(declaration.name);
            }
        }
        return names;
    }

    /// Without PTX, a line that mentions one shared variable names it.
    ArrayIdentity identify(const InstructionRow& row) {
        ArrayIdentity identity;
        const auto& variables = variables_.try_emplace(row.function, *row.function).first->second;
        if (const SharedVariable* variable = variables.accessedBy(*row.instruction)) {
            identity = {.name = variable->name, .bytes = variable->bytes};
        }
        for (const Location* location : row.function->callChain(*row.instruction)) {
            if (const auto names = sharedNamesOn(*location);
                identity.name.empty() && names.size() == 1) {
                identity.name = names.front();
            }
            const auto& visible = declarationsAt(*location);
            const auto found = std::ranges::find(visible, identity.name, &SharedDeclaration::name);
            if (found != visible.end()) {
                identity.declaration = *found;
                identity.seenFrom = location;
                break;
            }
        }
        return identity;
    }

    /// Empty if its instructions disagree.
    ArrayIdentity identify(const SharedArray& array) {
        constexpr std::size_t mostAsked = 64;
        ArrayIdentity agreed;
        const std::size_t step = array.sites.size() / mostAsked + 1;
        for (std::size_t index = 0; index < array.sites.size(); index += step) {
            ArrayIdentity identity = identify(*rows_.at(array.sites[index]));
            if (identity.name.empty()) {
                continue;
            }
            if (!agreed.name.empty() && agreed.name != identity.name) {
                return {};
            }
            if (agreed.name.empty() || (!agreed.declaration && identity.declaration)) {
                agreed = std::move(identity);
            }
        }
        return agreed;
    }

    NamedArray nameArray(SharedArray array, const ArrayIdentity& identity) {
        NamedArray named{.array = std::move(array), .name = identity.name};
        // WMMA takes only rows of a multiple of 16 bytes, however it loads them.
        if (std::ranges::any_of(named.array.sites, [&](const AccessSite* site) {
                return passesThrough(*rows_.at(site), {"/mma.h"});
            })) {
            named.array.widestAccess = widestPossibleAccess;
        }
        if (identity.declaration) {
            named.declaration = identity.declaration;
            named.declaredAt = describe(
                Location{.file = identity.seenFrom->file, .line = identity.declaration->line});
            adoptShape(named, identity);
        }
        return named;
    }

    /// Takes the type and the rows from the declaration, if they fit the size that PTX gives and
    /// the addresses that were seen. A macro may have had another value in the build.
    void adoptShape(NamedArray& named, const ArrayIdentity& identity) {
        const SharedDeclaration& declaration = *identity.declaration;
        const SourceText& source = *sourceOf(*identity.seenFrom);
        TemplateBindings bindings;
        if (identity.seenFrom->caller < 0) {
            bindings = source.bindingsAt(declaration.line, launch_.series.name);
        }
        std::optional<std::int64_t> count = 1;
        std::optional<std::int64_t> columns;
        std::vector<std::int64_t> lengths;
        for (const auto& dimension : declaration.dimensions) {
            columns = source.evaluate(dimension, declaration.line, bindings);
            lengths.push_back(columns > 0 ? *columns : 0);
            const bool isKnown = count && columns > 0 && *count <= INT32_MAX;
            count = isKnown ? std::optional(*count * *columns) : std::nullopt;
        }
        const auto builtInSize = source.sizeOfType(declaration.type, declaration.line, bindings);
        std::int64_t size = builtInSize.value_or(0);
        if (!builtInSize && count && identity.bytes % *count == 0) {
            size = identity.bytes / *count;
        }
        SharedArray& array = named.array;
        const bool isDynamic = std::ranges::count(declaration.dimensions, "") > 0;
        // Dynamic memory that is declared as bytes is used through pointers of other types.
        if (size <= 0 || count > INT32_MAX || (isDynamic && size < array.elementBytes)) {
            return;
        }
        const auto fitsDeclaration = [&] {
            return count && array.bytes() <= *count * size &&
                   (identity.bytes == 0 || identity.bytes == *count * size);
        };
        const auto nameElements = [&] {
            // The index into a flat array does not depend on its length.
            if (fitsDeclaration() || (!count && lengths.size() == 1)) {
                named.elementNames =
                    ElementNames{.array = named.name, .dimensions = lengths, .declaredBytes = size};
            }
        };
        if (!builtInSize && size > array.widestAccess) {
            nameElements();
            // A lone struct is a collection of arrays, and has no stride to change.
            named.structBytes = declaration.dimensions.empty() ? 0 : size;
            return;
        }
        if (size > widestPossibleAccess || !std::has_single_bit(static_cast<std::uint64_t>(size))) {
            return;
        }
        named.isTyped = true;
        array.elementBytes = static_cast<int>(size);
        array.widestAccess = std::max(array.widestAccess, array.elementBytes);
        array.begin -= array.begin % array.widestAccess;
        nameElements();
        const bool fits = fitsDeclaration();
        if (fits) {
            array.end = array.begin + *count * size;
        }
        if (fits && declaration.dimensions.size() > 1) {
            named.hasRows = true;
            array.rowBytes = *columns * size;
        }
    }

    const LaunchFacts& launch_;
    std::vector<const AccessSite*> sites_;
    std::map<const AccessSite*, const InstructionRow*> rows_;
    std::map<const Function*, SharedVariables> variables_;
    std::map<std::string, SourceText> sources_;
    std::map<std::pair<std::string_view, int>, std::vector<SharedDeclaration>> declarations_;
};

} // namespace

std::vector<NamedArray> namedArraysOf(const LaunchFacts& launch) {
    if (!isUsersCode(launch) || languageOf(launch) == Language::Triton) {
        return {};
    }
    return ArrayNamer(launch).arrays();
}

} // namespace wg
