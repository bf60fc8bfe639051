# Builds and tests a small C++ program. It needs no key and no network: two scripts stand in for the agents.
name: quickstart
memory: off  # With it, a second run would recall the lesson and pass at once.
workdir: .
isolation: shared  # It builds in out/, and adds no branch to this checkout.
workers:
  coder: {kind: command, run: sh stand-in-coder.sh}
  critic: {kind: command, run: sh stand-in-reviewer.sh}
worker: coder
reviewer: critic

tasks:
  - id: prepare
    run: rm -rf out && mkdir out
    validation: [{run: test -d out}]

  - id: mean
    deps: [prepare]
    run: g++ -c mean.cpp -o out/mean.o
    validation:
      - run: g++ mean_test.cpp out/mean.o -o out/mean_test && out/mean_test

  # The stand-in coder has a fault planted for the purpose: its first median is wrong, though it reports
  # success. The gate catches that, and the second attempt mends it.
  - id: median
    deps: [prepare]
    prompt: Write out/median.cpp, with the function median() that stats.hpp declares.
    validation:
      - run: g++ -I. -c out/median.cpp -o out/median.o
      - run: g++ median_test.cpp out/median.o -o out/median_test && out/median_test
        expect: odd and even counts are both right

  - id: program
    deps: [mean, median]
    run: g++ main.cpp out/mean.o out/median.o -o out/stats && out/stats 1 2 4 9
    validation:
      - run: grep -x 'mean 4, median 3' "$TGRUN_OUTPUTS/program"
