"""A question as the site stores it: "12:3:1" is item 12 on the first version of criterion 3."""


def encode(item: int, criterion: int, version: int) -> str:
    return f"{item}:{criterion}:{version}"


def decode(key: str) -> tuple[int, int, int]:
    item, criterion, version = map(int, key.split(":"))
    return item, criterion, version
