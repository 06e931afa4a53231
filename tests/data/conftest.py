import pytest


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a file, exactly as given, and return its path."""

    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def rows():
    """The ratings of a `Data` as the user would write them."""

    def rows(data):
        users, items = data.users.values.tolist(), data.items.values.tolist()
        return [(users[user], items[item], data.scale.labels[level - 1]) for user, item, level in data.ratings]

    return rows
