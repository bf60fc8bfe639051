#include "runtime/assist/acp/choices.hpp"

#include <algorithm>

#include "runtime/base/json/json_writer.hpp"

namespace tgrun::acp {
namespace {

Choice among_options(JsonValue option) {
  Choice choice{"session/set_config_option", std::string(json_text(option["id"])), "value",
                std::string(json_text(option["currentValue"]))};
  for (const JsonValue& entry : json_items(option["options"])) {
    const bool is_group = is_there(entry["options"]);
    for (const JsonValue& one : is_group ? json_items(entry["options"]) : std::vector{entry})
      choice.values.emplace_back(json_text(one["value"]));
  }
  return choice;
}

}  // namespace

Choice Choice::of(std::string_view category, JsonValue session) {
  for (const JsonValue& option : json_items(session["configOptions"])) {
    if (json_text(option["category"]) == category || json_text(option["id"]) == category)
      return among_options(option);
  }
  Choice choice;
  if (const JsonValue modes = session["modes"]; category == "mode" && is_there(modes)) {
    choice = {"session/set_mode", "", "modeId", std::string(json_text(modes["currentModeId"]))};
    for (const JsonValue& mode : json_items(modes["availableModes"]))
      choice.values.emplace_back(json_text(mode["id"]));
  }
  if (const JsonValue models = session["models"]; category == "model" && is_there(models)) {
    choice = {"session/set_model", "", "modelId", std::string(json_text(models["currentModelId"]))};
    for (const JsonValue& model : json_items(models["availableModels"]))
      choice.values.emplace_back(json_text(model["modelId"]));
  }
  return choice;
}

bool Choice::offers(std::string_view value) const {
  return std::ranges::count(values, value) > 0;
}

std::string Choice::parameters(std::string_view session, std::string_view value) const {
  return json_object([&](JsonWriter& json) {
    json.field("sessionId", session);
    if (!option.empty()) json.field("configId", option);
    json.field(value_key, value);
  });
}

}  // namespace tgrun::acp
