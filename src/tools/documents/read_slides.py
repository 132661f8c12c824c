"""read_slides FILE: a presentation's slides in their order, with tables, the figures of charts, and speaker's notes."""

from pptx import Presentation
from reader import refuse_office_2003, run, table_row


def name_of(element):
    return str(element.tag).rpartition("}")[2]


def text_of(run):
    if name_of(run) == "br":
        return "\n"
    text = "".join(piece.text or "" for piece in run.iter("{*}t"))
    look = run.find("{*}rPr")
    if look is None or not text.strip():
        return text
    if look.get("strike", "noStrike") != "noStrike":
        return f"~~{text}~~"
    return f"^{text}^" if int(look.get("baseline", "0").rstrip("%")) > 0 else text


def figures_of(chart):
    """From the copy of its cells that a chart of any kind keeps."""
    title = " ".join(piece.text or "" for piece in chart.iterfind("{*}chart/{*}title//{*}t"))
    yield f"[Chart{': ' + title if title else ''}. Any dates are days since 1899-12-30.]"
    for series in chart.iter("{*}ser"):
        name = "".join(value.text or "" for value in series.iterfind("{*}tx//{*}v"))
        for axis in series:
            if name_of(axis) in ("cat", "xVal", "val", "yVal"):
                points = {int(point.get("idx")): point.findtext("{*}v") for point in axis.iter("{*}pt")}
                cells = [points.get(index, "") for index in range(max(points, default=-1) + 1)]
                yield table_row([name if name_of(axis) in ("val", "yVal") else "", *cells])


def lines_of(element, slide):
    match name_of(element):
        case "p":
            yield "".join(map(text_of, element)).strip()
        case "tr":
            yield table_row(" ".join(lines_of(cell, slide)) for cell in element.iterfind("{*}tc"))
        case "chart":
            (link,) = element.attrib.values()
            yield from figures_of(slide.part.related_part(link)._element)
        case "pic":
            yield "[A picture is left out.]"
        case "relIds" | "oleObj":
            yield "[A diagram or an embedded file is left out.]"
        case "Fallback":
            # The same content again, for older programs.
            pass
        case _:
            for child in element:
                yield from lines_of(child, slide)


def read(path):
    refuse_office_2003(path)
    with open(path, "rb") as file:
        slides = Presentation(file).slides
    for number, slide in enumerate(slides, 1):
        yield f"## Slide {number}{' (hidden)' if slide.element.get('show') in ('0', 'false') else ''}"
        yield "\n".join(filter(None, lines_of(slide.element, slide))) or "[No text.]"
        notes = slide.has_notes_slide and slide.notes_slide.notes_text_frame
        if notes and notes.text.strip():
            yield f"Notes:\n{notes.text.strip()}"


run("a PowerPoint presentation", read)
