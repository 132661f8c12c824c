# The kit for reading documents, working with data and writing reports.
channels:
  - conda-forge
dependencies:
  - pandoc=3.12.1
  # Later builds do not find poppler-data, and so leave out Chinese, Japanese and Korean in fonts that are not embedded.
  - poppler=24.12.0
  - poppler-data=0.4.12
  - tesseract=5.5
  - libarchive
  - typst=0.15.1
  - font-ttf-noto-cjk=2.004
  - harfbuzz
  # The toolchain's minor version, so that what commands installed with pip works with both.
  - python=3.11
  - pip
  - python-calamine=0.6.1
  - pandas=3.0.6
  - matplotlib-base=3.11
  - openpyxl=3.1.5
  # What pandas asks for to read XLS and ODS, and to write Markdown.
  - xlrd
  - odfpy
  - tabulate
  - python-docx=1.2.0
  - python-pptx=1.0.2
  - pypdf=6.14.2
  - pdfminer.six=20260107
