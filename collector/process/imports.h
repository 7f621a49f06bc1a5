// Catches the calls that one loaded file makes to a function of another. The collector is loaded
// too late to take that function's name, so it rewrites the table through which the file calls it.
#pragma once

#include <string_view>

namespace wg::collector {

/// Makes the files whose paths hold `file` call `replacement` for `symbol`. An empty `file` is the
/// program itself. It takes the dynamic loader's lock.
void redirectImport(std::string_view file, std::string_view symbol, void* replacement);

} // namespace wg::collector
