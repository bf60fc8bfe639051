"""The executor and the reviewer of migration.yaml. Each call first adds a line to the tally that it is given."""

import os
import re
import sys

# Not in a comment. The last group is there if a single name is given its value at once.
DECLARATION = re.compile(r"(?m)^([^*/\n]*)\bvar (?=(\w+)( = | in | of )?)")


def keyword_for(declaration: re.Match[str]) -> str:
    name, has_value = declaration[2], declaration[3] is not None
    changes = rf"(?<!var )(?<![.\w]){name}( [-+*/|&]?= |\+\+|--)|(\+\+|--){name}\b"
    is_changed = re.search(changes, declaration.string[declaration.end():])
    return f"{declaration[1]}{'const' if has_value and not is_changed else 'let'} "


def main() -> None:
    role, item = os.environ["TGRUN_ROLE"], os.environ["TGRUN_ITEM"]
    with open(sys.argv[1], "a") as tally:
        print(os.environ["TGRUN_TASK"], role, file=tally)
    with open(item) as file:
        migrated, count = DECLARATION.subn(keyword_for, file.read())
    if role == "reviewer":
        print(f"VERDICT: {'FAIL' if count else 'PASS'} - {item} has {count} declarations with var")
        return
    with open(item, "w") as file:
        file.write(migrated)
    print(f"Declarations that now have a block's scope: {count}.")


if __name__ == "__main__":
    main()
