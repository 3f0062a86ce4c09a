import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hearts_agents.report.names import short_names

LAST = "checkpoints/000000000320.safetensors"
SWEEP = "ppo-lr0.0003-entropy{}-batch4096-wide-seed1"


@pytest.mark.parametrize(
    ("names", "short"),
    [
        ([f"runs/a/{LAST}", f"runs/b/{LAST}", "expert", "expert"], ["a/320", "b/320", "expert", "expert"]),
        ([f"/lab/one/x/seed0/{LAST}", f"/lab/two/x/seed0/{LAST}"], ["one/seed0/320", "two/seed0/320"]),
        ([rf"C:\runs\a\{LAST}", f"search@50+runs/b/{LAST}"], ["a/320", "search@50+b/320"]),
        (["runs/a/checkpoints/000000000000.safetensors", "runs/a"], ["a/0", "a"]),
        (["runs/a", "runs/b@64"], ["runs/a", "runs/b@64"]),
        (["/the/lab/sweeps/one/seed0@64", "/the/lab/sweeps/two/seed0@96"], ["one/seed0@64", "two/seed0@96"]),
        (
            ["/the/lab/sweeps/one/best.safetensors", "<b>this is no path at all</b>"],
            ["best", "<b>this is no path at all</b>"],
        ),
        ([SWEEP.format(0.01), SWEEP.format(0.02)], ["ppo-…entropy0.01-…wide-seed1", "ppo-…entropy0.02-…wide-seed1"]),
    ],
)
def test_names_keep_what_tells_them_apart(names, short):
    assert short_names(names) == short


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.sampled_from(["a", "b" * 20, "/", "\\", "-", "0", "…", "\n", "search+", LAST])).map("".join))
)
def test_only_equal_names_come_out_the_same(names):
    short = short_names(names)
    assert len(set(names)) == len(set(short)) == len(set(zip(names, short, strict=True)))
