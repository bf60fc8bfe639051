#!/bin/sh
set -ex
test "$(sh median.sh 9 1 4)" = 4
test "$(sh median.sh 9 1 4 2)" = 3
