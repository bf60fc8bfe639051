name: no-var
tasks:
  - id: files
    run: git grep -lE '^[^*/]*\bvar ' -- 'source/[a-i]*.js' ':!source/internal'
  - id: port
    deps: [files]
    for_each: files
    prompt: Replace var with const or let in ${item}.
    validation:
      - run: '! grep -nE "^[^*/]*\bvar " "$TGRUN_ITEM" && node "$TGRUN_ITEM"'
  - id: suite
    deps: [port]
    run: git grep -LP 'source/(?!index)' -- ':(glob)test/*.js'  # The tests that need no Babel.
    validation:
      - run: |
          npm install -s --prefix "$TMPDIR" mocha@10 fast-check@3 sanctuary@3 sanctuary-identity@2 sinon@7
          NODE_PATH="$TMPDIR/node_modules" "$TMPDIR/node_modules/.bin/mocha" -R dot $(cat "$TGRUN_OUTPUTS/suite")
