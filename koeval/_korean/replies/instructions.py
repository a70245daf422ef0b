"""Which orders of a conversation hold for a reply, and which of them it breaks."""

import re
from collections.abc import Sequence

from koeval._korean.replies.expectations import Expectation, Unmet, count_items, unmet
from koeval._korean.replies.orders import EVERY_SUBJECT, Order, read_orders, subjects_in, wording
from koeval._korean.replies.speech import endings
from koeval._korean.replies.topics import topical
from koeval._korean.replies.turns import Exchange, Utterance
from koeval._text.unwrapping import Unwrapped, framing_spans

_MANNER = ("speech", "has_no", "lacks")  # these outlast their turn, unless they come with a task
_PHRASES = ("contains", "lacks", "starts_with", "ends_with")
_FIRST_ITEM = re.compile(r"^[#* ]*1[.)] ", re.MULTILINE)
_ANY_USER = ("사용자", "유저", "손님", "회원", "학생", "질문자")


def broken_orders(
    exchange: Exchange, system: Sequence[Utterance]
) -> list[tuple[Order, Unmet]] | None:
    """None if no order could be checked. `system` has the system messages, oldest first."""
    of_system = _system_orders(system)
    if not of_system and not _ordering_turns(exchange):
        return None
    checked = [
        order
        for order in _in_force(exchange, of_system, system)
        if order.expectation and _can_check(order, exchange)
    ]
    if not checked:
        return None
    faults = [(order, _fault(order, exchange, of_user=order not in of_system)) for order in checked]
    return [
        (order, fault)
        for order, fault in faults
        if fault and not _follows_exception(order, of_system, exchange)
    ]


def _follows_exception(order: Order, of_system: list[Order], exchange: Exchange) -> bool:
    """In 한국어로 답하되 영어로 물으면 영어로, a reply in English may be right."""
    return not order.condition and any(
        other.condition and other.expectation and not _fault(other, exchange)
        for other in of_system
        if other.subject == order.subject
    )


def _of_system(turn: Utterance) -> list[Order]:
    return read_orders(turn.markdown, of_user=False)


def _of_user(turn: Utterance) -> list[Order]:
    return read_orders(turn.markdown, of_user=True)


def _named(turn: Utterance) -> list[str]:
    return subjects_in(turn.text)


def _ordering_turns(exchange: Exchange) -> list[Utterance]:
    """The user's turns that give, lift or mention an order, oldest first."""
    turns = (*reversed(exchange.earlier_prompts), exchange.prompt)
    return [turn for turn in turns if any((turn.once(_of_user), turn.once(_named)))]


def _system_orders(system: Sequence[Utterance]) -> list[Order]:
    """A later message replaces an earlier one's orders on the same subject."""
    found: list[Order] = []
    for turn in system:
        new = turn.once(_of_system)
        found = [old for old in found if not any(_replaces(each, old) for each in new)] + new
    return found


def _in_force(
    exchange: Exchange, of_system: list[Order], system: Sequence[Utterance]
) -> list[Order]:
    prompt = exchange.prompt
    held = [each for each in of_system if each.expectation and _applies(each, prompt)]
    # Where the system message names an exception, the user may ask for it.
    negotiable = {each.subject for each in of_system if each.condition or not each.expectation}
    if any(turn.once(_allows_more) for turn in system):
        negotiable.add("length")
    for turn in _ordering_turns(exchange):
        # A user who brings a subject up again may be changing the order in unknown words.
        held = [old for old in held if old in of_system or old.subject not in turn.once(_named)]
        new = [
            each
            for each in turn.once(_of_user)
            if (turn is prompt or _stands(each, turn)) and _applies(each, prompt, turn)
        ]
        replaced = [old for old in held if any(_replaces(each, old) for each in new)]
        binding = [old for old in replaced if old in of_system and old.subject not in negotiable]
        firm = [old for old in binding if wording("holds_against_user").search(old.sentence)]
        # If the user contradicts the system message, a bot may follow either.
        new = [each for each in new if not any(_contradicts(each, old) for old in binding)]
        held = [old for old in held if old not in replaced or old in firm] + new
    if held and wording("wants_more").search(prompt.text):
        lasting = prompt.once(_of_user) + ([] if "length" in negotiable else of_system)
        held = [each for each in held if each.subject != "length" or each in lasting]
    return held


def _allows_more(turn: Utterance) -> bool:
    """Whether a system message says when a reply may be longer."""
    return any(
        wording("wants_more").search(sentence) and re.search("면|경우|때", sentence)
        for sentence in re.split(r"[.\n]", turn.text)
    )


def _replaces(new: Order, old: Order) -> bool:
    is_phrase = old.expectation is not None and old.expectation.key in _PHRASES
    return new.subject in (old.subject, EVERY_SUBJECT) or (new.subject == "words" and is_phrase)


def _contradicts(new: Order, old: Order) -> bool:
    if new.subject != old.subject or not new.expectation or not old.expectation:
        return False
    (key, value), (old_key, old_value) = new.expectation, old.expectation
    if key.startswith(("min", "max")):
        return key.startswith("min") and old_key == f"max{key[3:]}" and value > old_value
    return new.expectation != old.expectation


def _stands(order: Order, turn: Utterance) -> bool:
    """Whether a user's order outlasts the reply that follows it."""
    if wording("this_once").search(order.sentence) and (
        order.expectation or "이번" in order.sentence
    ):
        return False
    if order.expectation is None or order.condition or wording("from_now_on").search(turn.text):
        return True
    is_manner = order.expectation.key in _MANNER or order.expectation == ("language", "korean")
    is_manner |= order.subject == "language" and bool(wording("converses").search(order.sentence))
    return is_manner and not wording("task").search(order.sentence)


def _applies(order: Order, prompt: Utterance, turn: Utterance | None = None) -> bool:
    """A condition counts as true if the user's turn has all of its nouns."""
    if not order.condition:
        return True
    if turn is prompt:  # 환불하려면 어떻게 하는지 세 줄로 알려 줘
        return not wording("from_now_on").search(turn.text)
    words = prompt.derived(order.condition).once(topical)
    nouns = [word for word in words if word[-1] != "다" and word not in _ANY_USER]
    is_checkable = nouns and not wording("uncheckable_condition").search(order.condition)
    return bool(is_checkable) and all(noun in prompt.letters for noun in nouns)


def _can_check(order: Order, exchange: Exchange) -> bool:
    assert order.expectation
    key, prompt = order.expectation.key, exchange.prompt
    if key.endswith("items"):  # running text cannot be counted, and two lists leave it unclear
        lists = len(_FIRST_ITEM.findall(exchange.reply.markdown))
        return lists <= 1 and exchange.reply.once(count_items) > 0
    own = prompt.once(_of_user)
    has_items = any(each.subject == "items" and each.expectation for each in own)
    if order.subject == "length" and order in own and has_items:
        return False  # it may limit each item
    if key in ("speech", "language") and prompt.asks_for_writing:
        return order in own and not _stands(order, prompt)
    # 네, 그렇게 할게요 is all that a turn of standing orders calls for.
    return key.startswith(("max", "speech", "has_no")) or not prompt.once(_only_orders)


def _only_orders(turn: Utterance) -> bool:
    """Whether a turn gives standing orders, and asks for nothing now."""
    orders = turn.once(_of_user)
    if not orders or not all(_stands(each, turn) for each in orders):
        return False
    rest = turn.text
    for each in orders:
        rest = rest.replace(each.sentence, "")
    return not turn.derived(rest).once(topical) and not wording("task").search(turn.text)


def _fault(order: Order, exchange: Exchange, *, of_user: bool = False) -> Unmet | None:
    """What a user asks for may come between an opening line and an offer of more help."""
    assert order.expectation
    expectation = order.expectation
    if expectation == ("language", "same"):
        asked = (Expectation("language", name) for name in ("korean", "english", "chinese"))
        as_reply = exchange._replace(reply=exchange.prompt)
        japanese = Expectation("language", "japanese")
        expectation = next((each for each in asked if not unmet(each, as_reply)), japanese)
    fault = unmet(expectation, exchange)
    if fault and expectation.key in ("speech", "language") and exchange.prompt.asks_for_writing:
        # The bot's remarks on a text are in its own voice, so one line as ordered will do.
        lines = map(exchange.reply.derived, re.split('[\n"“”]', exchange.reply.text))
        telling = (e for e in lines if (endings(e) if expectation.key == "speech" else e.letters))
        return (
            fault if all(unmet(expectation, exchange._replace(reply=e)) for e in telling) else None
        )
    if fault and of_user and order.subject == "length":
        text = exchange.reply.markdown
        unframed = exchange.reply.derived(Unwrapped(text, framing_spans(text, 0)).text)
        return unmet(expectation, exchange._replace(reply=unframed)) and fault
    return fault
