"""Real processes, signals and write failures."""

import os
import resource
import signal

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import hearts_agents
from hearts_agents.neural.checkpoint import read_header, run_checkpoints
from hearts_env import HeartsError
from training_kit import OWN_NETWORK, SHORT, TINY, finish, flags, same_weights, start, wait_until

# Everything that has state: whole games in progress, snapshots and their leads, a random opponent, two threads.
BUSY = {
    "hands": 800,
    "episode": "game",
    "reward": "win",
    "snapshot_share": 0.3,
    "snapshot_hands": 64,
    "snapshots": 3,
    "threads": 2,
    "checkpoint_seconds": 0,
}


def saved_hands(run):
    return max((int(path.stem) for path in run_checkpoints(run)), default=0)


def contents(run):
    return {path: path.read_bytes() for path in run.rglob("*") if path.is_file() and path.name != ".lock"}


@pytest.mark.slow
def test_a_run_that_is_stopped_in_every_way_ends_with_the_same_weights(tmp_path):
    straight = hearts_agents.train(**TINY | BUSY, opponents={"random": 0.1}, out=tmp_path / "straight")
    run = tmp_path / "run"
    arguments = [*flags(**BUSY, opponents="random=0.1", out=run), "--resume"]

    for stop in (signal.SIGKILL, signal.SIGINT, signal.SIGTERM):
        process, before = start(*arguments), saved_hands(run)
        wait_until(lambda: saved_hands(run) >= before + 64, process)  # noqa: B023
        if stop == signal.SIGKILL:
            process.send_signal(signal.SIGSTOP)
            with pytest.raises(HeartsError, match="another run is using"):
                hearts_agents.train(out=run, resume=True)
        process.send_signal(stop)
        code, output = finish(process)
        assert "Traceback" not in output
        assert stop == signal.SIGKILL or (code == 0 and f"saved after {saved_hands(run):,} hands" in output)
        assert hearts_agents.load(run).rules.players == 4

    # A limit on file size fails a write part-way, as a full disk does.
    before = saved_hands(run)
    code, output = finish(
        start(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000,) * 2))
    )
    assert code == 2
    assert output.splitlines()[-1].endswith("File too large; what was saved before is intact")
    assert saved_hands(run) == before < BUSY["hands"]

    hearts_agents.train(out=run, resume=True)
    assert same_weights(run, straight)
    curves = [
        EventAccumulator(str(folder / "tensorboard")).Reload().Scalars("loss/value") for folder in (run, straight)
    ]
    assert [(point.step, point.value) for point in curves[0]] == [(point.step, point.value) for point in curves[1]]


def test_a_kill_between_any_two_writes_is_recovered(tmp_path):
    settings = TINY | {"hands": 64}
    straight = hearts_agents.train(**settings, out=tmp_path / "straight")
    order = ["run.json", "config.toml", "resume.safetensors", "checkpoints/000000000064.safetensors"]
    for written, interrupted in enumerate(order):
        run = tmp_path / str(written)
        for name in order[:written]:
            (run / name).parent.mkdir(exist_ok=True)
            (run / name).write_bytes((straight / name).read_bytes())
        (run / interrupted).parent.mkdir(exist_ok=True)
        (run / f"{interrupted}.partial").write_bytes((straight / interrupted).read_bytes()[:20])
        assert same_weights(hearts_agents.train(**settings, out=run, resume=True), straight)


def test_an_existing_run_or_folder_is_never_touched(tmp_path):
    run = hearts_agents.train(**TINY, hands=8, out=tmp_path / "run")
    before = contents(tmp_path)
    with pytest.raises(HeartsError, match="already holds a run"):
        hearts_agents.train(**TINY, hands=8, out=run)
    with pytest.raises(HeartsError, match="begun with seed = 0, not 1"):
        hearts_agents.train(seed=1, out=run, resume=True)
    with pytest.raises(HeartsError, match="not empty, and is no run folder"):
        hearts_agents.train(**TINY, hands=8, out=tmp_path)
    hearts_agents.train(out=run, resume=True)
    assert contents(tmp_path) == before


def test_another_programs_run_json_is_never_overwritten(tmp_path):
    (tmp_path / "run.json").write_text('{"status": "COMPLETED"}')
    with pytest.raises(HeartsError, match="not empty, and is no run folder"):
        hearts_agents.train(**TINY, hands=8, out=tmp_path)
    assert contents(tmp_path) == {tmp_path / "run.json": b'{"status": "COMPLETED"}'}


def test_a_non_finite_loss_stops_the_run_and_spares_the_checkpoint(tmp_path):
    (tmp_path / "mine.py").write_text(OWN_NETWORK)
    own = {"network": f"{tmp_path}/mine.py:Net", "network_options": {"sound_calls": 5}}
    with pytest.raises(HeartsError, match="loss is not finite after 32 hands"):
        hearts_agents.train(**SHORT, **own, hands=320, checkpoint_seconds=0, out=tmp_path / "run")
    assert read_header(run_checkpoints(tmp_path / "run")[-1]).hands == 32
    assert all(
        weights.isfinite().all()
        for weights in hearts_agents.load_network(tmp_path / "run", network=own["network"]).parameters()
    )


@pytest.mark.slow
def test_memory_and_disk_stay_bounded_over_a_run_ten_times_as_long(tmp_path):
    peaks, sizes = [], []
    for hands in (256, 2560):
        run = tmp_path / str(hands)
        process = start(*flags(**BUSY | {"hands": hands, "threads": 1, "batch_hands": 64}, keep_checkpoints=4, out=run))
        with process.stdout:
            output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        assert status == 0, output
        peaks.append(usage.ru_maxrss)
        sizes.append(sum(map(len, contents(run).values())))
    assert peaks[1] < 1.1 * peaks[0]
    assert sizes[1] < 1.1 * sizes[0]
    assert saved_hands(run) == 2560
    assert int(run_checkpoints(run)[0].stem) < 1280


def test_a_failing_baseline_loses_no_training(tmp_path):
    (tmp_path / "mine.py").write_text("class Broken:\n    def act(self, view): raise KeyError\n")
    settings = TINY | {"evaluations": 2, "baselines": [f"{tmp_path}/mine.py:Broken"]}
    with pytest.raises(HeartsError, match="Broken raised KeyError"):
        hearts_agents.train(**settings, hands=64, out=tmp_path / "run")
    assert saved_hands(tmp_path / "run") == 32


def test_an_opponent_stays_frozen_while_its_own_run_moves_on(tmp_path):
    (tmp_path / "mine.py").write_text("class Broken:\n    def act(self, view): raise KeyError\n")
    rival = hearts_agents.train(**TINY, hands=8, out=tmp_path / "rival")
    settings = TINY | {"hands": 64, "opponents": {rival: 1}}
    straight = hearts_agents.train(**settings, out=tmp_path / "straight")
    with pytest.raises(HeartsError, match="Broken"):  # A way to stop half-way.
        hearts_agents.train(
            **settings | {"evaluations": 2}, baselines=[f"{tmp_path}/mine.py:Broken"], out=tmp_path / "run"
        )
    (rival / "checkpoints/000000000099.safetensors").write_bytes(run_checkpoints(straight)[-1].read_bytes())
    assert same_weights(hearts_agents.train(out=tmp_path / "run", resume=True, baselines=[], evaluations=0), straight)
