#pragma once

// The embedding API, installed as <tgrun/tgrun.hpp>. docs/embedding.md is its manual, and cmake/library.cmake
// lists the headers that are public.

#include "actors/engine/engine.hpp"
#include "runtime/core/graph/cycles.hpp"
#include "runtime/core/graph/diagram.hpp"
#include "runtime/core/graph/task_graph.hpp"
