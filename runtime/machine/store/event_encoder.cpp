#include "runtime/machine/store/event_encoder.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>
#include <libdeflate.h>

#include "runtime/machine/store/event_schema.hpp"

namespace tgrun {
namespace {

class FieldWriter {
 public:
  explicit FieldWriter(JsonWriter& json) : json_(&json) {}

  template <class T>
  void operator()(std::string_view name, const T& value) {
    if constexpr (schema::Omissible<T> && std::ranges::range<T>) {
      if (value.empty()) return;
    } else if constexpr (schema::Omissible<T>) {
      if (!value) return;
    }
    json_->key(name);
    if constexpr (std::same_as<T, std::optional<double>>) {
      if (value == no_budget) {
        json_->value("none");
        return;
      }
    }
    write(value);
  }

 private:
  template <class T>
  void write(const T& value) {
    if constexpr (schema::Record<T>) {
      json_->object([&] { schema::fields(*this, value); });
    } else if constexpr (requires { *value; }) {
      write(*value);
    } else if constexpr (std::ranges::range<T> && !std::same_as<T, std::string>) {
      json_->array([&] {
        for (const auto& item : value) write(item);
      });
    } else {
      json_->value(value);
    }
  }

  JsonWriter* json_;
};

}  // namespace

void write_event_fields(JsonWriter& json, const Event& event) {
  FieldWriter field(json);
  json.field("seq", event.seq);
  json.field("ts", event.ts);
  json.field("type", event.type());
  field("task", event.task);
  if (event.attempt != 0) field("attempt", event.attempt);
  std::visit([&](const auto& body) { schema::fields(field, body); }, event.body);
}

std::string encode_steering(const Steering& steering) {
  return json_object([&](JsonWriter& json) {
    FieldWriter field(json);
    schema::fields(field, steering);
  });
}

void encode_event(const Event& event, std::string& out) {
  const std::size_t start = out.size();
  JsonWriter json(out);
  json.object([&] { write_event_fields(json, event); });
  out.pop_back();  // The seal brings its own closing brace.
  out += Seal(std::string_view(out).substr(start)).text();
  out += '\n';
}

Seal::Seal(std::string_view body) {
  fmt::format_to(text_.data(), FMT_COMPILE(R"(,"crc":"{:08x}"}})"),
                 libdeflate_crc32(0, body.data(), body.size()));
}

}  // namespace tgrun
