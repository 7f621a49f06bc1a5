// Joins the layout search to a launch: its arrays, and what a layout does to its occupancy.
#pragma once

#include "core/analysis/launch_facts.h"
#include "core/memory/layout.h"

namespace wg {

/// Both point into the profile.
std::vector<const AccessSite*> sharedSitesOf(const LaunchProfile& profile);
std::vector<SharedArray> sharedArraysOf(const LaunchProfile& profile);

/// The layout with the fewest wavefronts. Among equals a padding, which is easier to write, unless
/// it would cost occupancy.
std::optional<Prediction> chooseLayout(const LaunchFacts& launch, const SharedArray& array);

/// What was inferred, as a sentence.
std::string describeInference(const SharedArray& array);

/// The wavefronts before and after, how sure that is, and the cost in shared memory and occupancy.
std::string describePrediction(const LaunchFacts& launch, const SharedArray& array,
                               const Prediction& prediction);

/// The edit that gives the array this layout, as a sentence.
std::string describeChange(const SharedArray& array, const Layout& layout);

} // namespace wg
