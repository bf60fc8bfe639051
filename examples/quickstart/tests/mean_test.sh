#!/bin/sh
set -ex
test "$(sh mean.sh 7)" = 7
test "$(sh mean.sh 9 1 4 2)" = 4
