"""`make test-gpu`. It fails, and does not skip, where there is no GPU to test."""

import subprocess
import sys
import warnings

import pytest
import torch

import gpu_checks
from training_kit import finish, flags, start

pytestmark = pytest.mark.gpu


@pytest.fixture(autouse=True)
def cuda():
    if not torch.cuda.is_available():
        pytest.exit(f"torch {torch.__version__} finds no CUDA device", returncode=1)


def test_the_gpu_holds_what_was_played_and_computes_as_the_cpu_does(tmp_path):
    gpu_checks.the_gpu_holds_what_was_played_and_computes_as_the_cpu_does(tmp_path)


def test_the_baselines_train_and_a_run_moves_between_devices(tmp_path):
    gpu_checks.the_baselines_train_and_a_run_moves_between_devices(tmp_path)


def test_whole_games_any_rules_and_double_dqn_train(tmp_path):
    gpu_checks.whole_games_any_rules_and_double_dqn_train(tmp_path)


def test_a_recurrent_network_learns_from_search_in_whole_games(tmp_path):
    gpu_checks.a_recurrent_network_learns_from_search_in_whole_games(tmp_path)


def test_a_run_repeats_and_resumes_exactly(tmp_path):
    gpu_checks.the_networks_gradient_uses_nothing_that_cuda_adds_up_in_any_order()
    gpu_checks.a_run_repeats_and_resumes_exactly_with_an_optimiser_of_its_own(tmp_path)


def test_a_default_batch_seldom_waits_for_the_gpu():
    def waits_in(work):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            torch.cuda.set_sync_debug_mode("warn")
            try:
                work()
            finally:
                torch.cuda.set_sync_debug_mode("default")
        return sum("synchroniz" in str(warning.message) for warning in caught)

    gpu_checks.a_default_batch_seldom_waits_for_the_gpu(waits_in)


def test_auto_times_both_and_trains(tmp_path):
    status, output = finish(start(*flags(device="auto", threads=2, hands=64, out=tmp_path / "run")))
    assert status == 0, output
    assert "Timing a batch" in output


def test_the_gpu_config_learns_to_beat_ducker(tmp_path):
    program = """
import hearts_agents
run = hearts_agents.train("gpu", minutes=0.7, evaluations=0)
result = hearts_agents.evaluate(run, "ducker", deals=200).results[0]
assert result.margin > result.ci95, result
"""
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == 0
