import pandas as pd
import pytest
from scipy import sparse

from oggbn.data import read
from oggbn.errors import InputError

RATINGS = pd.DataFrame({"user": [1, 2, 3, 10], "item": 5, "rating": 4})


def friends(data):
    return data.users.values[data.links[:, :2]].tolist()


def test_each_pair_is_one_undirected_link():
    data = read(RATINGS, pd.DataFrame([[3, 1], [1, 2], [2, 1], [1, 2], [3, 3]]))
    assert data.links.tolist() == [[0, 1, 1], [0, 2, 1]]
    assert data.notes == (
        "Dropped 1 link from a user to themselves.",
        "Merged 1 repeated link.",
        "Kept 2 undirected links: 1 given both ways, 1 one way.",
    )


@pytest.mark.parametrize(
    "text",
    [
        "1 2\n3 10\n",
        "a,b\n1,2\n3,10\n",
        "user1,user2,weight\n1,2,1\n3,10,2\n2,3,0\n",
        "trustee,truster,since\n2,1,2019\n10,3,2020\n",
        "user,friend\n1,2.0\n3,10.0\n",
        "1,2,1,964982703\n3,10,0.5,964982703\n2,3,-1,964982703\n",
        "# Directed graph\n# Nodes: 4 Edges: 2\n# FromNodeId\tToNodeId\n1\t2\n3\t10\n",
    ],
)
def test_forms_of_link_files(write, text):
    assert friends(read(RATINGS, write(text))) == [[1, 2], [3, 10]]


def test_integer_ids_match_text_ids():
    assert friends(read(RATINGS, pd.DataFrame([["10", "2"]]))) == [[2, 10]]
    assert friends(read(RATINGS.astype(str), pd.DataFrame([[10, 2]]))) == [["2", "10"]]


def test_users_with_only_links_are_kept(rows):
    data = read(RATINGS, pd.DataFrame([["2", "02"], ["ann", "10"]]))
    assert friends(data) == [["02", "2"], ["10", "ann"]]
    assert [user for user, _, _ in rows(data)] == ["1", "10", "2", "3"]
    assert data.notes == ("Kept 2 users with links and no ratings.",)


def test_distrust_is_no_friendship():
    links = pd.DataFrame([[1, 2, 1], [2, 1, -1], [1, 3, 0], [2, 3, 0.1], [1, "foe", -1]])
    data = read(RATINGS, links)
    assert friends(data) == [[2, 3]]
    assert data.users.values.tolist() == [1, 2, 3, 10]


def test_links_in_a_matrix():
    links = sparse.csr_array([[0, 1, -1], [1, 1, 0], [0, 2, 0]])
    assert friends(read(sparse.eye_array(3), links)) == [[0, 1], [1, 2]]


@pytest.mark.parametrize("text", ["", "user,friend\n", "1,1\n2,2\n", "1,2,-1\n"])
def test_no_usable_links(write, text):
    data = read(RATINGS, write(text))
    assert data.links is None
    assert "the ratings stand alone" in data.notes[-1]


@pytest.mark.parametrize(
    ("links", "message"),
    [
        (pd.DataFrame([["u1", "u2"]]), "share none with the users"),
        (pd.DataFrame([[1, None]]), "infinite friend id"),
        (pd.DataFrame([[1, 2, None], [1, 3, 1]]), "infinite weight"),
        (pd.DataFrame({"user": [1], "friend": [2], "kind": [-1]}), "whether column 'kind' is the weight"),
        (pd.DataFrame({"user": [1], "friend": [2], "kind": ["blocked"]}), "whether column 'kind' is the weight"),
        (sparse.csr_array([[0, 1, 1]]), "must be square"),
    ],
)
def test_unusable_links_are_errors(links, message):
    with pytest.raises(InputError, match=message):
        read(RATINGS, links)
