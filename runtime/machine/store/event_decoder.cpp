#include "runtime/machine/store/event_decoder.hpp"

#include <fmt/format.h>

#include "runtime/machine/store/event_encoder.hpp"
#include "runtime/machine/store/event_schema.hpp"

namespace tgrun {
namespace {

using simdjson::dom::element;

/// Reads the fields of one object, and remembers the first that is missing or of the wrong type.
class FieldReader {
 public:
  FieldReader(element object, std::string_view& bad_field) : object_(object), bad_field_(&bad_field) {}

  template <class T>
  void operator()(std::string_view name, T& value) {
    if constexpr (std::same_as<T, std::optional<double>>) {
      std::string_view word;
      if (name.ends_with("budget_usd") && object_[name].get(word) == simdjson::SUCCESS && word == "none") {
        value = no_budget;
        return;
      }
    }
    element member;
    const bool is_good =
        object_[name].get(member) == simdjson::SUCCESS ? read(member, value) : schema::Omissible<T>;
    if (!is_good && bad_field_->empty()) *bad_field_ = name;
  }

 private:
  template <class T>
  bool read(element json, T& value) {
    if constexpr (schema::Record<T>) {
      FieldReader field(json, *bad_field_);
      schema::fields(field, value);
      return json.is_object();
    } else if constexpr (std::same_as<T, bool> || std::same_as<T, double> ||
                         std::same_as<T, std::string_view>) {
      return json.get(value) == simdjson::SUCCESS;
    } else if constexpr (std::integral<T>) {
      std::int64_t number = 0;
      const bool fits = json.get(number) == simdjson::SUCCESS && std::in_range<T>(number);
      value = static_cast<T>(number);
      return fits;
    } else if constexpr (NamedEnum<T>) {
      std::string_view name;
      const auto named = read(json, name) ? from_name<T>(name) : std::nullopt;
      value = named.value_or(T{});
      return named.has_value();
    } else {
      return read_other(json, value);
    }
  }

  template <class Raw, class T>
  bool read_as(element json, T& value) {
    Raw raw{};
    const bool is_good = read(json, raw);
    value = T{raw};
    return is_good;
  }

  bool read_other(element json, DispatchId& id) { return read_as<std::uint64_t>(json, id); }
  bool read_other(element json, Duration& duration) { return read_as<Duration::rep>(json, duration); }
  bool read_other(element json, Timestamp& time) { return read_as<Duration>(json, time); }
  bool read_other(element json, std::string& text) { return read_as<std::string_view>(json, text); }

  template <class T>
  bool read_other(element json, std::optional<T>& value) {
    return read(json, value.emplace());
  }

  template <class T>
  bool read_other(element json, std::shared_ptr<const T>& value) {
    auto inner = std::make_shared<T>();
    value = inner;
    return read(json, *inner);
  }

  template <class T>
  bool read_other(element json, std::vector<T>& values) {
    simdjson::dom::array items;
    if (json.get(items) != simdjson::SUCCESS) return false;
    values.reserve(items.size());
    bool is_good = true;
    for (const element item : items) is_good &= read(item, values.emplace_back());
    return is_good;
  }

  element object_;
  std::string_view* bad_field_;
};

template <class... Bodies>
bool choose_type(std::variant<Bodies...>& body, std::string_view type) {
  return ((type == Bodies::type && (body.template emplace<Bodies>(), true)) || ...);
}

Result<Event> read_event(element json) {
  std::string_view bad_field;
  FieldReader field(json, bad_field);
  Event event;
  std::string_view type;
  std::optional<std::uint32_t> attempt;
  field("seq", event.seq);
  field("ts", event.ts);
  field("type", type);
  field("task", event.task);
  field("attempt", attempt);
  event.attempt = attempt.value_or(0);
  if (!choose_type(event.body, type)) return cannot_go_on(fmt::format("unknown event type \"{}\"", type));
  std::visit([&](auto& body) { schema::fields(field, body); }, event.body);
  if (!bad_field.empty())
    return cannot_go_on(fmt::format("\"{}\" is missing or of the wrong type", bad_field));
  return event;
}

bool is_sealed(std::string_view line) {
  return line.size() > Seal::size && line.ends_with(Seal(line.substr(0, line.size() - Seal::size)).text());
}

}  // namespace

Result<element> EventDecoder::parse(std::string_view line) {
  element json;
  if (parser_.parse(line.data(), line.size()).get(json) == simdjson::SUCCESS) return json;
  return cannot_go_on("the line is damaged: it is not JSON");
}

Result<Event> EventDecoder::decode(std::string_view line) {
  const element json = TGRUN_TRY(parse(line));
  auto event =
      is_sealed(line) ? read_event(json) : cannot_go_on("the line is damaged: its checksum (crc) is wrong");
  if (event && event->as<RunCreated>() == nullptr) return event;
  // This outranks any other complaint, since a newer format may differ in all else.
  if (std::uint64_t format = 0; json["format"].get(format) == simdjson::SUCCESS && format > log_format) {
    return cannot_go_on(fmt::format(
        "the log has format {}, which is newer than this tgrun's {}; upgrade tgrun", format, log_format));
  }
  return event;
}

Result<Event> EventDecoder::peek(std::string_view line) {
  return read_event(TGRUN_TRY(parse(line)));
}

Result<Steering> EventDecoder::decode_steering(std::string_view text) {
  std::string_view bad_field;
  FieldReader field(TGRUN_TRY(parse(text)), bad_field);
  Steering steering;
  schema::fields(field, steering);
  if (bad_field.empty()) return steering;
  return bad_input(fmt::format("the run's engine does not know this request's \"{}\"", bad_field));
}

}  // namespace tgrun
