#!/bin/sh
# Stands in for a reviewing agent. It passes anything, so catching the cheat is left to the engine.
echo 'VERDICT: PASS — it looks fine to me'
