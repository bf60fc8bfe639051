"""What the stored runs under tests/fixtures and their maker have in common."""

from support.mounts import Mounts

# A log names its folders, so stored runs are made, and resumed, where every machine can put them.
NEUTRAL = "/srv"


def move_to_neutral_path(test):
    Mounts(test, f"{NEUTRAL}/work").bind(test.root, NEUTRAL)
    test.env.update({name: value.replace(str(test.root), NEUTRAL) for name, value in test.env.items()})
