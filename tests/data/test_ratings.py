import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from oggbn.data import Data, read
from oggbn.errors import InputError


def one_each(values, name="rating"):
    return pd.DataFrame({"user": range(len(values)), "item": 0, name: values})


@pytest.mark.parametrize(
    ("values", "labels", "levels"),
    [
        ([0.5, 2, 1], "0.5 1 1.5 2", [1, 4, 2]),
        ([0, 10], "0 1 2 3 4 5 6 7 8 9 10", [1, 11]),
        ([-2, 2, -0.0], "-2 -1 0 1 2", [1, 5, 3]),
        ([1, 3, 5], "1 2 3 4 5", [1, 3, 5]),
        ([10, 40, 50], "10 20 30 40 50", [1, 4, 5]),
        (np.array([0.1, 0.3, 0.4], np.float32), "0.1 0.2 0.3 0.4", [1, 3, 4]),
        ([0.3, 0.1 + 0.2], "0.3", [1, 1]),
        ([1, 2, 999], "1 2 999", [1, 2, 3]),
        ([True, False], "0 1", [2, 1]),
        ([4], "4", [1]),
        (pd.Categorical(["good", "bad"], ["bad", "fair", "good"], ordered=True), "bad fair good", [3, 1]),
    ],
)
def test_levels_are_on_the_users_scale(values, labels, levels):
    data = read(one_each(values))
    assert data.scale.labels == tuple(labels.split())
    assert data.ratings[:, 2].tolist() == levels
    assert data.ratings.dtype == np.int32


def test_stated_levels():
    assert read(one_each(["good", "None"]), levels=["None", "fair", "good"]).ratings[:, 2].tolist() == [3, 1]
    data = read(one_each([4.0, 2.0]), levels=["5", "4", "3", "2"])
    assert data.ratings[:, 2].tolist() == [2, 4]
    assert data.scale.labels == ("5", "4", "3", "2")


@pytest.mark.parametrize(
    ("values", "settings", "message"),
    [
        (["good", "bad"], {}, "give them all as levels"),
        ([1, np.nan, np.inf], {}, r"2 rows with an empty, NaN or infinite rating \(index 1, index 2\)"),
        (pd.array([1, None], "Int64"), {}, "1 row with an empty"),
        (pd.to_datetime(["2024-01-05"]), {}, "not a number"),
        (["good", None], {"levels": ["good"]}, "empty or NaN rating"),
        ([1, 6], {"levels": range(1, 6)}, "not among the levels, such as '6'"),
        ([1], {"levels": [1, "1.0"]}, "levels must be distinct"),
        ([1], {"levels": 5}, "levels must be a list"),
        ([1], {"edges": [5, 1]}, "edges must be rising"),
        ([1], {"edges": ["1", "many"]}, "edges must be rising"),
        ([1], {"edges": [5]}, "no ratings are left"),
        ([1], {"edges": [1], "levels": [1]}, "not both"),
        ([1], {"edges": [1], "columns": ["user", "item"]}, "need a rating column"),
        ([], {}, "it is empty"),
    ],
)
def test_unusable_ratings_are_errors(values, settings, message):
    with pytest.raises(InputError, match=message):
        read(one_each(values), **settings)


def test_the_last_rating_of_a_pair_counts(rows):
    frame = pd.DataFrame([[0, 0, 4], [1, 0, 3], [0, 0, 5]])
    for source in frame, sparse.coo_array((frame[2], (frame[0], frame[1]))):
        data = read(source)
        assert rows(data) == [(0, 0, "5"), (1, 0, "3")]
        assert data.notes == ("Merged 1 row that repeated a user and item; the last one counts.",)


@pytest.mark.parametrize(
    ("name", "edges", "label"), [("plays", None, "6"), ("weight", [1, 6], "6 or more"), ("rating", [1, 6], "1 to 5")]
)
def test_counts_are_summed_and_ratings_are_not(rows, name, edges, label):
    frame = pd.DataFrame({"user": 1, "item": 1, name: [2, 4]})
    assert rows(read(frame, edges=edges)) == [(1, 1, label)]


def test_stated_edges(rows):
    data = read(one_each([0, 1, 49, 50, 149, 150, 9000], "plays"), edges=["1", "2", "50", "150"])
    assert data.scale.labels == ("1", "2 to 49", "50 to 149", "150 or more")
    assert data.ratings[:, 2].tolist() == [1, 2, 3, 3, 4, 4]
    assert data.notes == (
        "Dropped 1 pair with a value below the first edge, 1.",
        "Quantised the values into 4 levels at edges 1, 2, 50, 150.",
    )


def test_automatic_edges_share_out_what_a_common_count_leaves():
    data = read(one_each([1] * 6000 + list(range(2, 4002))))
    assert np.bincount(data.ratings[:, 2]).tolist() == [0, 6000, 1000, 1000, 1000, 1000]
    assert data.notes == ("Quantised the values into 5 levels at edges 1, 2, 1002, 2002, 3002.",)


def test_continuous_ratings_get_ranges():
    assert read(one_each(np.arange(-25, 25) / 4)).scale.labels[0] == "-6.25 to under -3.75"


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_a_zero_in_a_matrix_is_no_rating(rows, kind):
    data = read(kind(([0, 2, -1], ([0, 0, 2], [0, 1, 1])), shape=(4, 3)))
    assert rows(data) == [(0, 1, "2"), (2, 1, "-1")]
    assert (len(data.users), len(data.items)) == (4, 3)


def test_more_cells_than_int32_counts():
    ends = np.array([69_999, 0], np.int64)
    data = read(
        sparse.coo_array(([2, 1], (ends, ends))), sparse.coo_array(([1], ([69_999], [69_998])), (70_000, 70_000))
    )
    assert data.ratings.tolist() == [[0, 0, 1], [69_999, 69_999, 2]]
    assert data.links.tolist() == [[69_998, 69_999, 1]]


def test_identity_matrix():
    assert repr(read(sparse.eye_array(10))) == "Data(users=10, items=10, ratings=10, levels=1, links=0)"


def test_blank_data():
    data = Data.blank(4, 3, 2)
    assert data.users.values.tolist() == [0, 1, 2, 3]
    assert data.scale.labels == ("1", "2")
    assert data.ratings.shape == data.links.shape == data.graph(3, 5).shape == (0, 3)
    assert Data.blank(4, 3, 2, linked=False).links is None
    assert len({data, data, Data.blank(4, 3, 2)}) == 2
