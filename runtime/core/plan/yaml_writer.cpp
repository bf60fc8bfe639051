#include "runtime/core/plan/yaml_writer.hpp"

#include <stdexcept>

#include <yaml.h>

#include "runtime/base/text/ascii.hpp"

namespace tgrun {

struct YamlWriter::Emitter {
  Emitter() {
    yaml_emitter_initialize(&state);
    yaml_emitter_set_unicode(&state, 1);
    yaml_emitter_set_width(&state, -1);
    const auto append = [](void* text, unsigned char* bytes, std::size_t size) {
      static_cast<std::string*>(text)->append(bytes, bytes + size);
      return 1;
    };
    yaml_emitter_set_output(&state, append, &out);
  }
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;
  ~Emitter() { yaml_emitter_delete(&state); }

  void emit(auto initialize, auto... arguments) {
    yaml_event_t event;
    if (initialize(&event, arguments...) == 0 || yaml_emitter_emit(&state, &event) == 0)
      throw std::runtime_error("cannot write YAML");
  }

  yaml_emitter_t state{};
  std::string out;
};

YamlWriter::YamlWriter() : emitter_(std::make_unique<Emitter>()) {
  emitter_->emit(yaml_stream_start_event_initialize, YAML_UTF8_ENCODING);
  emitter_->emit(yaml_document_start_event_initialize, nullptr, nullptr, nullptr, 1);
}

YamlWriter::~YamlWriter() = default;

YamlWriter& YamlWriter::text(std::string_view text) {
  const std::string whole(text);
  const bool reads_as_null = text.empty() || text == "~" || to_lower(text) == "null";
  auto style = text.contains('\n') ? YAML_LITERAL_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE;
  // These end a line in YAML 1.1 and not in 1.2, so only an escape reads the same in both.
  if (text.contains("\u2028") || text.contains("\u2029")) style = YAML_DOUBLE_QUOTED_SCALAR_STYLE;
  emitter_->emit(yaml_scalar_event_initialize, nullptr, nullptr,
                 reinterpret_cast<const yaml_char_t*>(whole.c_str()), static_cast<int>(whole.size()),
                 reads_as_null ? 0 : 1, 1, style);
  return *this;
}

void YamlWriter::map(const std::function<void()>& write_entries, Layout layout) {
  emitter_->emit(yaml_mapping_start_event_initialize, nullptr, nullptr, 1,
                 layout == Layout::line ? YAML_FLOW_MAPPING_STYLE : YAML_BLOCK_MAPPING_STYLE);
  write_entries();
  emitter_->emit(yaml_mapping_end_event_initialize);
}

void YamlWriter::list(const std::function<void()>& write_items, Layout layout) {
  emitter_->emit(yaml_sequence_start_event_initialize, nullptr, nullptr, 1,
                 layout == Layout::line ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE);
  write_items();
  emitter_->emit(yaml_sequence_end_event_initialize);
}

std::string YamlWriter::finish() {
  emitter_->emit(yaml_document_end_event_initialize, 1);
  emitter_->emit(yaml_stream_end_event_initialize);
  return std::move(emitter_->out);
}

}  // namespace tgrun
