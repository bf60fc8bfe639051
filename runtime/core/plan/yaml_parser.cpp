#include "runtime/core/plan/yaml_parser.hpp"

#include <array>
#include <map>
#include <memory>
#include <utility>

#include <fmt/core.h>
#include <yaml.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/core/plan/limits.hpp"

// libyaml and not yaml-cpp, which accepts an unclosed quote and invalid UTF-8, and buffers a whole flow
// collection before it reports any of it.

namespace tgrun {
namespace {

using namespace std::string_view_literals;

SourceLocation place_of(const yaml_mark_t& mark) {
  return {static_cast<std::uint32_t>(mark.line + 1), static_cast<std::uint32_t>(mark.column + 1)};
}

std::string_view view(const yaml_char_t* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

/// More than a line feed ends a line. The NUL is for UTF-16, which libyaml reads too.
std::vector<std::string_view> lines_as_yaml_counts(std::string_view text) {
  constexpr std::array breaks{"\n"sv, "\r\n"sv, "\r\0\n"sv, "\r"sv, "\u0085"sv, "\u2028"sv, "\u2029"sv};
  std::vector<std::string_view> lines;
  for (std::size_t at = 0; (at = text.find_first_of("\n\r\xC2\xE2", at)) != std::string_view::npos;) {
    std::string_view rest = text.substr(at);
    if (std::ranges::any_of(breaks, [&](std::string_view end) { return consume(rest, end); })) {
      lines.push_back(std::exchange(text, rest).substr(0, std::exchange(at, 0)));
    } else {
      ++at;
    }
  }
  lines.push_back(text);
  return lines;
}

/// How much a value comes to with its aliases expanded.
struct Extent {
  std::size_t bytes = 0;
  std::size_t levels = 0;
};

class YamlParser {
 public:
  YamlParser(std::string_view text, Document& document, Diagnostics& diagnostics)
      : text_(text), document_(&document), diagnostics_(&diagnostics) {
    yaml_parser_initialize(&parser_);
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const yaml_char_t*>(text.data()), text.size());
  }
  YamlParser(const YamlParser&) = delete;
  YamlParser& operator=(const YamlParser&) = delete;
  ~YamlParser() { yaml_parser_delete(&parser_); }

  bool parse() {
    for (;;) {
      yaml_event_t event;
      if (yaml_parser_parse(&parser_, &event) == 0) return syntax_error();
      const std::unique_ptr<yaml_event_t, decltype(&yaml_event_delete)> owner(&event, yaml_event_delete);
      if (event.type == YAML_STREAM_END_EVENT) return true;
      if (!take(event, place_of(event.start_mark))) return false;
    }
  }

 private:
  struct Collection {
    std::string anchor;
    std::optional<std::size_t> block_indent;
    Extent extent;
  };

  bool take(const yaml_event_t& event, SourceLocation place) {
    switch (event.type) {
      case YAML_SCALAR_EVENT: return scalar(event, place);
      case YAML_ALIAS_EVENT: return alias(view(event.data.alias.anchor), place);
      case YAML_SEQUENCE_START_EVENT: {
        const auto& list = event.data.sequence_start;
        return open(Node::Kind::list, event, view(list.anchor), list.style == YAML_BLOCK_SEQUENCE_STYLE);
      }
      case YAML_MAPPING_START_EVENT: {
        const auto& map = event.data.mapping_start;
        return open(Node::Kind::map, event, view(map.anchor), map.style == YAML_BLOCK_MAPPING_STYLE);
      }
      case YAML_SEQUENCE_END_EVENT:
      case YAML_MAPPING_END_EVENT: return close();
      default: return true;
    }
  }

  bool scalar(const yaml_event_t& event, SourceLocation place) {
    const auto& scalar = event.data.scalar;
    const std::string_view text(reinterpret_cast<const char*>(scalar.value), scalar.length);
    const bool is_bare = scalar.style == YAML_PLAIN_SCALAR_STYLE && view(scalar.tag) != YAML_STR_TAG;
    const bool is_null = is_bare && scalar.tag == nullptr &&
                         (text.empty() || text == "~" || to_lower(text.substr(0, 5)) == "null");
    if (is_null && open_.empty()) return true;  // An empty document, as a stray `---` makes.
    if (!only_document(place)) return false;
    // Left alone, `run: ! grep x` would lose its negation.
    if (scalar.tag != nullptr && !view(scalar.tag).starts_with("tag:yaml.org,2002:")) {
      diagnostics_->error(place, "YAML reads a leading ! as a tag and drops it. Put the value in quotes.");
    }
    if (scalar.style == YAML_SINGLE_QUOTED_SCALAR_STYLE || scalar.style == YAML_DOUBLE_QUOTED_SCALAR_STYLE) {
      if (!quote_stays_in_its_value(event)) return false;
    }
    const Extent extent{text.size() + 1, 0};
    return grow(extent.bytes, place) &&
           (is_null ? document_->add_null(place) : document_->add_text(text, place, is_bare)) &&
           completed(view(scalar.anchor), extent);
  }

  /// A quote that is closed by mistake some lines further down swallows the tasks between. YAML forbids that
  /// by indentation, which libyaml does not check.
  bool quote_stays_in_its_value(const yaml_event_t& event) {
    if (event.start_mark.line == event.end_mark.line) return true;
    const auto block = std::ranges::find_if(open_.rbegin(), open_.rend(),
                                            [](const Collection& c) { return c.block_indent.has_value(); });
    if (block == open_.rend()) return true;
    if (lines_.empty()) lines_ = lines_as_yaml_counts(text_);
    for (auto line = event.start_mark.line + 1; line <= event.end_mark.line && line < lines_.size(); ++line) {
      const auto content = lines_[line].find_first_not_of(" \r\0"sv);
      if (content == std::string_view::npos) continue;
      const auto indent = static_cast<std::size_t>(std::ranges::count(lines_[line].substr(0, content), ' '));
      if (indent > block->block_indent) continue;
      return refuse(place_of(event.start_mark),
                    fmt::format("unclosed quote: it swallows line {}. Close it, or indent the lines that "
                                "belong to it.",
                                line + 1));
    }
    return true;
  }

  bool alias(std::string_view name, SourceLocation place) {
    // An anchor is known only once its value is whole, so an alias cannot hold itself.
    const auto found = anchors_.find(name);
    if (found == anchors_.end()) {
      return refuse(place, fmt::format("the alias *{0} follows no complete &{0}. If this is text, put it in "
                                       "quotes.",
                                       name));
    }
    const auto [node, extent] = found->second;
    if (open_.size() + extent.levels > limits::levels) {
      return refuse(place, "nested deeper than the limit of 64 levels");
    }
    return only_document(place) && grow(extent.bytes, place) && document_->add(node) && completed({}, extent);
  }

  bool open(Node::Kind kind, const yaml_event_t& event, std::string_view anchor, bool is_block) {
    const SourceLocation place = place_of(event.start_mark);
    if (!only_document(place)) return false;
    Collection collection{.anchor = std::string(anchor), .extent = {1, 0}};
    // The event starts at the anchor, if there is one, and ends where the entries are aligned.
    if (is_block) collection.block_indent = std::min(event.start_mark.column, event.end_mark.column);
    open_.push_back(std::move(collection));
    return grow(1, place) && document_->open(kind, place);
  }

  bool close() {
    const Collection closed = std::move(open_.back());
    open_.pop_back();
    return document_->close() && completed(closed.anchor, {closed.extent.bytes, closed.extent.levels + 1});
  }

  bool completed(std::string_view anchor, Extent extent) {
    if (!anchor.empty()) anchors_[std::string(anchor)] = {document_->last(), extent};
    if (open_.empty()) {
      has_root_ = true;
    } else {
      Extent& parent = open_.back().extent;
      parent = {parent.bytes + extent.bytes, std::max(parent.levels, extent.levels)};
    }
    return true;
  }

  bool grow(std::size_t bytes, SourceLocation place) {
    expanded_bytes_ += bytes;
    return expanded_bytes_ <= limits::yaml_bytes ||
           refuse(place, "with its aliases expanded, this is over the limit of 32 MiB for YAML");
  }

  bool only_document(SourceLocation place) {
    return !has_root_ || refuse(place, "a second YAML document starts here; a file holds one");
  }

  bool syntax_error() {
    const std::string_view problem = parser_.problem == nullptr ? "out of memory" : parser_.problem;
    const std::string_view context = parser_.context == nullptr ? "" : parser_.context;
    if (parser_.error == YAML_READER_ERROR) {
      return refuse(LocationFinder(text_).at(parser_.problem_offset),
                    fmt::format("not valid text: {}. Save the file as UTF-8.", problem));
    }
    if (context.ends_with("quoted scalar") && problem.starts_with("found unexpected")) {
      return refuse(place_of(parser_.context_mark), "unclosed quote");
    }
    std::string message = fmt::format("not valid YAML: {}", problem);
    if (!context.empty()) message += fmt::format(" {} (line {})", context, parser_.context_mark.line + 1);
    if (problem.starts_with("mapping values")) message += ". Text that holds \": \" needs quotes.";
    if (text_.contains(":\u00A0"))
      message += " The file has a no-break space after a colon; make it a plain one.";
    if (text_at(parser_.problem_mark).starts_with('\t')) message += ". Indent with spaces, not tabs.";
    return refuse(place_of(parser_.problem_mark), std::move(message));
  }

  [[nodiscard]] std::string_view text_at(const yaml_mark_t& mark) const {
    std::string_view rest = text_;
    for (std::size_t line = 0; line < mark.line; ++line) take_until(rest, '\n');
    return rest.substr(std::min(mark.column, rest.size()));
  }

  bool refuse(SourceLocation place, std::string message) {
    diagnostics_->error(place, std::move(message));
    return false;
  }

  std::string_view text_;
  Document* document_;
  Diagnostics* diagnostics_;
  yaml_parser_t parser_{};
  std::vector<std::string_view> lines_;
  std::vector<Collection> open_;
  std::map<std::string, std::pair<Node, Extent>, std::less<>> anchors_;
  std::size_t expanded_bytes_ = 0;
  bool has_root_ = false;
};

}  // namespace

bool parse_yaml(std::string_view text, Document& document, Diagnostics& diagnostics) {
  return YamlParser(text, document, diagnostics).parse();
}

}  // namespace tgrun
