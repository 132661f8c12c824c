import { lazy, memo, type ReactNode, Suspense } from 'react';
import { CopyButton } from '../kit/button.tsx';

const MAX_HIGHLIGHTED_CHARS = 50_000;

const Plain = ({ code }: { code: string; language: string }): ReactNode => code;

// Code without colours is still code, so a highlighter that cannot be fetched is no error.
const Highlighted = lazy(() => import('./highlighted.tsx').catch(() => ({ default: Plain })));

export const CodeBlock = memo(({ code, language }: { code: string; language?: string }) => (
  <figure className="panel">
    <figcaption className="panel-bar">
      <span className="grow truncate">{language || 'text'}</span>
      <CopyButton text={code} label="Copy the code" />
    </figcaption>
    {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
    <pre tabIndex={0}>
      <code>
        {language && code.length <= MAX_HIGHLIGHTED_CHARS ? (
          <Suspense fallback={code}>
            <Highlighted code={code} language={language} />
          </Suspense>
        ) : (
          code
        )}
      </code>
    </pre>
  </figure>
));
