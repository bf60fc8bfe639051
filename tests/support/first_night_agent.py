"""Stands in for `claude` in docs/first-night.md: one task goes well, one fails until it gets a note, and one asks.

Its edits fit the real google/uuid as well as the test's small likeness of it.
"""

import json
import os
import sys
from pathlib import Path

QUESTION = "Should an empty string be NULL, or an error? UUID.Scan accepts it today."


def replace(old, new):
    source = Path("null.go")
    source.write_text(source.read_text().replace(old, new, 1))


def fix(method, is_null, call, subject):
    """Makes the method take a null, adds a test of that, and gives the report."""
    start = next(line for line in Path("null.go").read_text().splitlines(True) if f"*NullUUID) {method}(" in line)
    replace(start, f"{start}\tif {is_null} {{\n\t\t*nu = NullUUID{{}}\n\t\treturn nil\n\t}}\n")
    Path(f"null_{os.environ['TGRUN_TASK']}_test.go").write_text(f"""package uuid

import "testing"

func Test{method}TakesNull(t *testing.T) {{
\tnu := NullUUID{{Valid: true}}
\tif err := nu.{method}({call}); err != nil || nu.Valid {{
\t\tt.Errorf("got %v, %v", nu, err)
\t}}
}}
""")
    return {"report": f"{method} now gives a null.\n\n```commit\n{subject}\n```"}


def reply_to(prompt):
    task = os.environ["TGRUN_TASK"]
    if os.environ["TGRUN_ROLE"] == "reviewer":
        return {"review": "I read the diff.", "outcome": "PASS", "evidence": "The new test covers the null."}
    if task == "binary":
        return fix("UnmarshalBinary", "len(data) == 0", "nil", "fix: unmarshal empty bytes as a null NullUUID")
    if task == "text" and "Leave MarshalText" not in prompt:
        replace("return jsonNull, nil\n}\n\n// UnmarshalText", "return nil, nil\n}\n\n// UnmarshalText")
        return {"report": "MarshalText now gives no text for a null. All tests pass."}
    if task == "text":
        replace("return nil, nil\n}\n\n// UnmarshalText", "return jsonNull, nil\n}\n\n// UnmarshalText")
        return fix("UnmarshalText", 'string(data) == "null"', '[]byte("null")',
                   "fix: unmarshal the text null as a null NullUUID")
    if "Treat it as NULL" not in prompt:
        return {"report": "I have changed nothing.", "question": QUESTION}
    return fix("Scan", 'value == ""', '""', "fix: scan an empty string as a null NullUUID")


if __name__ == "__main__":
    print(json.dumps({"type": "result", "subtype": "success", "structured_output": reply_to(sys.stdin.read()),
                      "total_cost_usd": 0.25, "usage": {"input_tokens": 1000, "output_tokens": 100}}))
