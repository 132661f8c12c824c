"""read_slides FILE: a presentation's slides in their order, with tables, the figures of charts, and speaker's notes."""

from pptx import Presentation
from pptx.shapes.group import GroupShape
from pptx.shapes.picture import Picture
from reader import refuse_office_2003, run, table_row


def figures_of(chart):
    yield f"[Chart{': ' + chart.chart_title.text_frame.text if chart.has_title else ''}]"
    for plot in chart.plots:
        yield table_row(["", *map(str, plot.categories)])
        for series in plot.series:
            yield table_row([series.name or "", *("" if value is None else f"{value:.15g}" for value in series.values)])


def lines_of(shapes):
    for shape in shapes:
        if isinstance(shape, GroupShape):
            yield from lines_of(shape.shapes)
        elif isinstance(shape, Picture):
            yield "[A picture is left out.]"
        elif shape.has_text_frame:
            yield shape.text_frame.text.replace("\v", "\n").strip()
        elif getattr(shape, "has_table", False):
            yield from (table_row(cell.text for cell in row.cells) for row in shape.table.rows)
        elif getattr(shape, "has_chart", False):
            yield from figures_of(shape.chart)
        elif hasattr(shape, "has_table"):
            yield "[A diagram or an embedded file is left out.]"


def read(path):
    refuse_office_2003(path)
    with open(path, "rb") as file:
        slides = Presentation(file).slides
    for number, slide in enumerate(slides, 1):
        yield f"## Slide {number}{' (hidden)' if slide.element.get('show') in ('0', 'false') else ''}"
        yield "\n".join(filter(None, lines_of(slide.shapes))) or "[No text.]"
        notes = slide.has_notes_slide and slide.notes_slide.notes_text_frame
        if notes and notes.text.strip():
            yield f"Notes:\n{notes.text.strip()}"


run("a PowerPoint presentation", read)
