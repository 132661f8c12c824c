import { Component, type ReactNode, Suspense } from 'react';
import { ErrorState, Loading } from '../kit/states.tsx';

const CAUSE = 'Holdfast may have been upgraded, or may be out of reach. Trying again reloads the app.';

/** Stands in for a page whose code is on its way, or could not be loaded or run. */
export class Boundary extends Component<{ children: ReactNode }, { failed: boolean }> {
  override state = { failed: false };

  static getDerivedStateFromError() {
    return { failed: true };
  }

  override render() {
    if (this.state.failed) return <ErrorState error={CAUSE} onRetry={() => location.reload()} />;
    return <Suspense fallback={<Loading />}>{this.props.children}</Suspense>;
  }
}
