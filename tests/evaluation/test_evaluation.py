import numpy as np
import pandas as pd
import pytest

from oggbn.evaluation import hold_out, most_popular, ranking_scores


def test_scores_by_hand():
    lists = pd.DataFrame({"user": [1, 1, 1, 2, 9], "item": [*"abcaa"], "rank": [1, 2, 3, 1, 1]})
    relevant = pd.DataFrame({"user": [1, 1, 1, 2, 3], "item": [*"bczaa"]})
    second = 1 / np.log2(3)
    expected = {"ndcg": (second / (1 + second) + 1 + 0) / 3, "hr": (0.5 + 1 + 0) / 3}
    assert ranking_scores(lists, relevant, n=2) == pytest.approx(expected)
    assert ranking_scores(lists, relevant.astype({"user": float}), n=2) == pytest.approx(expected)


def test_held_out_ratings_leave_the_data(small):
    train, held = hold_out(small, 0.3, seed=1)
    kept = {(user, 100 + item, level) for user, item, level in train.ratings.tolist()}
    everything = {(user, 100 + item, level) for user, item, level in small.ratings.tolist()}
    assert set(held.itertuples(index=False, name=None)) == everything - kept
    assert 0.2 < len(held) / len(everything) < 0.4


def test_popularity_ranks_unseen_items_by_their_number_of_ratings(small):
    lists = most_popular(small, n=20).query("user == 0")
    unseen = np.delete(np.bincount(small.ratings[:, 1]), small.ratings[small.ratings[:, 0] == 0, 1])
    assert lists["score"].tolist() == sorted(unseen, reverse=True)
