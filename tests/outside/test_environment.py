import pytest

from vendmarket.agents import Policy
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


def test_an_episode_that_a_rival_broke_pays_nothing_that_could_pass_for_a_score():
    class Crashes(Policy):
        def play(self, seat):
            yield seat.end_day
            raise ValueError("broken")

    with Environment("vending", "dense", days=3, seat={"rival_a": Crashes}) as env:
        env.reset()
        with pytest.raises(InputError, match=r"no score.*rival_a"):
            for _ in range(3):
                env.step("wait_for_next_day")
    assert (env.result.status, env.result.score) == ("agent_error", None)


def test_bad_options_are_refused_by_name_and_leave_no_folder(tmp_path):
    (tmp_path / "file").touch()
    for options, cause in [
        ({"out": tmp_path / "file/runs"}, "file"),
        ({"out": tmp_path, "set": {"dayz": 3}}, "dayz"),
        ({"out": tmp_path, "seat": {"operator": "env", "rival_a": "env"}}, "one firm"),
    ]:
        with pytest.raises(InputError, match=cause):
            Environment("vending", **options).reset()
    assert [path.name for path in tmp_path.iterdir()] == ["file"]
