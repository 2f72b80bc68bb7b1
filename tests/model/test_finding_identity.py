import random

from evalgate.model.contents import folder_input
from evalgate.model.finding_identity import InputText, finding_id
from evalgate.model.findings import Finding


def identity(value, label="r", case="c", **place):
    return finding_id(case, label, InputText(value).pointed_at(Finding(**place)))


def test_an_identity_is_the_case_label_text_and_occurrence():
    one = identity("a\nb\na", line=1)
    assert one == identity("x\r\n  a \ra", line=2)
    others = [
        identity("a\nb\na", line=3),
        identity("b", line=1),
        identity("a", "s", line=1),
        identity("a", case="d", line=1),
    ]
    assert len({one, *others}) == 5


def test_part_of_a_word_does_not_renumber_a_whole_word():
    assert identity("Al", start=0, end=2) == identity("Also Al", start=5, end=7) != identity("Also Al", start=0, end=2)


def test_without_a_position_inside_it_the_whole_input_counts():
    assert identity("a", line=9) == identity("a", start=0, end=5) == identity("a") != identity("a\n")
    assert identity({"a": 1, "b": 2}) == identity({"b": 2, "a": 1})


def test_a_mark_finds_its_own_place():
    draw = random.Random(1)
    for _ in range(300):
        text = "".join(draw.choices("aé \n", k=30))
        start = draw.randrange(26)
        for place in (
            Finding(start=start, end=start + draw.randint(1, 4)),
            Finding(line=draw.randint(1, text.count("\n") + 1)),
        ):
            mark = InputText(text).pointed_at(place).mark()
            assert InputText(text).find([mark]) == {mark: place}


def test_a_line_in_a_folder_belongs_to_its_file():
    mark = InputText(folder_input({"a": b"x", "b": b"x"})).pointed_at(Finding(line=1, file="b")).mark()
    assert InputText(folder_input({"a": b"x", "b": b"\nx"})).find([mark]) == {mark: Finding(line=2, file="b")}
    assert InputText(folder_input({"a": b"x", "b": b"y"})).find([mark]) == {}
