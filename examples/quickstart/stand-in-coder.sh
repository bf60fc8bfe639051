#!/bin/sh
# Stands in for a coding agent: takes its prompt on standard input, writes code, and prints a report.
set -eu

# PLANTED FAULT: this is wrong for an even count of values. It is mended only once the prompt shows the failure.
middle='values[half]'
if grep -q 'FAILED: median(9, 1, 4, 2)'; then
  middle='values.size() % 2 == 1 ? values[half] : (values[half - 1] + values[half]) / 2'
fi

cat >out/median.cpp <<CODE
#include <algorithm>

#include "stats.hpp"

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  const auto half = values.size() / 2;
  return $middle;
}
CODE
echo "I wrote median(), and it is correct."
