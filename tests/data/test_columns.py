import pandas as pd
import pytest

from oggbn.data import Ids, read, read_titles, read_users
from oggbn.errors import InputError


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("userId,movieId,rating,timestamp\n1,10,4,964982703\n2,11,5,964982704\n", None),
        ("TIMESTAMP,Rating,Movie ID,USER_ID\n964982703,4,10,1\n964982704,5,11,2\n", None),
        ("1::10::4::964982703\n2::11::5::964982704\n", None),
        ("1,10,2024-01-05,4\n2,11,2024-01-06,5\n", None),
        ("1,10,7,4\n2,11,8,5\n", (1, 2, 4)),
        ("1,10,7,4\n2,11,8,5\n", ["1", "2", "4"]),
        ("note,qui,quoi\n4,1,10\n5,2,11\n", ["Qui", "quoi", "note"]),
        ("note,qui,quoi\n4,1,10\n5,2,11\n", [2, 3, 1]),
        ("Export\nnote,qui,quoi\n4,1,10\n5,2,11\n", "qui,quoi,note"),
    ],
)
def test_columns_are_found(write, rows, text, columns):
    assert rows(read(write(text), columns=columns)) == [(1, 10, "4"), (2, 11, "5")]


@pytest.mark.parametrize(
    "text",
    [
        "user,item\n1,10\n2,11\n",
        "1,10\n2,11\n",
        "user,item,timestamp\n1,10,964982703\n2,11,964982704\n",
        "1,10,964982703\n2,11,964982704\n",
        "user,item,when\n1,10,20240105\n2,11,20240106\n",
    ],
)
def test_without_a_rating_feedback_is_binary(write, rows, text):
    data = read(write(text))
    assert rows(data) == [(1, 10, "1"), (2, 11, "1")]
    assert "no rating column" in data.notes[-1]


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("a,b,c\n1,10,4\n", None, "is known as the user. Give columns"),
        ("user,item,mark\n1,10,4\n", None, "whether column 'mark' is the rating"),
        ("1,10,7,4\n2,11,8,5\n", None, "whether column 3 is the rating"),
        ("user,item,rating,Rating\n1,10,4,5\n", None, "several columns"),
        ("ann,up\nbob,jaws\n", None, "could be a header or data"),
        ("user,item\n1,10\n", ["user", "film"], "no column 'film'; its columns are 'user', 'item'"),
        ("1,10\n", [0, 1], "no column 0"),
        ("1,10\n", [1, 1], "one column twice"),
        ("1,10\n", [1], "columns has 1 name"),
    ],
)
def test_unclear_columns_are_errors(write, text, columns, message):
    with pytest.raises(InputError, match=message):
        read(write(text), columns=columns)


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("ann,up,4\nbob,jaws,5\n", None),
        ("ann,10,4\n2,11,5\n", None),
        ("ann,up\nann,jaws\n", None),
        ("user1,item1\nuser2,item2\n", None),
        ("ann,up\nbob,jaws\n", [1, 2]),
    ],
)
def test_a_first_row_of_text_ids_is_kept(write, text, columns):
    assert len(read(write(text), columns=columns).ratings) == 2


def test_frames_by_position_and_by_index(rows):
    frame = pd.DataFrame({"user": [1, 2], "item": [10, 11], "rating": [4, 5]})
    for other in pd.DataFrame(frame.to_numpy()), frame.set_index(["user", "item"]), frame.set_axis([7, 7]):
        assert rows(read(other)) == [(1, 10, "4"), (2, 11, "5")]


@pytest.mark.parametrize(
    ("text", "users"),
    [
        ("item,userId\n1,9\n2,3\n3,9\n", [9, 3]),
        ("9\n\n3\n9\n", [9, 3]),
        ("User ID\n9\n3\n", [9, 3]),
        ("user\nMary Ann\n007\n", ["Mary Ann", "007"]),
        ("bob\nann\nmember\n", ["bob", "ann", "member"]),
        ("7", [7]),
    ],
)
def test_users_keep_their_order(write, text, users):
    assert read_users(write(text)).tolist() == users


@pytest.mark.parametrize("text", ["item,rating\n1,2\n", "1,2\n", "Mary Ann\nBob Ray\n", "Mailing\nuser\n1\n"])
def test_users_need_a_clear_column(write, text):
    with pytest.raises(InputError, match="Start the table with the header 'user'"):
        read_users(write(text))


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        ('movieId,title,genres\n2,"Bad, The",A|B|C\n1,<script>,A|B|C\n9,Other,C\n', ("<script>", "Bad, The", "3")),
        ('id\tname\n1\t"Odd Al" Smith\n2\tSix 5\'9"\n3\t=SUM(A1)\n', ('"Odd Al" Smith', "Six 5'9\"", "=SUM(A1)")),
        ('id\tname\n1\t"Open\n2\tNA\n3\t12"\n', ('"Open', "NA", '12"')),
        ("1::Up (2009)::A|B|C|D\n2::Bad, The::A\n3::::B|C\n", ("Up (2009)", "Bad, The", "3")),
    ],
)
def test_titles_stay_as_written(write, text, titles):
    assert read_titles(write(text), Ids([1, 2, 3])) == titles


def test_titles_follow_the_items():
    ratings = pd.DataFrame({"user": [1, 1, 1], "item": [30, 20, 10], "rating": 1})
    items = pd.DataFrame({"what": ["Thirty", None, "Ten"], "key": ["30", "20", "10"]})
    data = read(ratings, items=items, item_columns=["key", "what"])
    assert data.titles == ("Ten", "20", "Thirty")
    assert "1 item without" in data.notes[0]
    with pytest.raises(InputError, match="share none with the rated items"):
        read(ratings, items=items.dropna(), item_columns=["what", "key"])
    with pytest.raises(InputError, match="item_columns was given without items"):
        read(ratings, item_columns=["key", "what"])
