// Paints a timeline scene with the tiles that it has. It reads nothing from the session, so it
// takes about as long for a hundred million events as for a thousand.
#pragma once

#include "ui/timeline/timeline_scene.h"

#include <QPainter>
#include <QPalette>

namespace wg::ui {

/// Only the scene's caches change.
void paintTimeline(TimelineScene& scene, QPainter& painter, const QPalette& palette);

} // namespace wg::ui
