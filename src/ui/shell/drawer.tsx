import { createStore, useStore } from '../app/store.ts';
import { Button } from '../kit/button.tsx';

/** Whether the sidebar is drawn out. That matters only at phone width. */
export const drawer = createStore(false);

export function closeDrawer(): void {
  drawer.set(false);
}

/** A page that has this in a bar of its own gets none from the shell. */
export function MenuButton() {
  return (
    <Button
      className="menu-button"
      variant="quiet"
      icon="menu"
      label="Open the menu"
      aria-expanded={useStore(drawer)}
      onClick={() => drawer.set(true)}
    />
  );
}
