"""Who made each corpus behind the shipped models, and under what licence."""

_COMMON_VOICE = "Mozilla Common Voice's contributors, CC0"

CREDITS = {
    **dict.fromkeys(("cv6-sample", "cv-delta", "cv-zh-cn", "cv-scraps"), _COMMON_VOICE),
    "emodb": "Berlin Database of Emotional Speech, Burkhardt and others, 2005; CC0 in audEERING's edition",
    "librivox-fleursdumal": "LibriVox's readers, public domain",
    "mini-librispeech": "LibriSpeech, Panayotov and others, CC BY 4.0",
    "kerstin": "Rhasspy's voice data sets, CC0",
    "siwis-sample": "SIWIS, CC BY 4.0",
    "fleurs-sample": "Google FLEURS, CC BY 4.0",
    "fosd-sample": "FPT Open Speech, CC BY 4.0",
    "asterisk-core": "Asterisk (June Wallack), CC BY-SA",
    "artikulate": "KDE, CC BY-SA",
    "abecedarium": "Art4Apps, CC BY-SA",
    "kalulu": "Excello, CC BY-SA",
    "commons-words": "Wikimedia Commons' and Lingua Libre's speakers, CC0, CC BY 2.0 fr or CC BY-SA 3.0 and 4.0",
    "tuxpaint": "Tux Paint, GPL-2",
    "gcompris-words": "GCompris, GPL-3",
}
