"""Top-N lists and communities."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from oggbn import InputError
from oggbn.data import Data
from oggbn.recommend import ranking
from oggbn.recommend.communities import describe_communities
from tests.helpers import cells_of, dense


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.integers(1, 9), st.integers(1, 12), st.integers(1, 15), st.floats(0, 1), st.integers(1, 40), st.integers(0, 999)
)
def test_top_items_are_a_stable_sort_of_the_unseen(users, items, n, density, block, seed):
    rng = np.random.default_rng(seed)
    left, right = (rng.integers(0, 3, (size, 2)).astype(np.float32) for size in (users, items))
    seen, asked = rng.random((users, items)) < density, rng.permutation(users)
    expected = []
    for position, user in enumerate(asked):
        scores = right @ left[user]
        best = sorted(np.flatnonzero(~seen[user]), key=lambda item: -scores[item])[:n]
        expected += [(position, item, rank, scores[item]) for rank, item in enumerate(best, start=1)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ranking, "_SCORES_AT_ONCE", block)
        assert list(zip(*ranking.top_items(asked, left, right, cells_of(seen), n), strict=True)) == expected


def test_scores_average_the_chains_rates_and_hide_seen_items(fitted):
    rates = np.einsum("uck,ick->ui", fitted.means["theta"], fitted.means["phi"]) / 2
    lists = fitted.recommend(range(29), n=1000)
    assert list(lists) == ["user", "item", "rank", "score", "basis"]
    np.testing.assert_allclose(lists["score"], rates[lists["user"], lists["item"] - 100], rtol=1e-5)
    assert len(lists) == 29 * 20 - len(fitted.data.ratings)
    assert not dense(fitted.data.ratings, (30, 20))[lists["user"], lists["item"] - 100].any()


def test_known_unknown_and_friends_only_users_in_one_batch(fitted):
    lists = fitted.recommend(["3", "nobody", 28, "3", 29], n=4)
    firsts = lists[lists["rank"] == 1]
    assert firsts["user"].tolist() == ["3", "nobody", "28", "29"]
    assert firsts["basis"].tolist() == ["ratings", "population", "friends", "population"]
    rates = np.einsum("uck,ick->i", fitted.means["theta"], fitted.means["phi"])
    assert lists.loc[lists["user"] == "nobody", "item"].tolist() == (100 + np.argsort(-rates)[:4]).tolist()


def test_one_user_no_user_and_all_users(fitted):
    assert fitted.recommend(5, n=2)["user"].tolist() == [5, 5]
    assert fitted.recommend([]).empty
    assert fitted.recommend()["user"].nunique() == 30
    with pytest.raises(InputError, match="n must be"):
        fitted.recommend(n=0)


def test_communities_project_through_the_layers():
    data = replace(Data.blank(3, 4, 1), titles=("a", "b", "c\n\x1b[2J", "d"))
    factors = {
        "theta": [[6, 0.1, 0.1], [0.1, 2, 0.1], [0.1, 0.1, 1]],
        "phi": [[0.7, 0, 0], [0.3, 0.1, 0], [0, 0.9, 0.2], [0, 0, 0.8]],
        "theta_2": [[1, 0], [3, 1], [0, 1]],
        "phi_2": [[0.5, 0], [0.5, 0.25], [0, 0.75]],
    }
    means = xr.Dataset(
        {name: ((f"{name}_row", "chain", f"{name}_k"), np.array(x)[:, None]) for name, x in factors.items()}
    )
    found = describe_communities(data, means, chain=0, top=2)
    upper = found.items[found.items["layer"] == 2]
    assert upper["item"].tolist() == [2, 0, 3, 2]
    np.testing.assert_allclose(upper["share"], [0.45, 0.35, 0.6, 0.375])
    np.testing.assert_allclose(found.summary["weight"], np.array([6.2, 2.2, 1.2, 7.85, 1.75]) / 9.6)
    assert found.summary["size"].tolist() == [1, 1, 1, 2, 1]
    assert found.members.query("layer == 2 and rank == 1")["user"].tolist() == [1, 1]
    assert found.children[["community", "child"]].values.tolist() == [[0, 0], [0, 1], [1, 2], [1, 1]]
    lines = list(found.lines())
    assert lines[:2] == ["2.0  weight 81.8%, 2 members, led by 1, 0", "│ c  [2J | a"]
    assert lines[-1] == "└─ 25% 1.1  (see above)"


def test_communities_come_from_one_chain(fitted):
    best = fitted.trace["log_ratings"].mean("draw").values.argmax()
    pd.testing.assert_frame_equal(fitted.communities().items, fitted.communities(chain=best).items)
    assert not fitted.communities(chain=0).items.equals(fitted.communities(chain=1).items)
    with pytest.raises(InputError, match="from 0 to 1"):
        fitted.communities(chain=2)
