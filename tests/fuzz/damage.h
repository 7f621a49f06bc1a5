// Spoils files in the ways that reach a reader's logic, for the fuzzer and for the seeded tests.
#pragma once

#include <random>
#include <string>

namespace wg::test {

/// Changes a few values, rows or columns of a SQLite database, which stays a sound one. Other bytes
/// are returned as they are.
std::string damageTables(const std::string& database, std::mt19937& random);

/// Overwrites, drops or repeats a few stretches, or cuts the end off.
std::string damageBytes(std::string bytes, std::mt19937& random);

} // namespace wg::test
