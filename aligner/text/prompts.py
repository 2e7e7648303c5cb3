import re
from num2words import num2words
from aligner.errors import InputError
from aligner.languages import target_language
from aligner.prompt import Prompt, Word
from aligner.text.alphabets import alphabet_named, read_phones
from aligner.text.dictionary import dictionary
from aligner.text.words import headword, sound_out

_ELIDED = {"l": "l", "d": "d", "j": "ʒ", "m": "m", "n": "n", "s": "s", "t": "t", "c": "s", "qu": "k", "jusqu": "ʒ y s k", "lorsqu": "l ɔ ʁ s k", "puisqu": "p ɥ i s k"}


def make_prompt(language, *, phones=None, text=None, alphabet="ipa", lexicon=None):
    target = target_language(language)
    alphabet = alphabet_named(alphabet, target)
    if phones:
        words = read_phones(phones, target, alphabet)
        return Prompt(target.code, words, alphabet, len(words) > 1)
    out = []
    text = re.sub(r"\d+", lambda m: f" {num2words(int(m[0]), lang=target.code)} ", text or "")
    found = list(re.finditer(r"[^\W_]+(?:['’][^\W_]+)*", text))
    for m, following in zip(found, [*found[1:], None]):
        w, d, head = headword(m[0]).lower(), dictionary(target.code), ()
        if target.code == "fr" and "'" in w and w.split("'")[0] in _ELIDED:
            head, w = tuple(_ELIDED[w.split("'")[0]].split()), w.split("'", 1)[1]
        known = tuple(dict.fromkeys(d[w] + d[w.capitalize()]))
        forms = [head + form for form in known or (sound_out(w, target.code),)]
        if target.code == "fr" and following and headword(following[0]).lower()[0] in "aeiouyhàâéèêîô":
            link = {"s": "z", "x": "z", "z": "z", "t": "t", "d": "t", "n": "n"}.get(w[-1])
            if link and w != "et" and forms[0][-1:] != (link,):
                forms.append((*forms[0], link))
        if forms[0]:
            out.append(Word(forms[0], m[0], tuple(forms[1:]), None, m.span(), not known))
    if not out:
        raise InputError("empty_prompt", "The text holds no words.")
    return Prompt(target.code, tuple(out), alphabet)


def warm(): ...
