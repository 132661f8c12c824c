import { useLayoutEffect, useRef, useState } from 'react';

const NEAR_PX = 48;

/**
 * Keeps the end of a growing thread in view until the reader scrolls up or opens something, and keeps their place
 * when earlier events are added, which lowers `first`.
 */
export function useScrolling(first: number) {
  const ref = useRef<HTMLDivElement>(null);
  const place = useRef({ following: true, top: 0, height: 0, first }).current;
  const [away, setAway] = useState(false);

  useLayoutEffect(() => {
    const scroller = ref.current;
    if (!scroller?.firstElementChild) return;
    const leaving = new AbortController();

    const measure = () => {
      const { scrollTop, scrollHeight, clientHeight } = scroller;
      if (scrollHeight - scrollTop - clientHeight < NEAR_PX) place.following = true;
      else if (scrollTop < place.top && scrollHeight >= place.height) place.following = false;
      Object.assign(place, { top: scrollTop, height: scrollHeight });
      setAway(!place.following);
    };
    const observer = new ResizeObserver(() => {
      if (place.following) scroller.scrollTop = scroller.scrollHeight;
      measure();
    });
    const onClick = ({ target }: MouseEvent) => {
      if (target instanceof Element && target.closest('[aria-expanded="false"]')) place.following = false;
    };

    observer.observe(scroller);
    observer.observe(scroller.firstElementChild);
    scroller.addEventListener('scroll', measure, leaving);
    scroller.addEventListener('click', onClick, leaving);
    return () => {
      observer.disconnect();
      leaving.abort();
    };
  }, [place]);

  useLayoutEffect(() => {
    if (ref.current && first < place.first) ref.current.scrollTop = place.top + ref.current.scrollHeight - place.height;
    place.first = first;
  }, [place, first]);

  function toEnd(): void {
    place.following = true;
    ref.current?.scrollTo({ top: ref.current.scrollHeight });
  }
  return { ref, away, toEnd };
}
