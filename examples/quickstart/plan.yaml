# Two scripts stand in for the agents, so this needs no key and no network.
# `tgrun quickstart` copies this folder into a new git repository, and runs this plan there.
name: quickstart
workdir: .
workers:
  coder: {run: sh stand-in-coder.sh, price: free}
  critic: {run: sh stand-in-reviewer.sh, price: free}
worker: coder
reviewer: critic

tasks:
  - id: mean
    prompt: Write mean.sh, which prints the mean of its arguments.
    validation: [{run: sh tests/mean_test.sh}]

  - id: median
    prompt: Write median.sh, which prints the median of its arguments.
    validation: [{run: sh tests/median_test.sh}]

  - id: report
    deps: [mean, median]
    run: echo "mean $(sh mean.sh 1 2 4 9), median $(sh median.sh 1 2 4 9)" | tee report.txt
    validation: [{run: "grep -x 'mean 4, median 3' report.txt"}]
