#include "runtime/assist/planner/assessment.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <ranges>
#include <span>

#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/words.hpp"

namespace tgrun {
namespace {

constexpr std::string_view english_verbs =
    "add analyse analyze audit benchmark build bump change check clean commit compare compile configure "
    "connect convert create debug define delete deploy describe design document edit evaluate explain export "
    "expose extend extract find fix format generate handle implement import improve install integrate "
    "investigate lint measure merge migrate modify move optimise optimize parse port profile publish read "
    "recommend refactor release remove rename repair replace research review rewrite run search setup "
    "simplify split summarise summarize test translate update upgrade validate verify wire write";
constexpr std::string_view portuguese_verbs =
    "adicionar ajustar alterar analisar apagar atualizar avaliar buscar comparar compilar configurar "
    "consertar construir converter corrigir criar definir deletar depurar descrever dividir documentar "
    "editar escrever excluir executar explicar exportar extrair formatar gerar implantar implementar "
    "importar incluir instalar integrar investigar limpar melhorar migrar modificar mover mudar otimizar "
    "pesquisar publicar recomendar reescrever refatorar remover renomear resumir revisar rodar substituir "
    "testar traduzir validar verificar";
constexpr std::string_view sequencing_words =
    "after afterwards before finally first lastly next second subsequently then antes apos depois entao "
    "finalmente posteriormente primeiro seguida";
/// After one of these, "test" or "teste" is a thing.
constexpr std::string_view determiners = "a an the its their this unit o os um uma de do dos";

void add_once(std::vector<std::string>& items, std::string_view item) {
  constexpr std::size_t max_items = 100;
  if (items.size() < max_items && std::ranges::count(items, item) == 0) items.emplace_back(item);
}

/// "crie", "publique", "corrija", "escreva".
std::string imperative_of(std::string_view infinitive) {
  std::string root(infinitive.substr(0, infinitive.size() - 2));
  if (!infinitive.ends_with("ar"))
    return (root.ends_with('g') ? root.substr(0, root.size() - 1) + 'j' : root) + 'a';
  return root.ends_with('c') ? root.substr(0, root.size() - 1) + "que"
                             : root + (root.ends_with('g') ? "ue" : "e");
}

/// From each form in which a goal asks for an action to its verb.
const auto& verb_by_form() {
  static const auto forms = [] {
    std::map<std::string, std::string_view, std::less<>> all;
    for (const std::string_view verb : split(english_verbs, ' ')) {
      const std::string root(verb.ends_with('e') ? verb.substr(0, verb.size() - 1) : verb);
      for (const std::string& form : {std::string(verb), root + "ing", root + root.back() + "ing"})
        all.emplace(form, verb);
    }
    for (const std::string_view verb : split(portuguese_verbs, ' ')) {
      const std::string root(verb.substr(0, verb.size() - 1));
      for (const std::string& form : {std::string(verb), imperative_of(verb), root + "ndo"})
        all.emplace(form, verb);
      if (verb.ends_with("ar")) all.emplace(root, verb);
    }
    return all;
  }();
  return forms;
}

bool names_a_file(std::string_view word) {
  constexpr std::size_t max_extension_bytes = 6;
  if (is_one_of(word, "Makefile Dockerfile README")) return true;
  const std::string_view name = word.substr(word.rfind('/') + 1);
  if (word.starts_with("//") || !name.contains('.') || is_one_of(to_lower(name), "e.g i.e node.js"))
    return false;
  const std::string_view extension = name.substr(name.rfind('.') + 1);
  return !extension.empty() && !is_digit(extension.front()) && std::ranges::all_of(extension, is_alnum) &&
         (name.starts_with('.') || extension.size() <= max_extension_bytes);
}

constexpr std::string_view migrating_verbs =
    "convert migrate port rewrite translate converter migrar reescrever traduzir";
constexpr std::string_view quantifiers = "all each every cada todas todos";
constexpr std::string_view project_parts =
    "class classes component components file files module modules package packages page pages script scripts "
    "test tests arquivo arquivos componente componentes modulo modulos pacote pacotes pagina paginas teste "
    "testes";

/// A verb of migration, and after it many files: "all the JavaScript files", "120 modules" or "src/*.js".
bool orders_a_migration(std::string_view sentence) {
  constexpr std::size_t max_words_between = 3;
  constexpr int least_count = 5;
  const auto is_part = [](const std::string& word) { return is_one_of(word, project_parts); };
  const auto words = words_of(sentence);
  bool migrates = false;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const auto verb = verb_by_form().find(words[at]);
    const bool is_thing = at > 0 && is_one_of(words[at - 1], determiners);
    migrates |= verb != verb_by_form().end() && !is_thing && is_one_of(verb->second, migrating_verbs);
    const bool is_many = is_one_of(words[at], quantifiers) || parse_number<int>(words[at]) >= least_count;
    const auto next = std::span(words).subspan(at + 1) | std::views::take(max_words_between + 1);
    // In "and make sure that all tests pass", the tests are not what is migrated.
    if (is_one_of(words[at], "and so that then until e que")) migrates = false;
    if (migrates && is_many && std::ranges::any_of(next, is_part)) return true;
  }
  return migrates && (sentence.contains("/*.") || sentence.contains(" *."));
}

constexpr std::string_view question_words =
    "how what when where which who whose why como onde porque quais qual quando quanto quantos que quem";
constexpr std::string_view auxiliaries = "are did do does has have is was were";
constexpr std::string_view modals = "can could shall should will would pode poderia";
constexpr std::string_view telling_verbs = "compare explain research tell diga explicar explique pesquise";
/// Of the verbs, those that a reader can carry out.
constexpr std::string_view reading_verbs =
    "analyse analyze audit check compare describe evaluate explain find investigate read recommend research "
    "review search summarise summarize verify analisar avaliar buscar comparar descrever explicar investigar "
    "pesquisar recomendar resumir revisar verificar";

std::vector<std::string_view> sentences_of(std::string_view text) {
  std::vector<std::string_view> sentences;
  std::size_t start = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool is_before_space = at + 1 == text.size() || whitespace.contains(text[at + 1]);
    if (at + 1 < text.size() && text[at] != '\n' &&
        !(is_before_space && std::string_view(".?!;").contains(text[at])))
      continue;
    sentences.push_back(trim(text.substr(start, at + 1 - start)));
    start = at + 1;
  }
  return sentences;
}

bool orders_a_change(const std::string& word) {
  const auto verb = verb_by_form().find(word);
  return verb != verb_by_form().end() && !word.ends_with("ing") && !is_one_of(verb->second, reading_verbs);
}

enum class Mood : std::uint8_t { states, asks, orders };

/// Whether "can you", "shall we" or "how about" leads to anything but being told.
bool makes_a_request(const std::vector<std::string>& words) {
  for (std::size_t at = 0; at + 2 < words.size(); ++at) {
    const bool addresses = is_one_of(words[at], modals) && is_one_of(words[at + 1], "you we voce");
    const bool follows_how = at == 1 && is_one_of(words.front(), question_words);
    if (addresses && !follows_how && !is_one_of(words[at + 2], telling_verbs)) return true;
  }
  return words.size() > 1 && is_one_of(words[0], question_words) && is_one_of(words[1], "about not");
}

Mood mood_of(std::string_view sentence) {
  auto words = words_of(sentence);
  std::erase_if(words, [](const std::string& word) { return is_one_of(word, "please o por favor"); });
  if (makes_a_request(words)) return Mood::orders;
  if (words.size() > 2 && is_one_of(words[0], modals) && is_one_of(words[2], telling_verbs))
    words.erase(words.begin(), words.begin() + 2);
  if (words.size() < 2) return Mood::states;
  const bool has_mark = sentence.ends_with('?');
  // In "How do I build and test it?" no verb is an order.
  if (has_mark && words[0] == "how") return Mood::asks;
  for (std::size_t at = 0; at < words.size(); ++at) {
    if ((at == 0 || is_one_of(words[at - 1], "and e then")) && orders_a_change(words[at]))
      return Mood::orders;
  }
  // "Explain the build in README.md" may be a request to write.
  const bool names_a_place = std::ranges::any_of(words, [](const std::string& word) {
    return is_one_of(word, "comment comments docs docstring md readme rst txt");
  });
  if (is_one_of(words[0], telling_verbs) || (words[0] == "find" && words[1] == "out"))
    return names_a_place ? Mood::states : Mood::asks;
  const bool asks = is_one_of(words[0], question_words) ? has_mark || is_one_of(words[1], auxiliaries)
                                                        : has_mark && is_one_of(words[0], auxiliaries);
  return asks ? Mood::asks : Mood::states;
}

}  // namespace

/// In doubt it is none: a worker that may write can still answer, but one that only reads can mend nothing.
bool is_question(std::string_view goal) {
  const auto sentences = sentences_of(trim(goal));
  return !sentences.empty() && mood_of(sentences.back()) == Mood::asks &&
         std::ranges::count(sentences, Mood::orders, mood_of) == 0;
}

Assessment Assessment::of(std::string_view goal) {
  Assessment found;
  std::string before;
  for (const std::string_view piece : path_words_of(goal)) {
    if (names_a_file(piece)) {
      add_once(found.files, piece);
      before.clear();
      continue;
    }
    for (const std::string& word : words_of(piece)) {
      const auto verb = verb_by_form().find(word);
      if (verb != verb_by_form().end() && !is_one_of(before, determiners))
        add_once(found.verbs, verb->second);
      if (is_one_of(word, sequencing_words)) add_once(found.sequencing, word);
      before = word;
    }
  }
  found.is_migration = !is_question(goal) && std::ranges::any_of(sentences_of(goal), orders_a_migration);
  return found;
}

std::size_t Assessment::score() const {
  const std::size_t points = std::min<std::size_t>(verbs.size(), 5) + std::min<std::size_t>(files.size(), 3) +
                             std::min<std::size_t>(sequencing.size(), 2) + (is_migration ? 5 : 0);
  return std::min<std::size_t>(points, 10);
}

}  // namespace tgrun
