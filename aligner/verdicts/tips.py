"""One sentence on how to get from the sound that was made to the one that was expected."""

from collections.abc import Iterator

from aligner.phonetics import PLACES, Articulation, articulations

_MOST_STEPS = 2

# What to do when only the expected vowel has a mark, and when only the heard one has it. The weightiest come first.
_VOWEL_MARKS = {
    "nasalised": ("let the air flow through your nose as well", "keep the air out of your nose"),
    "rounded": ("round your lips", "do not round your lips"),
    "rhotic": ("curl your tongue back a little", "keep the tip of your tongue down"),
    "fronting": ("end by gliding your tongue up and forward", "hold the vowel steady, with no glide at its end"),
    "backing": ("end by closing and rounding your lips", "hold the vowel steady, with no glide at its end"),
}
_LENGTH_MARKS = {
    "long": ("hold it longer", "keep it short"),
    "lax": ("keep it short and relaxed", "tense your tongue"),
}
_PLACES = {
    "bilabial": "press both lips together",
    "labiodental": "touch your lower lip to your upper teeth",
    "dental": "put the tip of your tongue between your teeth",
    "alveolar": "bring the tip of your tongue to the ridge behind your upper teeth",
    "postalveolar": "draw your tongue back from your teeth, with your lips pushed out",
    "palatal": "raise the middle of your tongue to the roof of your mouth",
    "velar": "raise the back of your tongue",
    "uvular": "raise the very back of your tongue, as in a soft gargle",
    "glottal": "leave your mouth open, as when you breathe on a window",
}
_MANNERS = {
    "stop": "block the air fully before you let it go",
    "affricate": "block the air first, then let it hiss out",
    "fricative": "let the air flow out steadily",
    "nasal": "hum through your nose",
    "lateral": "let the air pass along the sides of your tongue",
}
# The place of a glide does not say how to make it.
_GLIDES = {
    "w": "round your lips tightly, without touching your teeth",
    "ɥ": "push your tongue forward and round your lips, then glide on quickly",
    "j": "raise the middle of your tongue, then glide on quickly",
    "ɹ": "curl your tongue back without letting it touch the roof of your mouth",
}


def steps(expected: str, heard: str | None) -> str:
    """What to do, as the rest of a sentence. `heard` is None when the phone was left out."""
    goal = articulations()[expected]
    made = articulations()[heard] if heard else None
    if made and made.is_vowel != goal.is_vowel:
        made = None
    if expected in _GLIDES:
        return _GLIDES[expected]
    found = _vowel_steps(goal, made) if goal.is_vowel else _consonant_steps(goal, made)
    return ", and ".join(list(dict.fromkeys(found))[:_MOST_STEPS])


def _marked(goal: Articulation, made: Articulation, marks: dict[str, tuple[str, str]]) -> Iterator[str]:
    yield from (gain for mark, (gain, _) in marks.items() if mark in goal.marks - made.marks)
    yield from (lose for mark, (_, lose) in marks.items() if mark in made.marks - goal.marks)


def _vowel_steps(goal: Articulation, made: Articulation | None) -> Iterator[str]:
    if made is None:
        yield "open your mouth and give the vowel a beat of its own"
        return
    yield from _marked(goal, made, _VOWEL_MARKS)
    moves = []
    if goal.place != made.place:
        move = "push your tongue further forward" if goal.place < made.place else "draw your tongue further back"
        moves.append((2 * abs(goal.place - made.place) - 1, move))
    if goal.height != made.height:
        move = "close your mouth a little more" if goal.height < made.height else "open your mouth a little more"
        moves.append((abs(goal.height - made.height), move))
    yield from (move for _, move in sorted(moves, reverse=True))
    yield from _marked(goal, made, _LENGTH_MARKS)
    if "rounded" in goal.marks & made.marks:
        yield "keep your lips rounded"


def _consonant_steps(goal: Articulation, made: Articulation | None) -> Iterator[str]:
    if made is None or goal.place != made.place:
        yield _PLACES[PLACES[goal.place]]
    if made is None or goal.manner != made.manner:
        yield _MANNERS[goal.manner]
    if made and "voiced" in goal.marks ^ made.marks:
        yield "let your voice buzz all through it" if "voiced" in goal.marks else "use breath alone, with no voice"
