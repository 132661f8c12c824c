import { expect, test } from 'vitest';
import { parseHtml } from '../../tests/fakes/telegram/text.ts';
import { asMarkdown } from '../bots/kit/markdown/split.ts';
import { split } from '../bots/telegram/split.ts';
import { markdown } from '../cli/terminal/screen/lines.ts';
import { inert } from '../cli/terminal-text.ts';
import { plain } from './markdown.ts';

const html = (text) => split(text)[0].formatted;
const inTelegram = (text) => parseHtml(html(text)).text;
const inTerminal = (text) => inert(markdown()(text, 200).join('\n'));
const asSent = (text) => asMarkdown({ chars: 4000 })(text)[0].formatted;

const LITERAL = String.raw`
  shop/__init__.py and shop/__main__.py
  if __name__ == "__main__", __FILE__ or obj.__dict__
  snake_case_name, pages/_app.tsx and _drafts_/a_b
  a*b*c and 2*3*4 and (a+b)*(c+d)*e
  2 * 3 * 4
  x**2 + y**2
  *.py and *.ts, or *.js,*.jsx
  src/**/*.ts and lib/**/*.js
  **/*.py, tests/**
  test_*.py or *_test.go or log-*
  COUNT(*), SUM(a), COUNT(*)
  ^a.*b.*$ or ".*" or ".*"
  f(*args, **kwargs) and *p = (int*)q
  ~/x and ~/y, 5~10 or 20~30
  C:\Users\ann\.config\_old\*.txt
  C:\.cache and C:\Program Files (x86)\_old\#1
  \\host\share and ..\..\up
  \d+\.\d+
  List<T> and <T> and <!-- note -->
  [ERROR]: refused
  138****1234, 139****5678
  >= 18 years
  SELECT o.*, c.* FROM
  sed 's/\(a\)\(b\)/\2\1/'
  $5 and $10, $5-$10, 5$ or 6$, $5 (or 5$)
  Rated $$ or $$$
  $HOME/$USER/__init__.py, $a,$(b) and $PATH:$`
  .trim()
  .split(/\n +/);

test.each(LITERAL)('%s shows as it is written, also when we have escaped it', (text) => {
  for (const shown of [inTelegram, inTerminal]) expect([shown(text), shown(plain(text))]).toEqual([text, text]);
});

test.each(['[1] and [a=b] and [ -e x ]', String.raw`\(x\) and \[\alpha\]`])('escaped, %s is no formula', (text) => {
  expect([inTelegram(plain(text)), inTerminal(plain(text))]).toEqual([text, text]);
});

test.each([
  ['**a** *b* _c_ __d e__ ***f***', '<b>a</b> <i>b</i> <i>c</i> <b>d e</b> <i><b>f</b></i>'],
  ['(*a*), "*b.*" *c*. **d:** **A**pple', '(<i>a</i>), &quot;<i>b.</i>&quot; <i>c</i>. <b>d:</b> <b>A</b>pple'],
  ['**/help** **.env** **src/** **a**/**b**', '<b>/help</b> <b>.env</b> <b>src/</b> <b>a</b>/<b>b</b>'],
  ['**shop/__init__.py** **src/*.ts** *a*b*c d*', '<b>shop/__init__.py</b> <b>src/*.ts</b> <i>a*b*c d</i>'],
  ['**on-error**(a) and x**2 + y**2', '<b>on-error</b>(a) and x**2 + y**2'],
  ['这是**重点**内容', '这是<b>重点</b>内容'],
  ['my\\_file \\*a\\* \\[1\\]', 'my_file *a* [1]'],
  ['[a/__b__](https://c.d/__e__) https://c.d/__e__', '<a href="https://c.d/__e__">a/__b__</a> https://c.d/__e__'],
])('markup still works in %s', (text, formatted) => {
  expect(html(text)).toBe(formatted);
});

test.each([
  [String.raw`So $x = \frac{-b \pm \sqrt{b^2-4ac}}{2a}$.`, 'So x = (-b ± √(b²-4ac))/(2a).'],
  [String.raw`\(\alpha \le \beta_1 \times 10^{-3}\)`, 'α ≤ β₁ × 10⁻³'],
  ['Sum:\n$$\n\\sum_{i=1}^n i\n- 1\n$$\nDone', 'Sum:\n∑ᵢ₌₁ⁿ i - 1\nDone'],
  ['> \\[\n> a*b*c\n> \\]', 'a*b*c'],
  [String.raw`\[ E = mc^2 \] for $m$, $O(n)$ and $5`, 'E = mc² for m, O(n) and $5'],
  [String.raw`$2\frac{1}{2}$, $\frac{1}{2}mv^2$, $\sqrt{2}x$`, '2 1/2, 1/2 mv², √2 x'],
  [String.raw`$\sqrt{2gh}$, $\sigma\sqrt{2\pi}$, $\sqrt{12}$ at $30^\circ$`, '√(2gh), σ√(2π), √12 at 30°'],
  [String.raw`$$\begin{pmatrix}1&20\\30&4\end{pmatrix}$$`, '⎛ 1  │ 20 ⎞\n⎝ 30 │ 4  ⎠'],
  [String.raw`\(\unheard{a_1}\,b_2\)`, String.raw`\(\unheard{a_1}\,b_2\)`],
])('%s is readable', (text, shown) => {
  expect(inTelegram(text).replaceAll('\u00a0', ' ')).toBe(shown);
});

test.each([
  ['3. May: dentist\n17. May: flight', '3. May: dentist\n17. May: flight'],
  ['3. a\n2. b\n1. c', '3. a\n2. b\n1. c'],
  ['- handlers[name](args)', '• handlers[name](args)'],
  ['1. a\n1. b', '1. a\n2. b'],
  ['+ new\n+ newer', '+ new\n+ newer'],
  ['- > 5 GB\n- >= 18', '• > 5 GB\n• >= 18'],
])('the list %j keeps its numbers and signs', (text, shown) => {
  expect(inTelegram(text)).toBe(shown);
});

test('a messenger that renders Markdown itself gets the escapes, and its code as it was', () => {
  const code = '`a*b*c`\n\n    __init__ $x^2$\n\n- a\n  > ```\n  > __init__\n  > ```';
  expect(asSent(`a*b*c __init__ $x^2$ ${code}`)).toBe(String.raw`a\*b\*c \_\_init\_\_ x² ${code}`);
});
