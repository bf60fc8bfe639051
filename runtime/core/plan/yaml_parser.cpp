#include <istream>
#include <map>
#include <utility>

#include <fmt/format.h>
#include <yaml-cpp/emitterstyle.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/excerpt.hpp"
#include "runtime/core/plan/limits.hpp"
#include "runtime/core/plan/source_parser.hpp"
#include "runtime/core/plan/yaml_source.hpp"

// yaml-cpp's events, since its tree takes ten times the memory. It lets through much that YAML forbids, and
// that would give a shorter or another plan, so the handlers look at the source too.

namespace tgrun {
namespace {

constexpr const char* dropped_tag = "YAML reads a leading ! as a tag and drops it. Put the value in quotes.";

/// Thrown by a handler, which has no other way to stop the parser. No message if the Document has said why.
struct Refusal {
  std::size_t offset = 0;
  std::string message;
};

/// How much a value comes to with its aliases expanded.
struct Extent {
  std::size_t bytes = 0;
  std::size_t levels = 0;
};

std::ptrdiff_t last_line_feeds(std::string_view text) {
  return std::ranges::count(text.substr(text.find_last_not_of(whitespace) + 1), '\n');
}

bool starts_with_null(std::string_view text) {
  const std::string word = to_lower(text.substr(0, std::min(text.find_first_of(" \t\n,]}"), sizeof "null")));
  return word == "~" || word == "null";
}

class YamlParser final : YAML::EventHandler {
 public:
  YamlParser(std::string text, Document& document) : source_(std::move(text)), document_(&document) {}

  std::optional<Refusal> parse() {
    auto refusal = read_events();
    if (!source_.is_cut_short() || (refusal && refusal->message.empty())) return refusal;
    return Refusal{last_read_whole_,
                   "over the limit of 500,000 brackets, commas and quotes in one YAML value. Write it as "
                   "indented blocks, or as JSON."};
  }

 private:
  struct Collection {
    std::size_t offset = 0;
    YAML::anchor_t anchor = YAML::NullAnchor;
    Node::Kind kind = Node::Kind::list;
    std::optional<std::size_t> block_indent;
    Extent extent{1, 0};
    std::size_t children = 0;
  };

  std::optional<Refusal> read_events() {
    try {
      refuse_unknown_directives();
      std::istream stream(&source_);
      for (YAML::Parser parser(stream); parser.HandleNextDocument(*this);) {
      }
      return std::nullopt;
    } catch (const Refusal& refusal) {
      return refusal;
    } catch (const YAML::Exception& error) {
      return explain(error);
    }
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (has_root_ && !text_.substr(offset_of(mark)).starts_with("---"))
      throw invalid(offset_of(mark), "did not find expected <document start>");
    // At a token that can start no value, yaml-cpp reports empty documents without end.
    if (std::exchange(document_start_, mark.pos) == mark.pos)
      throw invalid(offset_of(mark), "did not find expected node content");
  }

  void OnDocumentEnd() override {}

  void OnAnchor(const YAML::Mark& mark, const std::string& name) override {
    // Left alone, `run: &>log make` would lose its redirection.
    if (!std::ranges::all_of(name, [](char c) { return is_alnum(c) || c == '_' || c == '-'; }))
      throw invalid(offset_of(mark), "an anchor's name holds only letters, digits, _ and -");
  }

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (open_.empty()) return;  // An empty document, as a stray `---` makes.
    // The mark of a value that is left out is that of the next token, or of a key that has no colon.
    std::size_t offset = offset_of(mark);
    const std::string_view rest = text_.substr(offset);
    const Collection& parent = open_.back();
    if (offset == last_offset_ && expects_block_value()) throw invalid(offset, "could not find expected ':'");
    if (rest.starts_with(',') && parent.kind == Node::Kind::list && !parent.block_indent)
      throw invalid(offset, "did not find expected node content");
    if (parent.kind == Node::Kind::map && parent.children % 2 == 0 && rest.find_first_of(":,") == 0)
      throw invalid(offset, "did not find expected key");
    if (anchor == YAML::NullAnchor && !starts_with_null(rest))
      offset = std::max(source_.end_of_previous(offset), last_offset_);
    require(document_->add_null(begin_value(offset, 1)));
    end_value(anchor, {1, 0});
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    const bool is_plain = tag == "?";
    if (is_plain && value.size() == 4 && to_lower(value) == "null") {
      OnNull(mark, anchor);
      return;
    }
    const std::size_t offset = offset_of(mark);
    const std::size_t start = source_.skip_properties(offset);
    const SourceLocation location = begin_value(offset, value.size() + 1);
    // Left alone, `run: ! grep x` would lose its negation.
    if (!is_plain && text_.substr(offset, start - offset).contains('!') &&
        !tag.starts_with("tag:yaml.org,2002:"))
      document_->diagnostics().error(location, dropped_tag);
    const std::string_view rest = text_.substr(start);
    std::ptrdiff_t line_feeds = 0;
    if (rest.starts_with('"') || rest.starts_with('\'')) {
      const std::string_view quoted = closed_quote(start);
      line_feeds = last_line_feeds(quoted.substr(0, quoted.size() - 1)) - 1;
    } else if (rest.starts_with('>') && rest.substr(0, rest.find_first_of(" \n")).contains('+') &&
               !trim(value).empty()) {
      line_feeds = last_line_feeds(source_.block_at(start, block_indent().value_or(0)));
    }
    const bool is_bare = rest.substr(0, 1).find_first_of("\"'|>") != 0 && tag != "tag:yaml.org,2002:str";
    require(document_->add_text(YamlSource::restore(value, line_feeds), location, is_bare));
    end_value(anchor, {value.size() + 1, 0});
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // An anchor is known only once its value is whole, so an alias cannot hold itself.
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw unknown_alias(offset_of(mark));
    const auto [node, extent] = found->second;
    if (open_.size() + extent.levels > limits::levels)
      throw Refusal{offset_of(mark), "nested deeper than the limit of 64 levels"};
    begin_value(offset_of(mark), extent.bytes);
    require(document_->add(node));
    end_value(YAML::NullAnchor, extent);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open({offset_of(mark), anchor, Node::Kind::list}, style);
  }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open({offset_of(mark), anchor, Node::Kind::map}, style);
  }

  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

  void open(Collection collection, YAML::EmitterStyle::value style) {
    const std::string_view rest = text_.substr(collection.offset);
    if (rest.starts_with("![") || rest.starts_with("!{")) throw Refusal{collection.offset, dropped_tag};
    require(document_->open(collection.kind, begin_value(collection.offset, 1)));
    if (style == YAML::EmitterStyle::Block) {
      // The entries of a collection with an anchor start on a later line.
      const std::size_t start = source_.skip_properties(collection.offset);
      collection.block_indent = std::min(column_of(collection.offset), column_of(start));
    }
    open_.push_back(collection);
  }

  void close() {
    const Collection closed = open_.back();
    open_.pop_back();
    require(document_->close());
    end_value(closed.anchor, {closed.extent.bytes, closed.extent.levels + 1});
  }

  SourceLocation begin_value(std::size_t offset, std::size_t bytes) {
    if (has_root_) throw Refusal{offset, "a second YAML document starts here; a file holds one"};
    if ((open_.empty() || open_.back().block_indent) && source_.is_indented_by_tab(offset))
      throw invalid(offset, "found character that cannot start any token");
    expanded_bytes_ += bytes;
    if (expanded_bytes_ > limits::yaml_bytes)
      throw Refusal{offset, "with its aliases expanded, this is over the limit of 32 MiB for YAML"};
    if (!source_.is_cut_short()) last_read_whole_ = offset;
    source_.note_event();
    last_offset_ = offset;
    const SourceLocation location = locations_.at(offset);
    if (expects_block_value() && location.column <= *block_indent() + 1 &&
        text_.substr(offset, 1).find_first_of("\"'&[{") == 0)
      throw invalid(offset, "could not find expected ':'");
    return location;
  }

  void end_value(YAML::anchor_t anchor, Extent extent) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = {document_->last(), extent};
    has_root_ = open_.empty();
    if (has_root_) return;
    Collection& parent = open_.back();
    parent.extent = {parent.extent.bytes + extent.bytes, std::max(parent.extent.levels, extent.levels)};
    ++parent.children;
  }

  /// A quote that is closed by mistake some lines further down swallows the tasks between. YAML forbids that
  /// by indentation.
  std::string_view closed_quote(std::size_t offset) {
    const std::string_view quoted = source_.quoted_at(offset);
    if (quoted.empty()) throw Refusal{offset, "unclosed quote"};
    for (auto at = quoted.find('\\'); quoted.front() == '"' && at != std::string_view::npos;
         at = quoted.find('\\', at + 2)) {
      if (quoted[at + 1] == '\'') throw invalid(offset + at, "unknown escape character: '");
    }
    const auto indent = block_indent();
    std::string_view rest = quoted;
    take_until(rest, '\n');
    for (std::size_t further = 1; !rest.empty() && indent; ++further) {
      if (take_until(rest, '\n').find_first_not_of(' ') > *indent) continue;
      throw Refusal{offset, fmt::format("unclosed quote: it swallows line {}. Close it, or indent the lines "
                                        "that belong to it.",
                                        locations_.at(offset).line + further)};
    }
    return quoted;
  }

  [[nodiscard]] std::optional<std::size_t> block_indent() const {
    const auto block = std::ranges::find_if(open_.rbegin(), open_.rend(),
                                            [](const Collection& c) { return c.block_indent.has_value(); });
    return block == open_.rend() ? std::nullopt : block->block_indent;
  }

  [[nodiscard]] bool expects_block_value() const {
    return !open_.empty() && open_.back().block_indent && open_.back().kind == Node::Kind::map &&
           open_.back().children % 2 == 1;
  }

  void refuse_unknown_directives() const {
    for (std::string_view rest = text_; !rest.empty();) {
      const std::size_t offset = text_.size() - rest.size();
      const std::string_view line = take_until(rest, '\n');
      if (line.starts_with('%') && !line.starts_with("%YAML ") && !line.starts_with("%TAG "))
        throw invalid(offset, "found unknown directive name");
    }
  }

  [[nodiscard]] Refusal explain(const YAML::Exception& error) const {
    using namespace YAML::ErrorMsg;
    const std::size_t offset = offset_of(error.mark);
    if (error.msg == UNKNOWN_ANCHOR) return unknown_alias(offset);
    if (error.msg == EOF_IN_SCALAR || error.msg == DOC_IN_SCALAR)
      return refusal_before(offset).value_or(Refusal{offset, "unclosed quote"});
    if (error.msg.starts_with(INVALID_UNICODE))
      return invalid(offset, "invalid Unicode character escape code");
    if (error.msg == MAP_VALUE) {
      if (const auto dash = text_.find("-\t", offset - column_of(offset)); dash < offset)
        return invalid(dash + 1, "found a tab after a dash. Indent with spaces, not tabs.");
      return refusal_before(offset - column_of(offset))
          .value_or(invalid(
              offset,
              R"(mapping values are not allowed in this context. Text that holds ": " needs quotes.)"));
    }
    if (error.msg == UNKNOWN_TOKEN) return invalid(offset, "found character that cannot start any token");
    static const std::map<std::string_view, std::string_view> missing{
        {END_OF_MAP, "key while parsing a block mapping"},
        {END_OF_SEQ, "'-' indicator while parsing a block collection"},
        {END_OF_MAP_FLOW, "',' or '}' while parsing a flow mapping"},
        {END_OF_SEQ_FLOW, "',' or ']' while parsing a flow sequence"}};
    const auto what = missing.find(error.msg);
    if (what == missing.end()) return invalid(offset, headline(YamlSource::restore(error.msg), 200));
    return invalid(offset, fmt::format("did not find expected {} (line {})", what->second,
                                       LocationFinder(text_).at(open_.back().offset).line));
  }

  /// yaml-cpp notices an unclosed quote or a line without a colon only further down. If the text ends before
  /// that, it reports them as values, and so the handlers learn where they start.
  [[nodiscard]] std::optional<Refusal> refusal_before(std::size_t end) const {
    if (is_second_look_) return std::nullopt;
    Diagnostics ignored;
    Document document(ignored);
    YamlParser parser(std::string(text_.substr(0, end)) + '\n', document);
    parser.is_second_look_ = true;
    const auto refusal = parser.read_events();
    return refusal && !refusal->message.empty() && refusal->offset < end ? refusal : std::nullopt;
  }

  [[nodiscard]] Refusal unknown_alias(std::size_t offset) const {
    const std::string_view rest = text_.substr(offset + 1);
    const std::string name(rest.substr(0, rest.find_first_of(" \t\n,[]{}")));
    if (name.ends_with(':')) return {offset, "an alias that is a key needs a space before its colon"};
    return {offset, fmt::format("the alias *{0} follows no complete &{0}. If this is text, put it in quotes.",
                                headline(YamlSource::restore(name), 200))};
  }

  [[nodiscard]] Refusal invalid(std::size_t offset, std::string_view problem) const {
    std::string message = fmt::format("not valid YAML: {}", problem);
    if (text_.contains(":\u00A0"))
      message += " The file has a no-break space after a colon; make it a plain one.";
    const std::size_t line = offset - column_of(offset);
    if (source_.is_indented_by_tab(text_.find_first_not_of(" \t", line)))
      message += ". Indent with spaces, not tabs.";
    return {offset, std::move(message)};
  }

  static void require(bool is_taken) {
    if (!is_taken) throw Refusal();
  }

  [[nodiscard]] std::size_t offset_of(const YAML::Mark& mark) const {
    return std::min(static_cast<std::size_t>(mark.pos), text_.size());
  }

  [[nodiscard]] std::size_t column_of(std::size_t offset) const {
    return offset - (text_.substr(0, offset).rfind('\n') + 1);
  }

  YamlSource source_;
  std::string_view text_ = source_.text();
  LocationFinder locations_{text_};
  Document* document_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, std::pair<Node, Extent>> anchors_;
  std::size_t expanded_bytes_ = 0;
  std::size_t last_offset_ = 0;
  std::size_t last_read_whole_ = 0;
  int document_start_ = -1;
  bool has_root_ = false;
  bool is_second_look_ = false;
};

}  // namespace

bool parse_yaml(std::string_view text, Document& document, Diagnostics& diagnostics) {
  const auto decoded = YamlSource::decode(text, diagnostics);
  if (!decoded) return false;
  const auto refusal = YamlParser(*decoded, document).parse();
  if (refusal && !refusal->message.empty())
    diagnostics.error(LocationFinder(*decoded).at(refusal->offset), refusal->message);
  return !refusal;
}

}  // namespace tgrun
