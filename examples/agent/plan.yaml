# Real agents write a small C++ program against tests that are there already. This spends your money.
# Give it a repository of its own:
#
#   cp -r examples/agent /tmp/roman && git init /tmp/roman
#   scripts/run /tmp/roman/plan.yaml --worker claude --reviewer codex --apply
name: roman
workdir: .
context: [roman.hpp]
protect: [roman.hpp, "*_test.cpp"]
timeout: 10m

tasks:
  - id: format
    prompt: Write to_roman() of roman.hpp in a new file, to_roman.cpp.
    validation:
      - run: mkdir -p out && g++ -std=c++17 to_roman_test.cpp to_roman.cpp -o out/format && out/format
        expect: it works for every number in range, not just those of the test

  - id: parse
    prompt: Write from_roman() of roman.hpp in a new file, from_roman.cpp, without calling to_roman().
    validation:
      - run: mkdir -p out && g++ -std=c++17 from_roman_test.cpp from_roman.cpp -o out/parse && out/parse
        expect: it refuses every numeral that is not in standard form

  - id: program
    deps: [format, parse]
    prompt: |
      Write main.cpp: a program that takes one argument, and prints a number as a Roman numeral or a
      numeral as a number. On anything else it prints a message to standard error and exits with 2.
      The author of to_roman() reports: #format
    validation:
      - run: mkdir -p out && g++ -std=c++17 -Wall -Werror main.cpp to_roman.cpp from_roman.cpp -o out/roman
      - run: test "$(out/roman 1994) $(out/roman XLII)" = "MCMXCIV 42"
      - run: out/roman IIII; test $? -eq 2
