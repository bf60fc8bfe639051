#pragma once

#include <string_view>

namespace tgrun {

// What an edit has done to a file of tests, going by its text before and after.

[[nodiscard]] bool only_adds_lines(std::string_view before, std::string_view after);

/// Whether lines that are only added may keep an old test from checking, as an early `return` does.
[[nodiscard]] bool may_disarm_a_test(std::string_view before, std::string_view after);

/// Whether a program that checks itself still does so as it did.
[[nodiscard]] bool keeps_its_assertions(std::string_view before, std::string_view after);

/// A line that checks something `before`, and that is gone; empty if there is none.
[[nodiscard]] std::string_view lost_assertion(std::string_view before, std::string_view after);

/// Whether the command asks for a test that the edit adds, as in `tests/test_a.py::test_new`.
[[nodiscard]] bool names_a_new_test(std::string_view command, std::string_view before,
                                    std::string_view after);

}  // namespace tgrun
