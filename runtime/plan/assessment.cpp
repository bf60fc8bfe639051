#include "runtime/plan/assessment.hpp"

#include <algorithm>
#include <map>

#include "runtime/text/ascii.hpp"
#include "runtime/text/words.hpp"

namespace tgrun {
namespace {

constexpr std::string_view english_verbs =
    "add analyse analyze audit benchmark build bump change check clean commit compare compile configure "
    "connect convert "
    "create debug define delete deploy describe design document edit evaluate explain export expose extend "
    "extract find fix "
    "format generate handle implement import improve install integrate investigate lint measure merge "
    "migrate modify "
    "move optimise optimize parse port profile publish read recommend refactor release remove rename repair "
    "replace "
    "research review rewrite run search setup simplify split summarise summarize test translate update "
    "upgrade "
    "validate verify wire write";
constexpr std::string_view portuguese_verbs =
    "adicionar ajustar alterar analisar apagar atualizar avaliar buscar comparar compilar configurar "
    "consertar construir "
    "converter corrigir criar definir deletar depurar descrever dividir documentar editar escrever excluir "
    "executar "
    "explicar exportar extrair formatar gerar implantar implementar importar incluir instalar integrar "
    "investigar limpar "
    "melhorar migrar modificar mover mudar otimizar pesquisar publicar recomendar reescrever refatorar "
    "remover renomear "
    "resumir revisar rodar substituir testar traduzir validar verificar";
constexpr std::string_view sequencing_words =
    "after afterwards before finally first lastly next second subsequently then "
    "antes apos depois entao finalmente posteriormente primeiro seguida";
/// After one of these, "test" or "teste" is a thing.
constexpr std::string_view determiners = "a an the its their this unit o os um uma de do dos";

bool is_listed(std::string_view list, std::string_view word) {
  return std::ranges::count(split(list, ' '), word) > 0;
}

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
  if (is_listed("Makefile Dockerfile README", word)) return true;
  const std::string_view name = word.substr(word.rfind('/') + 1);
  if (word.starts_with("//") || !name.contains('.') || is_listed("e.g i.e node.js", to_lower(name)))
    return false;
  const std::string_view extension = name.substr(name.rfind('.') + 1);
  return !extension.empty() && !is_digit(extension.front()) && std::ranges::all_of(extension, is_alnum) &&
         (name.starts_with('.') || extension.size() <= max_extension_bytes);
}

}  // namespace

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
      if (verb != verb_by_form().end() && !is_listed(determiners, before))
        add_once(found.verbs, verb->second);
      if (is_listed(sequencing_words, word)) add_once(found.sequencing, word);
      before = word;
    }
  }
  return found;
}

std::size_t Assessment::score() const {
  return std::min<std::size_t>(verbs.size(), 5) + std::min<std::size_t>(files.size(), 3) +
         std::min<std::size_t>(sequencing.size(), 2);
}

}  // namespace tgrun
