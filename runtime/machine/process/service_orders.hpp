#pragma once

#include <string>
#include <vector>

#include "messages/ids.hpp"
#include "runtime/base/text/ascii.hpp"

namespace tgrun {

/// What `tgrun-keeper services` is to start around a step's command. It comes in a file and not as arguments,
/// so that an agent's `pkill -f` for a server does not hit the keeper too.
struct ServiceOrders {
  struct Service {
    std::string name;
    std::vector<std::string> run;
    std::vector<std::string> ready;
    std::string log_file;
    Duration timeout{};
  };

  /// The keeper leaves it empty if all have started. Otherwise it has a service's name, a space, and the
  /// cause.
  std::string failure_file;
  std::string tree;             ///< If not empty, the keeper finds the files that the services make in there,
  std::string list_file;        ///< and writes a `ServiceFileList` into this one.
  bool are_optional = false;    ///< The command runs even if one does not start.
  bool shares_network = false;  ///< Then another server may be the one that answers.
  std::vector<std::string> withheld_variables;
  std::vector<std::string> names_in_prompt;  ///< Of files that the task may be meant to deliver.
  std::vector<Service> services;

  /// Words that each end in a NUL. A list has its length before it.
  [[nodiscard]] std::string text() const {
    std::string text;
    const auto add = [&](const std::vector<std::string>& words) {
      text += std::to_string(words.size()) + '\0';
      for (const std::string& word : words) text += word + '\0';
    };
    add({failure_file, tree, list_file, are_optional ? "yes" : "", shares_network ? "yes" : ""});
    add(withheld_variables);
    add(names_in_prompt);
    for (const Service& service : services) {
      add({service.name, service.log_file, std::to_string(service.timeout.count())});
      add(service.run);
      add(service.ready);
    }
    return text;
  }

  [[nodiscard]] static ServiceOrders parse(std::string_view text) {
    const auto take = [&] {
      std::vector<std::string> words(parse_number<std::size_t>(take_until(text, '\0')).value_or(0));
      for (std::string& word : words) word = take_until(text, '\0');
      return words;
    };
    const auto head = take();
    ServiceOrders orders{head.at(0),          head.at(1), head.at(2), !head.at(3).empty(),
                         !head.at(4).empty(), take(),     take()};
    while (!text.empty()) {
      const auto about = take();
      const Duration timeout(parse_number<Duration::rep>(about.at(2)).value_or(0));
      orders.services.push_back({about.at(0), take(), take(), about.at(1), timeout});
    }
    return orders;
  }
};

}  // namespace tgrun
