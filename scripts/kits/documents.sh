# Run in the kit's folder, once its packages are there.
expose python python3 pip pip3 pandoc pdffonts pdfimages pdfinfo pdftoppm pdftotext tesseract bsdtar
# Only the kit has this name, so a reader that asks for it never gets the system's programs.
ln -s ../bin/python3 exposed/documents-python

# The languages that src/tools/documents/ocr.py names. The other hundred take 300 MB.
find share/tessdata -name '*.traineddata' | grep -Ev '/(osd|eng|deu|fra|spa|por|rus|ukr|ell|ara|heb|hin|tha|chi_sim|chi_tra|jpn|kor)\.' | xargs rm

# The ten variable fonts have the same characters. Matplotlib would draw any of them at its thinnest, so two weights are cut.
matplotlib=lib/python3.11/site-packages/matplotlib/mpl-data
for weight in 400 700; do
  bin/hb-subset fonts/NotoSansCJKsc-VF.ttf --unicodes='*' --variations=wght=$weight --output-file=fonts/NotoSansCJK-$weight.ttf
done
rm fonts/NotoSans*-VF.ttf
cp "$matplotlib"/fonts/ttf/DejaVuS*.ttf fonts
ln -s "$PWD"/fonts/NotoSansCJK-* "$matplotlib/fonts/ttf"
sed 's/^#font.family: .*/#font.family: DejaVu Sans, Noto Sans CJK SC/' "$matplotlib/matplotlibrc" >matplotlibrc
mv matplotlibrc "$matplotlib"
bin/fc-cache fonts

cat >exposed/typst <<'TYPST'
#!/bin/sh
kit=$(dirname "$(realpath "$0")")/..
TYPST_FONT_PATHS=$kit/fonts${TYPST_FONT_PATHS:+:$TYPST_FONT_PATHS} exec "$kit/bin/typst" "$@"
TYPST
chmod +x exposed/typst
