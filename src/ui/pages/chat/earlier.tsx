import { useEffect, useEffectEvent, useRef } from 'react';
import { Button } from '../../kit/button.tsx';

/** Loads earlier messages when it comes into view, or is pressed after that has failed. */
export function Earlier({ run, busy, error }: { run(): void; busy: boolean; error?: string }) {
  const button = useRef<HTMLButtonElement>(null);
  const load = useEffectEvent(run);

  useEffect(() => {
    const observer = new IntersectionObserver((entries) => entries.at(-1)?.isIntersecting && load());
    if (button.current) observer.observe(button.current);
    return () => observer.disconnect();
  }, []);

  return (
    <Button ref={button} variant="quiet" small busy={busy} onClick={() => run()}>
      {error ? `${error} Try again` : 'Show earlier messages'}
    </Button>
  );
}
