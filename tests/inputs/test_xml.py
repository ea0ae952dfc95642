import io

import pytest

from rubrika.errors import InputError
from rubrika.inputs.xml import xml_elements


def texts(markup):
    return [element.text for element in xml_elements(io.BytesIO(markup.encode()), "x.xml", ["a"])]


def test_elements_are_found_in_any_namespace_with_their_own_entities():
    assert texts('<!DOCTYPE r [<!ENTITY e "é">]><r xmlns="u:x"><a>&e;</a><!-- c --><b/><a>2</a></r>') == [
        "é",
        "2",
    ]


def test_an_entity_is_never_read_from_another_file(tmp_path):
    (tmp_path / "other.txt").write_text("private")
    with pytest.raises(InputError, match="broken XML") as error:
        texts(f'<!DOCTYPE r [<!ENTITY e SYSTEM "{(tmp_path / "other.txt").as_uri()}">]><r><a>&e;</a></r>')
    assert "private" not in str(error.value)


def test_entities_do_not_expand_without_bound():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(8))
    with pytest.raises(InputError, match=r"x\.xml, line 1: broken XML"):
        texts(f'<!DOCTYPE r [<!ENTITY e0 "text">{entities}]><r><a>&e8;</a></r>')


def test_nesting_is_limited():
    with pytest.raises(InputError, match="limit of 200 levels"):
        texts("<b>" * 300 + "</b>" * 300)


def test_broken_xml_names_its_line():
    with pytest.raises(InputError, match=r"x\.xml, line 3: broken XML"):
        texts("<r>\n<a>\n</r>")
