#!/bin/sh
# Stands in for a reviewing agent: reads the code, changes nothing, and ends with a verdict.
if grep -q 'std::sort' out/median.cpp && grep -q '% 2' out/median.cpp; then
  echo 'VERDICT: PASS — median() sorts its values, and tells odd counts from even ones'
else
  echo 'VERDICT: FAIL — median() must sort its values, and tell odd counts from even ones'
fi
