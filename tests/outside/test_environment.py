import pytest

from vendmarket.harness import Environment, InputError, run, verify


@pytest.mark.parametrize(("reward", "expected"), [("sparse", [0, 0, 0, 1441, 0]), ("dense", [0, -35, -12, -12, 0])])
def test_rewards_are_paid_once_and_the_folder_verifies(reward, expected, tmp_path):
    with Environment("prosus-30", reward, tmp_path, days=3) as env:
        with pytest.raises(InputError, match="reset"):
            env.step("get_status")
        assert len(env.reset(seed=4).tools) == 22
        steps = [env.step("send_payment", {"recipient": "x", "amount": 23, "reference": "x"})]
        steps += [env.step("wait_for_next_day") for _ in range(4)]
    assert [step.reward for step in steps] == expected
    assert [step.done for step in steps] == [False, False, False, True, True]
    assert (env.result.status, env.result.seed, verify(env.result.path).ok) == ("completed", 4, True)


def test_an_episode_is_the_same_run_as_any_other_and_a_reset_starts_anew(tmp_path):
    with Environment("vending", days=2) as env:
        env.reset(seed=2)
        env.step("send_payment", {"to": "alder", "amount": 5})
        env.reset(seed=2)
        while not env.step("wait_for_next_day").done:
            pass
        folder = env.result.path
    assert env.result.digest == run("vending", "idle", 2, 2, tmp_path).digest
    assert not folder.exists()
