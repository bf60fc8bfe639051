#include "runtime/assist/forge/forge.hpp"

namespace tgrun {

Result<std::unique_ptr<Forge>> Forge::at(const std::string& host, const UserPrograms& programs) {
  if (host == "github.com") return make_github(host, programs);
  if (host == "gitlab.com") return make_gitlab(host, programs);
  // Neither sends anything to a host that it has no login for.
  if (TGRUN_TRY(programs.run({"gh", "auth", "status", "--hostname", host})).status == 0)
    return make_github(host, programs);
  if (TGRUN_TRY(programs.run({"glab", "auth", "status", "--hostname", host})).status == 0)
    return make_gitlab(host, programs);
  return nullptr;
}

}  // namespace tgrun
