/** A shop's sales as Excel saves them in Russia, and what a model would run on them. */
import iconv from 'iconv-lite';

const ROWS = [
  'Продажи за февраль;;',
  ';;',
  'Город;Дата;Сумма',
  'Москва;01.02.2026;1\u00a0200,50',
  ' Казань ;02.02.2026;300',
  '"Москва";03.02.2026;99,50',
  ';;',
  'Сочи;04.02.2026;2\u00a0000,25',
  'Итого;;3\u00a0600,25',
];
export const SALES = iconv.encode(`${ROWS.join('\r\n')}\r\n`, 'windows-1251');

export const reportOn = (path: string, encoding: string) => `python3 - <<'END'
import matplotlib.pyplot as plot, pandas
sales = pandas.read_csv("${path}", encoding="${encoding}", sep=";", skiprows=2, decimal=",", thousands="\\u00a0", engine="python")
totals = sales.dropna().groupby(sales["Город"].str.strip())["Сумма"].sum()
totals.plot.bar(rot=0, title="Продажи · Sales · 販売").figure.savefig("chart.png")
rows = "".join(f"| {city} | {total:.2f} |\\n" for city, total in totals.items())
open("report.md", "w").write(f"# Отчёт 報告\\n\\n| Город | Сумма |\\n|---|--:|\\n{rows}\\nВсего: {totals.sum():.2f}\\n\\n![](chart.png)")
END
pandoc report.md -o report.pdf --pdf-engine=typst`;
