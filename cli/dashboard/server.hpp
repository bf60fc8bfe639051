#pragma once

#include <memory>
#include <string>

#include "cli/dashboard/tokens.hpp"
#include "runtime/machine/store/store.hpp"

namespace tgrun::cli {

/// Serves the dashboard on 127.0.0.1, on threads of its own, until it is destroyed. It takes the port of the
/// last one if that is free.
///
/// Any user of the machine can connect, and any site can make a browser do so. So every request needs the
/// token, and a Host that is this server's, which a name that was rebound to 127.0.0.1 is not. One that
/// acts also needs the page's own origin, and a caller that is no step.
class DashboardServer {
 public:
  /// The page opens with the run `first`, or with all runs if that is empty.
  [[nodiscard]] static Result<std::unique_ptr<DashboardServer>> start(const Store& store, RunId first,
                                                                      Access access);

  virtual ~DashboardServer() = default;

  /// With the token in it.
  [[nodiscard]] virtual std::string url() const = 0;

  /// If a page is open, gives it the time to fetch the run's end.
  virtual void let_pages_catch_up() const = 0;
};

}  // namespace tgrun::cli
