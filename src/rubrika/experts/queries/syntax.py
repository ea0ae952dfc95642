"""Reading and writing the query language. docs/guide/queries.md describes it."""

import re
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args

from rubrika.errors import RecipeError
from rubrika.experts.queries.tree import Operation, Query, Rule, Words

DEEPEST = 40
"""How deep brackets may be nested."""
LONGEST = 10_000_000
"""How many characters the rules may have in all."""

_SHOWN = 50
_QUOTES = '"“”„«»'
_ORDER = r"(?:((?i:force|forbid))[ \t]+)?"
_QUOTED_RUBRIC = rf'[{_QUOTES}]((?:[^"\n]|""){{1,500}}?)[{_QUOTES}][ \t]*:'
# An id may hold colons itself, as in a URI, so the first colon that a space follows is preferred.
_BARE_RUBRIC = rf"([^\s#{_QUOTES}](?:(?![ \t]#)[^{_QUOTES}\n]){{0,500}}?)"
_HEAD = rf"^[^\S\n]*{_ORDER}(?:{_QUOTED_RUBRIC}|{_BARE_RUBRIC}:(?!\S)|{_BARE_RUBRIC}(?<!:):(?![:\/]))"
_LETTER = rf"[^\s(){_QUOTES}<>=!~^:;,#*?|&\[\]{{}}]"

_GRAMMAR = rf"""
start: rule*
rule: HEAD any
?any: all (_OR all)*
?all: negation (_AND negation | without)*
without: _NOT near
?negation: near | _NOT near -> without
?near: graded (NEAR graded)*
?graded: atom | atom RELATION WORD -> compared | atom FUZZY WORD -> fuzzy | atom WEIGHT WORD -> weighted
?atom: WORD -> words | PHRASE -> words | _OPEN any _CLOSE

HEAD.3: /{_HEAD}/m
_OR.2: /OR(?!{_LETTER})/
_AND.2: /AND(?!{_LETTER})/
_NOT.2: /NOT(?!{_LETTER})/
NEAR.2: /NEAR(\/{_LETTER}*)?(?!{_LETTER})/
RELATION: /[<>!]=|[<>=]/
FUZZY: "~"
WEIGHT: "^"
_OPEN: "("
_CLOSE: ")"
PHRASE: /[{_QUOTES}][^{_QUOTES}\n]*[{_QUOTES}]/
WORD: /{_LETTER}+((?<=[0-9]),(?=[0-9]){_LETTER}+)*/
%ignore /[^\S\n]+/
%ignore /\n/
%ignore /#[^\n]*/
"""
_HINTS = {
    **dict.fromkeys(_QUOTES, "this quotation mark has no partner on its line. Close the phrase."),
    **dict.fromkeys(
        "*?", "there are no wildcards. A word matches all its inflected forms; join others by OR."
    ),
    **dict.fromkeys("|,;", "write OR, or AND, between words."),
    "&": "write AND.",
    "!": "write NOT.",
    ":": "a colon follows the rubric, at the start of a line. Give each rule its own line.",
}


class QueryError(RecipeError):
    """Rules cannot be read. The message shows the line, and points at the place."""

    def __init__(self, message: str, line: int = 0, column: int = 0) -> None:
        super().__init__(message)
        self.line, self.column = line, column


def error_at(source: str, place: int, cause: str) -> QueryError:
    """`place` counts the characters of `source`."""
    start = source.rfind("\n", 0, place) + 1
    line, column = source.count("\n", 0, start) + 1, place - start + 1
    before = source[max(start, place - _SHOWN) : place]
    excerpt = re.sub(r"\s", " ", before + source[place : place + _SHOWN].partition("\n")[0]).rstrip()
    pointer = " " * len(before) + "^"
    return QueryError(f"Rules, line {line}, column {column}: {cause}\n  {excerpt}\n  {pointer}", line, column)


def parse_rules(source: str) -> list[Rule]:
    """Parse rules whose lines end in a line feed."""
    if len(source) > LONGEST:
        raise QueryError(
            f"The rules have {len(source):,} characters, and {LONGEST:,} is the limit. Keep fewer."
        )
    reader, tokens = _parser().parse_interactive(), _Tokens()
    try:
        for token in _parser().lex(source):
            tokens.check(token)
            reader.feed_token(token)
            tokens.add(token)
        tokens.check_closed()
        rules = reader.feed_eof()
    except _FaultError as fault:
        raise error_at(source, *fault.args) from None
    except UnexpectedCharacters as error:
        cause = _HINTS.get(error.char, f"{error.char!r} has no meaning here. Remove it, or quote the phrase.")
        raise error_at(source, error.pos_in_stream or 0, cause) from None
    except UnexpectedToken as error:
        raise error_at(source, *tokens.diagnose(error.token, error.expected)) from None
    return [rule._replace(text="".join(parts)) for rule, parts in zip(rules, tokens.rules, strict=True)]


def write_head(rubric: str, order: str = "") -> str:
    """Return the start of a rule, quoting the rubric where it could be misread."""
    rubric = " ".join(rubric.split())
    if not re.fullmatch(r"[\w.-]+", rubric) or rubric.lower() in ("force", "forbid"):
        rubric = '"' + rubric.replace('"', '""') + '"'
    return f"{order} {rubric}:".lstrip()


def write_words(text: str) -> str:
    """Return a word or a phrase as a query."""
    text = " ".join(re.sub(f"[{_QUOTES}]", " ", text).split())
    return text if text.isalnum() and text not in ("AND", "OR", "NOT", "NEAR") else f'"{text}"'


class _FaultError(Exception):
    """A place and a cause."""


class _Tokens:
    """Follows the parser, to keep each rule's wording and to say what is wrong in the writer's terms."""

    def __init__(self) -> None:
        self.rules: list[list[str]] = []
        self._brackets: list[int] = []
        self._last: Any = None

    def check(self, token: Token) -> None:
        if token.type == "HEAD":
            self.check_closed()
        elif token.type == "_OPEN" and len(self._brackets) == DEEPEST:
            raise _FaultError(token.start_pos, f"brackets nest more than {DEEPEST} deep. Split the rule.")
        elif token.type == "_CLOSE" and not self._brackets:
            raise _FaultError(token.start_pos, "this bracket was never opened. Remove it.")

    def check_closed(self) -> None:
        if self._brackets:
            raise _FaultError(self._brackets[-1], "this bracket is never closed. Add a closing one.")

    def add(self, token: Any) -> None:
        if token.type == "HEAD":
            self.rules.append([token.strip()])
        else:
            self.rules[-1].append(" " * (token.start_pos > self._last.end_pos) + token)
        if token.type == "_OPEN":
            self._brackets.append(token.start_pos)
        elif token.type == "_CLOSE":
            self._brackets.pop()
        self._last = token

    def diagnose(self, token: Any, expected: set[str]) -> tuple[int, str]:
        place = self._last.end_pos if token.type in ("$END", "HEAD") else token.start_pos
        if self._last is None:
            return place, "a rule starts with its rubric and a colon, as in `wheat: wheat OR durum`."
        if expected == {"WORD"}:
            return place, "a number is missing here."
        if "WORD" in expected:
            return place, "a word, a phrase or a bracket is missing here."
        if token.type in ("RELATION", "FUZZY", "WEIGHT"):
            return place, "only one of a count, ~ and ^ may follow. Put brackets round the first."
        if token.upper().partition("/")[0] in ("AND", "OR", "NOT", "NEAR"):
            return place, f"operators are written in capitals: {token.upper()}."
        if self._last.end_line != token.line and not self._brackets:
            return place, "start a new rule with its rubric and a colon, or go on with AND or OR."
        return place, "an operator is missing. Write AND or OR here, or put a phrase in quotation marks."


def _check_countable(query: Query, operator: Token, *, near_allowed: bool) -> None:
    if isinstance(query, Words):
        return
    if query.operator != "OR" and not (near_allowed and query.operator == "NEAR"):
        also = ", and to NEAR" if near_allowed else ""
        cause = f"{operator} applies to words, phrases and OR between them{also}, not to {query.operator}."
        raise _FaultError(operator.start_pos, cause + " Move the brackets.")
    for operand in query.operands:
        _check_countable(operand, operator, near_allowed=False)


def _number(token: Token) -> float:
    if not re.fullmatch(r"[0-9]+([.,][0-9]+)?|\.[0-9]+", token):
        raise _FaultError(token.start_pos, "a number is missing here.")
    if (number := float(token.replace(",", "."))) > 1e6:
        raise _FaultError(token.start_pos, "a number may be 1000000 at most.")
    return number


def _whole(token: Token) -> float:
    number = _number(token)
    if not token.isdigit():
        raise _FaultError(token.start_pos, "a count is a whole number, written in digits alone.")
    return number


@v_args(inline=True)
class _Builder(Transformer):
    def start(self, *rules: Rule) -> tuple[Rule, ...]:
        return rules

    def rule(self, head: Token, query: Query) -> Rule:
        match: Any = re.fullmatch(_HEAD, head)
        order, quoted, *bare = match.groups()
        rubric = quoted.replace('""', '"') if quoted else (bare[0] or bare[1]).strip()
        return Rule(
            rubric, (order or "").lower(), query, (head.start_pos or 0) + match.start(match.lastindex)
        )

    def words(self, token: Token) -> Query:
        return Words(token.strip(_QUOTES), token.start_pos or 0)

    def any(self, *operands: Query) -> Query:
        return Operation("OR", operands)

    def all(self, *operands: Query) -> Query:
        return Operation("AND", operands)

    def without(self, operand: Query) -> Query:
        return Operation("NOT", (operand,))

    def near(self, *parts: Any) -> Query:
        operands, operators = parts[::2], parts[1::2]
        for operator in operators:
            if not re.fullmatch("NEAR/0*[1-9][0-9]{0,5}", operator):
                raise _FaultError(operator.start_pos, "NEAR needs a distance from 1 to 999999, as in NEAR/5.")
            if operator != operators[0]:
                raise _FaultError(
                    operator.start_pos, f"a chain has one distance. Write {operators[0]} again."
                )
        for operand in operands:
            _check_countable(operand, operators[0], near_allowed=False)
        return Operation("NEAR", operands, int(operators[0][5:]))

    def compared(self, operand: Query, relation: Token, count: Token) -> Query:
        _check_countable(operand, relation, near_allowed=True)
        return Operation(str(relation), (operand,), _whole(count))

    def fuzzy(self, operand: Query, sign: Token, count: Token) -> Query:
        _check_countable(operand, sign, near_allowed=True)
        if not _whole(count):
            raise _FaultError(count.start_pos, "~ takes the count at which the degree is full: 1 or more.")
        return Operation("~", (operand,), _whole(count))

    def weighted(self, operand: Query, sign: Token, weight: Token) -> Query:
        if _number(weight) > 1:
            raise _FaultError(weight.start_pos, "a weight is from 0 to 1.")
        return Operation("^", (operand,), _number(weight))


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic", transformer=_Builder())
