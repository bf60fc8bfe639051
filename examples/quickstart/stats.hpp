#pragma once

#include <vector>

/// Both take at least one value.
double mean(const std::vector<double>& values);
double median(std::vector<double> values);
