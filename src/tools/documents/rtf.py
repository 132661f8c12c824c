"""Pandoc takes every escaped byte of an RTF file for Western. WordPad writes other scripts that way too."""

import re

CODE_PAGES = {128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258, 177: 1255, 178: 1256}
CODE_PAGES |= {186: 1257, 204: 1251, 222: 874, 238: 1250}

# A Unicode escape is followed by a stand-in for old programs, which stays as it is.
TOKEN = re.compile(r"\\u-?\d+ ?\\'\w\w|\\[\\{}]|[{}]|\\f(?P<font>\d+)|(?P<bytes>(?:\\'[\da-fA-F]{2})+)")


def in_unicode(document):
    text = document.decode("latin-1")
    usual = int((re.findall(r"\\ansicpg(\d+)", text) or [1252])[0])
    fonts = {font: CODE_PAGES.get(int(script), usual) for font, script in re.findall(r"\\f(\d+)[^;{}]*?\\fcharset(\d+)", text)}
    # The code page of each group that is open.
    pages = [fonts.get((re.findall(r"\\deff(\d+)", text) or [""])[0], usual)]

    def rewrite(token):
        if token[0] == "{":
            pages.append(pages[-1])
        elif token[0] == "}" and len(pages) > 1:
            pages.pop()
        elif token["font"]:
            pages[-1] = fonts.get(token["font"], usual)
        elif token["bytes"] and pages[-1] != 1252:
            letters = bytes.fromhex(token["bytes"].replace("\\'", "")).decode(f"cp{pages[-1]}", errors="replace")
            return "{\\uc0" + "".join(f"\\u{ord(letter)}" for letter in letters) + "}"
        return token[0]

    # WordPad's lists have their numbers in groups that Pandoc skips.
    return TOKEN.sub(rewrite, text).replace("{\\pntext", "{").encode("latin-1")
